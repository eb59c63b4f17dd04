package ipc

import (
	"context"
	"encoding/binary"
	"fmt"
	"strings"
	"unicode/utf16"

	"github.com/howdah/howdah/runtime/internal/hadoop/rpcwire"
	"github.com/howdah/howdah/serde/writable"
)

// An Object is a parameter of the Writable engine: its declared class, then its value.
type Object []byte

const (
	nullClass = "org.apache.hadoop.io.ObjectWritable$NullInstance"
	// Java's own writer cuts a string here, so that it fits a 16-bit length in any script.
	maxStringUnits = 0xffff / 3
)

// appendString appends a 16-bit length and then each UTF-16 unit as if it were a character of
// UTF-8. Invalid bytes, on which the server would hang up, become U+FFFD.
func appendString(dst []byte, s string) []byte {
	start := len(dst)
	dst = append(dst, 0, 0)
	units := 0
	for _, r := range s {
		if units += utf16.RuneLen(r); units > maxStringUnits {
			break
		}
		if r <= 0xffff {
			dst = append(dst, string(r)...)
			continue
		}
		for _, half := range utf16.AppendRune(nil, r) {
			dst = append(dst, 0xe0|byte(half>>12), 0x80|byte(half>>6)&0x3f, 0x80|byte(half)&0x3f)
		}
	}
	binary.BigEndian.PutUint16(dst[start:], uint16(len(dst)-start-2))
	return dst
}

func readString(d *writable.Decoder) string { return string(d.Bytes(int(uint16(d.Int16())))) }

// BoolObject returns a boolean parameter.
func BoolObject(v bool) Object {
	if v {
		return append(appendString(nil, "boolean"), 1)
	}
	return append(appendString(nil, "boolean"), 0)
}

// IntObject returns an int parameter.
func IntObject(n int32) Object {
	return binary.BigEndian.AppendUint32(appendString(nil, "int"), uint32(n))
}

// StringObject returns a String parameter, made valid and cut to 21845 UTF-16 units.
func StringObject(s string) Object { return appendString(appendString(nil, "java.lang.String"), s) }

// WritableObject returns a parameter of the declared class, whose value has the concrete class.
func WritableObject(declared, concrete string, fields []byte) Object {
	return append(appendString(appendString(nil, declared), concrete), fields...)
}

// NullObject returns a null parameter of the declared class.
func NullObject(declared string) Object {
	return WritableObject("org.apache.hadoop.io.Writable", nullClass, appendString(nil, declared))
}

// A Result is what a method of the Writable engine returned.
type Result struct {
	// Class is a Writable's concrete class, or a name such as "boolean". It is "" for null and void.
	Class string
	// Decoder is at the start of the value.
	*writable.Decoder
}

// CallWritable calls a method through the Writable engine. Protocol is usually the Server's, and
// version must be the one the server has. Errors are those of Call.
func (c *Client) CallWritable(ctx context.Context, protocol string, version int64, method string, parameters ...Object) (Result, error) {
	const engineVersion, uncheckedMethodsHash = 2, 0
	body := appendString(appendString(binary.BigEndian.AppendUint64(nil, engineVersion), protocol), method)
	body = binary.BigEndian.AppendUint64(body, uint64(version))
	body = binary.BigEndian.AppendUint32(body, uncheckedMethodsHash)
	body = binary.BigEndian.AppendUint32(body, uint32(len(parameters)))
	for _, parameter := range parameters {
		body = append(body, parameter...)
	}
	reply, err := c.call(ctx, rpcwire.KindWritable, body)
	if err != nil {
		return Result{}, err
	}
	result := parseResult(reply)
	if err := result.Err(); err != nil {
		return Result{}, fmt.Errorf("the reply of %s to %s: %w", c.server.Name, method, err)
	}
	return result, nil
}

func parseResult(reply []byte) Result {
	d := writable.NewDecoder(reply)
	class := readString(d)
	if strings.Contains(class, ".") && class != "java.lang.String" {
		class = readString(d)
	}
	if class == nullClass || class == "void" {
		class = ""
	}
	return Result{Class: class, Decoder: d}
}

// Package pb builds and reads protocol buffer messages by field number. Generated code will not
// do: the HDFS library registers Hadoop's messages globally, and a second copy panics.
//
//	request := pb.Builder{}.String(1, path).Message(2, pb.Builder{}.Uint(1, 0o755))
//
//	reply := pb.Parse(data)
//	size := reply.Message(1).Int(3)
//	if err := reply.Err(); err != nil { ... }
package pb

import (
	"fmt"
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// A Builder is an encoded message. Each method appends one field, even a zero or empty one, as
// proto2's required fields demand. As with append, use the result and not the receiver afterwards.
type Builder []byte

// Uint appends a uint32 or uint64.
func (b Builder) Uint(field protowire.Number, n uint64) Builder {
	return protowire.AppendVarint(protowire.AppendTag(b, field, protowire.VarintType), n)
}

// Int appends an int32, int64 or enum.
func (b Builder) Int(field protowire.Number, n int64) Builder { return b.Uint(field, uint64(n)) }

// Sint appends a sint32 or sint64.
func (b Builder) Sint(field protowire.Number, n int64) Builder {
	return b.Uint(field, protowire.EncodeZigZag(n))
}

// Bool appends a bool.
func (b Builder) Bool(field protowire.Number, v bool) Builder {
	return b.Uint(field, protowire.EncodeBool(v))
}

// Float appends a float.
func (b Builder) Float(field protowire.Number, v float32) Builder {
	return protowire.AppendFixed32(protowire.AppendTag(b, field, protowire.Fixed32Type), math.Float32bits(v))
}

// Bytes appends bytes.
func (b Builder) Bytes(field protowire.Number, v []byte) Builder {
	return protowire.AppendBytes(protowire.AppendTag(b, field, protowire.BytesType), v)
}

// String appends a string.
func (b Builder) String(field protowire.Number, v string) Builder {
	return protowire.AppendString(protowire.AppendTag(b, field, protowire.BytesType), v)
}

// Message appends a nested message.
func (b Builder) Message(field protowire.Number, m Builder) Builder { return b.Bytes(field, m) }

// AppendDelimited appends messages to dst, each after its length.
func AppendDelimited(dst []byte, messages ...[]byte) []byte {
	for _, message := range messages {
		dst = protowire.AppendBytes(dst, message)
	}
	return dst
}

// CutDelimited parses the length-prefixed message at the start of data, and returns what follows.
func CutDelimited(data []byte) (message Message, rest []byte) {
	body, size := protowire.ConsumeBytes(data)
	if size < 0 {
		err := malformed(size)
		return Message{err: &err}, nil
	}
	return Parse(body), data[size:]
}

// A Message is a received message. An absent field reads as zero, and of a field that occurs twice
// the last counts. Damage reads as zero too, and is remembered: check Err after the last read.
// A Message shares its bytes and its error with the messages inside it, and is for one goroutine.
type Message struct {
	data []byte
	err  *error
}

// Parse returns the message encoded in data.
func Parse(data []byte) Message {
	m := Message{data: data, err: new(error)}
	m.each(0, 0, nil) // No field has number 0, so this only checks the framing.
	return m
}

func malformed(code int) error {
	return fmt.Errorf("malformed protobuf message: %w", protowire.ParseError(code))
}

// Err returns the first damage found in this message or any that it came from or contains.
func (m Message) Err() error {
	if m.err == nil {
		return nil
	}
	return *m.err
}

// Raw returns the message's encoding.
func (m Message) Raw() []byte { return slices.Clip(m.data) }

const anyType protowire.Type = -1

// each passes the encoded value of every occurrence of field to visit.
func (m Message) each(field protowire.Number, want protowire.Type, visit func(value []byte)) {
	for rest := m.data; len(rest) > 0 && *m.err == nil; {
		number, kind, size := protowire.ConsumeTag(rest)
		if size >= 0 {
			rest = rest[size:]
			size = protowire.ConsumeFieldValue(number, kind, rest)
		}
		switch {
		case size < 0:
			*m.err = malformed(size)
			return
		case number == field && kind != want && want != anyType:
			*m.err = fmt.Errorf("malformed protobuf message: field %d has wire type %d, not %d", field, kind, want)
		case number == field:
			visit(rest[:size:size])
		}
		rest = rest[size:]
	}
}

// Has reports whether a field is present.
func (m Message) Has(field protowire.Number) (found bool) {
	m.each(field, anyType, func([]byte) { found = true })
	return found
}

// Uint reads a uint32 or uint64.
func (m Message) Uint(field protowire.Number) (n uint64) {
	m.each(field, protowire.VarintType, func(value []byte) { n, _ = protowire.ConsumeVarint(value) })
	return n
}

// Int reads an int32, int64 or enum.
func (m Message) Int(field protowire.Number) int64 { return int64(m.Uint(field)) }

// Sint reads a sint32 or sint64.
func (m Message) Sint(field protowire.Number) int64 { return protowire.DecodeZigZag(m.Uint(field)) }

// Bool reads a bool.
func (m Message) Bool(field protowire.Number) bool { return m.Uint(field) != 0 }

// Float reads a float.
func (m Message) Float(field protowire.Number) float32 {
	var bits uint32
	m.each(field, protowire.Fixed32Type, func(value []byte) { bits, _ = protowire.ConsumeFixed32(value) })
	return math.Float32frombits(bits)
}

// Bytes reads bytes without copying them.
func (m Message) Bytes(field protowire.Number) (v []byte) {
	m.each(field, protowire.BytesType, func(value []byte) { v, _ = protowire.ConsumeBytes(value) })
	return v
}

// String reads a string.
func (m Message) String(field protowire.Number) string { return string(m.Bytes(field)) }

// Message reads a nested message, which is empty if absent.
func (m Message) Message(field protowire.Number) Message {
	return Message{data: m.Bytes(field), err: m.err}
}

// Messages reads a repeated message.
func (m Message) Messages(field protowire.Number) (all []Message) {
	m.each(field, protowire.BytesType, func(value []byte) {
		body, _ := protowire.ConsumeBytes(value)
		all = append(all, Message{data: body, err: m.err})
	})
	return all
}

// Strings reads a repeated string.
func (m Message) Strings(field protowire.Number) (all []string) {
	for _, item := range m.Messages(field) {
		all = append(all, string(item.data))
	}
	return all
}

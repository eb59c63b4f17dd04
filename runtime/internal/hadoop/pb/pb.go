// Package pb encodes protocol buffer messages that are declared as structs. Generated code will not
// do: it registers Hadoop's messages globally, and panics in a program that has another HDFS library.
//
//	type Rename struct {
//		From string `pb:"1"`
//		Port int32  `pb:"2,optional"`
//		Rest []byte `pb:"rest"`
//	}
//
// A field is an integer, bool, float32, string, []byte or message, a time.Time in milliseconds, a
// pointer to one of those that is nil when absent, or a slice of them that is repeated and not
// packed. It is sent even when zero, as proto2's required fields demand. The options are:
//
//	optional  not sent when zero; an empty slice is not zero unless it is nil
//	zigzag    a sint32 or sint64
//	decimal   a string of digits that is sent as an integer
//
// The field tagged "rest" keeps the fields that are not declared, so a message can be passed on whole.
package pb

import (
	"context"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
)

// A Caller makes calls with encoded messages.
type Caller interface {
	Call(ctx context.Context, method string, request []byte) (reply []byte, err error)
}

// A Method is the name of a call, with the types of its messages.
type Method[Request, Reply any] string

// Call makes the call.
func (m Method[Request, Reply]) Call(ctx context.Context, server Caller, request Request) (reply Reply, err error) {
	data, err := server.Call(ctx, string(m), Marshal(request))
	if err == nil {
		if err = Unmarshal(data, &reply); err != nil {
			err = fmt.Errorf("the reply to %s: %w", m, err)
		}
	}
	return reply, err
}

// Empty is a message in which nothing is wanted.
type Empty struct{}

// Only is a message whose one field is number 1, as in most of Hadoop's requests and replies.
type Only[T any] struct {
	Value T `pb:"1"`
}

// Wrap returns the message that holds only value.
func Wrap[T any](value T) Only[T] { return Only[T]{value} }

type field struct {
	index                     int
	number                    protowire.Number // 0 for the rest.
	optional, zigzag, decimal bool
}

var knownFields sync.Map // From reflect.Type to []field.

func fieldsOf(message reflect.Type) (fields []field) {
	if known, ok := knownFields.Load(message); ok {
		return known.([]field)
	}
	for i := range message.NumField() {
		name, option, _ := strings.Cut(message.Field(i).Tag.Get("pb"), ",")
		number, err := strconv.Atoi(name)
		if err != nil && name != "rest" {
			panic(fmt.Sprintf("pb: field %d of %s has no number", i, message))
		}
		fields = append(fields, field{i, protowire.Number(number), option == "optional", option == "zigzag", option == "decimal"})
	}
	knownFields.Store(message, fields)
	return fields
}

var timeType = reflect.TypeFor[time.Time]()

func isRepeated(v reflect.Value) bool {
	return v.Kind() == reflect.Slice && v.Type().Elem().Kind() != reflect.Uint8
}

func (f field) wireType(v reflect.Value) protowire.Type {
	switch {
	case v.Kind() == reflect.Float32:
		return protowire.Fixed32Type
	case v.CanInt(), v.CanUint(), v.Kind() == reflect.Bool, v.Type() == timeType, f.decimal:
		return protowire.VarintType
	}
	return protowire.BytesType
}

// Marshal encodes a message.
func Marshal[T any](message T) []byte { return marshal(reflect.ValueOf(message)) }

func marshal(message reflect.Value) (data []byte) {
	for _, f := range fieldsOf(message.Type()) {
		if v := message.Field(f.index); f.number == 0 {
			data = append(data, v.Bytes()...)
		} else if !f.optional || !v.IsZero() {
			data = f.append(data, v)
		}
	}
	return data
}

func (f field) append(data []byte, v reflect.Value) []byte {
	if v = reflect.Indirect(v); !v.IsValid() {
		return data
	}
	if isRepeated(v) {
		for i := range v.Len() {
			data = f.append(data, v.Index(i))
		}
		return data
	}
	data = protowire.AppendTag(data, f.number, f.wireType(v))
	var n uint64
	switch {
	case f.zigzag:
		n = protowire.EncodeZigZag(v.Int())
	case f.decimal:
		n, _ = strconv.ParseUint(v.String(), 10, 64)
	case v.CanInt():
		n = uint64(v.Int())
	case v.CanUint():
		n = v.Uint()
	case v.Kind() == reflect.Bool:
		n = protowire.EncodeBool(v.Bool())
	case v.Type() == timeType:
		n = uint64(max(v.Interface().(time.Time).UnixMilli(), 0))
	case v.Kind() == reflect.Float32:
		return protowire.AppendFixed32(data, math.Float32bits(float32(v.Float())))
	case v.Kind() == reflect.String:
		return protowire.AppendString(data, v.String())
	case v.Kind() == reflect.Struct:
		return protowire.AppendBytes(data, marshal(v))
	default:
		return protowire.AppendBytes(data, v.Bytes())
	}
	return protowire.AppendVarint(data, n)
}

// Unmarshal sets the fields of message that data has. Its []byte fields then share data's bytes.
func Unmarshal[T any](data []byte, message *T) error {
	return unmarshal(data, reflect.ValueOf(message).Elem())
}

func malformed(code int) error {
	return fmt.Errorf("malformed protobuf message: %w", protowire.ParseError(code))
}

func unmarshal(data []byte, message reflect.Value) error {
	fields := fieldsOf(message.Type())
	find := func(number protowire.Number) int {
		return slices.IndexFunc(fields, func(f field) bool { return f.number == number })
	}
	for len(data) > 0 {
		number, kind, size := protowire.ConsumeField(data)
		if size < 0 {
			return malformed(size)
		}
		if i := find(number); i >= 0 {
			_, _, start := protowire.ConsumeTag(data)
			if err := fields[i].set(message.Field(fields[i].index), kind, data[start:size:size]); err != nil {
				return err
			}
		} else if i := find(0); i >= 0 {
			rest := message.Field(fields[i].index)
			rest.SetBytes(append(rest.Bytes(), data[:size]...))
		}
		data = data[size:]
	}
	return nil
}

func (f field) set(v reflect.Value, kind protowire.Type, value []byte) error {
	if v.Kind() == reflect.Pointer {
		v.Set(reflect.New(v.Type().Elem()))
		v = v.Elem()
	} else if isRepeated(v) {
		v.Set(reflect.Append(v, reflect.Zero(v.Type().Elem())))
		v = v.Index(v.Len() - 1)
	}
	if want := f.wireType(v); kind != want {
		return fmt.Errorf("malformed protobuf message: field %d has wire type %d, not %d", f.number, kind, want)
	}
	n, _ := protowire.ConsumeVarint(value)
	body, _ := protowire.ConsumeBytes(value)
	switch {
	case f.zigzag:
		v.SetInt(protowire.DecodeZigZag(n))
	case f.decimal:
		v.SetString(strconv.FormatUint(n, 10))
	case v.CanInt():
		v.SetInt(int64(n))
	case v.CanUint():
		v.SetUint(n)
	case v.Kind() == reflect.Bool:
		v.SetBool(n != 0)
	case v.Type() == timeType:
		if int64(n) > 0 { // Hadoop sends 0 or -1 for a time that has not come.
			v.Set(reflect.ValueOf(time.UnixMilli(int64(n))))
		}
	case v.Kind() == reflect.Float32:
		bits, _ := protowire.ConsumeFixed32(value)
		v.SetFloat(float64(math.Float32frombits(bits)))
	case v.Kind() == reflect.String:
		v.SetString(string(body))
	case v.Kind() == reflect.Struct:
		return unmarshal(body, v)
	default:
		v.SetBytes(body)
	}
	return nil
}

// Delimit puts each of the encoded messages after its length.
func Delimit(messages ...[]byte) (data []byte) {
	for _, message := range messages {
		data = protowire.AppendBytes(data, message)
	}
	return data
}

// Cut takes the encoded message that follows its length at the start of data.
func Cut(data []byte) (message, rest []byte, err error) {
	message, size := protowire.ConsumeBytes(data)
	if size < 0 {
		return nil, nil, malformed(size)
	}
	return message, data[size:], nil
}

// CutInto is Cut and Unmarshal.
func CutInto[T any](data []byte, message *T) (rest []byte, err error) {
	body, rest, err := Cut(data)
	if err != nil {
		return nil, err
	}
	return rest, Unmarshal(body, message)
}

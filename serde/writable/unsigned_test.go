package writable_test

import (
	"bytes"
	"fmt"
	"math"
	"reflect"
	"testing"

	"github.com/howdah/howdah/serde/writable"
)

type serial uint64

// level is Avro's to write.
type level uint8

func (level) AvroSchema() string { return `"int"` }

func TestUnsignedOverTheWholeRange(t *testing.T) {
	for _, ascending := range [][]any{
		{byte(0), byte(127), byte(128), byte(255)},
		{uint16(0), uint16(1 << 15), uint16(math.MaxUint16)},
		{uint32(0), uint32(1 << 31), uint32(math.MaxUint32)},
		{uint64(0), uint64(math.MaxInt64), uint64(1 << 63), uint64(math.MaxUint64)},
		{uint(1), uint(math.MaxUint)}, {uintptr(1), uintptr(1 << 63)}, {serial(1), serial(1 << 63)},
	} {
		goType := reflect.TypeOf(ascending[0])
		writer := codecFor(goType, "")
		var earlier []byte
		for _, n := range ascending {
			order := must(writer.AppendOrder(nil, pointerTo(n)))
			if bytes.Compare(earlier, order) >= 0 {
				t.Errorf("%T %d is out of order", n, n)
			}
			earlier = order
			// As the job reads it back, and as "howdah cat" does.
			for _, readAs := range []reflect.Type{goType, nil} {
				reader := codecFor(readAs, writer.Encoding().Class)
				back := reader.New()
				err := reader.Decode(must(encode(n)), back)
				if text := must(reader.AppendText(nil, back)); err != nil || string(text) != fmt.Sprint(n) {
					t.Errorf("%T %d came back as %s, %v", n, n, text, err)
				}
			}
		}
	}
}

func TestUnsignedRefusesWhatItCannotHold(t *testing.T) {
	for _, c := range []struct{ written, read any }{{int64(-1), uint64(0)}, {int32(256), byte(0)}, {uint64(1 << 32), uint32(0)}} {
		reader := codecFor(reflect.TypeOf(c.read), codecFor(reflect.TypeOf(c.written), "").Encoding().Class)
		wantError(t, reader.Decode(must(encode(c.written)), reader.New()), fmt.Sprintf("%d does not fit a %T", c.written, c.read))
	}
	if class := codecFor(reflect.TypeFor[uint32](), "").Encoding().Class; class != writable.LongClass {
		t.Errorf("Java would see a uint32 as %s", class)
	}
}

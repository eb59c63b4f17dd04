package thrift

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
)

func sample() []byte {
	var e Encoder
	e.Begin(Item)
	e.Int8(1, -3)
	e.Bool(2, true)
	e.Begin(3)
	e.String(1, "skipped")
	e.Empty(40)
	e.End()
	e.List(4, Int32, 20)
	for i := range 20 {
		e.Int32(Item, i)
	}
	e.String(5, "no number")
	e.Int64(300, math.MinInt64)
	e.String(6, "")
	e.End()
	return e.Data
}

func read(data []byte) (string, error) {
	d, seen := NewDecoder(data), []any{}
	for fields := d.Struct(); fields.Next(&d); {
		switch fields.ID {
		case 1, 5, 300:
			seen = append(seen, d.Int())
		case 2:
			seen = append(seen, d.Bool())
		case 4:
			sum := int64(0)
			for items := d.List(); items.Next(&d); {
				sum += d.Int()
			}
			seen = append(seen, sum)
		case 6:
			seen = append(seen, d.Bytes() != nil)
		}
	}
	return fmt.Sprint(seen), d.Err()
}

func TestRoundTrip(t *testing.T) {
	data := sample()
	if got, err := read(data); err != nil || got != "[-3 true 190 0 -9223372036854775808 true]" {
		t.Errorf("got %s, %v", got, err)
	}
	for n := range data {
		if _, err := read(data[:n]); !errors.Is(err, ErrShort) {
			t.Errorf("cut to %d bytes: %v", n, err)
		}
	}
}

func TestSkipping(t *testing.T) {
	const huge = "\xff\xff\xff\xff\xff\xff\xff\xff\x7f"
	for data, want := range map[string]string{
		"\x7b\x01\x81\x01k\x01" + "\x1712345678" + "\x19\x21\x01\x02" + "\x01\x04\x00": "[true] <nil>",
		"\x79\xf1" + huge:                     "ends too soon",
		"\x79\xf0" + huge:                     "no type",
		"\x7b" + huge + "\x11":                "ends too soon",
		"\x78" + huge:                         "ends too soon",
		"\x76\xff\xff" + huge:                 "too long",
		"\x7e":                                "unknown type 14",
		"\x7c" + strings.Repeat("\x1c", 1000): "nested too deeply",
	} {
		if got, err := read([]byte(data)); !strings.Contains(fmt.Sprint(got, " ", err), want) {
			t.Errorf("%.20q: got %s, %v; want %s", data, got, err, want)
		}
	}
}

package packing

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func page(data string, most, width int) Page {
	return Page{Data: []byte(data), Most: most, Width: width, Room: func(size int) ([]byte, error) { return make([]byte, size), nil }}
}

func plain[T int32 | int64 | float32 | float64](values ...T) []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, values)
	return data
}

func TestRunsAtEveryWidthAndStep(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for width := range 33 {
		var values []uint32
		for len(values) < 3000 {
			value := uint32(random.Uint64() & (1<<width - 1))
			values = append(values, slices.Repeat([]uint32{value}, []int{1, 1, 1, 7, 8, 9, 40}[random.IntN(3+4*(len(values)/1500))])...)
		}
		for _, step := range []int{1, 7, 8, 100, 5000} {
			runs, got := NewRuns(AppendRuns(nil, values, width), width), make([]uint32, len(values))
			for part := range slices.Chunk(got, step) {
				runs.Read(part)
			}
			if !slices.Equal(got, values) {
				t.Errorf("%d bits, read %d at a time, came back different", width, step)
			}
		}
	}
}

func TestRunsAsTheSpecificationHasThem(t *testing.T) {
	want := []uint32{0, 1, 2, 3, 4, 5, 6, 7}
	if got := AppendRuns(nil, want, 3); string(got) != "\x03\x88\xc6\xfa" {
		t.Errorf("wrote %x", got)
	}
	old, rest, err := OldLevels([]byte("\x05\x39\x77more"), 3, 8)
	if got := make([]uint32, 9); err != nil || old.Read(got) != 8 || !slices.Equal(got[:8], want) || string(rest) != "more" {
		t.Errorf("the old levels are %v, then %q, %v", got, rest, err)
	}
	unpadded := NewRuns([]byte("\x03\x88\xc6"), 3)
	if got := make([]uint32, 8); unpadded.Read(got) != 5 || !slices.Equal(got[:5], want[:5]) {
		t.Errorf("a group without its padding gave %v", got)
	}
}

func TestRepeats(t *testing.T) {
	runs := NewRuns([]byte("\x06\x01\x04\x01\x02\x00"), 1)
	for n, want := range map[int]bool{5: true, 6: false} {
		if _, got := runs.Repeats(1, n); got != want {
			t.Errorf("%d of five ones: %v", n, got)
		}
	}
}

// Each has blocks of 8 values in one miniblock, then a count, the first value and the least delta.
const (
	lengths  = "\x08\x01\x03\x08\x03\x02\x04\x00" // 4, 2, 1
	prefixes = "\x08\x01\x03\x00\x01\x02\x03\x00" // 0, 2, 1
)

func TestPages(t *testing.T) {
	previous := []byte("ax")
	exception := "\x00\x00\x0a\x04\x00\x00\x00\x04\x00\x00\x00\x04\x03\x01\x00" + string(plain[int64](3335)) + "\x0f" +
		string(AppendBits(nil, []uint32{11665, 11665, 21665, 0}, 15)) + "\x01\x00" + string(plain(math.NaN()))
	for name, c := range map[string]struct {
		decode func() ([]byte, error)
		want   []byte
	}{
		"deltas":             {page("\x08\x01\x08\x0e\x03\x02\xc0\x3f", 8, 8).Deltas, plain[int64](7, 5, 3, 1, 2, 3, 4, 5)},
		"deltas that wrap":   {page("\x08\x01\x02\xfe\xff\xff\xff\x0f\x02\x00", 2, 4).Deltas, plain[int32](math.MaxInt32, math.MinInt32)},
		"one delta":          {page("\x08\x01\x01\x03", 1, 4).Deltas, plain[int32](-2)},
		"lengths":            {page(lengths+"axisleb", 3, 0).DeltaLengths, []byte("\x04\x00\x00\x00axis\x02\x00\x00\x00le\x01\x00\x00\x00b")},
		"streams":            {page("adbecf", 2, 3).Streams, []byte("abcdef")},
		"booleans":           {page("\x05", 3, 1).PlainBooleans, []byte{1, 0, 1}},
		"runs of booleans":   {page("\x04\x00\x00\x00\x04\x01\x02\x00", 9, 1).RunsOfBooleans, []byte{1, 1, 0}},
		"ALP":                {page(exception, 4, 8).ALP, plain(1500, math.NaN(), 2500, 333.5)},
		"ALP of equal reals": {page("\x00\x00\x03\x02\x00\x00\x00\x04\x00\x00\x00\x01\x00\x00\x00\xfb\xff\xff\xff\x00", 2, 4).ALP, plain[float32](-0.5, -0.5)},
		"prefixes": {
			func() ([]byte, error) { return page(prefixes+lengths+"axisleb", 3, 0).DeltaStrings(new([]byte)) },
			[]byte("\x04\x00\x00\x00axis\x04\x00\x00\x00axle\x02\x00\x00\x00ab"),
		},
		"a prefix from the page before": {
			func() ([]byte, error) { return page("\x08\x01\x01\x04\x08\x01\x01\x02e", 1, 3).DeltaStrings(&previous) }, []byte("axe"),
		},
	} {
		if got, err := c.decode(); err != nil || !bytes.Equal(got, c.want) {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.want)
		}
	}
}

func TestFalseCountsTakeNoRoom(t *testing.T) {
	for _, data := range []string{"\x80\x01\x04\xff\xff\xff\xff\x07\x00\x00\x00\x00\x00\x00", "\x00\x00\x01\x00", "\x08\x01\x02\x00\x00\x41" + strings.Repeat("x", 70)} {
		p := Page{Data: []byte(data), Most: math.MaxInt32, Width: 8}
		for _, decode := range []func() ([]byte, error){p.Deltas, p.DeltaLengths, p.ALP} {
			if _, err := decode(); err == nil {
				t.Errorf("%q was decoded", data)
			}
		}
	}
}

func FuzzPage(f *testing.F) {
	f.Add(prefixes+lengths+"axisleb", uint8(2))
	f.Add("\x00\x00\x03\x02\x00\x00\x00\x04\x00\x00\x00\x01\x00\x00\x00\xfb\xff\xff\xff\x00", uint8(32))
	f.Fuzz(func(t *testing.T, data string, width uint8) {
		const most = 100
		numbers, text := page(data, most, 4+4*int(width&1)), page(data, most, 0)
		for _, decode := range []func() ([]byte, error){numbers.Deltas, numbers.ALP, numbers.RunsOfBooleans, numbers.PlainBooleans} {
			if got, _ := decode(); len(got) > most*numbers.Width {
				t.Errorf("got %d bytes", len(got))
			}
		}
		if got, _ := text.DeltaStrings(new([]byte)); len(got) > most*(4+len(data)) {
			t.Errorf("got %d bytes of strings", len(got))
		}
		runs := NewRuns([]byte(data), int(width%33))
		runs.Read(make([]uint32, most))
	})
}

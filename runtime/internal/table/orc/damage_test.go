package orc

import (
	"bytes"
	"errors"
	"math"
	"runtime"
	"strings"
	"testing"

	"github.com/klauspost/compress/s2"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/runtime/internal/table"
)

func TestFalseClaims(t *testing.T) {
	one := func(k kind) []message { return []message{typeMessage(k)} }
	dictionary := func(size uint64) []message { return []message{message{}.number(1, 3).number(2, size)} }
	only := func(k streamKind, data []byte) []craftedStream { return []craftedStream{{streamID{0, k}, data}} }
	snappy := func(plain []byte) []byte { return chunk(s2.EncodeSnappy(nil, plain), false) }
	var deep []message
	for id := range uint64(maxDepth + 2) {
		deep = append(deep, typeMessage(listKind, id+1))
	}
	for want, c := range map[string]crafted{
		"claims a footer of":      {postscript: message{}.number(1, math.MaxUint64)},
		"and statistics of":       {postscript: message{}.number(5, 1<<40)},
		"version 19.99":           {postscript: message{}.bytes(4, []byte{19, 99})},
		"unknown compression 9":   {postscript: message{}.number(2, 9)},
		"claims chunks of":        {postscript: message{}.number(2, 1).number(3, 1<<32)},
		"larger than the postscr": {types: deep, postscript: message{}.number(2, snappyCompression).number(3, 10), wrap: snappy},
		"encrypted":               {footer: message{}.bytes(10, message{}.number(4, 1))},
		"claims 7 rows":           {types: one(intKind), footer: message{}.number(6, 7)},
		"does not fit the file":   {types: one(intKind), footer: message{}.bytes(3, message{}.number(1, 3).number(3, 1<<62))},
		"lacks type 0":            {},
		"is no tree":              {types: []message{typeMessage(listKind, 0)}},
		"nested over":             {types: deep},
		"unknown type 99":         {types: one(99)},
		"0 parts, where it needs": {types: one(mapKind)},
		"decimal(39,0)":           {types: []message{typeMessage(decimalKind).number(5, 39)}},
		"does not fit the stripe": {types: one(intKind), stripeFooter: message{}.bytes(1, message{}.number(3, 1<<50))},
		"encodings for 0 of":      {types: one(intKind), encodings: []message{}},
		"more encodings":          {types: one(intKind), encodings: []message{{}, {}}},
		"its type cannot have":    {types: one(intKind), encodings: dictionary(1)},
		"no DATA stream":          {types: one(doubleKind), rows: 1 << 31},
		"no LENGTH stream":        {types: one(stringKind), encodings: dictionary(1 << 31)},
		"no DICTIONARY_DATA":      {types: one(stringKind), encodings: dictionary(1), streams: only(lengthStream, repeated(1<<28, 1))},
		"length is negative":      {types: one(stringKind), encodings: dictionary(1), streams: only(lengthStream, repeated(math.MaxUint64, 1))},
		"take over 512 MiB":       {types: one(stringKind), encodings: dictionary(1), streams: only(lengthStream, repeated(1<<30, 1))},
		"entry 5 of a dictionary": {types: one(stringKind), encodings: dictionary(0), streams: only(dataStream, repeated(5, 1))},
		"row 1 takes over":        {types: []message{typeMessage(listKind, 1), typeMessage(structKind)}, streams: only(lengthStream, repeated(1<<30, 1))},
		"branch 9 of a union":     {types: []message{typeMessage(unionKind, 1), typeMessage(intKind)}, streams: only(dataStream, []byte{0, 9})},
		"unknown time zone":       {types: one(timestampKind), stripeFooter: message{}.bytes(3, []byte("Mars"))},
		"more digits than": {types: one(decimalKind), streams: append(
			only(dataStream, bytes.Repeat([]byte{0xff}, 99)), only(secondaryStream, repeated(0, 1))...)},
	} {
		c.rows = max(c.rows, 1)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		err := c.file().failure()
		runtime.ReadMemStats(&after)
		if !errors.As(err, new(*formats.DataError)) || !strings.Contains(err.Error(), want) || after.TotalAlloc-before.TotalAlloc > 4<<20 {
			t.Errorf("want %q, got %v after allocating %d bytes", want, err, after.TotalAlloc-before.TotalAlloc)
		}
	}
}

func TestEveryCutIsAnError(t *testing.T) {
	data := contentOf(t, "testdata/ordered.orc")
	for size := 1; size < len(data); size++ {
		if err := fileOf(data[:size]).failure(); !errors.As(err, new(*formats.DataError)) {
			t.Fatalf("cut to %d bytes: %v", size, err)
		}
	}
}

// readDamaged renders a file's first rows, which shows that whatever is handed out is well formed.
func readDamaged(t *testing.T, data []byte) {
	var rows []string
	request := table.Request{Excludes: func([]column.Statistics) bool { return false }}
	_, err := fileOf(data).scan(request, func(typ *column.Type, batch *table.Batch) bool { return collect(&rows)(typ, batch) && len(rows) < 1000 })
	if err != nil && !errors.As(err, new(*formats.DataError)) {
		t.Fatal(err)
	}
}

func TestChangedBytesNeverCrash(t *testing.T) {
	for name, step := range map[string]int{"types-none": 797, "ordered": 5, "java-lzo": 1} {
		data := contentOf(t, "testdata/"+name+".orc")
		for at := 0; at < len(data); at += step {
			changed := bytes.Clone(data)
			changed[at] ^= 1 << (at % 8)
			readDamaged(t, changed)
		}
	}
}

func FuzzFile(f *testing.F) {
	for _, name := range []string{"ordered", "version11", "no-struct", "java-lzo", "arrow-before-1970"} {
		f.Add(contentOf(f, "testdata/"+name+".orc"))
	}
	f.Fuzz(readDamaged)
}

// FuzzStreams gets past the footers, to the decoders of a column that may have any kind.
func FuzzStreams(f *testing.F) {
	for k := range typeOfKind {
		f.Add(uint8(k), uint8(k), uint16(9), []byte{0xfe, 0xf7, 0x80}, repeated(2, 30), repeated(1, 30))
	}
	f.Fuzz(func(t *testing.T, k, encoding uint8, rows uint16, present, data, other []byte) {
		c := crafted{rows: uint64(rows), types: []message{typeMessage(kind(k)).number(5, uint64(encoding%39))}}
		c.encodings = []message{message{}.number(1, uint64(encoding%4)).number(2, 3)}
		for kind, content := range [][]byte{presentStream: present, dataStream: data, lengthStream: other, dictionaryStream: data, secondaryStream: other} {
			c.streams = append(c.streams, craftedStream{streamID{0, streamKind(kind)}, content})
		}
		for range childNames(kind(k), nil, 2) {
			id := len(c.types)
			c.types[0] = c.types[0].number(2, uint64(id))
			c.types, c.encodings = append(c.types, typeMessage(longKind)), append(c.encodings, message{}.number(1, 2))
			c.streams = append(c.streams, craftedStream{streamID{id, dataStream}, other})
		}
		var file bytes.Buffer
		if _, err := c.file().WriteTo(&file); err != nil {
			t.Fatal(err)
		}
		readDamaged(t, file.Bytes())
	})
}

package orc

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"io"
	"math/big"
	"os"
	"reflect"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/runtime/internal/table"
	"github.com/howdah/howdah/runtime/internal/table/textout"
)

// A testFile is a file in memory, and its file system. It notes the size of each read.
type testFile struct {
	formats.FileSystem
	*bytes.Reader
	reads []int
	// failingRead is the number of the read that fails, from 1.
	failingRead int
}

var errStorage = errors.New("storage failed")

func fileOf(data []byte) *testFile { return &testFile{Reader: bytes.NewReader(data)} }

func contentOf(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func fixture(t testing.TB, name string) *testFile {
	return fileOf(contentOf(t, "testdata/"+name+".orc"))
}

func (f *testFile) OpenFile(context.Context, string, int64) (formats.File, error) { return f, nil }
func (f *testFile) Close() error                                                  { return nil }

func (f *testFile) Blocks(context.Context, formats.FileInfo) ([]formats.Block, error) {
	return nil, nil
}

func (f *testFile) ReadAt(p []byte, offset int64) (int, error) {
	if f.reads = append(f.reads, len(p)); len(f.reads) == f.failingRead {
		return 0, errStorage
	}
	return f.Reader.ReadAt(p, offset)
}

// scanSplit passes on each batch of a split, until visit returns false.
func (f *testFile) scanSplit(start, length int64, request table.Request, visit func(*column.Type, *table.Batch) bool) (skipped int64, err error) {
	r, err := Input{}.Open(context.Background(), formats.Input{FS: f}, formats.Split{Path: "t.orc", Start: start, Length: length, FileSize: f.Size()}, request)
	if err != nil {
		return 0, err
	}
	batch, err := r.Next()
	for err == nil && visit(r.Type(), batch) {
		batch, err = r.Next()
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return r.SkippedBytes(), errors.Join(err, r.Close())
}

func (f *testFile) scan(request table.Request, visit func(*column.Type, *table.Batch) bool) (int64, error) {
	return f.scanSplit(0, f.Size(), request, visit)
}

func collect(rows *[]string) func(*column.Type, *table.Batch) bool {
	return func(t *column.Type, batch *table.Batch) bool {
		render := textout.AppendJSON(t)
		for i := range batch.Rows.Len {
			*rows = append(*rows, string(render(nil, batch.Rows, i)))
		}
		return true
	}
}

// rows returns each row as JSON.
func (f *testFile) rows(t testing.TB, request table.Request) (rows []string) {
	t.Helper()
	if _, err := f.scan(request, collect(&rows)); err != nil {
		t.Fatal(err)
	}
	return rows
}

func (f *testFile) failure() error {
	_, err := f.scan(table.Request{}, func(*column.Type, *table.Batch) bool { return true })
	return err
}

func selecting(fields ...column.Field) table.Request {
	return table.Request{Select: func(file *column.Type) (*column.Type, error) {
		return column.Select(file, &column.Type{Kind: column.Struct, Fields: fields}, false)
	}}
}

func gzippedLines(t *testing.T, path string) []string {
	t.Helper()
	r, err := gzip.NewReader(bytes.NewReader(contentOf(t, path)))
	if err != nil {
		t.Fatal(err)
	}
	text, err := io.ReadAll(r)
	if err != nil {
		t.Fatal(err)
	}
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
}

// tokens returns a row's JSON tokens, with numbers in lowest terms.
func tokens(row string) (all []json.Token) {
	decoder := json.NewDecoder(strings.NewReader(row))
	decoder.UseNumber()
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		if number, ok := token.(json.Number); ok {
			exact, _ := new(big.Rat).SetString(string(number))
			token = json.Number(exact.String())
		}
		all = append(all, token)
	}
	return all
}

func expectRows(t *testing.T, got, want []string) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("got %d rows, want %d", len(got), len(want))
	}
	for i := range got {
		if got[i] != want[i] && !reflect.DeepEqual(tokens(got[i]), tokens(want[i])) {
			t.Fatalf("row %d:\n got %s\nwant %s", i, got[i], want[i])
		}
	}
}

// A message is an encoded protocol buffer, for files that no writer would make.
type message []byte

func (m message) number(field protowire.Number, value uint64) message {
	return protowire.AppendVarint(protowire.AppendTag(bytes.Clone(m), field, protowire.VarintType), value)
}

func (m message) bytes(field protowire.Number, value []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(bytes.Clone(m), field, protowire.BytesType), value)
}

func typeMessage(k kind, children ...uint64) message {
	m := message{}.number(1, uint64(k))
	for _, child := range children {
		m = m.number(2, child)
	}
	return m
}

type craftedStream struct {
	streamID
	data []byte
}

// A crafted file has one stripe, and is not compressed unless its postscript says so.
type crafted struct {
	types   []message
	rows    uint64
	streams []craftedStream
	// encodings default to DIRECT_V2.
	encodings []message
	// These follow, and so override, the usual fields.
	stripeFooter, footer, postscript message
	// wrap turns each footer into its stored form.
	wrap func([]byte) []byte
}

func (c crafted) file() *testFile {
	if c.wrap == nil {
		c.wrap = bytes.Clone
	}
	data := []byte(magic)
	var stripeFooter, footer message
	for _, s := range c.streams {
		data = append(data, s.data...)
		stripeFooter = stripeFooter.bytes(1, message{}.number(1, uint64(s.kind)).number(2, uint64(s.column)).number(3, uint64(len(s.data))))
	}
	for _, typ := range c.types {
		if footer = footer.bytes(4, typ); c.encodings == nil {
			stripeFooter = stripeFooter.bytes(2, message{}.number(1, 2))
		}
	}
	for _, encoding := range c.encodings {
		stripeFooter = stripeFooter.bytes(2, encoding)
	}
	stripeFooter = c.wrap(append(stripeFooter, c.stripeFooter...))
	footer = footer.bytes(3, message{}.number(1, 3).number(3, uint64(len(data)-3)).number(4, uint64(len(stripeFooter))).number(5, c.rows))
	footer = c.wrap(append(footer, c.footer...))
	postscript := append(message{}.number(1, uint64(len(footer))).bytes(8000, []byte(magic)), c.postscript...)
	return fileOf(append(append(append(append(data, stripeFooter...), footer...), postscript...), byte(len(postscript))))
}

// repeated encodes count times an unsigned value, in version 2.
func repeated(value uint64, count int) (data []byte) {
	for ; count > 0; count -= maxRun {
		last := min(count, maxRun) - 1
		data = append(protowire.AppendVarint(append(data, 0xc0|byte(last>>8), byte(last)), value), 0)
	}
	return data
}

func chunk(data []byte, isPlain bool) []byte {
	header := len(data)<<1 | oneIf(isPlain)
	return append([]byte{byte(header), byte(header >> 8), byte(header >> 16)}, data...)
}

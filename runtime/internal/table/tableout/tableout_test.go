package tableout

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/runtime/internal/table"
	"github.com/howdah/howdah/runtime/internal/table/textout"
	"github.com/howdah/howdah/serde"
	"github.com/howdah/howdah/serde/writable"
)

// A given is one half of a record.
type given struct {
	serde.Encoding
	bytes string
}

func basic(class, bytes string) given { return given{serde.Encoding{Class: class}, bytes} }
func avro(schema, bytes string) given {
	return given{serde.Encoding{Class: serde.AvroClass, Schema: schema}, bytes}
}

// record has a field of the given name and type, and then n, which is 1.
func record(name, schema, bytes string) given {
	return avro(fmt.Sprintf(`{"type":"record","name":"r","fields":[{"name":%q,"type":%s},{"name":"n","type":"int"}]}`, name, schema), bytes+"\x02")
}

func TestColumns(t *testing.T) {
	null, word := basic(writable.NullClass, ""), basic(writable.TextClass, "\x01w")
	const instant, date = `{"type":"long","logicalType":"timestamp-millis"}`, `{"type":"int","logicalType":"date"}`
	const money = `{"type":"bytes","logicalType":"decimal","precision":5,"scale":2}`
	for _, c := range []struct {
		key, value   given
		folder, want string
	}{
		{word, basic(writable.UnsignedLongClass, strings.Repeat("\xff", 8)), "", `{"key":"w","value":18446744073709551615}`},
		{basic(writable.ByteClass, "\xff"), null, "", `{"key":-1}`},
		{null, basic(writable.BooleanClass, "\x01"), "", `{"value":true}`},
		{basic(writable.FloatClass, "\x3f\xc0\x00\x00"), basic(writable.BytesClass, "\x00\x00\x00\x01a"), "", `{"key":1.5,"value":"YQ=="}`},
		{word, record("a", `["null","string","int"]`, "\x04\x06"), "", `{"key":"w","a":3,"n":1}`},
		{record("A", `"int"`, "\x04"), record("a", `"int"`, "\x06"), "", `{"key_A":2,"key_n":1,"a":3,"n":1}`},
		{avro(`"null"`, ""), avro(`{"type":"array","items":"int"}`, "\x02\x02\x00"), "", `{"value":[1]}`},
		{null, record("ShipDay", `"string"`, "\x06a/b"), "x/ship_day=a%2Fb", `{"n":1}`},
		{word, record("a", `"int"`, "\x04"), "key=w/a=02", `{"n":1}`},
		{null, record("a", `["null","int"]`, "\x00"), "a=__HIVE_DEFAULT_PARTITION__", `{"n":1}`},
		{null, record("a", instant, "\x00"), "a=1970-01-01", `{"n":1}`},
		{null, record("a", date, "\x02"), "a=19700102", `{"n":1}`},
		{null, record("a", money, "\x02\x32"), "a=0.5", `{"n":1}`},
		{null, word, "value=other", `{"value":"w"}`},
		{null, record("a", instant, "\x02"), "a=1970-01-01", `the field a is "1970-01-01T00:00:00.001Z" in the folder a=1970-01-01`},
		{null, record("a", `"string"`, "\x0402"), "a=2", "give the field or the folder another name"},
		{null, basic("com.example.Point", ""), "", "the output value: a table cannot hold com.example.Point"},
		{avro(`{"type":"record","name":"r","fields":[{"name":"next","type":["null","r"]}]}`, ""), null, "", "contains itself"},
		{basic(writable.IntClass, "12345"), null, "", "the output key: 1 bytes follow"},
	} {
		var file bytes.Buffer
		w, err := Format{Table: textout.JSON{}, Folder: c.folder}.Create(&file, formats.Output{Key: c.key.Encoding, Value: c.value.Encoding})
		if err == nil {
			err = errors.Join(w.Write([]byte(c.key.bytes), []byte(c.value.bytes)), w.Close())
		}
		if err == nil && file.String() != c.want+"\n" || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %s, %v; want %s", &file, err, c.want)
		}
	}
}

// A hoarder holds a MiB for each batch.
type hoarder struct {
	table.Output
	held, flushes int
}

func (h *hoarder) Create(io.Writer, *column.Type, formats.Settings) (table.Writer, error) {
	return h, nil
}
func (h *hoarder) Buffered() int { return h.held << 20 }
func (h *hoarder) Close() error  { return nil }

func (h *hoarder) Write(*column.Vector) error {
	h.held++
	return nil
}

func (h *hoarder) Flush() error {
	h.held, h.flushes = 0, h.flushes+1
	return nil
}

func TestTheLargestFileIsFlushedFirst(t *testing.T) {
	var budget Budget
	files := []*hoarder{{}, {}, {}}
	for i, batches := range []int{20, 30, 15} {
		w, err := Format{Table: files[i], Budget: &budget}.Create(io.Discard, formats.Output{})
		for n := 0; n < batches*batchRows && err == nil; n++ {
			if files[1].flushes > 0 {
				t.Fatalf("flushed with %d, %d and %d MiB", files[0].held, files[1].held, files[2].held)
			}
			err = w.Write(nil, nil)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if got := fmt.Sprint(files[0].held, files[1].held, files[2].held); got != "20 0 15" {
		t.Errorf("they hold %s MiB", got)
	}
}

package formatstest

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"strings"
	"testing"

	avrofile "github.com/howdah/howdah/formats/avro"
	"github.com/howdah/howdah/formats/sequencefile"
	"github.com/howdah/howdah/runtime/job"
	"github.com/howdah/howdah/sdk"
	"github.com/howdah/howdah/serde"
	"github.com/howdah/howdah/serde/avro"
	"github.com/howdah/howdah/serde/writable"
)

// A point is a user's own Writable.
type point struct{ x, y int32 }

func (point) JavaClass() string { return "com.example.Point" }

func (p point) AppendFields(dst []byte) ([]byte, error) {
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(dst, uint32(p.x)), uint32(p.y)), nil
}

func (p *point) ReadFields(d *writable.Decoder) { p.x, p.y = d.Int32(), d.Int32() }

func (p point) AppendOrder(dst []byte) []byte {
	return writable.AppendOrderedInt(writable.AppendOrderedInt(dst, int64(p.x)), int64(p.y))
}

func (p point) String() string { return fmt.Sprintf("(%d, %d)", p.x, p.y) }

type names struct{ writable.ArrayWritable[string] }

func (names) JavaClass() string { return "com.example.TextArrayWritable" }

func pointsFile() []byte {
	const first, second = "\x00\x00\x00\x02\x00\x00\x00\x01", "\xff\xff\xff\xfd\x00\x00\x00\x04"
	return written(sequencefile.Output{}, serde.Encoding{Class: point{}.JavaClass()}, textEncoding,
		[]byte(first), asText("b"), []byte(second), asText("a"), []byte(first), asText("c"))
}

func pointsJob() sdk.Runnable {
	return sdk.Reduce(sdk.Identity[point, string](), func(task *sdk.Task[point, names], p point, values *sdk.Values[string]) error {
		var all names
		for name := range values.All() {
			all.ArrayWritable = append(all.ArrayWritable, name)
		}
		task.Emit(p, all)
		return nil
	}).Named("points").OutputFormat("sequencefile")
}

func TestAUsersOwnWritables(t *testing.T) {
	o := run(t, job.Spec{Program: thisBinary(), JobName: "points", Inputs: []string{fileOf(t, "in", pointsFile())}})
	if header := "SEQ\x06\x11com.example.Point\x1dcom.example.TextArrayWritable"; !bytes.HasPrefix(must(os.ReadFile(o.parts()[0])), []byte(header)) {
		t.Errorf("the output does not start with %q", header)
	}
	printed, err := tryCat(t, job.Spec{Program: thisBinary(), JobName: "points", Inputs: []string{o.output}})
	wantSame(t, "the output", must(printed, err), fmt.Sprintf("(-3, 4)\t%s\n(2, 1)\t%s\n", writable.ArrayWritable[string]{"a"}, writable.ArrayWritable[string]{"b", "c"}))

	_, err = tryCat(t, job.Spec{Inputs: []string{o.output}})
	wantError(t, err, o.parts()[0], "com.example.Point", "--job")
}

func TestCatThroughAJobFindsTheBadRecordOfABatch(t *testing.T) {
	halves := bytes.Split([]byte(strings.Repeat("\x00\x00\x00\x01\x00\x00\x00\x02 \x01a ", 3)+"short \x01b"), []byte(" "))
	file := written(sequencefile.Output{}, serde.Encoding{Class: point{}.JavaClass()}, textEncoding, halves...)
	printed, err := tryCat(t, job.Spec{Program: thisBinary(), JobName: "points", Inputs: []string{fileOf(t, "in", file)}})
	wantSame(t, "the text", printed, strings.Repeat("(1, 2)\ta\n", 3))
	wantError(t, err, fmt.Sprint("in at offset ", len(file)-len("short\x01b")-8))
}

func TestUnfitFilesAreRefusedBeforeAnyTask(t *testing.T) {
	ofStrings := inProcess(sdk.Identity[string, string]())
	refused(t, job.Spec{Program: ofStrings, Inputs: []string{samples + "sequencefile/{metadata,none}.seq"}},
		"none.seq", "string, int64", "string, string")
	refused(t, job.Spec{Program: ofStrings, Inputs: []string{fileOf(t, "in", pointsFile())}}, "com.example.Point", "string, string")
	refused(t, job.Spec{Program: ofStrings, Inputs: []string{samples + "sequencefile/java-serialization.seq"}},
		"java-serialization.seq", "java.lang.String", "java.lang.Long")

	type withDiscount struct {
		Discount int32 `avro:"discount"`
	}
	refused(t, job.Spec{Program: inProcess(sdk.Identity[sdk.Ignored, withDiscount]()), Inputs: []string{samples + "avro/order-null.avro"}},
		"order-null.avro", "withDiscount", "discount")
}

func TestHivesLayout(t *testing.T) {
	table := folderOf(t, map[string][]byte{
		"000000_0": hiveFile("1\x01ann", "2\x01bo"), "000000_0_copy_1": hiveFile("3\x01cy"), "000001_0": hiveFile(), "000002_0": nil,
		".000000_0.crc": []byte("crc"), ".hive-staging_hive_2024-01-01_00-00-00_000_1-1/-ext-10000/000000_0": hiveFile("4\x01unfinished"),
		"_tmp.-ext-10002/000000_0": hiveFile("5\x01unfinished"),
	})
	columns := sdk.Map(func(task *sdk.Task[string, string], _ sdk.Ignored, row string) error {
		id, name, _ := strings.Cut(row, "\x01")
		task.Emit(name, id)
		return nil
	})
	wantSame(t, "the rows", cat(t, run(t, job.Spec{Program: inProcess(columns), Inputs: []string{table + "/"}}).output), "ann\t1\nbo\t2\ncy\t3\n")
}

func TestEmptyPartsHaveNoRecordsAndZeroBytesGetAWarning(t *testing.T) {
	for format, c := range map[string]struct {
		job               sdk.Runnable
		headerOnly, whole string
	}{
		"sequencefile": {sdk.Identity[string, string](), "sequencefile/header-only.seq", "sequencefile/metadata.seq"},
		"avro":         {sdk.Identity[sdk.Ignored, avro.Record](), "avro/header-only.avro", "avro/order-v2.avro"},
	} {
		dir := folderOf(t, map[string][]byte{"part-0": nil, "part-1": sample(c.headerOnly), "part-2": sample(c.whole)})
		for _, asked := range []string{"auto", format} {
			o := run(t, job.Spec{Program: inProcess(c.job), Inputs: []string{dir}, InputFormat: asked})
			wantSame(t, format, sortedLines(cat(t, o.output)), sortedLines(cat(t, samples+c.whole)))
			if strings.Count(o.log, "warning") != 1 || !strings.Contains(o.log, "part-0 has zero bytes") {
				t.Errorf("%s as %s printed %q", format, asked, o.log)
			}
		}
	}
}

func TestNullWritablesGoThroughAReducer(t *testing.T) {
	keys := run(t, job.Spec{Program: inProcess(sdk.Identity[string, struct{}]()), Inputs: []string{samples + "sequencefile/null-value.seq"}})
	wantSame(t, "the keys", cat(t, keys.output), sortedLines(strings.ReplaceAll(cat(t, samples+"sequencefile/null-value.seq"), "\t(null)", "")))
	values := run(t, job.Spec{Program: inProcess(sdk.Identity[struct{}, string]()), Inputs: []string{samples + "sequencefile/null.seq"}})
	wantSame(t, "the values", cat(t, values.output), strings.ReplaceAll(cat(t, samples+"sequencefile/null.seq"), "(null)\t", ""))
}

// container returns an Avro file of a record named T with the given fields.
func container(fields string, datums ...string) []byte {
	var halves [][]byte
	for _, datum := range datums {
		halves = append(halves, nil, []byte(datum))
	}
	schema := `{"type":"record","name":"T","fields":[` + fields + `]}`
	return written(avrofile.Output{}, serde.Encoding{Class: writable.NullClass}, serde.Encoding{Class: serde.AvroClass, Schema: schema}, halves...)
}

func TestEachFileIsResolvedByItsOwnSchema(t *testing.T) {
	type current struct {
		ID    int64  `avro:"id"`
		Buyer string `avro:"buyer,alias=customer"`
		Via   string `avro:"via,default=web"`
	}
	dir := folderOf(t, map[string][]byte{
		"1": container(`{"name":"id","type":"int"},{"name":"gone","type":"boolean"},{"name":"customer","type":"string"}`, "\x02\x01\x02a"),
		"2": container(`{"name":"via","type":"string"},{"name":"buyer","type":"string"},{"name":"id","type":"long"}`, "\x06app\x02b\x04"),
	})
	// With so few tasks, both files share one.
	o := run(t, job.Spec{Program: inProcess(sdk.Identity[sdk.Ignored, current]()), Inputs: []string{dir}, Settings: map[string]string{"howdah.pack.min.tasks": "1"}})
	wantSame(t, "the records", cat(t, o.output), `{"id":1,"buyer":"a","via":"web"}`+"\n"+`{"id":2,"buyer":"b","via":"app"}`+"\n")
}

func TestStructKeysSortAsInAvro(t *testing.T) {
	type key struct {
		Level int32    `avro:"level,order=descending"`
		Name  *string  `avro:"name"`
		Tags  []string `avro:"tags"`
	}
	type value struct {
		Weights map[string]float64 `avro:"weights"`
	}
	inOrder := []key{{300, nil, nil}, {2, nil, nil}, {2, new(""), nil}, {2, new("a"), nil}, {2, new("a"), []string{""}}, {2, new("a\x00"), nil}, {2, new("é"), nil}, {-1, nil, nil}}
	scramble := sdk.Map(func(task *sdk.Task[key, value], _ sdk.Ignored, line string) error {
		place := int(line[0] - '0')
		task.Emit(inOrder[place], value{map[string]float64{"place": float64(place)}})
		return nil
	})
	o := run(t, job.Spec{Program: inProcess(scramble), Inputs: []string{fileOf(t, "in", []byte("5\n2\n7\n0\n3\n6\n1\n4\n"))}, OutputFormat: "avro"})
	lines := strings.Split(strings.TrimSpace(cat(t, o.output)), "\n")
	wantSame(t, "the first pair", lines[0], `{"key":{"level":300,"name":null,"tags":[]},"value":{"weights":{"place":0.0}}}`)
	for place := range inOrder {
		if want := fmt.Sprintf(`{"place":%d.0}}}`, place); !strings.HasSuffix(lines[place], want) {
			t.Errorf("line %d is %s", place, lines[place])
		}
	}
}

func firstOfEach[K any](task *sdk.Task[struct{}, avro.Record], _ K, records *sdk.Values[avro.Record]) error {
	first, _ := records.Next()
	task.Emit(struct{}{}, first)
	return nil
}

func TestGenericRecordsAreDedupedByAFieldAcrossSchemas(t *testing.T) {
	byID := sdk.Map(func(task *sdk.Task[int64, avro.Record], _ sdk.Ignored, record avro.Record) error {
		id, err := avro.Field[int64](record, "id")
		task.Emit(id, record)
		return err
	})
	inputs := []string{samples + "avro/order-{snappy,v2,null}.avro"}
	var want strings.Builder
	seen := map[string]bool{}
	for line := range strings.Lines(cat(t, inputs...)) {
		if id, _, _ := strings.Cut(line, ","); !seen[id] {
			seen[id] = true
			want.WriteString(line)
		}
	}
	o := run(t, job.Spec{
		Program: inProcess(sdk.Reduce(byID, firstOfEach)), Inputs: inputs, OutputFormat: "avro", Reducers: new(2), Settings: map[string]string{splitSizeKey: "30000"},
	})
	wantSame(t, "the records", sortedLines(cat(t, o.output)), sortedLines(want.String()))
	if len(o.parts()) != 4 {
		t.Errorf("two reducers wrote two schemas to %q", o.parts())
	}
}

func TestGenericRecordsOfDifferentSchemasAreDifferentKeys(t *testing.T) {
	whole := sdk.Map(func(task *sdk.Task[avro.Record, avro.Record], _ sdk.Ignored, record avro.Record) error {
		task.Emit(record, record)
		return nil
	})
	const a, b = `{"name":"a","type":"int"}`, `{"name":"b","type":"int"}`
	dir := folderOf(t, map[string][]byte{"1": container(a, "\x02", "\x04", "\x02"), "2": container(b, "\x02"), "3": container(a, "\x04")})
	for _, mapped := range []*sdk.Mapped[avro.Record, avro.Record]{whole, whole.Merge(func(a, _ avro.Record) avro.Record { return a })} {
		o := run(t, job.Spec{Program: inProcess(sdk.Reduce(mapped, firstOfEach)), Inputs: []string{dir}, OutputFormat: "avro"})
		wantSame(t, "the records", sortedLines(cat(t, o.output)), "{\"a\":1}\n{\"a\":2}\n{\"b\":1}\n")
	}
}

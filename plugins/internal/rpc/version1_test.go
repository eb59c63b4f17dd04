package rpc

// Job binaries outlive hosts. These tests pin version 1 of the protocol, with those in package
// channel: if one fails, mend the code and leave the test.

import (
	"flag"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc"

	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/data/frame"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/serde"
)

func TestNames(t *testing.T) {
	server := grpc.NewServer()
	if err := (&jobPlugin{control: client{}}).GRPCServer(nil, server); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"Describe", "Check", "RunTask", "Render"} {
		if !slices.Contains(server.GetServiceInfo()["howdah.v1.Job"].Methods, grpc.MethodInfo{Name: name}) {
			t.Errorf("the service has no method %s", name)
		}
	}
	got := fmt.Sprintln(Handshake.MagicCookieKey, Handshake.MagicCookieValue, PluginName, gobCodec{}.Name(), len(Plugins(nil)[1]),
		HandshakeFD, LifelineFD, FirstLinkFD,
		protocol.OpSplits, protocol.OpOpen, protocol.OpRead, protocol.OpLayout, protocol.OpCreate, protocol.OpWrite, protocol.OpClose,
		protocol.OpStat, protocol.OpList, protocol.OpBlocks)
	if want := "HOWDAH_PLUGIN job job howdah-gob 1 3 4 5 splits open read layout create write close stat list blocks\n"; got != want {
		t.Errorf("got  %swant %s", got, want)
	}
}

// TestSettings pins those that both ends know.
func TestSettings(t *testing.T) {
	got := fmt.Sprintln(setting.Params, setting.Reducers, setting.Reducers.Default, setting.MaxReducers, setting.OutputFormat,
		setting.LazyOutput, setting.LazyOutput.Default, setting.CombineMB, setting.CombineRecords, setting.Serializations)
	want := "howdah.param. mapreduce.job.reduces 1 100000 howdah.output.format " +
		"howdah.output.lazy false howdah.combine.table.mb howdah.combine.max.records io.serializations\n"
	if got != want {
		t.Errorf("got  %swant %s", got, want)
	}
}

func checkMark[M interface{ Append([]byte) []byte }](t *testing.T, mark M, parse func([]byte) (M, error), want string) {
	t.Helper()
	if got := mark.Append(nil); string(got) != want {
		t.Errorf("%T is %q, want %q", mark, got, want)
	}
	if got, err := parse([]byte(want[2:] + "from a later version")); err != nil || !reflect.DeepEqual(got, mark) {
		t.Errorf("read %+v (%v), want %+v", got, err, mark)
	}
}

func TestMarks(t *testing.T) {
	key, value := serde.Encoding{Class: "K", Schema: "k"}, serde.Encoding{Class: "V", Schema: "v"}
	const encodings = "\x01K\x01k\x01V\x01v"
	checkMark(t, protocol.Split{Input: 1, Path: "/p", Start: 256, Length: 3, Key: key, Value: value}, protocol.ParseSplit,
		"\xff\x10"+"\x01"+"\x02/p"+"\x8e\x01\x00"+"\x03"+encodings)
	checkMark(t, protocol.Sink{Output: "o", Folder: "f", Key: key, Value: value}, protocol.ParseSink,
		"\xfe\x0c"+"\x01o"+"\x01f"+encodings)
	checkMark(t, protocol.Report{Status: "s", Counters: []protocol.Counter{{Group: "g", Name: "n", Value: -1}}}, protocol.ParseReport,
		"\xfd\x08"+"\x01s"+"\x01"+"\x01g\x01n\xff")
	checkMark(t, protocol.BadRecord{Position: protocol.Position{Split: 1, Record: 2}, Error: "e"}, protocol.ParseBadRecord,
		"\xfc\x04"+"\x01\x02"+"\x01e")
}

func TestRecords(t *testing.T) {
	for size, header := range map[int]string{0: "\x01\x00", 127: "\x01\x7f", 128: "\x01\x8f\x80", 256: "\x01\x8e\x01\x00"} {
		value := strings.Repeat("v", size)
		record := frame.Append(nil, "k", value)
		if string(record) != header+"k"+value {
			t.Errorf("a value of %d bytes gives %.10q, want %q first", size, record, header)
		}
		if k, v, rest := frame.Cut(append(record, '!')); string(k) != "k" || string(v) != value || string(rest) != "!" {
			t.Errorf("a value of %d bytes reads back as %q, %q, %q", size, k, v, rest)
		}
	}
}

// messages holds every message that travels as gob.
type messages struct {
	Describe    protocol.DescribeRequest
	Description reply[protocol.Description]
	Check       protocol.CheckRequest
	Checked     reply[protocol.CheckResult]
	Task        protocol.TaskRequest
	Done        reply[protocol.TaskResult]
	Render      protocol.RenderRequest
	Rendered    reply[protocol.RenderResult]
	Call        protocol.FormatCall
	Reply       protocol.FormatReply
	Answer      protocol.FileAnswer
}

// leaves visits each field of a basic type, first giving each empty pointer, slice and map one element.
// A struct that holds its own kind, as a column's type does, is entered only once.
func leaves(path string, v reflect.Value, visit func(path string, leaf reflect.Value), within ...reflect.Type) {
	switch v.Kind() {
	case reflect.Struct:
		if slices.Contains(within, v.Type()) {
			return
		}
		for i := range v.NumField() {
			if field := v.Type().Field(i); field.IsExported() {
				leaves(path+"."+field.Name, v.Field(i), visit, append(within, v.Type())...)
			}
		}
	case reflect.Pointer:
		if v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		leaves(path, v.Elem(), visit, within...)
	case reflect.Slice:
		if v.Len() == 0 {
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		}
		leaves(path+"[]", v.Index(0), visit, within...)
	case reflect.Map:
		key, element := reflect.ValueOf("key"), reflect.New(v.Type().Elem()).Elem()
		if v.Len() == 0 {
			v.Set(reflect.MakeMap(v.Type()))
		} else {
			element.Set(v.MapIndex(key))
		}
		leaves(path+"{}", element, visit, within...)
		v.SetMapIndex(key, element)
	default:
		visit(path, v)
	}
}

// filledFields lists the fields that are not zero.
func filledFields(m *messages) (paths []string) {
	leaves("", reflect.ValueOf(m), func(path string, leaf reflect.Value) {
		if !leaf.IsZero() {
			paths = append(paths, path)
		}
	})
	return paths
}

var pin = flag.Bool("pin", false, "write the messages in testdata again, to take in new fields")

// Gob drops a field that has been renamed in silence, so every field of the saved messages is set.
func TestSavedMessagesDecodeInFull(t *testing.T) {
	const gobFile, fieldsFile = "testdata/version1.gob", "testdata/version1.txt"
	if *pin {
		var full messages
		leaves("", reflect.ValueOf(&full), func(_ string, leaf reflect.Value) {
			switch leaf.Kind() {
			case reflect.String:
				leaf.SetString("\xff")
			case reflect.Bool:
				leaf.SetBool(true)
			default:
				leaf.Set(reflect.ValueOf(1).Convert(leaf.Type()))
			}
		})
		encoded, err := gobCodec{}.Marshal(&full)
		if err != nil || os.WriteFile(gobFile, encoded, 0o666) != nil || os.WriteFile(fieldsFile, []byte(strings.Join(filledFields(&full), "\n")+"\n"), 0o666) != nil {
			t.Fatal("cannot write the files:", err)
		}
	}
	var decoded messages
	if err := (gobCodec{}).Unmarshal(readFile(t, gobFile), &decoded); err != nil {
		t.Fatal(err)
	}
	filled := filledFields(&decoded)
	for field := range strings.FieldsSeq(string(readFile(t, fieldsFile))) {
		if !slices.Contains(filled, field) {
			t.Errorf("the field %s no longer arrives", field)
		}
	}
}

func readFile(t *testing.T, path string) []byte {
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

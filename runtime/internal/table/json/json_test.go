package json

import (
	standard "encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/runtime/internal/table/textin/textintest"
)

func file(text, fields string) *textintest.File {
	f := &textintest.File{Input: Input{}, Text: text}
	if fields != "" {
		f.Request = textintest.Want(fields)
	}
	return f
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const first, second = `{"id":9007199254740993,"name":"é😀\n"}`, `{"id":2,"name":null}`
	pretty := strings.NewReplacer("{", "{\n  ", ",", ",\n  ", ":", ": ", "}", "\n}")
	for text, isSplit := range map[string]bool{
		first + "\n" + second:                                true,
		"\ufeff\r\n" + first + "\r\n \r\n" + second + "\r\n": true,
		`{ "x": [{"id": 1}], "Name": "\u00e9\ud83d\ude00\n", "ID": "9007199254740993" }` + "\n{\"id\":2.0}": true,
		"[" + first + "," + second + "]":                       false,
		pretty.Replace("[\n" + first + "," + second + "\n]\n"): false,
		pretty.Replace(first + "\n" + second):                  false,
		first + "\r" + second:                                  false,
	} {
		f := file(text, "id:int name:*string")
		if got := f.Whole(); got != first+"\n"+second {
			t.Errorf("%q: got\n%s", text, got)
		}
		in := formats.Input{FS: f, Settings: formats.Settings{"mapreduce.input.fileinputformat.split.maxsize": "10"}}
		if splits, err := f.Input.Splits(t.Context(), in, formats.FileInfo{Size: int64(len(text))}); err != nil || len(splits) > 1 != isSplit {
			t.Errorf("%q: got %d splits, %v", text, len(splits), err)
		}
		if isSplit {
			f.CheckSplits(t, 1, 2, 9, 40)
		}
	}
}

func TestValues(t *testing.T) {
	for _, c := range []struct{ text, fields, want string }{
		{"{\"a\":1}\n{\"b\":1}\n{\"a\":null}", "a:int", "{\"a\":1}\nfault: line 2: there is no key for field \"a\": name it with a tag such as avro:\"name\", or make the field a pointer\nfault: line 3: key \"a\": it has no value"},
		{"{\"a\":1,\"b\":tru}\n{\"a\":2}", "a:int", "fault: line 1: it is not JSON: want a value, but found \"tru}\"\n{\"a\":2}"},
		{"{\"a\":1,\"b\":\"x\n{\"a\":2}", "a:int", "fault: line 1: it is not JSON: want the end of a string, but found the end\n{\"a\":2}"},
		{"{\"a\":1}\n{\"a\":1} x\n7", "a:int", "{\"a\":1}\nfault: line 2: it is not JSON: want the end, but found \"x\"\nfault: line 3: \"7\" is no object"},
		{"[{\"a\":1},\n{\"a\":2}", "a:int", "{\"a\":1}\n{\"a\":2}\nerror: /file at offset 17: line 2: it is not JSON: want a comma or ], but found the end"},
		{"[]", "a:int", ""},
		{`{"a":1,"a":2}`, "a:int", `fault: line 1: key "a": the object has it twice`},
		{"{\"A\":1,\"a\":2}\n{\"a\":2,\"A\":1}", "a:int", "{\"a\":2}\n{\"a\":2}"},
		{`{"a":[[1],[],null],"m":{"k":1.5,"n":NaN},"s":{"x": [1]},"t":"2026-01-31T10:00:00.123456789Z"}`, "a:[][]int m:map[]float s:string t:time",
			`{"a":[[1],[],null],"m":{"k":1.5,"n":"NaN"},"s":"{\"x\": [1]}","t":"2026-01-31T10:00:00.123456789Z"}`},
		{"{\"a\":[1,\"x\"]}\n{\"a\":[2]}", "a:[]int", "fault: line 1: key \"a\": \"x\" is no number\n{\"a\":[2]}"},
		{`{"b":` + strings.Repeat("[", 2000), "a:*int", "fault: line 1: it is not JSON: want at most 1000 levels of nesting"},
		{"{\"n\":1,\"z\":\"1\",\"o\":{\"l\":[1]},\"d\":\"2026-01-31\",\"x\":1}\n{\"n\":1.5,\"o\":{\"b\":true},\"x\":[]}", "",
			`{"n":1.0,"z":"1","o":{"l":[1],"b":null},"d":"2026-01-31","x":"1"}` + "\n" + `{"n":1.5,"z":null,"o":{"l":null,"b":true},"d":null,"x":"[]"}`},
	} {
		if got := file(c.text, c.fields).Whole(); !strings.HasPrefix(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%.100q: got\n%s\nwant\n%s", c.text, got, c.want)
		}
	}
}

func TestAKeyThatTheHeadDidNotForetellIsABadRecord(t *testing.T) {
	f := file("{\"a\":1}\n{\"a\":1,\"b\":2}", "")
	f.Settings = formats.Settings{"howdah.row.sample.bytes": "5"}
	if got := f.Whole(); !strings.Contains(got, `line 2: it has the key "b", unlike in the file's first rows: raise howdah.row.sample.bytes`) {
		t.Errorf("got %s", got)
	}
}

func TestRowsOnBothSidesOfTheBufferAndOfTheKeysThatAreKept(t *testing.T) {
	var rows, want []string
	for i := range 2 * maxKeys {
		padding := 10
		if i%3000 == 0 {
			padding = 100_000 + 50*i
		}
		rows, want = append(rows, fmt.Sprintf(`{"k%d":"%s","a":%d}`, i, strings.Repeat("x", padding), i)), append(want, fmt.Sprintf(`{"a":%d}`, i))
	}
	for _, text := range []string{strings.Join(rows, "\n"), "[" + strings.Join(rows, ",") + "]"} {
		f := file(text, "a:int")
		if got := f.Whole(); got != strings.Join(want, "\n") {
			t.Errorf("got %d bytes, ending in %q", len(got), got[max(0, len(got)-200):])
		}
		if text[0] == '{' {
			f.CheckSplits(t, 90_001)
		}
		f.Settings = formats.Settings{"howdah.record.max.bytes": "300000"}
		if got := f.Whole(); !strings.HasSuffix(got, "the row is over the limit of 300000 bytes; raise howdah.record.max.bytes") {
			t.Errorf("got %q", got[max(0, len(got)-200):])
		}
	}
}

func FuzzValue(f *testing.F) {
	for _, seed := range []string{`"a\u00e9\ud83d\"\\ long enough for a word"`, `-1.5e+3`, `[1,{"a":null},[]]`, `{"a":tru}`, `1.`, `[1,]`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		if strings.ContainsAny(value, "\r\n") || len(value) > maxDepth/2 {
			return
		}
		line := `{"a":` + value + `}`
		text := "{\"a\":null}\n" + line + "\n" + line
		for _, fields := range []string{"", "a:*string", "a:[]float", "a:map[]time"} {
			file(text, fields).CheckSplits(t, 13)
		}
		got := file(text, "unused:*int").Whole()
		if isValid := standard.Valid([]byte(value)); isValid && strings.Contains(got, "fault") {
			t.Fatalf("valid JSON gave %s", got)
		}
		var want string
		if standard.Unmarshal([]byte(value), &want) == nil && value[0] == '"' {
			if got, err := (&lexer{text: []byte(value)}).string(); err != nil || string([]rune(string(got))) != want {
				t.Fatalf("got %q, %v; want %q", got, err, want)
			}
		}
	})
}

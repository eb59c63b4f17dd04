package schema

import (
	"strings"
	"testing"
)

// These are in the form that JSON writes, and each has something that hamba alone gets wrong.
var faithful = []string{
	`{"type":"record","name":"R","namespace":"a.b","fields":[{"name":"n","type":"long","aliases":["m"],"default":9007199254740993,"doc":"<é>","order":"descending","x":{"y":[1.50]}}],"doc":"D"}`,
	`{"type":"record","name":"R","namespace":"a","fields":[{"name":"e","type":{"type":"enum","name":"E","namespace":"","symbols":["1 a","_X00002d"]}},{"name":"f","type":"E"}]}`,
	`{"type":"record","name":"größe","fields":[{"name":"a-b","type":["string","null"],"default":null},{"name":"r","type":["null","größe"]}]}`,
	`[{"type":"fixed","name":"A","size":1},{"type":"fixed","name":"B","size":2,"aliases":["A"]},{"type":"map","values":"A"}]`,
	`{"type":"long","logicalType":"timestamp-nanos"}`,
}

func TestSchemasKeepEverything(t *testing.T) {
	for _, text := range faithful {
		n, err := Parse(text)
		if err != nil {
			t.Errorf("%s: %v", text, err)
		} else if n.JSON() != text {
			t.Errorf("%s became %s", text, n.JSON())
		}
	}
}

func TestFaults(t *testing.T) {
	for text, want := range map[string]string{
		`"int" "int"`:                           "more follows",
		`["int","int"]`:                         "unique",
		`[["int"]]`:                             "cannot be a union",
		`{"type":"array"}`:                      "type is missing",
		`{"type":"fixed","name":"F","size":-1}`: "needs a size",
		`{"type":"record","name":"R"}`:          "needs a list of fields",
		`{"type":"enum","name":"E","symbols":["a-b","a-b"]}`:                                   `duplicate symbol "a-b"`,
		`[{"type":"fixed","name":"F","size":1},{"type":"fixed","name":"F","size":1}]`:          "defined twice",
		strings.Repeat(`{"type":"array","items":`, 2000) + `"int"` + strings.Repeat("}", 2000): "limit of 1000 levels",
		strings.Repeat(" ", MaxBytes+1):                                                        "over the limit",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: got %v, want %s", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range faithful {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var library Library
		if library.Add("f", text) == nil {
			_, _ = library.Types()
		}
		n, err := Parse(text)
		if err != nil {
			return
		}
		if again, err := Parse(n.JSON()); err != nil || again.JSON() != n.JSON() {
			t.Fatalf("%s does not parse to itself: %v", n.JSON(), err)
		}
	})
}

func TestNamesThatOtherWritersGive(t *testing.T) {
	const place = `{"type":"record","name":"","fields":[
		{"name":"from","type":{"type":"record","name":"point","namespace":".geo","fields":[]}},
		{"name":"to","type":".geo.point"},
		{"name":"more","type":{"type":"record","name":"","fields":[{"name":"via","type":".geo.point"}]}}]}`
	text := place
	for range 2 { // What is written back must be read too.
		n, err := Parse(text)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		if from := n.Fields[0].Type; from.Name != ".geo.point" || n.Fields[1].Type != from || n.Fields[2].Type.Fields[0].Type != from {
			t.Errorf("got %s", n.JSON())
		}
		text = n.JSON()
	}
}

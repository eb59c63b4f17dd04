package schemagen

import (
	"bytes"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the types in internal/sample")

const samples = "../../../../testdata/samples/"

func TestSampleTypesAreCurrentInAnyOrder(t *testing.T) {
	paths := []string{samples + "schemas/orders/Order.avsc", "testdata", samples + "schemas", samples + "schemas-extra/Tree.avsc"}
	files, err := Generate(paths, "sample")
	if err != nil {
		t.Fatal(err)
	}
	for name, source := range files {
		path := filepath.Join("internal/sample", name)
		if *update {
			if err := os.WriteFile(path, source, 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if stored, _ := os.ReadFile(path); !bytes.Equal(stored, source) {
			t.Errorf("%s differs from what is generated now:\n%s", path, source)
		}
	}
	slices.Reverse(paths)
	if again, err := Generate(paths, "sample"); err != nil || !maps.EqualFunc(files, again, bytes.Equal) {
		t.Errorf("the reverse order gives other files, or %v", err)
	}
}

func TestTheExamplesTypesAreCurrent(t *testing.T) {
	const example = "../../../../sdk/examples/orders/"
	files, err := Generate([]string{example + "schemas"}, "shop")
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range files {
		if got, err := os.ReadFile(example + "shop/" + name); err != nil || !bytes.Equal(got, want) {
			t.Errorf("shop/%s is out of date (%v); run go generate", name, err)
		}
	}
}

func generate(t *testing.T, schemas map[string]string) (map[string][]byte, error) {
	t.Chdir(t.TempDir())
	for name, text := range schemas {
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return Generate([]string{"."}, "p")
}

func record(name, fields string) string {
	return `{"type": "record", "name": "` + name + `",` + "\n" + `"fields": [` + fields + "]}\n"
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	a, b := record("A", `{"name": "b", "type": ["null", "B"]}`), record("B", `{"name": "a", "type": "A"}`)
	clean, err := generate(t, map[string]string{"a.avsc": a, "b.avsc": b})
	if err != nil || len(clean) != 2 {
		t.Fatal(clean, err)
	}
	saved, err := generate(t, map[string]string{
		"a.AVSC":   "\ufeff" + strings.ReplaceAll(a, "\n", "\r\n"),
		"b.avsc":   "/* Licence\n */ [" + b + "] // the end",
		"c.avsc":   strings.Replace(b, `"fields"`, `"doc": "A copy.", "fields"`, 1),
		"._a.avsc": "\x00\x05",
	})
	if err != nil || !maps.EqualFunc(clean, saved, bytes.Equal) {
		t.Errorf("got %s, %v", saved, err)
	}
}

func TestFaultsNameTheirFile(t *testing.T) {
	user := record("A", `{"name": "b", "type": "B"}`)
	for want, b := range map[string]string{
		`a.avsc: field "b" of "A": type "B" is not defined`:           record("C", ""),
		`b.avsc: field "c" of "B": type "C" is not defined`:           record("B", `{"name": "c", "type": "C"}`),
		`b.avsc: type "A" conflicts with its definition in a.avsc`:    "[" + record("A", "") + "," + record("B", "") + "]",
		`b.avsc: the schema is not valid JSON: line 2`:                record("B", `{"name": "c",}`),
		`b.avsc: the schema is not valid JSON: it is empty`:           "",
		`b.avsc: the schema is in UTF-16`:                             "\xff\xfe{\x00",
		`b.avsc: duplicate field name "c"`:                            record("B", `{"name": "c", "type": "int"}, {"name": "c", "type": "int"}`),
		`b.avsc: record B: the default of field "c": it does not fit`: record("B", `{"name": "c", "type": "int", "default": "1"}`),
		`b.avsc: record B: "c,d" is not a valid name`:                 record("B", `{"name": "c,d", "type": "int"}`),
		`a.avsc: record A: it contains itself`:                        record("B", `{"name": "a", "type": "A"}`),
	} {
		if _, err := generate(t, map[string]string{"a.avsc": user, "b.avsc": b}); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if _, err := generate(t, nil); err == nil || !strings.Contains(err.Error(), "no .avsc files") {
		t.Errorf("an empty folder gave %v", err)
	}
	if _, err := Generate([]string{"testdata"}, "my-types"); err == nil || !strings.Contains(err.Error(), "my-types") {
		t.Errorf("a bad package name gave %v", err)
	}
}

func TestExported(t *testing.T) {
	for name, want := range map[string]string{
		"order_id": "OrderID", "orderId": "OrderID", "ORDER_ID": "OrderID", "HTTPServer": "HTTPServer",
		"_1st": "X1st", "_": "X", "größe": "Größe", "数据": "X数据", "a.b.C": "ABC",
	} {
		if got := exported(name); got != want {
			t.Errorf("exported(%q) = %q, want %q", name, got, want)
		}
	}
}

func TestWriteReplacesOnlyGeneratedFiles(t *testing.T) {
	files, err := generate(t, map[string]string{"a.avsc": record("A", ""), "b.avsc": record("B", "")})
	if err != nil {
		t.Fatal(err)
	}
	for range 2 {
		if err := Write("new/folder", files); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.WriteFile("b_avro.go", []byte("package mine"), 0o644); err != nil {
		t.Fatal(err)
	}
	err = Write(".", files)
	if written, _ := filepath.Glob("*.go"); err == nil || !strings.Contains(err.Error(), "b_avro.go") || len(written) != 1 {
		t.Errorf("got %v, and the files %v", err, written)
	}
}

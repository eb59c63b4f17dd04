package schemagen

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/howdah/howdah/internal/data/avro/schema"
)

func TestTableName(t *testing.T) {
	for path, want := range map[string]string{
		"/d/trips.parquet": "Trips", "/d/yellow_tripdata_2024-01.csv.gz": "YellowTripdata", "/d/events/": "Events", "/d/events/*.orc": "Events",
		"hdfs://nn/d/events/dt=1/000000_0": "Events", "/d/out/part-m-00000.avro": "Out", "/d/sales/2024.csv": "Sales", "/d/data.csv": "Data", "/1": "Row",
	} {
		if got := TableName(path); got != want {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
}

func TestSchemasAreKnownWhateverTheirNames(t *testing.T) {
	for content, isSchema := range map[string]bool{
		`{"type": "record", "name": "A", "fields": []}`:     true,
		`[{"symbols": ["A"], "name": "E", "type": "enum"}]`: true,
		`{"type": "record", "title": "Abbey Road"}`:         false,
		`Obj{"type": "record", "name": "A", "fields": []}`:  false,
	} {
		path := filepath.Join(t.TempDir(), "a.json")
		if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
		if schemas, _ := Sort([]string{path}); isSchema != (len(schemas) == 1) {
			t.Errorf("%s: a schema: %v", content, !isSchema)
		}
	}
}

func TestStructsSpellAnyName(t *testing.T) {
	row, err := schema.Parse(`{"type": "record", "name": "r", "fields": [
		{"name": "a,b", "type": "int"}, {"name": "a b ", "type": ["null", {"type": "int", "logicalType": "date"}]},
		{"name": "-", "type": ["int", "string"]}, {"name": "` + "`" + `", "type": ["null", {"type": "array", "items": "r"}]}]}`)
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	if err := Print(&out, "p", []Table{{"Row", row}}); err != nil {
		t.Fatal(err)
	}
	want := "AB int32 `avro:\",name=a%2Cb\"` AB2 *time.Time `avro:\",name=a%20b%20,logical=date\"` X any `avro:\",name=-\"` X2 []Row \"avro:\\\"`\\\"\" }"
	if !strings.HasSuffix(strings.Join(strings.Fields(out.String()), " "), want) {
		t.Errorf("got\n%s", &out)
	}
}

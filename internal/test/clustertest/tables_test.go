//go:build cluster

package clustertest

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/howdah/howdah/internal/test/clustertest/harness"
)

// TestClusterTables converts CSV in Hive folders to Parquet and that to JSON, and joins tables in a
// chain of lookups, all on HDFS.
func TestClusterTables(t *testing.T) {
	dir := hdfsDir(t)
	const items = 20_000
	for _, day := range []string{"1995-01-01", "1995-06-01"} {
		rows := "l_orderkey,l_extendedprice,l_discount,l_comment\n" + strings.Repeat("1,10.00,0.25,\"a\n2,3,4,b\"\n2,99.00,0.50,\n", items/2)
		put(t, dir+"/csv/l_shipdate="+day+"/items.csv", rows)
	}
	put(t, dir+"/customer.csv", "c_custkey;c_mktsegment\n7;BUILDING\n8;OTHER\n")
	put(t, dir+"/orders.json", `[{"o_orderkey":1,"o_custkey":7,"o_orderdate":"1995-03-01","o_shippriority":0},
		{"o_orderkey":2,"o_custkey":8,"o_orderdate":"1995-03-01","o_shippriority":0}]`)

	converted := howdah(t, 0, "run", "identity", "--yarn", "--json", "-i", dir+"/csv", "-o", dir+"/parquet", "--output-format", "parquet",
		"-D", "mapreduce.input.fileinputformat.split.maxsize=200000").Report(t)
	if maps, rows := converted.Counter("TOTAL_LAUNCHED_MAPS"), converted.Counter("MAP_INPUT_RECORDS"); maps < 4 || rows != 2*items {
		t.Errorf("%d maps read %d rows", maps, rows)
	}
	wantText(t, howdah(t, 0, "cat", "--limit", "1", dir+"/parquet").Stdout, `"l_comment":"a\n2,3,4,b"`)
	howdah(t, 0, "run", "identity", "--yarn", "-i", dir+"/parquet", "-o", dir+"/json", "--output-format", "json")
	if got, want := howdah(t, 0, "cat", dir+"/json").Stdout, howdah(t, 0, "cat", dir+"/parquet").Stdout; got != want {
		t.Errorf("as JSON the rows are %.300q, and as Parquet %.300q", got, want)
	}

	query := func(input, output string, flags ...string) {
		howdah(t, 0, append([]string{"run", harness.Binary("tpch"), "--job-name", "q3", "-i", input, "-o", output,
			"--named-input", "orders=" + dir + "/orders.json", "--named-input", "customer=" + dir + "/customer.csv"}, flags...)...)
	}
	local := filepath.Join(t.TempDir(), "ranking")
	query(dir+"/csv", local, "--local")
	query(dir+"/csv", dir+"/ranking", "--yarn")
	want := outputOf(t, local)
	wantText(t, want["part-r-00000"], fmt.Sprint(`"Revenue":`, items/2*75/10))
	wantOutput(t, dir+"/ranking", want)
}

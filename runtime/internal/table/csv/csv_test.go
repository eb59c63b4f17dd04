package csv

import (
	"bytes"
	"compress/gzip"
	standard "encoding/csv"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/runtime/internal/table/textin/textintest"
)

func file(text, fields string, settings ...string) *textintest.File {
	f := &textintest.File{Input: Input{}, Text: text, Settings: formats.Settings{}}
	if fields != "" {
		f.Request = textintest.Want(fields)
	}
	for _, assignment := range settings {
		key, value, _ := strings.Cut(assignment, "=")
		f.Settings["howdah."+key] = value
	}
	f.Request.ByPosition = f.Settings["howdah.columns.by.position"] == "true"
	return f
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "name,unit_price,day,paid\nAda,1234.5,2026-01-31,true\n\"Lee, B\",0.25,2026-02-01,false\n"
	const want = `{"Name":"Ada","UnitPrice":1234.5,"Day":"2026-01-31T00:00:00Z","Paid":true}` + "\n" + `{"Name":"Lee, B","UnitPrice":0.25,"Day":"2026-02-01T00:00:00Z","Paid":false}`
	for name, text := range map[string]string{
		"clean":               clean,
		"no last line break":  strings.TrimSpace(clean),
		"CRLF and a BOM":      "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                  strings.ReplaceAll(clean, "\n", "\r"),
		"empty rows":          "\n,,,\n" + strings.ReplaceAll(clean, "\n", "\n\n,,,\n  \n"),
		"padded":              strings.ReplaceAll(strings.ReplaceAll(clean, ",", " , "), "Lee ,  B", "Lee, B"),
		"a title":             "Sales, as of today\n\n" + clean,
		"a padded title":      "Name,,,\nExported,2026-03-01,,\n" + clean,
		"trailing separators": strings.ReplaceAll(clean, "\n", ",\n"),
		"those only in rows":  strings.Replace(strings.ReplaceAll(clean, "\n", ",\n"), ",\n", "\n", 1),
		"German":              "Name;Unit Price;Day;Paid\nAda;1.234,5;31.01.2026;TRUE\nLee, B;0,25;01.02.2026;FALSE\n",
		"American":            "NAME , Unit-Price,Day,Paid\nAda, \"1,234.50\" ,1/31/2026 , Yes\n \"Lee, B\",.25,2/1/2026,No\n",
		"British with tabs":   "name\tunit_price\tday\tpaid\nAda\t1 234.5\t31/01/2026 00:00\t1\nLee, B\t2.5e-1\t01/02/2026 00:00\t0\n",
		"bars and words":      "name|unit_price|day|paid\nAda|+1234.5|31 Jan 2026|y\nLee, B|0.25|February 1, 2026|n\n",
		"Excel's hint":        "sep=~\r\nname~unit_price~day~paid\nAda~1234.5~2026-01-31T01:00:00+01:00~t\nLee, B~0.25~2026/02/01~f\n",
	} {
		f := file(text, "Name:string UnitPrice:float Day:time Paid:bool")
		if got := f.Whole(); got != want {
			t.Errorf("%s: got\n%s", name, got)
		}
		f.CheckSplits(t, 1, 7, 50)
	}
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	if _, err := w.Write([]byte("\ufeff" + clean + "x\n")); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	if got := file(zipped.String(), "Name:string UnitPrice:float Day:time Paid:bool").Whole(); got != want+"\nfault: line 4: the row has 1 cells, not 4" {
		t.Errorf("compressed: got\n%s", got)
	}
}

func TestCells(t *testing.T) {
	for _, c := range []struct{ text, fields, setting, want string }{
		{"a,b\n5\" nail,1\n\"x\"\"y\",2\n", "a:string", "", `{"a":"5\" nail"}` + "\n" + `{"a":"x\"y"}`},
		{"a,b\n\"x\\\"y\\\\\",2\n", "a:string", "csv.quotes=backslash", `{"a":"x\"y\\"}`},
		{"a,b\n\"x\\\"y\",2\n", "a:string", "", "fault: line 2: text follows a closing quote"},
		{"a\tb\n\"x\t2\n", "a:string", "csv.quotes=none", `{"a":"\"x"}`},
		{"a,b\n1,2\n\"x,2\n3,4\n", "a:string", "", "{\"a\":\"1\"}\nerror: /file at offset 8: line 3: a quote that opens here is never closed"},
		{"a,b\n1\n1,2,3\n4,5\n6,7\n", "a:int", "", "fault: line 2: the row has 1 cells, not 2\nfault: line 3: the row has 3 cells, not 2; a cell that holds ',' needs quotes\n{\"a\":4}"},
		{"a,b,c,d\n,\"\",NULL,NULL\n", "a:*string b:*string c:*int d:*string", "", `{"a":null,"b":"","c":null,"d":"NULL"}`},
		{"a,b\n1, x \n", "b:string", "", `{"b":" x "}`},
		{"a,b\n,1\n", "a:string b:int", "", `{"a":"","b":1}`},
		{"a,b\n,1\n", "a:int", "", `fault: line 2: column "a": it has no value: read it into a pointer`},
		{"a,b\n1,2\n", "a:int c:int", "", `error: /file does not fit the mapper: there is no column for field "c" (it has "a", "b")`},
		{"1,2\n", "a:int", "", `error: /file does not fit the mapper: its first row names none of the fields (it has "1", "2"); if it has no header, set howdah.columns.by.position=true`},
		{"1;2,5\n3;4\n", "a:int b:float", "columns.by.position=true", "{\"a\":1,\"b\":2.5}\n{\"a\":3,\"b\":4.0}"},
		{"1;2,5\n", "a:string b:string", "columns.by.position=true", `error: /file at offset 0: its cells could be separated by ',' or by ';': set howdah.csv.separator`},
		{"a;b\n1.234;x\n", "a:float", "", `fault: line 2: column "a": "1.234" could be 1.234 or 1234: set howdah.csv.decimal.mark`},
		{"a;b\n1.234;x\n", "a:int", "csv.decimal.mark=comma", `{"a":1234}`},
		{"a;b\n1.234;x\n1.5;x\n", "a:decimal", "", `{"a":"1.234"}`},
		{"a,b\n\"1,234\",x\n", "a:float", "", `fault: line 2: column "a": "1,234" could be 1234 or 1.234`},
		{"a\n01/02/2026\n", "a:time", "", `fault: line 2: column "a": "01/02/2026" could be in February or in January: set howdah.date.order`},
		{"a\n01/02/26 3:04 PM\n", "a:time", "date.order=mdy", `{"a":"2026-01-02T15:04:00Z"}`},
		{"a\n2024-02-29\n2026-02-29\n", "a:date", "", "{\"a\":\"2024-02-29\"}\nfault: line 3"},
		{"a\n1767225600\n", "a:time", "", `fault: line 2: column "a": "1767225600" is no date or time, and a number could count any unit`},
		{"a,b,c\n-9223372036854775808,18446744073709551615,1.2e1\n", "a:int b:uint c:int8", "", `{"a":-9223372036854775808,"b":18446744073709551615,"c":12}`},
		{"a\n128\n1.5\n", "a:int8", "", "fault: line 2: column \"a\": 128 does not fit in int8; use a wider type\nfault: line 3: column \"a\": \"1.5\" is no whole number"},
		{"a,b,c,d\n\"[1,2]\",aGk=,-26:00:00.5,-0\n", "a:[]int b:bytes c:clock d:float", "", `{"a":[1,2],"b":"aGk=","c":"-26:00:00.5","d":-0.0}`},
		{"a,b\n", "a:int", "", ""},
		{"\n \n", "a:int", "", ""},
		{"Report\nzip,n,x,x,,on,at,big\n01234,1,1,true,a,2026-01-31,2026-01-31 10:00:00.25,12345678901234567890\n9,NULL,2.5,,b,,2026-02-01,1\n", "", "",
			`{"zip":"01234","n":1,"x":1.0,"x_3":true,"_col4":"a","on":"2026-01-31","at":"2026-01-31T10:00:00.25Z","big":"12345678901234567890"}` + "\n" + `{"zip":"9","n":null,"x":2.5,"x_3":null`},
	} {
		f := file(c.text, c.fields, c.setting)
		if got := f.Whole(); !strings.HasPrefix(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%q: got\n%s\nwant\n%s", c.text, got, c.want)
		}
		f.CheckSplits(t, 1, 5)
	}
}

func TestNoRowIsTakenForATitle(t *testing.T) {
	long := strings.Repeat("x", 100_000)
	for _, c := range []struct{ text, fields, setting, want string }{
		{"name,age,,\nAda,3,,\nBob,x,note,\n", "", "", `{"name":"Ada","age":"3","_col2":null}`},
		{"id,\n1,x\n2,y\n", "", "", `{"id":1,"_col1":"x"}`},
		{"price\n1,5\n2,5\n", "", "", `{"price":1.5}`},
		{",type\n0,a\n1,type\n", "type:string", "", `{"type":"a"}`},
		{"type,\na,\ntype,1\n", "type:string", "", `{"type":"a"}`},
		{"Name\nname,age\nAda,3\n", "name:string", "", `{"name":"Ada"}`},
		{"tags\na|b\nc|d\n", "tags:string", "", `{"tags":"a|b"}`},
		{"tags\na|b\nc|d\n", "", "", "error: /file at offset 0: its first row could be a title above cells separated by '|', or the header of one column: set howdah.csv.separator"},
		{"tags\na|b\nc|d\n", "", "csv.separator=,", `{"tags":"a|b"}`},
		{"Report\na|b\nc|d\n", "", "csv.separator=|", `{"a":"c","b":"d"}`},
		{"Report\na;b\n1;2\n", "", "", `{"a":1,"b":2}`},
		{"Report\nland,2025,2026\nx,1,2\n", "", "", `{"land":"x","2025":1,"2026":2}`},
		{"Report\na," + long + "\n1,2\n", "a:int", "", `{"a":1}`},
		{"a,b,\n1," + long + ",x\n", "a:int", "", `{"a":1}`},
	} {
		if got := file(c.text, c.fields, c.setting).Whole(); !strings.HasPrefix(got, c.want) {
			t.Errorf("%.50q: got\n%.300s\nwant\n%s", c.text, got, c.want)
		}
	}
}

func TestTextDoesNotDecideTheDecimalMark(t *testing.T) {
	for text, want := range map[string]string{
		"a,b\n192.168.100.200,52.520\n": `{"a":"192.168.100.200","b":52.52}`,
		"a,b\n\"1,2\",52.520\nx,1\n":    `{"a":"1,2","b":52.52}`,
		"a;b\n0,5;1.234.567\n":          `{"a":0.5,"b":1234567}`,
	} {
		if got := file(text, "").Whole(); !strings.HasPrefix(got, want) {
			t.Errorf("%q: got\n%s", text, got)
		}
	}
}

func TestAValueThatTheHeadDidNotForetellIsABadRecord(t *testing.T) {
	f := file("n\n"+strings.Repeat("1234567\n", 10_000)+"01234\n", "", "row.sample.bytes=1")
	if got := f.Whole(); !strings.HasSuffix(got, `fault: line 10002: column "n": "01234" is no int64, unlike in the file's first rows: raise howdah.row.sample.bytes, or read the file into a struct`) {
		t.Errorf("got %q", got[len(got)-200:])
	}
}

// Cells that look like rows lie on both sides of each buffer's size, and of how far a split first looks back.
func TestSplitsAgreeWithAnotherReader(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"1,2\n", "\n", ",", `"`, "\",\"", " ", "x", "\\"}
	var text bytes.Buffer
	w := standard.NewWriter(&text)
	var want []string
	records := [][]string{{"a", "b"}}
	for i := range 3000 {
		var cell string
		for range random.IntN(6) {
			cell += pieces[random.IntN(len(pieces))]
		}
		if i%1000 == 500 {
			cell = strings.Repeat("7,8\n", []int{15_000, 20_000, 70_000}[i/1000])
		}
		encoded, _ := json.Marshal(cell)
		records, want = append(records, []string{strconv.Itoa(i), cell}), append(want, fmt.Sprintf(`{"a":%d,"b":%s}`, i, encoded))
	}
	if err := w.WriteAll(records); err != nil {
		t.Fatal(err)
	}
	f := file(text.String(), "a:int b:string", "csv.max.quoted.bytes=300000")
	if got, err := f.Split(0, text.Len()); err != nil || !slices.Equal(got, want) {
		t.Fatalf("got %d rows, %v", len(got), err)
	}
	f.CheckSplits(t, 9973, 65_536, 200_001)
}

func TestASplitLooksBackNoFurtherThanTheLimitOnAQuote(t *testing.T) {
	for row, most := range map[string]int{"1234,\"abcdefgh\"\n": 500_000, "1234,abcdefghij\n": 800_000} {
		f := file("a,b\n"+strings.Repeat(row, 250_000), "a:int", "csv.max.quoted.bytes=200000")
		if rows, err := f.Split(3_000_004, 3_000_164); len(rows) != 10 || err != nil || f.BytesRead > most {
			t.Errorf("%q: got %d rows and %v from %d bytes", row, len(rows), err, f.BytesRead)
		}
	}
}

func TestTheLimitOnAQuote(t *testing.T) {
	for size, want := range map[int]string{999: `{"a":1}`, 1000: "error: /file at offset 6: line 2: a quote that opens here is not closed within 1000 bytes"} {
		f := file("a,b\n1,\""+strings.Repeat("\n", size)+"\"\n"+strings.Repeat("2,x\n", 1000), "a:int", "csv.max.quoted.bytes=1000")
		if got := f.Whole(); !strings.HasPrefix(got, want) {
			t.Errorf("%d: got %.200q", size, got)
		}
		f.CheckSplits(t, 503, 1006, 1007, 1008)
	}
	f := file("a,b\n1,\"x\n"+strings.Repeat("2,x\n", 1<<20), "a:int", "csv.max.quoted.bytes=100000")
	if got := f.Whole(); !strings.Contains(got, "line 2: a quote") || f.BytesRead > 1<<20 {
		t.Errorf("got %.200q after %d bytes", got, f.BytesRead)
	}
}

func FuzzSplits(f *testing.F) {
	for _, seed := range []string{"1,\"2\n3,4\n\"\n5,6", "\"\n\",\"\n\"\n\"\n\",\"\n\"\n", " \"a\" ,\"\\\"\n\"\r\n\"\"\"\",x\"\n", "\"a\"\"b\" \"c\n,d\n"} {
		f.Add(seed, uint8(0))
		f.Add(seed, uint8(1))
	}
	f.Fuzz(func(t *testing.T, body string, mode uint8) {
		body = body[:min(len(body), 200)]
		quotes := []string{"doubled", "backslash", "none"}[mode%3]
		file("a,b\n"+body, []string{"a:*string b:*string", "a:*float b:*time", ""}[mode/3%3], "csv.quotes="+quotes).CheckSplits(t, 3, 16)

		d := dialect{separator: ',', hasQuotes: mode%3 < 2, hasBackslashes: mode%3 == 1, maxQuoted: 1000}
		for start := atRow; start <= afterBackslash && d.hasQuotes; start++ {
			want := start
			for _, c := range []byte(body) {
				want = d.step(want, c)
			}
			if got, _ := d.follow(reading{state: start}, []byte(body)); got.state != want {
				t.Fatalf("from state %d: got %d, want %d", start, got.state, want)
			}
		}
		set, fast, portable := d.marks(), make([]uint64, (len(body)+63)/64), make([]uint64, (len(body)+63)/64)
		set.find(fast, []byte(body))
		if set.findPortably(portable, []byte(body)); !slices.Equal(fast, portable) {
			t.Fatalf("got the masks %x, want %x", fast, portable)
		}
	})
}

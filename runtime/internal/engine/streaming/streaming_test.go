package streaming

import (
	"bytes"
	"errors"
	"io"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/wire/channel"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/serde"
)

// Whole jobs are held to Hadoop's answers in internal/test/streamingtest.

func TestLinesAreTheSameWhereverReadsEnd(t *testing.T) {
	const text, want = "a\r\nbb\r\r\n\nlonger than the buffer\rlast", "a\nbb\n\n\nlonger than the buffer\nlast\n"
	for cut := range len(text) {
		for size := 1; size < 12; size++ {
			var got []byte
			err := readBlocks(io.MultiReader(strings.NewReader(text[:cut]), strings.NewReader(text[cut:])), size, 100, func(block []byte) error {
				if got = append(got, block...); !bytes.HasSuffix(block, []byte("\n")) {
					return errors.New("a block ends within a line")
				}
				return nil
			}, nil)
			if err != nil || string(got) != want {
				t.Fatalf("cut at %d, with a buffer of %d: got %q, %v", cut, size, got, err)
			}
		}
	}
}

func TestALongMessageIsLoggedWholeAndIsNoOrder(t *testing.T) {
	var log bytes.Buffer
	task := &task{service: &service{log: &log, link: newLink(t)}, report: report{totals: map[string]*int64{}}}
	m := messages{task: task, prefix: []byte("reporter:")}
	long := strings.Repeat("x", 3*tailBytes)
	input := io.MultiReader(strings.NewReader(long), strings.NewReader("reporter:counter:a,b,1\nreporter:counter:a,b,2\nreporter:status: well \n"))
	if err := readBlocks(input, 4*tailBytes, tailBytes, m.take, m.takePart); err != nil {
		t.Fatal(err)
	}
	if log.String() != long+"reporter:counter:a,b,1\n" || *task.report.totals["a,b"] != 2 || task.report.status != "well" {
		t.Errorf("logged %d bytes, counted %d, and has the status %q", log.Len(), *task.report.totals["a,b"], task.report.status)
	}
	if tail := m.tail(); len(tail) > tailBytes+100 || !strings.HasSuffix(tail, "xreporter:counter:a,b,1") {
		t.Errorf("the tail is %q", tail)
	}
}

func TestNumbersSortByValue(t *testing.T) {
	var numbers []string
	for _, text := range []string{"0", "00.0", ".05", "0.5", "0.50", "0.51", "1", "01", "9.99", "10", strings.Repeat("9", 254), "1" + strings.Repeat("0", 254), strings.Repeat("1", 256)} {
		numbers = append(numbers, text, "-"+text)
	}
	for _, a := range numbers {
		for _, b := range numbers {
			x, _ := new(big.Rat).SetString(a)
			y, _ := new(big.Rat).SetString(b)
			if got := bytes.Compare(appendNumber(nil, []byte(a)), appendNumber(nil, []byte(b))); got != x.Cmp(y) {
				t.Errorf("%.20s against %.20s: got %d", a, b, got)
			}
		}
	}
}

func TestAKeyThatLacksAFieldSortsFirstAndTiesGoByTheKey(t *testing.T) {
	for options, want := range map[string]string{"-k2,2": "b c. d..x a.1 e.1", "-k2,2r": "a.1 e.1 d..x b c."} {
		specs, err := parseKeySpecs(options)
		fields, keys := keyFields{specs, []byte(".")}, strings.Fields("e.1 d..x c. b a.1")
		slices.SortFunc(keys, func(a, b string) int {
			return bytes.Compare(fields.appendOrder(nil, []byte(a)), fields.appendOrder(nil, []byte(b)))
		})
		if got := strings.Join(keys, " "); got != want || err != nil {
			t.Errorf("%s: got %s, %v", options, got, err)
		}
	}
}

func TestAvroAsTextQuotesAStringAndLeavesBytes(t *testing.T) {
	for schema, want := range map[string]string{`"string"`: `"a\"b"`, `"bytes"`: `a"b`} {
		spell, err := spellDatum(serde.Encoding{Class: serde.AvroClass, Schema: schema})
		if err != nil {
			t.Fatal(err)
		}
		if got, err := spell([]byte("\x06a\"b")); string(got) != want || err != nil {
			t.Errorf("%s: got %s, %v", schema, got, err)
		}
	}
}

func TestSettingsThatNoProgramCouldStartWithAreLeftOut(t *testing.T) {
	fits := strings.Repeat("x", longestVariable-len("a_b="))
	task := &task{
		options: &options{truncate: -1, settings: formats.Settings{"a.b": fits, "a.c": fits + "x", "a.d": "\x00"}},
		request: protocol.TaskRequest{Attempt: "attempt_1_0002_r_000003_4"}, reaper: new(reaper),
	}
	got := slices.DeleteFunc(task.environment(protocol.Split{}), func(v string) bool { return !strings.HasPrefix(v, "a_") && !strings.HasPrefix(v, "mapred_job_id") })
	if !slices.Equal(got, []string{"a_b=" + fits, "mapred_job_id=job_1_0002"}) {
		t.Errorf("got %.30q", got)
	}
}

func TestOnlySmallSideFilesAreCopied(t *testing.T) {
	dir := t.TempDir()
	err := errors.Join(os.WriteFile(dir+"/small", make([]byte, copiedSize), 0o600), os.WriteFile(dir+"/large", make([]byte, copiedSize+1), 0o600))
	f, folderErr := newFolder(dir)
	if err := errors.Join(err, folderErr); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]os.FileMode{"small": 0, "large": os.ModeSymlink} {
		if info, err := os.Lstat(filepath.Join(f.work(), name)); err != nil || info.Mode().Type() != want {
			t.Errorf("%s is %v, %v", name, info, err)
		}
	}
}

func newLink(t *testing.T) *channel.Link {
	link, files, err := channel.New()
	if err != nil {
		t.Fatal(err)
	}
	channel.CloseAll(files)
	t.Cleanup(link.Close)
	return link
}

package formatstest

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/runtime/job"
	"github.com/howdah/howdah/sdk"
	"github.com/howdah/howdah/serde"
)

func ownFormatsJob() sdk.Runnable {
	return sdk.Collect(sdk.Identity[string, string]().InputFormat("tagged")).Named("own").
		RegisterInputFormat("tagged", taggedLines{}).RegisterOutputFormat("bracketed", bracketedLines{}).OutputFormat("bracketed")
}

// faultKey is a setting such as "read panic": a method of the formats, and how it goes wrong.
const faultKey = "test.fault"

func fault(settings formats.Settings, method string) error {
	switch settings[faultKey] {
	case method + " error":
		return errors.New("it broke")
	case method + " panic":
		panic("it broke")
	case method + " exit":
		os.Exit(7)
	}
	return nil
}

// taggedLines reads each line under a tag that Splits chose. It reads files in a goroutine of its own.
type taggedLines struct{}

func (taggedLines) Splits(ctx context.Context, in formats.Input, file formats.FileInfo) ([]formats.Split, error) {
	splits, err := formats.Whole(ctx, in, file)
	splits[0].Extra = []byte("tag\xff")
	if in.Settings[faultKey] == "no path" {
		splits[0].Path = ""
	}
	return splits, errors.Join(err, fault(in.Settings, "splits"))
}

func (taggedLines) Open(ctx context.Context, in formats.Input, split formats.Split) (formats.RecordReader, error) {
	if err := fault(in.Settings, "open"); err != nil {
		return nil, err
	}
	file, err := in.FS.Open(ctx, split.Path, 0)
	if err != nil {
		return nil, err
	}
	source, sink := io.Pipe()
	go func() {
		_, err := io.Copy(sink, file)
		sink.CloseWithError(errors.Join(err, file.Close()))
	}()
	return &taggedReader{Closer: source, lines: bufio.NewReader(source), tag: asText(string(split.Extra)), settings: in.Settings}, nil
}

type taggedReader struct {
	io.Closer
	lines        *bufio.Reader
	tag          []byte
	settings     formats.Settings
	offset, next int64
}

func (r *taggedReader) Encodings() (key, value serde.Encoding) {
	if r.settings[faultKey] == "no encodings" {
		return key, value
	}
	return textEncoding, textEncoding
}

func (r *taggedReader) Offset() int64 { return r.offset }

func (r *taggedReader) NextKeyValue() (key, value []byte, err error) {
	line, err := r.lines.ReadString('\n')
	if line == "bad\n" {
		err = fault(r.settings, "read")
	}
	r.offset, r.next = r.next, r.next+int64(len(line))
	return r.tag, asText(strings.TrimSuffix(line, "\n")), err
}

// bracketedLines writes each value as a line, between a header and a footer.
type bracketedLines struct{}

func (bracketedLines) Layout(settings formats.Settings) (formats.Layout, error) {
	return formats.Layout{Extension: ".list", Text: true}, fault(settings, "layout")
}

func (bracketedLines) Create(file io.Writer, out formats.Output) (formats.RecordWriter, error) {
	_, err := io.WriteString(file, "[\n")
	return &bracketedWriter{file: file, settings: out.Settings, text: must(out.Factory.Codec(serde.Type{Encoding: out.Value}))},
		errors.Join(err, fault(out.Settings, "create"))
}

type bracketedWriter struct {
	file     io.Writer
	settings formats.Settings
	text     serde.Codec
	records  int
}

func (w *bracketedWriter) Write(_, value []byte) error {
	var line string
	must(0, w.text.Decode(value, &line))
	w.records++
	_, err := fmt.Fprintln(w.file, line)
	return errors.Join(err, fault(w.settings, "write"))
}

func (w *bracketedWriter) Close() error {
	_, err := io.WriteString(w.file, "]\n")
	if w.records == 0 {
		return err
	}
	return errors.Join(err, fault(w.settings, "close"))
}

func TestOwnFormatsCarryManyBatchesAndLargeRecords(t *testing.T) {
	var lines strings.Builder
	for i := range 100_000 {
		fmt.Fprintf(&lines, "line %020d\n", i)
	}
	lines.WriteString(strings.Repeat("x", 5<<20) + "\nlast\n")
	spec := job.Spec{Program: thisBinary(), JobName: "own", Inputs: []string{fileOf(t, "in", []byte(lines.String()))}}
	for reducers := range 2 {
		spec.Reducers = &reducers
		part := run(t, spec).parts()[0]
		if wantSame(t, part, string(must(os.ReadFile(part))), "[\n"+lines.String()+"]\n"); !strings.HasSuffix(part, "-00000.list") {
			t.Errorf("the part is called %s", part)
		}
	}
	wantSame(t, "the text", strings.ReplaceAll(must(tryCat(t, spec)), "tag\xff\t", ""), lines.String())
}

func TestOwnFormatsThatFailExplainThemselves(t *testing.T) {
	input := fileOf(t, "in", []byte("one\ntwo\nbad\n"))
	const source = "own_test.go"
	for problem, c := range map[string]struct {
		starts bool
		parts  []string
	}{
		"splits error": {false, []string{`"tagged"`, input, "it broke"}},
		"splits panic": {false, []string{`"tagged"`, input, "panic: it broke", source}},
		"splits exit":  {false, []string{"status 7"}},
		"no path":      {false, []string{`"tagged"`, input, `the path ""`}},
		"open panic":   {false, []string{`"tagged"`, input, "panic: it broke", source}},
		"layout error": {false, []string{`"bracketed"`, "it broke"}},
		"create panic": {false, []string{`"bracketed"`, "panic: it broke", source}},
		"no encodings": {true, []string{`"tagged"`, input, "Encodings"}},
		"read error":   {true, []string{`"tagged"`, input, "offset 4", "it broke"}},
		"read panic":   {true, []string{`"tagged"`, input, "offset 4", "panic: it broke", source}},
		"read exit":    {true, []string{"input format", input, "status 7"}},
		"write error":  {true, []string{`"bracketed"`, "part-r-00000.list", "it broke"}},
		"write panic":  {true, []string{`"bracketed"`, "part-r-00000.list", "panic: it broke", source}},
		"write exit":   {true, []string{"status 7"}},
		"close error":  {true, []string{`"bracketed"`, "part-r-00000.list", "it broke"}},
	} {
		t.Run(problem, func(t *testing.T) {
			o := try(t, job.Spec{Program: thisBinary(), JobName: "own", Inputs: []string{input}, Settings: map[string]string{faultKey: problem}})
			wantError(t, o.err, c.parts...)
			if o.ID != "" != c.starts || len(o.parts()) > 0 {
				t.Errorf("the job has the ID %q and left %q", o.ID, o.parts())
			}
		})
	}

	printed, err := tryCat(t, job.Spec{Program: thisBinary(), JobName: "own", Inputs: []string{input}, Settings: map[string]string{faultKey: "read panic"}})
	wantSame(t, "the text", printed, "tag\xff\tone\ntag\xff\ttwo\n")
	wantError(t, err, input, "panic: it broke")
}

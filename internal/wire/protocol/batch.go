package protocol

import (
	"fmt"
	"io/fs"
	"path"
	"strings"
	"unicode"

	"github.com/howdah/howdah/internal/data/frame"
	"github.com/howdah/howdah/serde"
	"github.com/howdah/howdah/serde/writable"
)

// The layout of a batch is in package frame.
//
// A map's target below its number of reducers is a partition, and the record's key is then bytes
// to sort by. Further targets, and all of a reduce's, count the sinks in the order of their marks.
// A reader ignores bytes at the end of a payload, so marks can grow.

// The kinds of mark.
const (
	MarkSplit     = -1
	MarkSink      = -2
	MarkReport    = -3
	MarkBadRecord = -4
	// MarkColumns holds rows of the current split, in the place of records.
	MarkColumns = -5
	// MarkDatums holds a count and as many Avro values, unchecked, in the place of records.
	MarkDatums = -6
)

func appendEncodings(dst []byte, key, value serde.Encoding) []byte {
	for _, field := range []string{key.Class, key.Schema, value.Class, value.Schema} {
		dst = writable.AppendText(dst, field)
	}
	return dst
}

func readEncodings(d *writable.Decoder) (key, value serde.Encoding) {
	return serde.Encoding{Class: d.Text(), Schema: d.Text()}, serde.Encoding{Class: d.Text(), Schema: d.Text()}
}

// A Split mark says that the records up to the next one belong to a new mapper instance.
type Split struct {
	Input         int
	Path          string
	Start, Length int64
	Key, Value    serde.Encoding
}

// Append appends the mark.
func (s Split) Append(batch []byte) []byte {
	payload := writable.AppendText(writable.AppendVLong(nil, int64(s.Input)), s.Path)
	payload = writable.AppendVLong(writable.AppendVLong(payload, s.Start), s.Length)
	return frame.AppendMark(batch, MarkSplit, appendEncodings(payload, s.Key, s.Value))
}

// ParseSplit reads the mark's payload.
func ParseSplit(payload []byte) (Split, error) {
	d := writable.NewDecoder(payload)
	s := Split{Input: int(d.VInt()), Path: d.Text(), Start: d.VLong(), Length: d.VLong()}
	s.Key, s.Value = readEncodings(d)
	return s, d.Err()
}

// A Sink mark announces an output file.
type Sink struct {
	// Output is empty for the main output. Folder is empty, or came from [CleanFolder].
	Output, Folder string
	Key, Value     serde.Encoding
}

// Append appends the mark.
func (s Sink) Append(batch []byte) []byte {
	payload := writable.AppendText(writable.AppendText(nil, s.Output), s.Folder)
	return frame.AppendMark(batch, MarkSink, appendEncodings(payload, s.Key, s.Value))
}

// ParseSink reads the mark's payload.
func ParseSink(payload []byte) (Sink, error) {
	d := writable.NewDecoder(payload)
	s := Sink{Output: d.Text(), Folder: d.Text()}
	s.Key, s.Value = readEncodings(d)
	return s, d.Err()
}

// CleanFolder returns the one spelling of a folder below the output, or says why it is refused.
func CleanFolder(folder string) (string, error) {
	if folder == "" {
		return "", nil
	}
	for name := range strings.SplitSeq(folder, "/") {
		switch {
		case name == ".." || strings.HasPrefix(folder, "/"):
			return "", fmt.Errorf("the folder %q would lie outside the output folder", folder)
		case strings.HasPrefix(name, "_") || strings.HasPrefix(name, "."):
			return "", fmt.Errorf("the folder %q would be hidden from readers, as a name in it starts with _ or a dot", folder)
		}
	}
	clean := path.Clean(folder)
	if !fs.ValidPath(clean) || strings.ContainsFunc(clean, unicode.IsControl) || strings.Contains(clean, ":") {
		return "", fmt.Errorf("the folder %q holds a colon, a control character or invalid UTF-8, which HDFS cannot store", folder)
	}
	return clean, nil
}

// A Report mark holds the task's status and its counters' totals so far.
type Report struct {
	Status   string
	Counters []Counter
}

// A Counter is one total.
type Counter struct {
	Group, Name string
	Value       int64
}

// Append appends the mark.
func (r Report) Append(batch []byte) []byte {
	payload := writable.AppendVLong(writable.AppendText(nil, r.Status), int64(len(r.Counters)))
	for _, c := range r.Counters {
		payload = writable.AppendVLong(writable.AppendText(writable.AppendText(payload, c.Group), c.Name), c.Value)
	}
	return frame.AppendMark(batch, MarkReport, payload)
}

// ParseReport reads the mark's payload.
func ParseReport(payload []byte) (Report, error) {
	d := writable.NewDecoder(payload)
	r := Report{Status: d.Text()}
	for count := d.VInt(); count > 0 && d.Err() == nil; count-- {
		r.Counters = append(r.Counters, Counter{Group: d.Text(), Name: d.Text(), Value: d.VLong()})
	}
	return r, d.Err()
}

// A BadRecord mark names a record that was skipped.
type BadRecord struct {
	Position
	Error string
}

// Append appends the mark.
func (b BadRecord) Append(batch []byte) []byte {
	payload := writable.AppendVLong(writable.AppendVLong(nil, int64(b.Split)), int64(b.Record))
	return frame.AppendMark(batch, MarkBadRecord, writable.AppendText(payload, b.Error))
}

// ParseBadRecord reads the mark's payload.
func ParseBadRecord(payload []byte) (BadRecord, error) {
	d := writable.NewDecoder(payload)
	b := BadRecord{Position: Position{Split: uint32(d.VLong()), Record: uint64(d.VLong())}, Error: d.Text()}
	return b, d.Err()
}

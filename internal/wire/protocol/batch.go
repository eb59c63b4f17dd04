package protocol

import (
	"fmt"
	"io/fs"
	"path"
	"strings"
	"unicode"

	"github.com/howdah/howdah/serde"
	"github.com/howdah/howdah/serde/writable"
)

// A batch is a run of whole items. Numbers are Hadoop's vints.
//
//	to the plugin: record | mark
//	to the host:   target record | mark
//	record:        keySize valueSize key value
//	mark:          kind size payload        (kind < 0)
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
)

// AppendRecord appends a record, which is laid out as in an IFile.
func AppendRecord[K, V ~string | ~[]byte](batch []byte, key K, value V) []byte {
	if len(key)|len(value) < 128 {
		batch = append(batch, byte(len(key)), byte(len(value)))
	} else {
		batch = writable.AppendVLong(writable.AppendVLong(batch, int64(len(key))), int64(len(value)))
	}
	return append(append(batch, key...), value...)
}

// CutRecord splits off the record that starts a batch.
func CutRecord(batch []byte) (key, value, rest []byte) {
	keySize, valueSize, start := Header(batch)
	middle, end := start+keySize, start+keySize+valueSize
	return batch[start:middle], batch[middle:end], batch[end:]
}

// Header reads the two numbers that start a record or a mark, and returns their size, which is 0
// if src is too short.
func Header(src []byte) (first, second, size int) {
	first, second, size = header(src, wideHeader)
	return
}

// header takes wide as a parameter only because that lets the compiler inline Header.
func header(src []byte, wide func([]byte) (int, int, int)) (first, second, size int) {
	if len(src) >= 2 && src[0]|src[1] < 128 {
		return int(src[0]), int(src[1]), 2
	}
	first, second, size = wide(src)
	return
}

func wideHeader(src []byte) (first, second, size int) {
	a, n := writable.VLong(src)
	b, m := writable.VLong(src[n:])
	if m == 0 || n == 0 {
		return 0, 0, 0
	}
	return int(a), int(b), n + m
}

func appendMark(batch []byte, kind int64, payload []byte) []byte {
	return writable.AppendText(writable.AppendVLong(batch, kind), payload)
}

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
	return appendMark(batch, MarkSplit, appendEncodings(payload, s.Key, s.Value))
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
	return appendMark(batch, MarkSink, appendEncodings(payload, s.Key, s.Value))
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
	return appendMark(batch, MarkReport, payload)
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
	return appendMark(batch, MarkBadRecord, writable.AppendText(payload, b.Error))
}

// ParseBadRecord reads the mark's payload.
func ParseBadRecord(payload []byte) (BadRecord, error) {
	d := writable.NewDecoder(payload)
	b := BadRecord{Position: Position{Split: uint32(d.VLong()), Record: uint64(d.VLong())}, Error: d.Text()}
	return b, d.Err()
}

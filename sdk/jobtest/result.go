package jobtest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/formats/sequencefile"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/runtime/job"
	"github.com/howdah/howdah/runtime/storage"
	"github.com/howdah/howdah/sdk"
	"github.com/howdah/howdah/serde"
)

// A Pair is one record.
type Pair[K, V any] struct {
	Key   K
	Value V
}

// Written holds the records of one of a job's outputs.
type Written[K, V any] struct {
	// Output has them all, by folder, then by partition, then in the order written.
	Output []Pair[K, V]
	// Partitions has them by the number of the task that wrote them.
	Partitions [][]Pair[K, V]
	// Folders has them by the folder given to EmitTo, which for Emit is "".
	Folders map[string][]Pair[K, V]
}

// A Result is what a job that succeeded has left. For its named outputs, see [Named].
type Result[K, V any] struct {
	Written[K, V]
	// Counters maps group to name to value, summed over a chain's steps.
	Counters map[string]map[string]int64
	// BadRecords are those that [SkipBadRecords] passed over.
	BadRecords []BadRecord

	outcome *outcome
}

// A BadRecord is a record on which a mapper failed.
type BadRecord struct {
	File   string
	Offset int64
	Error  string
	// Record is the record as text.
	Record string
}

// Named returns the records of a named output. It panics if the job has no such output.
func Named[K, V, KMain, VMain any](result *Result[KMain, VMain], output *sdk.Output[K, V]) Written[K, V] {
	if !result.outcome.declares(output.Name()) {
		panic(fmt.Sprintf("jobtest: the job has no output %q", output.Name()))
	}
	written, err := decodeOutput[K, V](result.outcome, output.Name())
	if err != nil {
		panic(fmt.Sprintf("jobtest: %v", err))
	}
	return written
}

func newResult[K, V any](o *outcome) (*Result[K, V], error) {
	written, err := decodeOutput[K, V](o, "")
	if err != nil {
		return nil, err
	}
	return &Result[K, V]{Written: written, Counters: o.Counters, BadRecords: o.badRecords, outcome: o}, nil
}

func decodeOutput[K, V any](o *outcome, name string) (Written[K, V], error) {
	w := Written[K, V]{Partitions: make([][]Pair[K, V], o.reducers()), Folders: map[string][]Pair[K, V]{}}
	for _, file := range o.files {
		if file.output != name {
			continue
		}
		for len(w.Partitions) <= file.partition {
			w.Partitions = append(w.Partitions, nil)
		}
		if len(file.records) == 0 {
			continue
		}
		keys, values, err := o.codecs(file, reflect.TypeFor[K](), reflect.TypeFor[V]())
		pairs := make([]Pair[K, V], len(file.records))
		for i := 0; i < len(pairs) && err == nil; i++ {
			err = errors.Join(keys.Decode(file.records[i].key.bytes, &pairs[i].Key), values.Decode(file.records[i].value.bytes, &pairs[i].Value))
		}
		if err != nil {
			return w, fmt.Errorf("the job's output cannot be read back: %w", err)
		}
		w.Output = append(w.Output, pairs...)
		w.Partitions[file.partition] = append(w.Partitions[file.partition], pairs...)
		w.Folders[file.folder] = append(w.Folders[file.folder], pairs...)
	}
	return w, nil
}

// An outcome is a [Result] without its types.
type outcome struct {
	job.Result
	job        protocol.Job
	factory    *serde.Factory
	files      []outputFile
	badRecords []BadRecord
}

type outputFile struct {
	output, folder string
	partition      int
	records        []record
}

// reducers returns how many the last step had.
func (o *outcome) reducers() int { return len(o.Steps[len(o.Steps)-1].ReduceRecords) }

// combined returns how many records went to a combiner or merge function.
func (o *outcome) combined() int64 {
	return o.Counters[protocol.TaskCounterGroup]["COMBINE_INPUT_RECORDS"]
}

// mayHaveReducers is false if, with reducers, it would be another job.
func (o *outcome) mayHaveReducers() bool {
	return o.reducers() > 0 || o.job.Steps[len(o.job.Steps)-1].FixesReducers
}

func (o *outcome) declares(name string) bool {
	return slices.ContainsFunc(o.job.Steps[len(o.job.Steps)-1].Outputs, func(output protocol.Output) bool { return output.Name == name })
}

// codecs returns the decoders for a file that has records. The Go types may be nil.
func (o *outcome) codecs(file outputFile, key, value reflect.Type) (keys, values serde.Codec, err error) {
	keys, keyErr := o.factory.Codec(serde.Type{Go: key, Encoding: file.records[0].key.encoding})
	values, valueErr := o.factory.Codec(serde.Type{Go: value, Encoding: file.records[0].value.encoding})
	return keys, values, errors.Join(keyErr, valueErr)
}

var partName = regexp.MustCompile(`^(.*?)(?:-step\d+)?-[mr]-(\d+)(-\d+)?$`)

func (o *outcome) read(dir string) error {
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		folder, base := path.Split(name)
		match := partName.FindStringSubmatch(base)
		switch {
		case err != nil || entry.IsDir():
			return err
		case folder == "_bad_records/":
			return o.readBadRecords(filepath.Join(dir, name))
		case match == nil:
			return nil
		}
		file := outputFile{folder: folder[:max(0, len(folder)-1)]}
		if o.declares(match[1]) {
			file.output = match[1]
		}
		if file.partition, err = strconv.Atoi(match[2]); err == nil {
			file.records, err = readRecords(filepath.Join(dir, name))
		}
		o.files = append(o.files, file)
		return err
	})
	slices.SortStableFunc(o.files, func(a, b outputFile) int { return cmp.Or(cmp.Compare(a.folder, b.folder), a.partition-b.partition) })
	return err
}

func readRecords(path string) (records []record, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	in := formats.Input{FS: storage.Local{}, Wants: formats.Wants{Key: true, Value: true}}
	reader, err := sequencefile.Input{}.Open(context.Background(), in, formats.Split{Path: path, Length: info.Size(), FileSize: info.Size()})
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	keyEncoding, valueEncoding := reader.Encodings()
	for {
		key, value, err := reader.NextKeyValue()
		if err == io.EOF { //nolint:errorlint // A wrapped io.EOF is a failure.
			return records, nil
		}
		if err != nil {
			return nil, err
		}
		records = append(records, record{field{keyEncoding, bytes.Clone(key)}, field{valueEncoding, bytes.Clone(value)}})
	}
}

func (o *outcome) readBadRecords(path string) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	for line := range bytes.Lines(content) {
		var saved struct {
			BadRecord
			Bytes []byte
		}
		if err := json.Unmarshal(line, &saved); err != nil {
			return err
		}
		saved.Record = cmp.Or(string(saved.Bytes), saved.Record)
		o.badRecords = append(o.badRecords, saved.BadRecord)
	}
	return nil
}

// Package tableout writes a job's records as the rows of a table.
//
// The columns are the fields of the key and then those of the value. A half that is no struct is
// one column, "key" or "value", and a NullWritable is none. As in Hive, a column that a name=value
// folder supplies is left out of the files in that folder.
package tableout

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/runtime/internal/table"
)

// NamedOutputsDir has a folder for each named output of a job whose main output is a table. Readers
// take every file for a part of the table unless its path is hidden.
const NamedOutputsDir = "_outputs"

// Records go to the format in batches of this many, or of this many bytes as they came.
const (
	batchRows  = 1024
	batchBytes = 128 << 10
)

// A Format is a [formats.OutputFormat].
type Format struct {
	Table table.Output
	// Folder is where the file lies, below the job's output.
	Folder string
	// Budget is shared with the task's other files. It may be nil.
	Budget *Budget
}

// Layout checks the settings.
func (f Format) Layout(settings formats.Settings) (formats.Layout, error) {
	extension, err := f.Table.Extension(settings)
	return formats.Layout{Extension: extension}, err
}

// Create starts a file.
func (f Format) Create(w io.Writer, out formats.Output) (formats.RecordWriter, error) {
	key, keyErr := newHalf("key", out.Key)
	value, valueErr := newHalf("value", out.Value)
	groupSize, sizeErr := setting.ParquetRowGroup.Get(out.Settings)
	if err := errors.Join(keyErr, valueErr, sizeErr); err != nil {
		return nil, err
	}
	file := &writer{key: key, value: value, budget: f.Budget, limit: 2 * int(max(groupSize, setting.ParquetRowGroup.Default))}
	row := &column.Type{Kind: column.Struct, Fields: joinFields(key.fields, value.fields)}
	file.rows.Children = slices.Concat(key.columns, value.columns)
	file.partitions = takePartitions(f.Folder, row, &file.rows)
	var err error
	if file.table, err = f.Table.Create(w, row, out.Settings); err != nil {
		return nil, err
	}
	if file.budget == nil {
		file.budget = new(Budget)
	}
	file.budget.open = append(file.budget.open, file)
	return file, nil
}

// joinFields renames a field of the key whose name the value has too. Most readers ignore case.
func joinFields(key, value []column.Field) []column.Field {
	all, taken := slices.Concat(key, value), map[string]bool{}
	for _, field := range value {
		taken[strings.ToLower(field.Name)] = true
	}
	for i := range key {
		for taken[strings.ToLower(all[i].Name)] {
			all[i].Name = "key_" + all[i].Name
		}
		taken[strings.ToLower(all[i].Name)] = true
	}
	return all
}

type writer struct {
	key, value *half
	partitions []*partition
	// rows is the batch, made of records of size bytes.
	rows  column.Vector
	size  int
	table table.Writer

	budget *Budget
	limit  int
}

func (w *writer) Write(key, value []byte) error {
	if err := w.key.add(key); err != nil {
		return fmt.Errorf("the output key: %w", err)
	}
	if err := w.value.add(value); err != nil {
		return fmt.Errorf("the output value: %w", err)
	}
	w.rows.Len++
	if w.size += len(key) + len(value); w.rows.Len < batchRows && w.size < batchBytes {
		return nil
	}
	if err := w.writeBatch(); err != nil {
		return err
	}
	return w.budget.enforce(w.limit)
}

func (w *writer) writeBatch() error {
	for _, p := range w.partitions {
		if err := p.check(); err != nil {
			return err
		}
	}
	err := w.table.Write(&w.rows)
	empty(w.key.vector, w.size > 8*batchBytes)
	empty(w.value.vector, w.size > 8*batchBytes)
	w.rows.Len, w.size = 0, 0
	return err
}

// empty can also let go of the memory that a very large record has taken.
func empty(v *column.Vector, release bool) {
	if !release {
		v.Reset()
		return
	}
	*v = column.Vector{Offsets: slices.Clone(v.Offsets[:min(1, len(v.Offsets))]), Children: v.Children}
	for _, child := range v.Children {
		empty(child, true)
	}
}

func (w *writer) Close() error {
	w.budget.open = slices.DeleteFunc(w.budget.open, func(other *writer) bool { return other == w })
	if err := w.writeBatch(); err != nil {
		return err
	}
	return w.table.Close()
}

// A Budget keeps the memory of files that are open at once within that of two row groups. It is
// for one goroutine.
type Budget struct{ open []*writer }

// enforce flushes the largest file, which makes for the fewest and largest row groups.
func (b *Budget) enforce(limit int) error {
	for range b.open {
		var largest table.Writer
		total, most := 0, -1
		for _, w := range b.open {
			size := w.table.Buffered()
			if total += size; size > most {
				largest, most = w.table, size
			}
		}
		if total <= limit {
			break
		}
		if err := largest.Flush(); err != nil {
			return err
		}
	}
	return nil
}

// Package cat prints the records of files as lines of text, for "howdah cat".
package cat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/data/javatext"
	"github.com/howdah/howdah/internal/wire/boundary"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/runtime/internal/engine/catalog"
	"github.com/howdah/howdah/runtime/internal/engine/jobsplit"
	"github.com/howdah/howdah/runtime/internal/engine/survey"
	"github.com/howdah/howdah/runtime/internal/engine/task"
	"github.com/howdah/howdah/serde"
	"github.com/howdah/howdah/serde/writable"
)

const (
	// printBatchSize is how many bytes of records are turned into text and written at a time.
	printBatchSize = 128 << 10
	// cellOverhead counts for each record too, so that a batch of empty ones ends.
	cellOverhead = 32
)

// A Source is what files are read and their records rendered with.
type Source struct {
	Surveyor survey.Surveyor
	Job      protocol.Job
	// Plugin renders the classes that only the job knows. It is nil if the user named no job.
	Plugin *boundary.Plugin
	// Columns and Limit are those of a job.Selection.
	Columns []string
	Limit   int64
}

// Print writes each record of the files that the qualified patterns match, as job.Print describes.
func Print(ctx context.Context, source Source, patterns []string, w io.Writer) error {
	source.Surveyor.Query.NeedsRows = len(source.Columns) > 0
	listings, err := source.Surveyor.List(ctx, patterns)
	if err != nil {
		return err
	}
	files := slices.Concat(listings...)
	p := printer{Source: source, out: w, left: cmp.Or(source.Limit, math.MaxInt64)}
	for i := 0; i < len(files) && p.left > 0; i++ {
		if files[i], err = source.Surveyor.Cut(ctx, files[i]); err != nil {
			return err
		}
		for _, split := range files[i].Splits {
			if err := p.printSplit(ctx, split); err != nil {
				return err
			}
		}
	}
	survey.WarnOfEmptyContainers(ctx, files)
	return nil
}

// A printer holds a batch of records, which lets a job's process render many in one call.
type printer struct {
	Source
	out io.Writer
	// left is how many more records may be printed.
	left int64

	// halves has one entry for each half of a record that is shown.
	halves  []*half
	offsets []int64
	lines   []byte
}

// A half holds the keys or the values of a batch.
type half struct {
	isKey  bool
	render renderer
	// cells are cut from data. Growing it leaves the earlier ones in the old array, which is harmless.
	data  []byte
	cells [][]byte
}

// A renderer prepares cells, and returns the function that appends the text of one.
type renderer func(ctx context.Context, cells [][]byte) appendCell

type appendCell func(dst []byte, i int) ([]byte, error)

func (p *printer) printSplit(ctx context.Context, split jobsplit.Split) error {
	if p.left == 0 {
		return nil
	}
	if split.SkipIfDamaged {
		if records, err := p.Surveyor.Count(ctx, split); records == 0 || err != nil {
			return err
		}
	}
	switch scan, err := p.Surveyor.Scan(ctx, split); {
	case err != nil:
		return err
	case scan != nil:
		return p.printScan(ctx, split, scan)
	case len(p.Columns) > 0 && split.FileSize > 0:
		return p.printDatums(ctx, split)
	}
	return p.printRecords(ctx, split)
}

func (p *printer) printRecords(ctx context.Context, split jobsplit.Split) error {
	stock := split.Format
	if slices.Contains(p.Job.InputFormats, split.Format) {
		stock = ""
	}
	source := p.Surveyor
	source.In.Wants.Key = stock != catalog.Avro // A pair is printed as the one datum that it is.
	reader, err := source.Open(ctx, split)
	if err != nil {
		return err
	}
	defer reader.Close()
	key, value := reader.Encodings()
	// A class that cannot be printed is no fault in a file that has no records.
	unprintable := p.chooseHalves(ctx, stock, key, value)
	for {
		readErr := p.readBatch(reader)
		if len(p.offsets) > 0 && unprintable != nil {
			return fmt.Errorf("cannot print %s: %w", split.Path, unprintable)
		}
		if err := cmp.Or(p.writeBatch(ctx, split.Path, stock == catalog.SequenceFile), context.Cause(ctx)); err != nil {
			return err
		}
		if readErr == io.EOF { //nolint:errorlint // A wrapped io.EOF is a failure.
			return nil
		}
		if readErr != nil {
			return task.NamingFile(split.Path, readErr)
		}
	}
}

func (p *printer) chooseHalves(ctx context.Context, stock string, key, value serde.Encoding) error {
	p.halves = p.halves[:0]
	for i, encoding := range []serde.Encoding{key, value} {
		isKey := i == 0
		if isKey && stock == catalog.Text || encoding.Class == writable.NullClass && stock != catalog.SequenceFile {
			continue
		}
		render, err := p.renderer(ctx, stock, encoding)
		if err != nil {
			return err
		}
		p.halves = append(p.halves, &half{isKey: isKey, render: render})
	}
	return nil
}

func (p *printer) renderer(ctx context.Context, stock string, encoding serde.Encoding) (renderer, error) {
	switch {
	case encoding == serde.Encoding{}:
		return nil, errors.New("it has records, but does not say what they are")
	case encoding.Class == writable.TextClass:
		return renderText, nil
	case p.Plugin != nil && encoding.Class != serde.AvroClass:
		_, err := p.renderInJob(ctx, encoding, nil)
		return p.jobRenderer(encoding), err
	}
	codec, err := catalog.Factory(p.Surveyor.In.Settings).Codec(serde.Type{Encoding: encoding})
	if err != nil && encoding.Class != serde.AvroClass {
		err = fmt.Errorf("it holds %s, which needs --job with a job that has a Go type for that class", encoding)
	}
	if err != nil {
		return nil, err
	}
	value := codec.New()
	// Java prints an AvroKey or AvroValue by its datum's toString, which is not the JSON encoding.
	wrapped, _ := value.(fmt.Stringer)
	isWrapped := wrapped != nil && stock == catalog.SequenceFile && encoding.Class == serde.AvroClass
	return func(_ context.Context, cells [][]byte) appendCell {
		return func(dst []byte, i int) ([]byte, error) {
			if err := codec.Decode(cells[i], value); err != nil {
				return nil, fmt.Errorf("cannot decode %s: %w", encoding, err)
			}
			if isWrapped {
				return append(dst, wrapped.String()...), nil
			}
			return codec.AppendText(dst, value)
		}
	}, nil
}

func renderText(_ context.Context, cells [][]byte) appendCell {
	return func(dst []byte, i int) ([]byte, error) {
		length, size := writable.VLong(cells[i])
		if size == 0 || length != int64(len(cells[i])-size) {
			return nil, fmt.Errorf("a Text of %d bytes claims to hold %d", len(cells[i]), length)
		}
		return append(dst, cells[i][size:]...), nil
	}
}

func (p *printer) jobRenderer(encoding serde.Encoding) renderer {
	return func(ctx context.Context, cells [][]byte) appendCell {
		texts, batchErr := p.renderInJob(ctx, encoding, cells)
		return func(dst []byte, i int) ([]byte, error) {
			if batchErr == nil {
				return append(dst, texts[i]...), nil
			}
			// One call for each cell finds the one that spoiled the batch.
			alone, err := p.renderInJob(ctx, encoding, cells[i:i+1])
			if err != nil {
				return nil, err
			}
			return append(dst, alone[0]...), nil
		}
	}
}

func (p *printer) renderInJob(ctx context.Context, encoding serde.Encoding, cells [][]byte) ([]string, error) {
	setup := protocol.Setup{Job: p.Job.Name, Settings: p.Surveyor.In.Settings}
	result, err := p.Plugin.Render(ctx, protocol.RenderRequest{Setup: setup, Encoding: encoding, Values: cells})
	return result.Texts, err
}

// readBatch replaces the batch. An error, io.EOF included, comes after the records that it read.
func (p *printer) readBatch(reader formats.RecordReader) error {
	p.offsets = p.offsets[:0]
	for _, c := range p.halves {
		c.data, c.cells = c.data[:0], c.cells[:0]
	}
	for size := 0; size < printBatchSize; p.left-- {
		if p.left == 0 {
			return io.EOF
		}
		key, value, err := reader.NextKeyValue()
		if err != nil {
			return err
		}
		for _, c := range p.halves {
			cell := value
			if c.isKey {
				cell = key
			}
			c.data = append(c.data, cell...)
			c.cells = append(c.cells, c.data[len(c.data)-len(cell):])
		}
		p.offsets = append(p.offsets, reader.Offset())
		size += len(key) + len(value) + cellOverhead
	}
	return nil
}

// writeBatch writes the batch's records, up to the first that cannot be decoded. With asJava, bad
// UTF-8 is replaced, as it is when Java makes a String.
func (p *printer) writeBatch(ctx context.Context, path string, asJava bool) (err error) {
	if len(p.offsets) == 0 {
		return nil
	}
	columns := make([]appendCell, len(p.halves))
	for i, c := range p.halves {
		columns[i] = c.render(ctx, c.cells)
	}
	lines := p.lines
	for i, offset := range p.offsets {
		longer, lineErr := appendLine(lines, columns, i)
		if lineErr != nil {
			err = &formats.DataError{Path: path, Offset: offset, Err: lineErr}
			break
		}
		lines = longer
	}
	p.lines = lines[:0]
	if asJava {
		lines = javatext.ToValidUTF8(lines)
	}
	_, writeErr := p.out.Write(lines)
	return cmp.Or(writeErr, err)
}

func appendLine(dst []byte, columns []appendCell, i int) (_ []byte, err error) {
	for position, appendText := range columns {
		if position > 0 {
			dst = append(dst, '\t')
		}
		if dst, err = appendText(dst, i); err != nil {
			return nil, err
		}
	}
	return append(dst, '\n'), nil
}

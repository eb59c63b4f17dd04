package parquet

import (
	"errors"
	"slices"

	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/runtime/internal/table"
	"github.com/howdah/howdah/runtime/internal/table/parquet/packing"
)

var (
	errFewRows  = errors.New("it has fewer rows than its row group")
	errManyRows = errors.New("it has more rows than its row group")
	errLevels   = errors.New("the page's levels are damaged")
	errCode     = errors.New("the page refers to an entry that its dictionary lacks")
)

// A columnReader reads a leaf a batch of rows at a time. A batch leaves a page only to finish a row,
// so it takes no more memory than the pages do.
type columnReader struct {
	chunkReader
	// out has the batch's values, and these are the levels of its entries. If the leaf is in no
	// list there are no repetitions, nor any definitions unless there is a null.
	out                      *column.Vector
	repetitions, definitions []uint32
	// count is how many values are not null.
	count int

	// ahead has the repetition levels of the page's next entries, among which rowsAhead rows start.
	ahead, aheadBuffer []uint32
	rowsAhead          int
	codeBuffer         []uint32
	absent             []bool
}

func (c *columnReader) inList() bool { return c.repetition > 0 }

// offer returns how many rows the next batch may have, and an estimate of the size of each.
func (c *columnReader) offer() (rows, size int, err error) {
	if err := c.lookAhead(); err != nil {
		return 0, 0, err
	}
	switch {
	case c.left == 0:
		return 0, 0, errFewRows
	case !c.inList():
		return c.left, c.entrySize(), nil
	case c.ahead[0] != 0:
		return 0, 0, errLevels
	}
	return c.rowsAhead, c.entrySize() * len(c.ahead) / c.rowsAhead, nil
}

func (c *columnReader) lookAhead() error {
	if err := c.advance(); err != nil || !c.inList() || len(c.ahead) > len(c.aheadBuffer)/2 {
		return err
	}
	have := copy(c.aheadBuffer, c.ahead)
	c.ahead = c.aheadBuffer[:min(len(c.aheadBuffer), c.left)]
	if err := readLevels(&c.repetitionRuns, c.ahead[have:], c.repetition); err != nil {
		return err
	}
	c.rowsAhead += countOf(c.ahead[have:], 0)
	return nil
}

func readLevels(runs *packing.Runs, dst []uint32, most uint32) error {
	if runs.Read(dst) < len(dst) || len(dst) > 0 && slices.Max(dst) > most {
		return errLevels
	}
	return nil
}

func countOf(levels []uint32, wanted uint32) (n int) {
	for _, level := range levels {
		if level == wanted {
			n++
		}
	}
	return n
}

// read reads no more rows than were offered.
func (c *columnReader) read(rows int) (err error) {
	c.out.Reset()
	c.repetitions, c.definitions, c.count = c.repetitions[:0], c.definitions[:0], 0
	if c.inList() {
		err = c.takeRows(rows)
	} else if after, all := c.definitionRuns.Repeats(c.present, rows); all || c.present == 0 {
		c.definitionRuns, c.left = after, c.left-rows
		err = c.takeValues(rows)
	} else {
		err = c.take(rows)
	}
	if c.out.Len = c.count; err == nil && c.count < len(c.definitions) && !c.levelsOnly {
		c.placeNulls()
	}
	return err
}

func (c *columnReader) takeRows(rows int) error {
	for first := true; len(c.ahead) > 0; first = false {
		n := 0
		for ; n < len(c.ahead) && (rows > 0 || c.ahead[n] != 0); n++ {
			if c.ahead[n] == 0 {
				rows, c.rowsAhead = rows-1, c.rowsAhead-1
			}
		}
		c.repetitions, c.ahead = append(c.repetitions, c.ahead[:n]...), c.ahead[n:]
		before := len(c.out.Data)
		if err := c.take(n); err != nil {
			return err
		}
		if !first {
			if c.longRow += 8*n + len(c.out.Data) - before; c.longRow > c.maxRow {
				return c.errLongRow()
			}
		}
		if len(c.ahead) > 0 {
			break
		}
		if err := c.lookAhead(); err != nil {
			return err
		}
	}
	return nil
}

// take reads the definition levels and values of the page's next n entries.
func (c *columnReader) take(n int) error {
	definitions := extend(&c.definitions, n)
	if err := readLevels(&c.definitionRuns, definitions, c.present); err != nil {
		return err
	}
	c.left -= n
	return c.takeValues(countOf(definitions, c.present))
}

func (c *columnReader) takeValues(n int) (err error) {
	out, first := c.out, c.count == 0
	if c.count += n; n == 0 || c.levelsOnly {
		return nil
	}
	if !c.coded {
		if out.Dictionary != nil { // The writer gave up on its dictionary in the middle of a row.
			if err := c.gather(out.Codes); err != nil {
				return err
			}
			out.Dictionary, out.Codes = nil, out.Codes[:0]
		}
		c.values, err = c.appendPlain(out, c.values, n)
		return err
	}
	if first && (c.typ.Kind == column.String || c.typ.Kind == column.Bytes) {
		out.Dictionary = c.dictionary
	}
	c.codeBuffer = c.codeBuffer[:0]
	buffer := &c.codeBuffer
	if out.Dictionary != nil {
		buffer = &out.Codes
	}
	codes := extend(buffer, n)
	switch {
	case c.codes.Read(codes) < n:
		return packing.ErrShort
	case out.Dictionary == nil:
		return c.gather(codes)
	case !allBelow(codes, uint32(c.dictionary.Len)):
		return errCode
	}
	return nil
}

func allBelow(codes []uint32, limit uint32) bool {
	for ; len(codes) >= 4; codes = codes[4:] {
		if codes[0] >= limit || codes[1] >= limit || codes[2] >= limit || codes[3] >= limit {
			return false
		}
	}
	return len(codes) == 0 || slices.Max(codes) < limit
}

// gather appends entries of the dictionary to the batch.
func (c *columnReader) gather(codes []uint32) error {
	out, from := c.out, c.dictionary
	switch {
	case c.typ.HasBytes():
		if !allBelow(codes, uint32(from.Len)) {
			return errCode
		}
		for _, code := range codes {
			if out.Data = append(out.Data, from.BytesAt(int(code))...); len(out.Data) > c.maxRow+4*table.BatchBytes {
				return c.errLongRow()
			}
			out.Offsets = append(out.Offsets, uint32(len(out.Data)))
		}
		return nil
	case c.typ.Kind == column.Float:
		return gather(&out.Floats, from.Floats, codes)
	case c.typ.Kind == column.Timestamp:
		if err := gather(&out.Nanos, from.Nanos, codes); err != nil {
			return err
		}
	}
	return gather(&out.Ints, from.Ints, codes)
}

func gather[T int32 | int64 | float64](to *[]T, entries []T, codes []uint32) error {
	dst := extend(to, len(codes))[:len(codes)]
	for i, code := range codes {
		if uint(code) >= uint(len(entries)) {
			return errCode
		}
		dst[i] = entries[code]
	}
	return nil
}

// placeNulls moves the values apart, so that there is a place for each that is null.
func (c *columnReader) placeNulls() {
	out := c.out
	c.absent = c.absent[:0]
	absent, n := extend(&c.absent, len(c.definitions)), 0
	for _, level := range c.definitions {
		if absent[n] = level < c.present; level >= c.slot {
			n++
		}
	}
	if absent, out.Len = absent[:n], n; n == c.count {
		return
	}
	if c.typ.Nullable {
		out.Nulls = append(out.Nulls, absent...)
	}
	switch {
	case out.Dictionary != nil:
		spread(&out.Codes, absent)
	case c.typ.HasBytes():
		extend(&out.Offsets, n-c.count)
		for i, from := n, c.count; i > from; i-- {
			if out.Offsets[i] = out.Offsets[from]; !absent[i-1] {
				from--
			}
		}
	case c.typ.Kind == column.Float:
		spread(&out.Floats, absent)
	case c.typ.Kind == column.Timestamp:
		spread(&out.Nanos, absent)
		fallthrough
	default:
		spread(&out.Ints, absent)
	}
}

// spread puts a zero in each absent place.
func spread[T uint32 | int32 | int64 | float64](values *[]T, absent []bool) {
	count := len(*values)
	extend(values, len(absent)-count)
	for i, v := len(absent)-1, *values; i >= count; i-- {
		if absent[i] {
			v[i] = 0
		} else {
			count--
			v[i] = v[count]
		}
	}
}

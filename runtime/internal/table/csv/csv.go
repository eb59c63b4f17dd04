// Package csv reads rows of cells that are separated by commas, tabs or the like.
//
// The file's head decides, alike for every split, which separator it has, where its header is, and
// how it spells numbers and dates. Package encoding/csv will not do, since it cannot start in the
// middle of a file, and copies every cell.
package csv

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/content"
	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/runtime/internal/table"
	"github.com/howdah/howdah/runtime/internal/table/json"
	"github.com/howdah/howdah/runtime/internal/table/textin"
)

// Input reads CSV files.
type Input struct{}

// Splits cuts a file anywhere, unless it is compressed or not in UTF-8.
func (Input) Splits(ctx context.Context, in formats.Input, file formats.FileInfo) ([]formats.Split, error) {
	return content.CutText(ctx, in, file, (*content.Reader).IsVerbatim)
}

func readDialect(read *setting.Reader) dialect {
	quotes := setting.CSVQuotes.From(read)
	d := dialect{hasQuotes: quotes != "none", hasBackslashes: quotes == "backslash", maxQuoted: int(setting.CSVQuotedBytes.From(read))}
	switch given := setting.CSVSeparator.Exact(read.Values); {
	case given == "tab" || given == `\t`:
		d.separator = '\t'
	case len(given) == 1 && !bytes.ContainsAny([]byte(given), "\"\\ \r\n\x00"):
		d.separator = given[0]
	case given != "":
		read.Note(setting.CSVSeparator.Refuse(read.Values, "tab, or one ASCII character that is no quote, backslash or space"))
	}
	return d
}

// Open reads the file's head.
func (Input) Open(ctx context.Context, in formats.Input, split formats.Split, request table.Request) (table.Reader, error) {
	file := textin.File{Context: ctx, Input: in, Path: split.Path, Size: split.FileSize}
	read := setting.NewReader(in.Settings)
	style, err := textin.NewStyle(in.Settings)
	read.Note(err)
	d, size := readDialect(read), textin.HeadBytes
	r := &rows{file: file, start: split.Start, end: content.EndOf(split), maxBytes: int(setting.MaxRecordBytes.From(read))}
	if request.Want == nil || slices.ContainsFunc(request.Want.Fields, func(f column.Field) bool { return f.Type == nil }) {
		size = max(size, int(setting.SampleBytes.From(read)))
	}
	if read.Err() != nil {
		return nil, read.Err()
	}
	head, err := r.readHead(d, size, request)
	if err != nil {
		return nil, err
	}
	reader := &textin.Reader{File: file, IsVerbatim: r.isVerbatim, LineEnd: '\n', Rows: r}
	if bytes.IndexByte(head.Text, '\n') < 0 {
		reader.LineEnd = '\r'
	}
	head.Advance(int(r.layout.first - head.Offset))
	if reader.Row, err = r.bind(head, style, request); err != nil {
		return nil, fmt.Errorf("%s does not fit the mapper: %w", split.Path, err)
	}
	return reader, nil
}

// readHead finds the layout, in as much of the file as it takes to hold a row below the header.
func (r *rows) readHead(d dialect, size int, request table.Request) (head *textin.Window, err error) {
	for ; ; size *= 2 {
		if head, r.isVerbatim, err = r.file.Head(size); err != nil {
			return nil, err
		}
		if r.layout, err = findLayout(*head, d, request); err != nil {
			return nil, r.file.Fault(0, err)
		}
		if r.layout != nil && (r.layout.hasRows || head.AtEnd || size > d.maxQuoted) {
			return head, nil
		}
		if head.AtEnd || size > d.maxQuoted {
			// Reading shows whether the file is blank or damaged.
			r.layout = &layout{dialect: d, first: head.Offset}
			r.layout.separator = ','
			return head, nil
		}
	}
}

// bind matches the wanted fields with the columns, and returns the type of a row.
func (r *rows) bind(head *textin.Window, style *textin.Style, request table.Request) (*column.Type, error) {
	l := r.layout
	fields, indexes, err := l.match(request)
	if err != nil {
		return nil, err
	}
	eachCell := func(visit func(field int, text []byte)) {
		l.eachRow(head, func(s *scanner, _ int) bool {
			for i := 0; i < len(fields) && l.fits(s) == nil && len(l.names) > 0; i++ {
				if text, _ := s.cell(indexes[i]); len(bytes.TrimSpace(text)) > 0 {
					visit(i, bytes.TrimSpace(text))
				}
			}
			return true
		})
	}
	style.MayGroupByPoints = l.separator == ';'
	// A column of text, such as addresses or versions, says nothing about the decimal mark.
	hasText := make([]bool, len(fields))
	eachCell(func(i int, text []byte) {
		hasText[i] = hasText[i] || fields[i].Type == nil && !textin.IsNull(text) && !style.MayBeNumber(text)
	})
	eachCell(func(i int, text []byte) {
		if hasText[i] {
			style.Observe(&column.Type{Kind: column.Timestamp}, text)
		} else {
			style.Observe(fields[i].Type, text)
		}
	})
	guesses := slices.Repeat([]textin.Guess{textin.Anything}, len(fields))
	eachCell(func(i int, text []byte) {
		if fields[i].Type == nil && !textin.IsNull(text) {
			guesses[i] = style.Guess(guesses[i], text)
		}
	})

	row := &column.Type{Kind: column.Struct}
	for i, field := range fields {
		c := cellColumn{index: indexes[i]}
		switch want := field.Type; {
		case want == nil:
			c.t, c.convert = style.Guessed(guesses[i])
			c.isText = c.t.Kind == column.String
		case want.Kind >= column.List:
			c.t, c.convert = json.Cell(want, *style)
		default:
			c.t, c.convert = style.Converter(want)
			c.isText = want.Kind == column.String || want.Kind == column.Bytes
		}
		c.t.Nullable = c.t.Nullable || field.Optional
		r.columns = append(r.columns, c)
		row.Fields = append(row.Fields, column.Field{Name: field.Name, Type: c.t, Optional: field.HasDefault})
	}
	return row, nil
}

// match returns the fields to read, and the cell of each.
func (l *layout) match(request table.Request) (fields []column.Field, indexes []int, err error) {
	switch {
	case request.Want != nil && len(l.names) == 0:
		return request.Want.Fields, make([]int, len(request.Want.Fields)), nil
	case request.Want == nil:
		taken := map[string]bool{}
		for i, name := range l.names {
			for taken[name] {
				name += "_" + strconv.Itoa(i)
			}
			fields, indexes, taken[name] = append(fields, column.Field{Name: name}), append(indexes, i), true
		}
		return fields, indexes, nil
	}
	matches, err := column.MatchAll(l.names, loosened(request.Want.Fields), request.ByPosition)
	for i, field := range matches {
		if field >= 0 {
			fields, indexes = append(fields, request.Want.Fields[field]), append(indexes, i)
		}
	}
	if len(fields) == 0 && len(request.Want.Fields) > 0 && l.matches == 0 && !request.ByPosition {
		err = fmt.Errorf("its first row names none of the fields%s; if it has no header, set %s=true", column.ListNames(l.names), setting.ByPosition)
	}
	return fields, indexes, err
}

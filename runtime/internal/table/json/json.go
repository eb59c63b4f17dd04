// Package json reads JSON objects as rows: one on each line, or in one array, or one after another.
//
// It parses straight into columns. A general decoder would build each object first, keys and
// unwanted values included, at several times the cost.
package json

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/content"
	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/runtime/internal/table"
	"github.com/howdah/howdah/runtime/internal/table/textin"
)

// Input reads JSON files.
type Input struct{}

// Splits cuts a file of lines anywhere, and leaves any other whole.
func (Input) Splits(ctx context.Context, in formats.Input, file formats.FileInfo) ([]formats.Split, error) {
	splits, err := content.CutText(ctx, in, file, (*content.Reader).IsVerbatim)
	if err != nil || len(splits) == 1 {
		return splits, err
	}
	head, _, err := textin.File{Context: ctx, Input: in, Path: file.Path, Size: file.Size}.Head(textin.HeadBytes)
	if err != nil || framingOf(head) == lines {
		return splits, err
	}
	return formats.Whole(ctx, in, file)
}

// Open reads the file's head.
func (Input) Open(ctx context.Context, in formats.Input, split formats.Split, request table.Request) (table.Reader, error) {
	file := textin.File{Context: ctx, Input: in, Path: split.Path, Size: split.FileSize}
	read := setting.NewReader(in.Settings)
	style, err := textin.NewStyle(in.Settings)
	read.Note(err)
	style.UsePoint()
	maxBytes, sampleBytes := int(setting.MaxRecordBytes.From(read)), setting.SampleBytes.From(read)
	if read.Err() != nil {
		return nil, read.Err()
	}
	head, isVerbatim, err := file.Head(textin.HeadBytes)
	if err != nil {
		return nil, err
	}
	r := rows{file: file, isVerbatim: isVerbatim, framing: framingOf(head), start: head.Offset, end: math.MaxInt64, maxBytes: maxBytes}
	guesses := needsGuess(request.Want)
	if !guesses {
		sampleBytes = textin.HeadBytes
	}
	seen, err := sample(r, sampleBytes, style, guesses)
	if err != nil {
		return nil, err
	}
	var row *column.Type
	var decode decoder
	if request.Want != nil {
		row, decode = compiler{style}.object(request.Want.Fields, seen, false)
	} else {
		row, decode = compiler{style}.object(seen.fields(), seen, true)
	}
	r.decode, r.end = whole(decode), content.EndOf(split)
	if split.Start > r.start {
		r.start, r.isMidLine = split.Start-1, true
	}
	return &textin.Reader{File: file, IsVerbatim: isVerbatim, LineEnd: '\n', Row: row, Rows: &r}, nil
}

func needsGuess(want *column.Type) bool {
	return want == nil || slices.ContainsFunc(want.Fields, func(f column.Field) bool { return needsGuess(f.Type) })
}

// sample looks at the rows that start in the file's first bytes. Bad ones are left for the reading.
func sample(r rows, size int64, style *textin.Style, guesses bool) (*shape, error) {
	defer func() { _ = r.Close() }()
	for seen := new(shape); ; {
		text, offset, err := r.Next()
		if _, isDamage := errors.AsType[*formats.DataError](err); err != nil && !isDamage && !content.IsEnd(err) {
			return nil, err
		}
		if err != nil || offset >= size && seen.objects {
			return seen, nil //nolint:nilerr // The reading meets it again.
		}
		if l := (lexer{text: text}); l.peek() == '{' && l.skip(0) == nil {
			seen.observe(&lexer{text: text}, style, guesses)
		} else if offset >= size {
			return seen, nil
		}
	}
}

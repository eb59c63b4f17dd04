package table

import (
	"context"
	"slices"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/data/column"
)

// isCopiedToText reports whether the rows go straight to a format that holds any timestamp.
func isCopiedToText(settings formats.Settings) bool {
	isIdentity, _ := setting.IsIdentity.Get(settings) // Only the submitter sets these.
	isStreaming, _ := setting.IsStreaming.Get(settings)
	return isStreaming || isIdentity && slices.Contains([]string{"csv", "json"}, setting.OutputFormat.Get(settings))
}

// narrowed returns t with only timestamps that Avro has, since a whole row may be written anywhere.
func narrowed(t *column.Type, toNanos bool) *column.Type {
	narrow := *t
	if t.Unit == column.WideNanos {
		if narrow.Unit = column.Micros; toNanos {
			narrow.Unit = column.Nanos
		}
	}
	narrow.Fields = slices.Clone(t.Fields)
	for i, field := range t.Fields {
		narrow.Fields[i].Type = narrowed(field.Type, toNanos)
	}
	return &narrow
}

// cutNanos drops what is finer than a microsecond from the wide timestamps of a vector, and reports
// whether there was anything.
func cutNanos(t *column.Type, v *column.Vector) (cut bool) {
	for i := 0; i < len(v.Nanos) && t.Unit == column.WideNanos; i++ {
		rest := v.Nanos[i] % 1000
		v.Nanos[i], cut = v.Nanos[i]-rest, cut || rest != 0 && !v.IsNull(i)
	}
	for i, field := range t.Fields {
		cut = cutNanos(field.Type, v.Children[i]) || cut
	}
	return cut
}

func isWide(field column.Field) bool {
	return field.Type.Unit == column.WideNanos || slices.ContainsFunc(field.Type.Fields, isWide)
}

// startsWithNanos reports whether a file's first batch has a timestamp that microseconds cannot
// hold. It gives the same answer for each of the file's splits. Any fault is left for their readers.
func startsWithNanos(ctx context.Context, input Input, in formats.Input, split formats.Split, row *column.Type) bool {
	if !slices.ContainsFunc(row.Fields, isWide) {
		return false
	}
	split.Start, split.Length = 0, split.FileSize
	reader, err := input.Open(ctx, in, split, Request{Select: func(file *column.Type) (*column.Type, error) {
		return &column.Type{Kind: column.Struct, Fields: slices.DeleteFunc(slices.Clone(file.Fields), func(f column.Field) bool { return !isWide(f) })}, nil
	}})
	if err != nil {
		return false
	}
	defer func() { _ = reader.Close() }()
	batch, err := reader.Next()
	return err == nil && cutNanos(reader.Type(), batch.Rows)
}

package tableout

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/internal/data/decimal"
	"github.com/howdah/howdah/runtime/internal/table"
	"github.com/howdah/howdah/runtime/internal/table/textout"
)

// A partition is a column that is left to a folder's name. Readers prefer that to a column of the
// same name, or refuse to have both. So the values must agree, or they would be lost.
type partition struct {
	column.Field
	values        *column.Vector
	render        textout.Appender
	folder, value string
	// agreed is the text of a value that has been found to agree.
	agreed, text []byte
}

// takePartitions removes the columns that the folders name, but always leaves one.
func takePartitions(folders string, row *column.Type, rows *column.Vector) (taken []*partition) {
	for folder := range strings.SplitSeq(folders, "/") {
		name, value, ok := table.CutFolder(folder)
		matches, _ := column.Match(row.Names(), []column.Field{{Name: name, Loose: true}}) // If in doubt, keep them all.
		i := slices.Index(matches, 0)
		if !ok || i < 0 || len(row.Fields) == 1 || textout.Scalar(row.Fields[i].Type) == nil {
			continue
		}
		field := row.Fields[i]
		taken = append(taken, &partition{Field: field, values: rows.Children[i], render: textout.Scalar(field.Type), folder: folder, value: value})
		row.Fields, rows.Children = slices.Delete(row.Fields, i, i+1), slices.Delete(rows.Children, i, i+1)
	}
	return taken
}

// check lets a value be null or empty, since then the folder only adds to it.
func (p *partition) check() error {
	for i := range p.values.Len {
		if p.values.IsNull(i) {
			continue
		}
		if p.text = p.render(p.text[:0], p.values, i); len(p.text) == 0 || bytes.Equal(p.text, p.agreed) {
			continue
		}
		if !p.agrees(i) {
			return fmt.Errorf("the field %s is %.100q in the folder %s, whose value readers would show instead: give the field or the folder another name",
				p.Name, p.text, p.folder)
		}
		p.agreed = append(p.agreed[:0], p.text...)
	}
	return nil
}

// agrees compares values, and not their spellings.
func (p *partition) agrees(i int) bool {
	if p.Type.Kind == column.Decimal {
		ours, ourErr := decimal.Parse(string(p.text))
		theirs, theirErr := decimal.Parse(p.value)
		return ourErr == nil && theirErr == nil && ours.Cmp(theirs) == 0
	}
	t, theirs, err := table.ParseValue(p.Type, p.value)
	if err == nil && p.Type.Kind == column.Date { // It is parsed as a timestamp.
		return theirs.Ints[0] == p.values.Ints[i]*column.SecondsPerDay
	}
	return err == nil && bytes.Equal(textout.Scalar(t)(nil, theirs, 0), p.text)
}

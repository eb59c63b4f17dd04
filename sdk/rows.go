package sdk

import (
	"reflect"
	"slices"

	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/sdk/internal/engine"
	"github.com/howdah/howdah/serde"
	"github.com/howdah/howdah/serde/avro"
	"github.com/howdah/howdah/serde/writable"
)

// rows says what an input's mapper needs of a table.
func (p *plan) rows(in input) (rows protocol.Rows) {
	for _, b := range in.bounds {
		rows.Bounds = append(rows.Bounds, b.bound)
	}
	wants, row := in.wants(), in.value
	if !wants.Value {
		row = in.key
	}
	switch {
	case !wants.Key && !wants.Value:
		rows.Want = &column.Type{Kind: column.Struct}
	case slices.ContainsFunc(p.serializations, func(own serde.Serialization) bool {
		return own.Accept(serde.Type{Go: row, Encoding: serde.Encoding{Class: serde.AvroClass, Schema: `"null"`}})
	}):
		// Only that serialization knows what the type's fields mean.
	default:
		rows.Want = engine.ColumnRules(serde.Encoding{}).WantedColumns(row)
		rows.TakesColumns = rows.Want != nil && row.Kind() == reflect.Struct && !wants.Key
		rows.TakesDatums = rows.TakesColumns
		if rows.Want != nil || row == reflect.TypeFor[avro.Record]() {
			_, err := p.factory(nil).Codec(serde.Type{Go: row, Encoding: serde.Encoding{Class: writable.TextClass}})
			rows.NeedsRows = err != nil
		}
	}
	return rows
}

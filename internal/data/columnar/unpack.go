package columnar

import (
	"bytes"
	"encoding/binary"
	"reflect"
	"slices"
	"unsafe"

	"github.com/howdah/howdah/internal/data/column"
)

// A Column is one column of a piece. Its Data and Dictionary are on the heap and never change, so
// strings may point into them. The rest lasts only as long as the piece.
type Column struct {
	column.Vector
	// Datums says that each value is an Avro datum.
	Datums bool

	latest *column.Vector
}

// Unpack reads a piece into columns, which must be those that took the split's earlier pieces.
func Unpack(piece []byte, columns []Column) (rows int) {
	rows, piece = int(binary.NativeEndian.Uint32(piece)), piece[4:]
	for i := range columns {
		c, header := &columns[i], piece[0]
		piece, c.Vector, c.Datums = piece[1:], column.Vector{Len: rows}, header == formDatums
		if header&hasNulls != 0 {
			c.Nulls, piece = view[bool](piece, rows)
		}
		switch header &^ hasNulls {
		case formInts:
			c.Ints, piece = view[int64](piece, rows)
		case formFloats:
			c.Floats, piece = view[float64](piece, rows)
		case formTimes:
			c.Ints, piece = view[int64](piece, rows)
			c.Nanos, piece = view[int32](piece, rows)
		case formBytes, formDatums:
			piece = cutStrings(piece, &c.Vector)
		case formCoded:
			c.latest = &column.Vector{Len: int(binary.NativeEndian.Uint32(piece))}
			piece = cutStrings(piece[4:], c.latest)
			c.latest.Offsets = slices.Clone(c.latest.Offsets)
			fallthrough
		case formCodes:
			c.Dictionary = c.latest
			c.Codes, piece = view[uint32](piece, rows)
		}
	}
	return rows
}

func cutStrings(piece []byte, v *column.Vector) (rest []byte) {
	v.Offsets, piece = view[uint32](piece, v.Len+1)
	size := v.Offsets[v.Len]
	v.Data = bytes.Clone(piece[:size])
	return piece[size:]
}

// A Decoder turns the pieces of one split into structs.
type Decoder interface {
	// Load takes the next piece, which must stay as it is until the next call.
	Load(piece []byte) (rows int)
	// Decode fills an array of structs with all its rows. It returns what is wrong with any of them.
	Decode(structs unsafe.Pointer) map[int]error
}

// Rules is what Avro's codec for generic records can do besides, without that being part of its API.
type Rules interface {
	// WantedColumns returns the columns that t reads, or nil if it is no struct. Whatever is wrong
	// with t is left for its decoder to report.
	WantedColumns(t reflect.Type) *column.Type
	// ColumnDecoder returns the decoder of such a struct, for pieces of the codec's schema.
	ColumnDecoder(t reflect.Type) (Decoder, error)
}

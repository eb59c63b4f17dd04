// Package columnar carries rows from a host to its plugin a column at a time. Both run on one
// machine, so numbers are in its own byte order, and need not be aligned.
//
//	piece:   u32(rows) column...       one for each field of the split's Avro schema
//	column:  u8(form | hasNulls) [ u8(null) × rows ] values
//	values:  ints    i64 × rows
//	         floats  f64 × rows
//	         times   i64 × rows, i32 × rows
//	         bytes   strings(rows)
//	         datums  strings(rows)       each an Avro datum, as nested types are sent
//	         codes   u32 × rows          into the column's latest dictionary
//	         coded   u32(entries) strings(entries) u32 × rows
//	strings: u32(offset) × (count + 1), data
//
// The members mean what they do in a [column.Vector].
package columnar

import (
	"encoding/binary"
	"fmt"
	"slices"
	"unsafe"

	"github.com/howdah/howdah/internal/data/avro/tabular"
	"github.com/howdah/howdah/internal/data/column"
)

const (
	formInts byte = iota
	formFloats
	formTimes
	formBytes
	formDatums
	formCodes
	formCoded

	hasNulls byte = 0x80
)

// A Packer writes the pieces of one split.
type Packer struct {
	fields []column.Field
	// sent holds each column's latest dictionary.
	sent []*column.Vector
}

// NewPacker returns a packer of rows of the given Struct.
func NewPacker(row *column.Type) *Packer {
	return &Packer{fields: row.Fields, sent: make([]*column.Vector, len(row.Fields))}
}

// Append appends a piece with the given rows, which are one or more and rising.
func (p *Packer) Append(dst []byte, columns []*column.Vector, rows []uint32) (_ []byte, err error) {
	dst = binary.NativeEndian.AppendUint32(dst, uint32(len(rows)))
	for i, field := range p.fields {
		t, v, header := field.Type, columns[i], len(dst)
		if t.Kind == column.Null || t.Kind >= column.List {
			if dst, err = appendDatums(append(dst, formDatums), t, v, rows); err != nil {
				return nil, fmt.Errorf("column %q: %w", field.Name, err)
			}
			continue
		}
		if dst = append(dst, 0); len(v.Nulls) > 0 {
			if dst = gather(dst, v.Nulls, rows); slices.Contains(dst[header+1:], 1) {
				dst[header] = hasNulls
			} else {
				dst = dst[:header+1]
			}
		}
		form := formInts
		switch {
		case v.Dictionary != nil && v.Dictionary == p.sent[i]:
			form, dst = formCodes, gather(dst, v.Codes, rows)
		case v.Dictionary != nil:
			p.sent[i] = v.Dictionary
			dst = appendRun(binary.NativeEndian.AppendUint32(dst, uint32(v.Dictionary.Len)), v.Dictionary, 0, v.Dictionary.Len)
			form, dst = formCoded, gather(dst, v.Codes, rows)
		case t.HasBytes():
			form, dst = formBytes, appendStrings(dst, v, rows)
		case t.Kind == column.Float:
			form, dst = formFloats, gather(dst, v.Floats, rows)
		case t.Kind == column.Timestamp:
			form, dst = formTimes, gather(gather(dst, v.Ints, rows), v.Nanos, rows)
		default:
			dst = gather(dst, v.Ints, rows)
		}
		dst[header] |= form
	}
	return dst, nil
}

type scalar interface {
	bool | int32 | uint32 | int64 | float64
}

// view returns the first n values in b.
func view[T scalar](b []byte, n int) (values []T, rest []byte) {
	rest = b[n*int(unsafe.Sizeof(values[0])):]
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b))), n), rest
}

// extend adds room for n values to dst.
func extend[T scalar](dst []byte, n int) (longer []byte, room []T) {
	size := n * int(unsafe.Sizeof(room[0]))
	longer = slices.Grow(dst, size)[:len(dst)+size]
	room, _ = view[T](longer[len(dst):], n)
	return longer, room
}

func isRun(rows []uint32) bool { return int(rows[len(rows)-1]-rows[0]) == len(rows)-1 }

func gather[T scalar](dst []byte, values []T, rows []uint32) []byte {
	dst, room := extend[T](dst, len(rows))
	if isRun(rows) {
		copy(room, values[rows[0]:][:len(rows)])
		return dst
	}
	room = room[:len(rows)]
	for i, row := range rows {
		room[i] = values[row]
	}
	return dst
}

func appendRun(dst []byte, v *column.Vector, from, count int) []byte {
	if count == 0 {
		return append(dst, 0, 0, 0, 0)
	}
	offsets := v.Offsets[from : from+count+1]
	dst, room := extend[uint32](dst, count+1)
	for i, offset := range offsets {
		room[i] = offset - offsets[0]
	}
	return append(dst, v.Data[offsets[0]:offsets[count]]...)
}

func appendStrings(dst []byte, v *column.Vector, rows []uint32) []byte {
	if isRun(rows) {
		return appendRun(dst, v, int(rows[0]), len(rows))
	}
	offsets := len(dst)
	dst = append(dst, make([]byte, 4*(len(rows)+1))...)
	data := len(dst)
	for i, row := range rows {
		dst = append(dst, v.Data[v.Offsets[row]:v.Offsets[row+1]]...)
		binary.NativeEndian.PutUint32(dst[offsets+4*(i+1):], uint32(len(dst)-data))
	}
	return dst
}

func appendDatums(dst []byte, t *column.Type, v *column.Vector, rows []uint32) (_ []byte, err error) {
	offsets := len(dst)
	dst = append(dst, make([]byte, 4*(len(rows)+1))...)
	data := len(dst)
	for i, row := range rows {
		if dst, err = tabular.AppendDatum(dst, t, v, int(row)); err != nil {
			return nil, err
		}
		binary.NativeEndian.PutUint32(dst[offsets+4*(i+1):], uint32(len(dst)-data))
	}
	return dst, nil
}

package parquet

import (
	"errors"

	"github.com/howdah/howdah/internal/data/column"
)

// entries are those of a batch, as far as one depth of the schema decides them.
type entries struct {
	repetitions, definitions []uint8
	// places has the index of each entry's value in the vector, or undefined.
	places []int32
}

const undefined = -1

func (e *entries) add(repetition, definition uint8, place int32) {
	e.repetitions, e.definitions, e.places = append(e.repetitions, repetition), append(e.definitions, definition), append(e.places, place)
}

// entriesAt returns empty entries, which last until the next call for the same depth.
func (w *writer) entriesAt(depth int) *entries {
	for len(w.entries) <= depth {
		w.entries = append(w.entries, new(entries))
	}
	e := w.entries[depth]
	*e = entries{e.repetitions[:0], e.definitions[:0], e.places[:0]}
	return e
}

// shred passes the values that the entries point to on to the columns below a field.
func (w *writer) shred(f *field, v *column.Vector, in *entries, depth int) {
	if f.optional {
		in, depth = f.withoutNulls(v, in, w.entriesAt(depth)), depth+1
	}
	if f.column != nil {
		w.fail(f.column, f.column.add(v, in, &w.pages))
		return
	}
	if f.typ.Kind == column.List || f.typ.Kind == column.Map {
		in, depth = f.itemsOf(v, in, w.entriesAt(depth)), depth+1
	}
	for i, child := range f.children {
		w.shred(child, v.Children[i], in, depth)
	}
}

func (f *field) withoutNulls(v *column.Vector, in, out *entries) *entries {
	out.repetitions, out.definitions = append(out.repetitions, in.repetitions...), append(out.definitions, in.definitions...)
	places := extend(&out.places, len(in.places))
	for i, place := range in.places {
		if place == undefined || f.typ.Kind == column.Null || v.IsNull(int(place)) {
			place = undefined
		} else {
			out.definitions[i]++
		}
		places[i] = place
	}
	return out
}

func (f *field) itemsOf(v *column.Vector, in, out *entries) *entries {
	for i, place := range in.places {
		repetition := in.repetitions[i]
		if place == undefined || v.Offsets[place] == v.Offsets[place+1] {
			out.add(repetition, in.definitions[i], undefined)
			continue
		}
		for item := v.Offsets[place]; item < v.Offsets[place+1]; item++ {
			out.add(repetition, in.definitions[i]+1, int32(item))
			repetition = uint8(f.repetition + 1)
		}
	}
	return out
}

var errNullKey = errors.New("a map's key cannot be null")

package column

// A Vector holds consecutive values of one [Type], whose [Kind] says which members are used. Every
// value has its place in them, also a null: that of a null is any number or bytes, a valid code if
// the dictionary has entries, and no items.
type Vector struct {
	Len int
	// Nulls marks the values that are null. It may be empty if none is.
	Nulls []bool

	Ints   []int64
	Nanos  []int32
	Floats []float64
	// Value i spans Offsets[i] to Offsets[i+1] of Data or of the children. Offsets[0] is 0.
	Offsets  []uint32
	Data     []byte
	Children []*Vector

	// If Dictionary is set, value i of a String or Bytes is its entry Codes[i], and Offsets and
	// Data are unused. A dictionary never changes: another one is another *Vector.
	Dictionary *Vector
	Codes      []uint32
}

// IsNull reports whether value i is null.
func (v *Vector) IsNull(i int) bool { return len(v.Nulls) > 0 && v.Nulls[i] }

// BytesAt returns value i of a String, Bytes or long Decimal.
func (v *Vector) BytesAt(i int) []byte {
	if v.Dictionary != nil {
		v, i = v.Dictionary, int(v.Codes[i])
	}
	return v.Data[v.Offsets[i]:v.Offsets[i+1]]
}

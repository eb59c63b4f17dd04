package column

// HasBytes reports whether the type's values lie in Offsets and Data, or in a dictionary.
func (t *Type) HasBytes() bool {
	return t.Kind == String || t.Kind == Bytes || t.Kind == Decimal && t.Precision > MaxShortPrecision
}

// NewVector returns an empty vector, with children for the type's fields.
func NewVector(t *Type) *Vector {
	v := new(Vector)
	if t.HasBytes() || t.Kind == List || t.Kind == Map {
		v.Offsets = []uint32{0}
	}
	for _, field := range t.Fields {
		v.Children = append(v.Children, NewVector(field.Type))
	}
	return v
}

// Reset empties the vector and its children, and keeps their memory.
func (v *Vector) Reset() {
	*v = Vector{
		Nulls: v.Nulls[:0], Ints: v.Ints[:0], Nanos: v.Nanos[:0], Floats: v.Floats[:0],
		Offsets: v.Offsets[:min(1, len(v.Offsets))], Data: v.Data[:0], Children: v.Children, Codes: v.Codes[:0],
	}
	for _, child := range v.Children {
		child.Reset()
	}
}

// EndValue counts a value that is not null, once its members or the fields of a Struct are appended.
func (v *Vector) EndValue() {
	if v.Len++; len(v.Nulls) > 0 {
		v.Nulls = append(v.Nulls, false)
	}
}

// AppendInt appends a Bool, Int, short Decimal, Date or TimeOfDay.
func (v *Vector) AppendInt(n int64) {
	v.Ints = append(v.Ints, n)
	v.EndValue()
}

// AppendFloat appends a Float.
func (v *Vector) AppendFloat(f float64) {
	v.Floats = append(v.Floats, f)
	v.EndValue()
}

// AppendTimestamp appends a Timestamp.
func (v *Vector) AppendTimestamp(seconds int64, nanos int32) {
	v.Nanos = append(v.Nanos, nanos)
	v.AppendInt(seconds)
}

// AppendBytes appends a String, Bytes or long Decimal to a vector that has no dictionary.
func (v *Vector) AppendBytes(b []byte) {
	v.Data = append(v.Data, b...)
	v.Offsets = append(v.Offsets, uint32(len(v.Data)))
	v.EndValue()
}

// EndItems appends a List or Map, whose items are those added to the children since the last.
func (v *Vector) EndItems() {
	v.Offsets = append(v.Offsets, uint32(v.Children[0].Len))
	v.EndValue()
}

// AppendNull appends a null to a vector of type t that has no dictionary.
func (v *Vector) AppendNull(t *Type) {
	switch {
	case t.HasBytes():
		v.AppendBytes(nil)
	case t.Kind == List || t.Kind == Map:
		v.EndItems()
	case t.Kind == Float:
		v.AppendFloat(0)
	case t.Kind == Timestamp:
		v.AppendTimestamp(0, 0)
	case t.Kind == Null || t.Kind == Struct || t.Kind == Union:
		for i, child := range v.Children {
			child.AppendNull(t.Fields[i].Type)
		}
		v.EndValue()
	default:
		v.AppendInt(0)
	}
	v.Nulls = append(v.Nulls, make([]bool, v.Len-len(v.Nulls))...)
	v.Nulls[v.Len-1] = true
}

// Truncate keeps the first n values, and drops all that was appended after
// them, also the start of an unfinished value.
func (v *Vector) Truncate(n int) {
	v.Len, v.Nulls, v.Ints, v.Nanos = n, first(v.Nulls, n), first(v.Ints, n), first(v.Nanos, n)
	v.Floats, v.Codes, v.Offsets = first(v.Floats, n), first(v.Codes, n), first(v.Offsets, n+1)
	if v.Dictionary == nil && len(v.Offsets) > n {
		n = int(v.Offsets[n])
		v.Data = first(v.Data, n)
	}
	for _, child := range v.Children {
		child.Truncate(n)
	}
}

func first[T any](s []T, n int) []T { return s[:min(n, len(s))] }

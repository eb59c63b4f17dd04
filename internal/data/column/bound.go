package column

// A Value is one value outside a [Vector], in the members that a vector would use for it.
type Value struct {
	Int   int64
	Nanos int32
	Float float64
	Bytes []byte
}

// Statistics are what a file says of one top-level column, in some of its rows.
type Statistics struct {
	// No value that is neither null nor NaN lies outside Min and Max. Either is nil if it is not
	// known or cannot be trusted.
	Min, Max *Value
	AllNull  bool
}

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

// A Bound is a condition on a top-level column. Neither a null nor a NaN meets any.
type Bound struct {
	Column     string
	Comparison Comparison
	// Values has one entry, or any number for OneOf.
	Values []Literal
}

// A Comparison says how a value must relate to those of a [Bound].
type Comparison uint8

// The comparisons cross the process boundary by number.
const (
	OneOf Comparison = iota
	AtLeast
	Above
	AtMost
	Below
)

// A Literal is a value as text, which is read as the type of the column that it is compared with.
type Literal struct {
	// Kind is String, Bool, Timestamp or, for any number, Decimal.
	Kind Kind
	Text string
	// Setting, if the job has it, replaces Text.
	Setting string
}

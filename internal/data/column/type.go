// Package column is the one type model between the table formats and Go. A format translates its
// files to and from a [Type] and [Vector]s of it, and knows nothing of Go structs.
package column

// A Kind says what a column holds, and so which members of a [Vector] are used.
type Kind uint8

// The kinds cross the process boundary by number: add new ones at the end.
const (
	Null      Kind = iota // Every value is null.
	Bool                  // Ints: 0 or 1.
	Int                   // Ints. An unsigned one of 64 bits keeps its bits.
	Float                 // Floats.
	String                // Offsets and Data.
	Bytes                 // Offsets and Data.
	Decimal               // Unscaled: in Ints up to MaxShortPrecision, else as big-endian two's complement in Offsets and Data.
	Date                  // Ints: days since 1970, in the Gregorian calendar however early.
	TimeOfDay             // Ints: nanoseconds since midnight.
	Timestamp             // Ints: seconds since 1970, rounded down, in the same calendar. Nanos: the rest.
	List                  // Offsets into the one child.
	Map                   // Offsets into two children, the keys and the values.
	Struct                // One child for each field, as long as the vector itself.
	Union                 // Laid out as a Struct with a field for each branch, of which at most one is not null.
)

// MaxShortPrecision is the most digits of a decimal that is kept as an int64.
const MaxShortPrecision = 18

// A Unit is the precision with which a file stores a time. It does not affect a [Vector].
type Unit uint8

// The zero Unit is the usual one.
const (
	Micros Unit = iota
	Millis
	Nanos
	// WideNanos are nanoseconds in any year, as INT96 and ORC have them. Nanos end in 1677 and 2262.
	WideNanos
)

// Nanoseconds returns the length of the unit.
func (u Unit) Nanoseconds() int64 {
	return [...]int64{Micros: 1e3, Millis: 1e6, Nanos: 1, WideNanos: 1}[u]
}

// A Type describes a column, or as a Struct a whole row.
type Type struct {
	Kind     Kind
	Nullable bool
	// Bits is 8, 16, 32 or 64 for an Int, and 32 or 64 for a Float.
	Bits     int
	Unsigned bool
	// Size is the length of Bytes that all have the same, and else 0.
	Size int
	// Precision and Scale belong to a Decimal. In a wanted type, a Precision of 0 takes any decimal.
	// A format without types gives that as a String of the digits.
	Precision, Scale int
	Unit             Unit
	// Local marks a Timestamp that is a wall-clock reading, held as if it were in UTC.
	Local bool
	// Fields are those of a Struct or Union, the item of a List, or the key and value of a Map.
	Fields []Field
}

// A Field is a named part of a [Type].
type Field struct {
	Name string
	// Type is nil in a wanted field that takes whatever the file has.
	Type *Type

	// The rest is set only in a type that a mapper wants.

	Aliases []string
	// Loose lets the name match without regard to case, underscores, spaces and dashes.
	Loose bool
	// Optional says that the mapper can do without the column. A format without types keeps it in
	// the type that it gives, where it means that a null stands for a missing value.
	Optional bool
	// Default is the text of what it then takes, if HasDefault is set, and otherwise that is null.
	Default    string
	HasDefault bool
}

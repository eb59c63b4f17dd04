package schema

import "fmt"

// What Howdah adds to a schema, to say what Avro cannot. Other readers pass over it.
const (
	// OwnType is the attribute that names a type more closely, such as "int8" or OwnDecimal.
	OwnType = "howdah.type"
	// OwnDecimal marks a decimal that sorts and prints as a number, and not as its bytes.
	OwnDecimal = "decimal"
	// OwnTable marks a record that stands for a row of a table, for the sake of messages.
	OwnTable = "table"
	// NullIsAbsent is the attribute of a field in whose data a null stands for a missing value.
	NullIsAbsent = "howdah.optional"

	// WideTimestamp is the logical type of a fixed that holds 8 bytes of seconds and 4 of
	// nanoseconds, little-endian. It passes only from a host to a mapper's struct.
	WideTimestamp     = "howdah-timestamp"
	WideTimestampSize = 12
)

// BigDecimal is the logical type of Avro 1.12 whose values each have their own scale: its bytes
// hold the unscaled value as bytes, and the scale as an int.
const BigDecimal = "big-decimal"

// IsBigDecimal reports whether n is one.
func (n *Node) IsBigDecimal() bool { return n.Kind == Bytes && n.Text("logicalType") == BigDecimal }

// IsEntries reports whether n is an array that stands for a map whose keys are not strings, as
// Iceberg writes one.
func (n *Node) IsEntries() bool {
	return n.Kind == Array && n.Text("logicalType") == "map" && n.Items.Kind == Record && len(n.Items.Fields) == 2
}

// IsTable reports whether n is marked as [OwnTable].
func (n *Node) IsTable() bool { return n.Text(OwnType) == OwnTable }

// WhyNoDecimal explains a type that calls itself a decimal, but for which [Node.Logical] is empty.
func (n *Node) WhyNoDecimal() string {
	precision, scale := n.Decimal()
	reason := fmt.Sprintf("a precision of %d does not suit %s", precision, n.Kind)
	switch {
	case n.Text("precision") != "":
		reason = "its precision is in quotes"
	case precision > 0 && scale > precision:
		reason = fmt.Sprintf("its scale of %d is over its precision of %d", scale, precision)
	}
	return "the schema's decimal is not valid: " + reason
}

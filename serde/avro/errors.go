package avro

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/howdah/howdah/internal/data/avro/schema"
	"github.com/howdah/howdah/internal/data/avro/tabular"
	"github.com/howdah/howdah/internal/data/column"
)

// A fieldError says in which field, such as "billing.street", a fault lies.
type fieldError struct {
	path string
	err  error
	// inTable is set if the outermost field is a table's column.
	inTable bool
}

func (e fieldError) Error() string {
	if !e.inTable {
		return fmt.Sprintf("field %q: %v", e.path, e.err)
	}
	if m, ok := errors.AsType[misfit](e.err); ok {
		return fmt.Sprintf("column %q: %s", e.path, m.inTable())
	}
	return fmt.Sprintf("column %q: %v", e.path, e.err)
}

func (e fieldError) Unwrap() error { return e.err }

// inField adds an outer field's name to err, which may be nil. Long paths keep only their end.
func inField(name string, err error) error {
	const longest = 200
	inner, ok := err.(fieldError) //nolint:errorlint // Only a direct fieldError continues the path.
	switch {
	case err == nil:
		return nil
	case !ok:
		return fieldError{path: name, err: err}
	case strings.HasPrefix(inner.path, "..."):
		return err
	case len(inner.path) > longest:
		return fieldError{path: "..." + inner.path, err: inner.err}
	default:
		return fieldError{path: name + "." + inner.path, err: inner.err}
	}
}

// inFieldOf is inField for a field of the record w.
func inFieldOf(w *schema.Node, name string, err error) error {
	placed, ok := errors.AsType[fieldError](inField(name, err))
	if !ok {
		return nil
	}
	placed.inTable = w.IsTable()
	return placed
}

// A misfit is a type in the data that a Go type cannot read.
type misfit struct {
	n *schema.Node
	t reflect.Type
}

func cannotRead(n *schema.Node, t reflect.Type) error { return misfit{n, t} }

func (m misfit) Error() string { return m.explain("an Avro " + m.n.String()) }

// inTable words the fault for someone whose file is not Avro.
func (m misfit) inTable() string {
	t, err := tabular.FromAvro(m.n)
	switch {
	case err != nil:
		return m.Error()
	case t.Kind == column.Null:
		return m.explain("a null")
	}
	return m.explain(fmt.Sprintf("its type %.200s", t))
}

func (m misfit) explain(what string) string {
	remedy := "a struct"
	switch t := logicalGoType(m.n); {
	case m.n.Kind == schema.Null:
		remedy = "a pointer"
	case t == ratType || m.n.IsBigDecimal():
		remedy = "*big.Rat, sdk.Decimal or float64"
	case t != nil:
		remedy = t.String()
	case m.n.Text("logicalType") == "decimal":
		remedy = "[]byte, since " + m.n.WhyNoDecimal()
	case m.n.Kind == schema.Map || m.n.IsEntries():
		remedy = "a map"
	case m.n.Kind == schema.Array:
		remedy = "a slice"
	case m.n.Kind != schema.Record:
		remedy = strings.Replace(dynamicTypes[m.n.Kind].String(), "uint8", "byte", 1)
	}
	return fmt.Sprintf("%s cannot be read as Go type %s: use %s", what, m.t, remedy)
}

func cannotWrite(n *schema.Node, t reflect.Type) error {
	return fmt.Errorf("a value of Go type %s cannot be written as Avro %s", t, n)
}

// listFields ends a message about a missing field with those that a record has.
func listFields(n *schema.Node) string { return column.ListNames(fieldNames(n)) }

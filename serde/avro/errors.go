package avro

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/howdah/howdah/internal/data/avro/schema"
)

// A fieldError says in which field, such as "billing.street", a fault lies.
type fieldError struct {
	path string
	err  error
}

func (e fieldError) Error() string { return fmt.Sprintf("field %q: %v", e.path, e.err) }

func (e fieldError) Unwrap() error { return e.err }

// inField adds an outer field's name to err, which may be nil. Long paths keep only their end.
func inField(name string, err error) error {
	const longest = 200
	inner, ok := err.(fieldError) //nolint:errorlint // Only a direct fieldError continues the path.
	switch {
	case err == nil:
		return nil
	case !ok:
		return fieldError{name, err}
	case strings.HasPrefix(inner.path, "..."):
		return err
	case len(inner.path) > longest:
		return fieldError{"..." + inner.path, inner.err}
	default:
		return fieldError{name + "." + inner.path, inner.err}
	}
}

func cannotRead(n *schema.Node, t reflect.Type) error {
	hint := ""
	switch {
	case n.Kind == schema.Null:
		hint = ": use a pointer"
	case n.Logical() == "decimal":
		hint = ": use *big.Rat"
	}
	return fmt.Errorf("an Avro %s cannot be read as Go type %s%s", n, t, hint)
}

func cannotWrite(n *schema.Node, t reflect.Type) error {
	return fmt.Errorf("a value of Go type %s cannot be written as Avro %s", t, n)
}

// listFields ends a message about a missing field with those that a record has.
func listFields(n *schema.Node) string {
	const most = 30
	if len(n.Fields) == 0 {
		return ""
	}
	var names []string
	for _, field := range n.Fields[:min(len(n.Fields), most)] {
		names = append(names, fmt.Sprintf("%q", field.Name))
	}
	if len(n.Fields) > most {
		names = append(names, "...")
	}
	return " (it has " + strings.Join(names, ", ") + ")"
}

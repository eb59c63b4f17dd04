package column

import (
	"fmt"
	"strings"
)

var kindNames = [...]string{
	"null", "bool", "int", "float", "string", "bytes", "decimal", "date", "time", "timestamp", "list", "map", "struct", "union",
}

func (k Kind) String() string { return kindNames[k] }

// String describes the type for a message, as in "list<struct<a: int32, b: decimal(9,2)>>".
func (t *Type) String() string {
	switch {
	case t == nil:
		return "any"
	case t.Kind == Int && t.Unsigned:
		return fmt.Sprintf("uint%d", t.Bits)
	case t.Kind == Int || t.Kind == Float:
		return fmt.Sprintf("%s%d", t.Kind, t.Bits)
	case t.Kind == Bytes && t.Size > 0:
		return fmt.Sprintf("bytes(%d)", t.Size)
	case t.Kind == Decimal && t.Precision > 0:
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	case t.Kind == Timestamp && t.Local:
		return "local timestamp"
	case t.Kind < List:
		return t.Kind.String()
	}
	parts := make([]string, len(t.Fields))
	for i, field := range t.Fields {
		if parts[i] = field.Type.String(); t.Kind == Struct {
			parts[i] = field.Name + ": " + parts[i]
		}
	}
	return t.Kind.String() + "<" + strings.Join(parts, ", ") + ">"
}

package schemagen

import (
	"cmp"
	"fmt"
	"go/format"
	"io"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/howdah/howdah/internal/data/avro/schema"
	"github.com/howdah/howdah/internal/data/decimal"
	"github.com/howdah/howdah/internal/gobuild"
)

const sdkImport = `"` + gobuild.Module + `/sdk"`

// A Table is the record that the rows of some data files have.
type Table struct {
	Name string
	Row  *schema.Node
}

// Print writes one Go file with the structs of the tables.
func Print(w io.Writer, packageName string, tables []Table) error {
	f := newFile(nameTypes(nil))
	for _, table := range tables {
		newStructs(f).table(table)
	}
	source, err := format.Source(f.source("", packageName))
	if err == nil {
		_, err = w.Write(source)
	}
	return err
}

// A Field is a field of the struct in a [Job].
type Field struct{ Name, Type string }

// Job returns the start of a main package, unformatted, with the struct "row" and its fields. It
// imports the SDK. A field that could be read but not written, as a test's
// input must be, is commented out.
func Job(row *schema.Node) (source []byte, fields []Field) {
	s := newStructs(newFile(nameTypes(nil)))
	s.mustWrite, s.imports[sdkImport] = true, true
	s.comment("A row is one row of the input. Delete the fields that the job does not need: their columns are then not read.")
	s.name(row, "row")
	fields = s.declare(row)
	s.declarePending()
	return s.source("", "main"), fields
}

// structs renders plain structs, which match columns by their tags and may be edited freely.
type structs struct {
	*file
	mustWrite bool
	named     map[*schema.Node]string
	// pending are the records that have a name and still need a declaration.
	pending []*schema.Node
}

func newStructs(f *file) *structs { return &structs{file: f, named: map[*schema.Node]string{}} }

func (s *structs) table(t Table) (name string) {
	name = s.name(t.Row, t.Name)
	s.comment(name + " is one row of a table.")
	s.declare(t.Row)
	s.declarePending()
	return name
}

func (s *structs) name(record *schema.Node, name string) string {
	s.named[record] = s.names.claim(name)
	return s.named[record]
}

func (s *structs) declarePending() {
	for ; len(s.pending) > 0; s.pending = s.pending[1:] {
		s.declare(s.pending[0])
	}
}

func (s *structs) declare(record *schema.Node) (fields []Field) {
	names := newStructScope()
	s.printf("type %s struct {\n", s.named[record])
	for _, field := range record.Fields {
		name := names.claim(exported(field.Name))
		if s.mustWrite && !isWritable(field.Type) {
			s.comment(fmt.Sprintf("%s any %s can be read, but not given to jobtest.Values.", name, tag(field.Name, "")))
			continue
		}
		goType := s.plainType(field.Type, s.named[record]+name)
		if field.Attributes[schema.NullIsAbsent] == true { // Only a pointer may lack its column.
			goType = pointerTo(goType)
		}
		s.comment(field.Text("doc"))
		s.printf("%s %s %s\n", name, goType, tag(field.Name, options(field.Type)))
		fields = append(fields, Field{name, goType})
	}
	s.printf("}\n\n")
	return fields
}

func tag(name, options string) string {
	if name == "-" || name != strings.TrimSpace(name) || strings.Contains(name, ",") {
		name = ",name=" + url.PathEscape(name)
	}
	return literal("avro:" + strconv.Quote(name+options))
}

// options returns what a tag must say for a field to be written as the type that it was read from.
func options(n *schema.Node) string {
	switch logical := n.Logical(); {
	case n.Kind == schema.Union && len(n.NonNull()) == 1:
		return options(n.NonNull()[0])
	case n.Items != nil:
		return options(n.Items)
	case logical == "decimal" && wholeType(n) == "":
		precision, scale := n.Decimal()
		return fmt.Sprintf(",precision=%d,scale=%d", precision, scale)
	case logical == "date" || strings.HasPrefix(logical, "time-"):
		return ",logical=" + logical
	}
	return ""
}

// isWritable looks as far as the next record, whose own fields are judged when it is declared.
func isWritable(n *schema.Node) bool {
	switch {
	case n.Kind == schema.Union:
		return len(n.NonNull()) == 1 && isWritable(n.NonNull()[0])
	case n.Items != nil:
		return !n.IsEntries() && isWritable(n.Items)
	}
	return n.Kind != schema.Null
}

// wholeType returns the Go type of an integer that Avro has no type for.
func wholeType(n *schema.Node) string {
	if own := n.Text(schema.OwnType); slices.Contains(strings.Fields("int8 int16 uint8 uint16 uint32 uint64"), own) {
		return own
	}
	return ""
}

// plainType returns the Go type for n. If n holds a record that needs a type, name is its name.
func (s *structs) plainType(n *schema.Node, name string) string {
	precision, _ := n.Decimal()
	switch {
	case wholeType(n) != "":
		return wholeType(n)
	case n.IsBigDecimal(), n.Logical() == "decimal" && precision <= decimal.MaxDigits:
		s.imports[sdkImport] = true
		return "sdk.Decimal"
	case n.Text(schema.OwnType) == "time-nanos":
		s.imports[`"time"`] = true
		return "time.Duration"
	case n.Logical() != "":
		return s.goType(n, name)
	case n.Kind == schema.Record:
		if s.named[n] == "" {
			s.name(n, name)
			s.pending = append(s.pending, n)
		}
		return s.named[n]
	case n.IsEntries() && isKey(n.Items.Fields[0].Type):
		return "map[" + s.plainType(n.Items.Fields[0].Type, name) + "]" + s.plainType(n.Items.Fields[1].Type, name)
	case n.Kind == schema.Array:
		item := s.plainType(n.Items, name)
		return "[]" + cmp.Or(map[string]string{"uint8": "uint16"}[item], item) // A []uint8 would be bytes.
	case n.Kind == schema.Map:
		return "map[string]" + s.plainType(n.Items, name)
	case n.Kind == schema.Fixed:
		return fmt.Sprintf("[%d]byte", n.Size)
	case n.Kind == schema.Enum:
		return "string"
	case n.Kind == schema.Union && len(n.NonNull()) == 1:
		value := s.plainType(n.NonNull()[0], name)
		if n.NullBranch() < 0 || strings.HasPrefix(value, "[]") || strings.HasPrefix(value, "map[") {
			return value
		}
		return pointerTo(value)
	case n.Kind == schema.Union || n.Kind == schema.Null:
		return "any"
	}
	return primitiveTypes[n.Kind]
}

func isKey(n *schema.Node) bool {
	return slices.Contains([]schema.Kind{schema.Boolean, schema.Int, schema.Long, schema.Float, schema.Double, schema.String}, n.Kind)
}

package schemagen

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/howdah/howdah/internal/data/avro/schema"
)

// A file is the source for one named type, and for the unions in its fields.
type file struct {
	names   packageNames
	body    bytes.Buffer
	imports map[string]bool
	// unions are those that have a name and still need a declaration.
	unions []union
}

type union struct {
	name string
	node *schema.Node
}

func newFile(names packageNames) *file { return &file{names: names, imports: map[string]bool{}} }

func (f *file) printf(format string, args ...any) { fmt.Fprintf(&f.body, format, args...) }

func (f *file) render(packageName string, n *schema.Node) []byte {
	name := f.names.types[n.Name]
	f.comment(fmt.Sprintf("%s is the Avro %s. %s", name, n, n.Text("doc")))
	switch n.Kind {
	case schema.Record:
		f.record(name, n)
	case schema.Enum:
		f.enum(name, n)
	default:
		f.printf("type %s [%d]byte\n", name, n.Size)
	}
	f.schemaMethod(name, n)
	for ; len(f.unions) > 0; f.unions = f.unions[1:] {
		f.union(f.unions[0])
	}
	return f.source(header+"\n\n", packageName)
}

func (f *file) source(top, packageName string) []byte {
	source := fmt.Appendf(nil, "%spackage %s\n\n", top, packageName)
	if len(f.imports) > 0 {
		// The SDK is the one import from outside the standard library, and so comes last.
		standard := slices.DeleteFunc(slices.Sorted(maps.Keys(f.imports)), func(path string) bool { return path == sdkImport })
		if f.imports[sdkImport] {
			standard = append(standard, "", sdkImport)
		}
		source = fmt.Appendf(source, "import (\n%s\n)\n\n", strings.Join(standard, "\n"))
	}
	return append(source, f.body.Bytes()...)
}

// comment wraps text, which may come from a schema.
func (f *file) comment(text string) {
	const width = 96
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) })
	for len(words) > 0 {
		line := words[0]
		for words = words[1:]; len(words) > 0 && len(line)+len(words[0]) < width; words = words[1:] {
			line += " " + words[0]
		}
		if strings.HasPrefix(line, "+build") {
			line = "... " + line // Go's tools would take it for a build constraint.
		}
		f.printf("// %s\n", line)
	}
}

func literal(text string) string {
	if strconv.CanBackquote(text) {
		return "`" + text + "`"
	}
	return strconv.Quote(text)
}

func (f *file) schemaMethod(name string, n *schema.Node) {
	f.printf("\n// AvroSchema returns the self-contained schema of %s.\n", name)
	f.printf("func (%s) AvroSchema() string {\nreturn %s\n}\n", name, literal(n.JSON()))
}

func newStructScope() scope { return scope{"avroschema": true} }

func (f *file) field(name, goType, avroName string) {
	f.printf("%s %s `avro:%q`\n", name, goType, avroName)
}

func (f *file) record(name string, n *schema.Node) {
	f.printf("type %s struct {\n", name)
	fields := newStructScope()
	for _, field := range n.Fields {
		fieldName := fields.claim(exported(field.Name))
		f.comment(field.Text("doc"))
		f.field(fieldName, f.goType(field.Type, name+fieldName), field.Name)
	}
	f.printf("}\n")
}

func (f *file) enum(name string, n *schema.Node) {
	f.printf("type %s string\n\n// The symbols of %[1]s.\nconst (\n", name)
	for _, symbol := range n.Symbols {
		f.printf("%s %s = %q\n", f.names.claim(name+exported(symbol)), name, symbol)
	}
	f.printf(")\n")
}

func (f *file) union(u union) {
	rule := "Exactly one field is set."
	if u.node.NullBranch() >= 0 {
		rule = "One field is set, or none for null."
	}
	f.printf("\n")
	f.comment(fmt.Sprintf("%s is the Avro %s. %s", u.name, u.node, rule))
	f.printf("type %s struct {\n", u.name)
	fields := newStructScope()
	for _, branch := range u.node.NonNull() {
		_, label := schema.SplitName(branch.Label())
		name := fields.claim(exported(label))
		f.field(name, pointerTo(f.goType(branch, u.name+name)), branch.Label())
	}
	f.printf("}\n")
	f.schemaMethod(u.name, u.node)
}

func pointerTo(goType string) string { return "*" + strings.TrimPrefix(goType, "*") }

var primitiveTypes = map[schema.Kind]string{
	schema.Null: "struct{}", schema.Boolean: "bool", schema.Int: "int32", schema.Long: "int64",
	schema.Float: "float32", schema.Double: "float64", schema.Bytes: "[]byte", schema.String: "string",
}

// goType returns the Go type for n. If n holds a union that needs a type, unionName is its name.
func (f *file) goType(n *schema.Node, unionName string) string {
	switch logical := n.Logical(); {
	case logical == "decimal":
		f.imports[`"math/big"`] = true
		return "*big.Rat"
	case strings.HasPrefix(logical, "time-"):
		f.imports[`"time"`] = true
		return "time.Duration"
	case logical != "":
		f.imports[`"time"`] = true
		return "time.Time"
	}
	switch n.Kind {
	case schema.Record, schema.Enum, schema.Fixed:
		return f.names.types[n.Name]
	case schema.Array:
		return "[]" + f.goType(n.Items, unionName)
	case schema.Map:
		return "map[string]" + f.goType(n.Items, unionName)
	case schema.Union:
		if branches := n.NonNull(); len(branches) == 1 {
			return pointerTo(f.goType(branches[0], unionName))
		}
		name := f.names.claim(unionName)
		f.unions = append(f.unions, union{name, n})
		return name
	default:
		return primitiveTypes[n.Kind]
	}
}

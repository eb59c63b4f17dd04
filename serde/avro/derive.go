package avro

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/howdah/howdah/internal/data/avro/datum"
	"github.com/howdah/howdah/internal/data/avro/schema"
)

// derive returns the schema under which t is written.
func derive(t reflect.Type) (*Schema, error) {
	n, err := new(deriver).node(t, nil)
	if err == nil {
		err = schema.CheckNames(n)
	}
	if err != nil {
		return nil, err
	}
	return ParseSchema(n.JSON())
}

type deriver struct {
	named map[reflect.Type]*schema.Node
	taken map[string]bool
	depth int
}

var primitiveKinds = map[reflect.Kind]schema.Kind{
	reflect.Bool: schema.Boolean, reflect.String: schema.String,
	reflect.Int8: schema.Int, reflect.Int16: schema.Int, reflect.Int32: schema.Int,
	reflect.Uint8: schema.Int, reflect.Uint16: schema.Int,
	reflect.Int: schema.Long, reflect.Int64: schema.Long,
	reflect.Uint: schema.Long, reflect.Uint32: schema.Long, reflect.Uint64: schema.Long,
	reflect.Float32: schema.Float, reflect.Float64: schema.Double,
}

// node derives a type. The options are those of the field that holds it.
func (d *deriver) node(t reflect.Type, options map[string]string) (*schema.Node, error) {
	if d.depth++; d.depth > schema.MaxNesting {
		return nil, fmt.Errorf("the Go type %s contains itself, which in Avro only a struct can", t)
	}
	defer func() { d.depth-- }()
	switch t.Kind() {
	case reflect.Pointer:
		return d.nullable(t.Elem(), options)
	case reflect.Slice, reflect.Array, reflect.Map:
		if !isBytes(t) && !declaresSchema(t) {
			return d.collection(t, options)
		}
	}
	if t == timeType || t == ratType || isDecimal(t) || hasLogicalOptions(options) {
		return logicalNode(t, options)
	}
	if n, err := declaredSchema(t); n != nil || err != nil {
		return n, err
	}
	if kind, ok := primitiveKinds[t.Kind()]; ok {
		return &schema.Node{Kind: kind}, nil
	}
	switch {
	case d.named[t] != nil:
		return d.named[t], nil
	case t == recordType:
		return nil, errors.New("an avro.Record can be written only as a whole key or value, since its schema is not known beforehand")
	case isUnit(t) && t.Name() == "":
		return &schema.Node{Kind: schema.Null}, nil
	case t.Kind() == reflect.Slice:
		return &schema.Node{Kind: schema.Bytes}, nil
	case t.Kind() == reflect.Array:
		return d.define(t, &schema.Node{Kind: schema.Fixed, Size: t.Len()}), nil
	case t.Kind() == reflect.Struct:
		return d.record(t)
	}
	return nil, fmt.Errorf("the Go type %s has no Avro schema", t)
}

func (d *deriver) nullable(t reflect.Type, options map[string]string) (*schema.Node, error) {
	n, err := d.node(t, options)
	if err != nil {
		return nil, err
	}
	if n.Kind == schema.Null || n.NullBranch() >= 0 {
		return nil, fmt.Errorf("the Go type *%s has two kinds of null, and Avro has one", t)
	}
	branches := n.Branches
	if n.Kind != schema.Union {
		branches = []*schema.Node{n}
	}
	return &schema.Node{Kind: schema.Union, Branches: append([]*schema.Node{{Kind: schema.Null}}, branches...)}, nil
}

func (d *deriver) collection(t reflect.Type, options map[string]string) (*schema.Node, error) {
	kind := schema.Array
	if t.Kind() == reflect.Map {
		if kind = schema.Map; t.Key().Kind() != reflect.String {
			return nil, fmt.Errorf("the Go type %s has no Avro schema, since the keys of Avro's maps are strings", t)
		}
	}
	items, err := d.node(t.Elem(), options)
	return &schema.Node{Kind: kind, Items: items}, err
}

func hasLogicalOptions(options map[string]string) bool {
	return options["logical"]+options["precision"]+options["scale"] != ""
}

func logicalNode(t reflect.Type, options map[string]string) (*schema.Node, error) {
	n := &schema.Node{Kind: schema.Long, Attributes: schema.Attributes{}}
	logical := options["logical"]
	switch {
	case isDecimal(t) && !hasLogicalOptions(options):
		return &schema.Node{Kind: schema.Bytes, Attributes: schema.Attributes{"logicalType": schema.BigDecimal, schema.OwnType: schema.OwnDecimal}}, nil
	case t == ratType || isDecimal(t):
		precision, err1 := strconv.Atoi(options["precision"])
		scale, err2 := strconv.Atoi(cmp.Or(options["scale"], "0"))
		n.Kind = schema.Bytes
		n.Attributes = schema.Attributes{
			"logicalType": "decimal", "precision": json.Number(strconv.Itoa(precision)), "scale": json.Number(strconv.Itoa(scale)),
		}
		if err1 != nil || err2 != nil || n.Logical() == "" {
			return nil, fmt.Errorf(`a %s is a decimal, and needs a tag such as avro:",precision=20,scale=2"`, t)
		}
		if isDecimal(t) {
			n.Attributes[schema.OwnType] = schema.OwnDecimal
		}
		return n, nil
	case options["precision"]+options["scale"] != "":
		return nil, fmt.Errorf("precision and scale are for big.Rat and sdk.Decimal, not Go type %s", t)
	case t.Kind() == reflect.String && logical == "uuid":
		n.Kind, n.Attributes["logicalType"] = schema.String, logical
		return n, nil
	case logical == "date" || logical == "time-millis":
		n.Kind = schema.Int
	}
	n.Attributes["logicalType"] = cmp.Or(logical, "timestamp-micros")
	if logicalGoType(n) != t {
		return nil, fmt.Errorf("%q is not a logical type for Go type %s", logical, t)
	}
	return n, nil
}

var notInName = regexp.MustCompile(`[^A-Za-z0-9_]+`)

// define names n after t: its package is the namespace, unless that is main.
func (d *deriver) define(t reflect.Type, n *schema.Node) *schema.Node {
	if d.named == nil {
		d.named, d.taken = map[reflect.Type]*schema.Node{}, map[string]bool{}
	}
	name := strings.TrimRight(notInName.ReplaceAllString(t.Name(), "_"), "_")
	switch pkg, _, _ := strings.Cut(t.String(), "."); {
	case name == "" && n.Kind == schema.Fixed:
		name = fmt.Sprintf("Fixed%d", n.Size)
	case name == "":
		name = fmt.Sprintf("Struct%08x", crc32.ChecksumIEEE([]byte(t.String())))
	case pkg != "main":
		name = notInName.ReplaceAllString(pkg, "_") + "." + name
	}
	n.Name = name
	for i := 2; d.taken[n.Name]; i++ {
		n.Name = name + strconv.Itoa(i)
	}
	d.named[t], d.taken[n.Name] = n, true
	return n
}

func (d *deriver) record(t reflect.Type) (*schema.Node, error) {
	fields, _, err := fieldsOf(t)
	if err != nil {
		return nil, err
	}
	n := d.define(t, &schema.Node{Kind: schema.Record})
	for _, f := range fields {
		field, err := d.field(f)
		if err != nil {
			return nil, inField(f.name, err)
		}
		n.Fields = append(n.Fields, field)
	}
	return n, nil
}

func (d *deriver) field(f goField) (schema.Field, error) {
	n, err := d.node(f.goType, f.options)
	if err != nil {
		return schema.Field{}, err
	}
	field := schema.Field{Name: f.name, Type: n, Attributes: schema.Attributes{}}
	if len(f.aliases) > 0 {
		field.Attributes["aliases"] = f.aliases
	}
	if order := f.options["order"]; order != "" {
		field.Attributes["order"] = order
	}
	text, ok := f.options["default"]
	if !ok {
		if f.goType.Kind() == reflect.Pointer {
			field.Attributes["default"] = nil
		}
		return field, nil
	}
	if f.goType.Kind() == reflect.Pointer && text != "null" {
		// Before Avro 1.12, a union's default must be of its first branch.
		n.Branches = append(n.NonNull(), n.Branches[0])
		n = n.Branches[0]
	}
	switch n.Kind {
	case schema.String, schema.Bytes, schema.Enum, schema.Fixed:
		field.Attributes["default"] = text
	default:
		if field.Attributes["default"], err = schema.Value(text); err != nil {
			return field, fmt.Errorf("the default %q is not JSON: %w", text, err)
		}
	}
	_, err = datum.Default(field)
	return field, err
}

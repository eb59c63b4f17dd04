package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	hamba "github.com/hamba/avro/v2"
)

// Limits on a schema.
const (
	MaxBytes   = 16 << 20
	MaxNesting = 1000
)

// Parse parses a self-contained schema. Like Java's reader of container files, it takes any
// names and does not check defaults.
func Parse(text string) (*Node, error) {
	document, err := decodeJSON(text)
	if err != nil {
		return nil, err
	}
	return new(outliner).link(document, "")
}

// stringOrComment finds comments, which Java allows in a schema, outside strings.
var stringOrComment = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|//[^\n]*|/\*(?s:.*?)\*/`)

func decodeJSON(text string) (any, error) {
	if len(text) > MaxBytes {
		return nil, fmt.Errorf("the schema has %d bytes, over the limit of %d", len(text), MaxBytes)
	}
	text = strings.TrimPrefix(text, "\ufeff")
	if strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff") {
		return nil, errors.New("the schema is in UTF-16: save it as UTF-8")
	}
	if strings.Contains(text, "//") || strings.Contains(text, "/*") {
		text = stringOrComment.ReplaceAllStringFunc(text, func(match string) string {
			if match[0] == '"' {
				return match
			}
			return " " + strings.Repeat("\n", strings.Count(match, "\n"))
		})
	}
	document, err := Value(text)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + strings.Count(text[:min(int(syntax.Offset), len(text))], "\n")
		return nil, fmt.Errorf("the schema is not valid JSON: line %d: %w", line, err)
	}
	if err != nil {
		return nil, fmt.Errorf("the schema is not valid JSON: %w", err)
	}
	return document, nil
}

// Value decodes one JSON value in the form that [Attributes] have.
func Value(text string) (any, error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
		return nil, errors.New("it is empty")
	} else if err != nil {
		return nil, err
	}
	if strings.TrimSpace(text[decoder.InputOffset():]) != "" {
		return nil, errors.New("more follows the first value")
	}
	return value, nil
}

// link has hamba check a document's structure and tie its names together.
func (o *outliner) link(document any, namespace string) (*Node, error) {
	o.defined = map[string]bool{}
	outline, err := o.outline(document, namespace, 0)
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(outline)
	if err != nil {
		return nil, err
	}
	parsed, err := hamba.ParseBytesWithCache(text, "", &hamba.SchemaCache{})
	if err != nil {
		return nil, errors.New(unescape(strings.ReplaceAll(err.Error(), "avro: ", "")))
	}
	c := converter{attributes: o.attributes, named: map[string]*Node{}}
	return c.convert(parsed), nil
}

// A converter turns hamba's tree into ours, and gives back what the outliner took out.
type converter struct {
	attributes []Attributes
	named      map[string]*Node
}

type propertied interface{ Prop(name string) any }

func (c *converter) attributesOf(p propertied) Attributes {
	if index, ok := p.Prop(attributesProperty).(float64); ok {
		return c.attributes[int(index)]
	}
	return nil
}

func (c *converter) convert(s hamba.Schema) *Node {
	if ref, ok := s.(*hamba.RefSchema); ok {
		s = ref.Schema()
	}
	n := &Node{Kind: Kind(slices.Index(kindNames, string(s.Type())))}
	if named, ok := s.(hamba.NamedSchema); ok {
		n.Name = unescape(named.FullName())
		if known := c.named[n.Name]; known != nil {
			return known
		}
		c.named[n.Name] = n
	}
	if p, ok := s.(propertied); ok {
		n.Attributes = c.attributesOf(p)
	}
	switch s := s.(type) {
	case *hamba.NullSchema:
		n.Empty = true
	case *hamba.RecordSchema:
		for _, f := range s.Fields() {
			n.Fields = append(n.Fields, Field{
				Name: unescape(f.Name()), Type: c.convert(f.Type()), Attributes: c.attributesOf(f), Order: orders[f.Order()],
			})
		}
		n.Empty = !slices.ContainsFunc(n.Fields, func(f Field) bool { return !f.Type.Empty })
	case *hamba.EnumSchema:
		for _, symbol := range s.Symbols() {
			n.Symbols = append(n.Symbols, unescape(symbol))
		}
	case *hamba.FixedSchema:
		n.Size, n.Empty = s.Size(), s.Size() == 0
	case *hamba.ArraySchema:
		n.Items = c.convert(s.Items())
	case *hamba.MapSchema:
		n.Items = c.convert(s.Values())
	case *hamba.UnionSchema:
		for _, branch := range s.Types() {
			n.Branches = append(n.Branches, c.convert(branch))
		}
	}
	return n
}

var orders = map[hamba.Order]Order{hamba.Desc: Descending, hamba.Ignore: Ignore}

package avro

import (
	"reflect"
	"strings"
	"sync"

	"github.com/howdah/howdah/internal/data/avro/datum"
	"github.com/howdah/howdah/internal/data/avro/schema"
	"github.com/howdah/howdah/serde"
)

// A Schema is a parsed Avro schema. It is safe for concurrent use.
type Schema struct {
	text    string
	root    *schema.Node
	skipper *datum.Skipper

	// The rest is worked out on demand.
	fields                          func() fieldTable
	ignored                         func() (map[*schema.Node]*datum.Skipper, error)
	decoders, encoders, columnPlans sync.Map // planKey to decodeFunc, encodeFunc or recordPlan
	programs                        sync.Map // programKey to *datum.Program
}

// A fieldTable finds the fields of a record within its datum.
type fieldTable map[string]fieldPlace

type fieldPlace struct {
	node *schema.Node
	// before skip the earlier fields.
	before []*datum.Skipper
	own    *datum.Skipper
}

type planKey struct {
	node   *schema.Node
	goType reflect.Type
}

// parsed keeps schemas by their text, so that a job's many files share one set of plans. It is
// emptied when it holds more than maxParsedBytes of text.
var parsed struct {
	sync.Mutex
	schemas map[string]*Schema
	bytes   int
}

const maxParsedBytes = 16 << 20

// ParseSchema parses a self-contained schema in Avro's JSON form.
func ParseSchema(text string) (*Schema, error) {
	parsed.Lock()
	defer parsed.Unlock()
	if s := parsed.schemas[text]; s != nil {
		return s, nil
	}
	root, err := schema.Parse(text)
	if err != nil {
		return nil, err
	}
	s := &Schema{text: root.JSON(), root: root, skipper: new(datum.Skippers).For(root)}
	if same := parsed.schemas[s.text]; same != nil {
		s = same
	} else {
		s.fields = sync.OnceValue(s.tabulateFields)
		s.ignored = sync.OnceValues(func() (map[*schema.Node]*datum.Skipper, error) { return checkOrder(root) })
	}
	if parsed.schemas == nil || parsed.bytes > maxParsedBytes {
		parsed.schemas, parsed.bytes = map[string]*Schema{}, 0
	}
	parsed.schemas[strings.Clone(text)], parsed.schemas[s.text] = s, s
	parsed.bytes += len(text)
	return s, nil
}

// String returns the schema as compact JSON, with its docs, defaults, aliases and properties.
func (s *Schema) String() string { return s.text }

// Fields returns the names of a record's fields, in order.
func (s *Schema) Fields() []string { return fieldNames(s.root) }

func (s *Schema) encoding() serde.Encoding {
	if s == nil {
		return serde.Encoding{}
	}
	return serde.Encoding{Class: serde.AvroClass, Schema: s.text}
}

func (s *Schema) tabulateFields() fieldTable {
	var compiler datum.Skippers
	table, skippers := fieldTable{}, make([]*datum.Skipper, len(s.root.Fields))
	for i, field := range s.root.Fields {
		skippers[i] = compiler.For(field.Type)
		table[field.Name] = fieldPlace{field.Type, skippers[:i], skippers[i]}
	}
	return table
}

// decoder returns the plan that reads n, a part of s, into t.
func (s *Schema) decoder(n *schema.Node, t reflect.Type) (decodeFunc, error) {
	return remember(&s.decoders, planKey{n, t}, func() (decodeFunc, error) { return newDecodeCompiler(s).compile(n, nil, t) })
}

// encoder returns the plan that writes t as n, a part of s.
func (s *Schema) encoder(n *schema.Node, t reflect.Type) (encodeFunc, error) {
	return remember(&s.encoders, planKey{n, t}, func() (encodeFunc, error) { return newEncodeCompiler(s).compile(n, t) })
}

func remember[Plan any](plans *sync.Map, key planKey, compile func() (Plan, error)) (Plan, error) {
	if plan, ok := plans.Load(key); ok {
		return plan.(Plan), nil
	}
	plan, err := compile()
	if err == nil {
		plans.Store(key, plan)
	}
	return plan, err
}

// lazySchema returns a function that gives n as a Schema of its own.
func lazySchema(n *schema.Node) func() (*Schema, error) {
	return sync.OnceValues(func() (*Schema, error) { return ParseSchema(n.JSON()) })
}

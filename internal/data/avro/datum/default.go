package datum

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/howdah/howdah/internal/data/avro/schema"
)

// maxDefault bounds the bytes and the steps of a default, which a short schema can make vast.
const maxDefault = 16 << 20

var errVastDefault = errors.New("it is endless, or over the limit of 16 MiB")

// Default returns the datum of a field's default.
func Default(field schema.Field) ([]byte, error) {
	value, _ := field.Default()
	var f filler
	if err := f.fill(field.Type, value, 0); err != nil {
		return nil, fmt.Errorf("the default of field %q: %w", field.Name, err)
	}
	return f.out, nil
}

// Zero returns the datum of a type's first value, in which fields have their defaults, and else
// null where they can, or zero.
func Zero(n *schema.Node) ([]byte, error) {
	var f filler
	if err := f.fill(n, zero{}, 0); err != nil {
		return nil, fmt.Errorf("the first value of %s: %w", n, err)
	}
	return f.out, nil
}

// zero stands in for a JSON value, and fits every type.
type zero struct{}

type filler struct {
	out   []byte
	steps int
}

func (f *filler) fill(n *schema.Node, value any, depth int) error {
	if f.steps++; f.steps > maxDefault || depth > schema.MaxNesting || len(f.out)+n.Size > maxDefault {
		return errVastDefault
	}
	_, isZero := value.(zero)
	text, isText := value.(string)
	members, isObject := value.(map[string]any)
	ok := false
	switch n.Kind {
	case schema.Null:
		ok = value == nil
	case schema.Boolean:
		var b bool
		b, ok = value.(bool)
		f.out = AppendBool(f.out, b)
	case schema.Int, schema.Long:
		number, _ := value.(json.Number)
		whole, err := number.Int64()
		f.out, ok = AppendLong(f.out, whole), err == nil && (n.Kind == schema.Long || whole == int64(int32(whole)))
	case schema.Float, schema.Double:
		ok = f.real(n, value)
	case schema.String:
		f.out, ok = AppendBytes(f.out, text), isText
	case schema.Bytes, schema.Fixed:
		ok = f.binary(n, text) && isText
	case schema.Enum:
		index := slices.Index(n.Symbols, text)
		f.out, ok = AppendLong(f.out, int64(max(index, 0))), index >= 0
	case schema.Array:
		items, isList := value.([]any)
		if isList || isZero {
			return f.items(n, nil, items, depth)
		}
	case schema.Map:
		if isObject || isZero {
			keys := slices.Sorted(maps.Keys(members))
			items := make([]any, len(keys))
			for i, key := range keys {
				items[i] = members[key]
			}
			return f.items(n, keys, items, depth)
		}
	case schema.Record:
		if isObject || isZero {
			return f.record(n, members, isZero, depth)
		}
	case schema.Union:
		return f.union(n, value, depth)
	}
	if !ok && !isZero {
		return misfit(n)
	}
	return nil
}

func misfit(n *schema.Node) error { return fmt.Errorf("it does not fit %s", n) }

// real also takes text, which is how Java writes NaN and the infinities.
func (f *filler) real(n *schema.Node, value any) bool {
	text, _ := value.(string)
	if number, ok := value.(json.Number); ok {
		text = string(number)
	}
	number, err := strconv.ParseFloat(text, 64)
	if n.Kind == schema.Float {
		f.out = AppendFloat(f.out, float32(number))
	} else {
		f.out = AppendDouble(f.out, number)
	}
	return err == nil
}

// binary takes each character as a byte. A fixed is padded or cut to its size, as in Java.
func (f *filler) binary(n *schema.Node, text string) bool {
	var b []byte
	for _, r := range text {
		if r > 0xff {
			return false
		}
		b = append(b, byte(r))
	}
	if n.Kind == schema.Fixed {
		f.out = append(f.out, append(b, make([]byte, n.Size)...)[:n.Size]...)
	} else {
		f.out = AppendBytes(f.out, b)
	}
	return true
}

func (f *filler) items(n *schema.Node, keys []string, items []any, depth int) error {
	if len(items) > 0 {
		f.out = AppendLong(f.out, int64(len(items)))
	}
	for i, item := range items {
		if n.Kind == schema.Map {
			f.out = AppendBytes(f.out, keys[i])
		}
		if err := f.fill(n.Items, item, depth+1); err != nil {
			return err
		}
	}
	f.out = append(f.out, 0)
	return nil
}

func (f *filler) record(n *schema.Node, members map[string]any, isZero bool, depth int) error {
	for _, field := range n.Fields {
		value, ok := members[field.Name]
		if !ok {
			value, ok = field.Default()
		}
		if !ok && !isZero {
			return fmt.Errorf("it lacks field %q", field.Name)
		}
		start := len(f.out)
		var err error
		if ok {
			err = f.fill(field.Type, value, depth+1)
		}
		// A file's schema may have defaults that do not fit. They need not keep it from use.
		if isZero && (!ok || err != nil && !errors.Is(err, errVastDefault)) {
			f.out = f.out[:start]
			err = f.fill(field.Type, zero{}, depth+1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// union takes the first branch that fits, as Avro has since 1.12.
func (f *filler) union(n *schema.Node, value any, depth int) error {
	if _, isZero := value.(zero); isZero && n.NullBranch() >= 0 {
		value = nil
	}
	start := len(f.out)
	for i, branch := range n.Branches {
		f.out = AppendLong(f.out[:start], int64(i))
		if err := f.fill(branch, value, depth+1); err == nil || errors.Is(err, errVastDefault) {
			return err
		}
	}
	return misfit(n)
}

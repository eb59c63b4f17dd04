package serde

import (
	"fmt"
	"slices"
	"strings"
)

// A Factory picks the [Serialization] for a type.
type Factory struct {
	serializations []Serialization
}

// NewFactory returns a factory that asks the serializations in the order of their names in
// order, which is the value of io.serializations. Those that order leaves out come last, as
// given, and names that match none are passed over, so a site's list disables nothing.
func NewFactory(order []string, serializations ...Serialization) *Factory {
	rank := func(s Serialization) int {
		if i := slices.Index(order, s.Name()); i >= 0 {
			return i
		}
		return len(order)
	}
	sorted := slices.Clone(serializations)
	slices.SortStableFunc(sorted, func(a, b Serialization) int { return rank(a) - rank(b) })
	return &Factory{serializations: sorted}
}

// Codec returns a new codec from the first serialization that accepts t.
func (f *Factory) Codec(t Type) (Codec, error) {
	var asked []string
	for _, s := range f.serializations {
		if !s.Accept(t) {
			if !strings.HasPrefix(s.Name(), "org.apache.") { // The stock ones are always asked.
				asked = append(asked, s.Name())
			}
			continue
		}
		codec, err := s.Codec(t)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", t, err)
		}
		return codec, nil
	}
	detail := ""
	if len(asked) > 0 {
		detail = " (asked " + strings.Join(asked, ", ") + ")"
	} else if t.Encoding == (Encoding{}) {
		detail = "; use a string, an integer, a float or a bool, or a struct, slice or map of those"
	}
	return nil, fmt.Errorf("no serialization accepts %s%s", t, detail)
}

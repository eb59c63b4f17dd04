package schema

import (
	"fmt"
	"maps"
	"slices"
)

// A Library is a set of schema files that may use each other's named types, in any order.
type Library struct {
	// parts are the files' whole documents, and each named type in them.
	parts       []definition
	definitions map[string][]definition
}

type definition struct {
	file, namespace string
	body            any
}

// Add adds the text of a file.
func (l *Library) Add(file, text string) error {
	document, err := decodeJSON(text)
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	if l.definitions == nil {
		l.definitions = map[string][]definition{}
	}
	l.parts = append(l.parts, definition{file: file, body: document})
	l.collect(file, document, "")
	return nil
}

func (l *Library) collect(file string, value any, namespace string) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			l.collect(file, item, namespace)
		}
	case object:
		if name := definedName(value, namespace); name != "" {
			d := definition{file, namespace, value}
			l.parts, l.definitions[name] = append(l.parts, d), append(l.definitions[name], d)
			namespace, _ = SplitName(name)
		}
		for _, member := range []string{"type", "fields", "items", "values"} {
			l.collect(file, value[member], namespace)
		}
	}
}

// A Named is a named type and the file that defines it.
type Named struct {
	*Node
	File string
}

// Types returns every named type, sorted by name. A type may be defined in several files if the
// definitions differ only in their docs; the first that was added then counts.
func (l *Library) Types() ([]Named, error) {
	for _, d := range l.parts {
		if _, err := (&outliner{library: l, shallow: true}).link(d.body, d.namespace); err != nil {
			return nil, fmt.Errorf("%s: %w", d.file, err)
		}
	}
	var types []Named
	for _, name := range slices.Sorted(maps.Keys(l.definitions)) {
		for i, d := range l.definitions[name] {
			node, err := (&outliner{library: l}).link(d.body, d.namespace)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", d.file, err)
			}
			if i == 0 {
				types = append(types, Named{node, d.file})
			} else if first := types[len(types)-1]; !Same(first.Node, node) {
				return nil, fmt.Errorf("%s: type %q conflicts with its definition in %s", d.file, name, first.File)
			}
		}
	}
	return types, nil
}

package schema

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

// JSON returns a self-contained schema for n with all its attributes. Each name is defined where
// it is first used; [CheckNames] tells whether that is sound for a tree put together from several.
func (n *Node) JSON() string { return n.write(true) }

// Same reports whether two types differ in nothing but their docs.
func Same(a, b *Node) bool { return a == b || a.write(false) == b.write(false) }

// CheckNames reports a name that stands for two different types within n.
func CheckNames(n *Node) error {
	named, visited := map[string]*Node{}, map[*Node]bool{}
	for pending := []*Node{n}; len(pending) > 0; pending = pending[1:] {
		n := pending[0]
		if visited[n] {
			continue
		}
		visited[n] = true
		if other := named[n.Name]; n.Name != "" && other != nil && !Same(n, other) {
			return fmt.Errorf("two different Avro types are both named %q", n.Name)
		}
		named[n.Name] = n
		pending = append(pending, n.Children()...)
	}
	return nil
}

func (n *Node) write(docs bool) string {
	w := writer{docs: docs, defined: map[string]bool{}}
	w.node(n, "")
	return w.String()
}

type writer struct {
	bytes.Buffer
	docs    bool
	defined map[string]bool
}

func (w *writer) value(before string, value any) {
	w.WriteString(before)
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // Whatever came from JSON goes back to it.
	w.Truncate(w.Len() - len("\n"))
}

func (w *writer) comma(index int) {
	if index > 0 {
		w.WriteByte(',')
	}
}

func (w *writer) attributes(a Attributes) {
	for _, key := range slices.Sorted(maps.Keys(a)) {
		if w.docs || key != "doc" {
			w.value(",", key)
			w.value(":", a[key])
		}
	}
	w.WriteByte('}')
}

func (w *writer) node(n *Node, namespace string) {
	if n.Kind == Union {
		w.WriteByte('[')
		for i, branch := range n.Branches {
			w.comma(i)
			w.node(branch, namespace)
		}
		w.WriteByte(']')
		return
	}
	if w.defined[n.Name] || n.Kind < Record && len(n.Attributes) == 0 {
		w.value("", n.Label())
		return
	}
	w.value(`{"type":`, n.Kind.String())
	if n.Name != "" {
		w.defined[n.Name] = true
		own, name := SplitName(n.Name)
		w.value(`,"name":`, name)
		if own != namespace {
			w.value(`,"namespace":`, own)
		}
		namespace = own
	}
	switch n.Kind {
	case Record:
		w.WriteString(`,"fields":[`)
		for i, field := range n.Fields {
			w.comma(i)
			w.value(`{"name":`, field.Name)
			w.WriteString(`,"type":`)
			w.node(field.Type, namespace)
			w.attributes(field.Attributes)
		}
		w.WriteByte(']')
	case Enum:
		w.value(`,"symbols":`, n.Symbols)
	case Fixed:
		w.value(`,"size":`, n.Size)
	case Array, Map:
		w.value(",", contents[n.Kind.String()])
		w.WriteByte(':')
		w.node(n.Items, namespace)
	}
	w.attributes(n.Attributes)
}

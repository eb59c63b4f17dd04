package orc

import (
	"bytes"
	"slices"

	"github.com/howdah/howdah/internal/data/column"
)

// children makes the readers of a column's children, and returns the sum of their widths too.
func (s *stripe) children(c *columnReader, n *node) (children []*columnReader, width int) {
	for _, child := range n.children {
		reader := s.newColumnReader(child)
		children, width = append(children, reader), width+reader.width
		c.vector.Children = append(c.vector.Children, &reader.vector)
	}
	return children, width
}

// weighEach adds up what weigh gives for each child, until that is over limit.
func weighEach(children []*columnReader, limit int, weigh func(i, limit int) int) (size int) {
	for i := 0; i < len(children) && size <= limit; i++ {
		size += weigh(i, limit-size)
	}
	return size
}

func (s *stripe) startStruct(c *columnReader, n *node) {
	fields, width := s.children(c, n)
	c.width = 1 + width
	c.content = func(present, limit int) int {
		return weighEach(fields, limit, func(i, limit int) int { return fields[i].weighContent(present, limit) })
	}
	c.fill = func(v *column.Vector, _ int) {
		for _, field := range fields {
			field.read(v.Len, v.Nulls)
		}
	}
}

func (s *stripe) startCollection(c *columnReader, n *node) {
	parts, _ := s.children(c, n)
	lengths := s.lengths(n)
	c.content = func(present, limit int) int {
		items := lengths.total(present)
		if items > limit {
			return items
		}
		return weighEach(parts, limit, func(i, limit int) int { return parts[i].weigh(items, limit) })
	}
	c.fill = func(v *column.Vector, present int) {
		items := lengths.fillOffsets(v, present)
		for _, part := range parts {
			part.read(items, nil)
		}
		if n.kind == mapKind && len(parts[0].vector.Nulls) > 0 {
			s.source.failf(lengths.stream.chunkOffset, "the map in column %q has a null key, which is not supported", n.name)
		}
	}
}

func (s *stripe) startUnion(c *columnReader, n *node) {
	branches, width := s.children(c, n)
	decoder := &byteDecoder{stream: s.stream(n, dataStream)}
	tags := lookahead[byte]{decode: decoder.read}
	c.width = 1 + width
	c.content = func(present, limit int) int {
		next := tags.peek(present)
		if present > 0 && int(slices.Max(next)) >= len(branches) {
			decoder.stream.failf("it asks for branch %d of a union of %d", slices.Max(next), len(branches))
		}
		return weighEach(branches, limit, func(i, limit int) int {
			return branches[i].weighContent(bytes.Count(next, []byte{byte(i)}), limit)
		})
	}
	var chosen []byte
	absent := make([][]bool, len(branches))
	c.fill = func(v *column.Vector, present int) {
		chosen = resize(chosen, v.Len)
		copy(chosen, tags.take(present))
		spread(chosen, present, v.Nulls)
		for b, branch := range branches {
			absent[b] = resize(absent[b], v.Len)
			for i, tag := range chosen {
				absent[b][i] = int(tag) != b || v.IsNull(i)
			}
			branch.read(v.Len, absent[b])
		}
	}
}

package orc

import "fmt"

// A streamKind says what a stream holds. The kinds after secondary are indexes, which are not read.
type streamKind uint64

const (
	presentStream streamKind = iota
	dataStream
	lengthStream
	dictionaryStream
	_
	secondaryStream
)

var streamNames = map[streamKind]string{
	presentStream: "PRESENT", dataStream: "DATA", lengthStream: "LENGTH", dictionaryStream: "DICTIONARY_DATA", secondaryStream: "SECONDARY",
}

type streamID struct {
	column int
	kind   streamKind
}

type streamPlace struct {
	streamID
	offset, length int64
}

type encoding struct {
	isDictionary, isVersion2 bool
	dictionarySize           int64
}

type stripeFooter struct {
	offset int64
	// places leaves out indexes, and streams that are empty.
	places    []streamPlace
	encodings []encoding
	zone      string
}

func readStripeFooter(s *source, stripe stripePlace, columns int) stripeFooter {
	const streams, encodings, writerTimezone = 1, 2, 3
	const streamKindField, streamColumn, streamLength = 1, 2, 3
	const encodingKind, dictionarySize = 1, 2
	const dictionaryBit, version2Bit = 1, 2
	footer := stripeFooter{offset: stripe.offset + stripe.streamBytes}
	next, seen := stripe.offset, map[streamID]bool{}
	for f := range s.fields(footer.offset, s.section("the stripe's footer", footer.offset, stripe.footerBytes, nil)) {
		switch f.number {
		case streams:
			r := s.record(footer.offset, f.bytes)
			place := streamPlace{streamID{int(r[streamColumn].size()), streamKind(r[streamKindField].value)}, next, r[streamLength].size()}
			if next += place.length; next > footer.offset {
				s.failf(footer.offset, "the stripe's footer claims a stream of %d bytes at offset %d, which does not fit the stripe", place.length, place.offset)
			} else if place.length > 0 && streamNames[place.kind] != "" {
				if place.column >= columns || seen[place.streamID] {
					s.failf(footer.offset, "the stripe's footer lists a stray %s stream for column %d", streamNames[place.kind], place.column)
				}
				footer.places, seen[place.streamID] = append(footer.places, place), true
			}
		case encodings:
			r := s.record(footer.offset, f.bytes)
			kind := r[encodingKind].value
			if kind > dictionaryBit|version2Bit {
				s.failf(footer.offset, "the stripe's footer gives column %d the unknown encoding %d", len(footer.encodings), kind)
			} else if len(footer.encodings) == columns {
				s.failf(footer.offset, "the stripe's footer has more encodings than the file's %d columns", columns)
			}
			footer.encodings = append(footer.encodings, encoding{kind&dictionaryBit != 0, kind&version2Bit != 0, r[dictionarySize].size()})
		case writerTimezone:
			footer.zone = string(f.bytes)
		}
	}
	if len(footer.encodings) < columns {
		s.failf(footer.offset, "the stripe's footer has encodings for %d of the file's %d columns", len(footer.encodings), columns)
	}
	return footer
}

// streamsOf returns the streams of a column and all below it, in order of offset.
func (f *stripeFooter) streamsOf(root *node) (places []streamPlace) {
	selected := map[int]bool{}
	var visit func(*node)
	visit = func(n *node) {
		selected[n.id] = true
		for _, child := range n.children {
			visit(child)
		}
	}
	visit(root)
	for _, place := range f.places {
		if selected[place.column] {
			places = append(places, place)
		}
	}
	return places
}

// A stripe has what it takes to make the readers of its columns.
type stripe struct {
	stripeFooter
	source  *source
	tail    *tail
	streams *streamSet
	// clock is made for the first column that needs it.
	clock *zone
}

// stream returns an empty stream for one that is missing: writers leave out those with no values.
func (s *stripe) stream(n *node, kind streamKind) *stream {
	found := s.streams.streams[streamID{n.id, kind}]
	if found == nil {
		return &stream{source: s.source, chunkOffset: s.offset, name: fmt.Sprintf("the stripe, which has no %s stream for column %q,", streamNames[kind], n.name)}
	}
	found.name = fmt.Sprintf("the %s stream of column %q", streamNames[kind], n.name)
	return found
}

func (s *stripe) integers(n *node, kind streamKind, signed bool) *integerDecoder {
	return &integerDecoder{stream: s.stream(n, kind), signed: signed, isVersion2: s.encodings[n.id].isVersion2}
}

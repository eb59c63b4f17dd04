package orc

import (
	"fmt"
	"slices"

	"github.com/howdah/howdah/runtime/internal/store"
)

const (
	// readAheadBytes is shared among a stripe's selected streams, by their lengths. If they fit,
	// neighbors are fetched in one read.
	readAheadBytes = 16 << 20
	// windowBytes is the least that a stream fetches at once, as far as a second readAheadBytes goes round.
	windowBytes = 1 << 20
	// slackBytes can always be read past a stream's data, so that decoders may load whole words.
	slackBytes = 32
	// carryBytes is room for the end of one chunk in front of the next.
	carryBytes       = 8 << 10
	chunkHeaderBytes = 3
)

// A stream yields the decompressed bytes of a range of the file.
type stream struct {
	source *source
	name   string
	// data is decompressed and not yet used. It lies in plain.
	data, plain []byte
	// stored is fetched and not yet decompressed, and is followed in the file by next up to end.
	stored    []byte
	next, end int64
	// buffer takes each fetch, which is of window bytes if a chunk needs no more.
	buffer []byte
	window int
	// chunkOffset is where the latest chunk starts.
	chunkOffset int64
}

func (s *stream) failf(format string, args ...any) {
	s.source.failf(s.chunkOffset, "%s is damaged: %s", s.name, fmt.Sprintf(format, args...))
	s.data = nil
}

func (s *stream) failAsShort() { s.failf("it ends before its last value") }

func (s *stream) storedLeft() int64 { return int64(len(s.stored)) + s.end - s.next }

// need makes data at least size bytes long, unless the stream ends or fails first.
func (s *stream) need(size int) {
	for len(s.data) < size && s.storedLeft() > 0 && s.source.err == nil {
		s.addChunk()
	}
}

// take returns the next bytes, of which there should be few, or nil if the stream lacks them.
func (s *stream) take(size int) []byte {
	if s.need(size); len(s.data) < size {
		s.failAsShort()
		return nil
	}
	taken := s.data[:size]
	s.data = s.data[size:]
	return taken
}

// appendTo appends the next size bytes, so that dst grows only by what is really there.
func (s *stream) appendTo(dst []byte, size int) []byte {
	for size > 0 && s.source.err == nil {
		s.need(1)
		part := s.take(max(1, min(size, len(s.data))))
		dst, size = append(dst, part...), size-len(part)
	}
	return dst
}

func (s *stream) addChunk() {
	s.chunkOffset = s.end - s.storedLeft()
	if s.source.decompress == nil {
		s.add(s.fetch(int(min(s.storedLeft(), int64(max(1, min(s.window, defaultChunkBytes/4)))))))
		return
	}
	header := s.fetch(chunkHeaderBytes)
	if header == nil {
		return
	}
	size, isPlain := int(header[0])>>1|int(header[1])<<7|int(header[2])<<15, header[0]&1 == 1
	chunk := s.fetch(size)
	if isPlain || len(chunk) == 0 {
		s.add(chunk)
		return
	}
	// Most streams of a wide table are far shorter than a chunk, so each earns its room first.
	room := s.source.chunkBytes + slackBytes
	if len(s.data)+room <= cap(s.plain) {
		kept := s.compact()
		s.data = s.plain[:kept+s.decompress(s.plain[kept:kept+room], chunk)]
		return
	}
	s.source.scratch = resize(s.source.scratch, room)
	s.add(s.source.scratch[:s.decompress(s.source.scratch, chunk)])
}

func (s *stream) decompress(dst, chunk []byte) int {
	size, err := s.source.decompress(dst, chunk)
	if err == nil && size > s.source.chunkBytes {
		err = errLargeChunk
	}
	if err != nil {
		s.failf("a chunk does not decompress: %v", err)
		return 0
	}
	return size
}

// compact moves data to the start of plain, and returns its length.
func (s *stream) compact() int {
	if cap(s.data) == cap(s.plain) {
		return len(s.data)
	}
	return copy(s.plain, s.data)
}

func (s *stream) add(chunk []byte) {
	kept := s.compact()
	if size := kept + len(chunk) + slackBytes; size > cap(s.plain) {
		if s.storedLeft() > 0 {
			size += max(carryBytes, kept)
		}
		if !s.source.hold(s.chunkOffset, size-cap(s.plain)) {
			return
		}
		grown := make([]byte, size)
		copy(grown, s.plain[:kept])
		s.plain = grown
	}
	s.data = append(s.plain[:kept], chunk...)
}

// fetch returns the next stored bytes, or nil after a failure.
func (s *stream) fetch(size int) []byte {
	if int64(size) > s.storedLeft() {
		s.failf("a chunk needs %d bytes where %d are left", size, s.storedLeft())
	} else if len(s.stored) < size {
		total := int(min(int64(max(size, s.window)), s.storedLeft()))
		s.buffer = resize(s.buffer, total)
		kept := copy(s.buffer, s.stored)
		s.source.readAt(s.buffer[kept:], s.next)
		s.stored, s.next = s.buffer, s.next+int64(total-kept)
	}
	if s.source.err != nil {
		return nil
	}
	fetched := s.stored[:size]
	s.stored = s.stored[size:]
	return fetched
}

// A streamSet holds the selected streams of one stripe after another, in the same memory.
type streamSet struct {
	streams map[streamID]*stream
	arena   []byte
	// dictionaryBytes is how much of what the source holds is the stripe's dictionaries.
	dictionaryBytes int
}

// load starts on streams that are in order of offset, and returns their total length.
func (set *streamSet) load(source *source, places []streamPlace) (total int64) {
	for _, place := range places {
		total += place.length
	}
	previous, arenaBytes := set.streams, 0
	set.streams = make(map[streamID]*stream, len(places))
	for _, place := range places {
		s := &stream{source: source, next: place.offset, end: place.offset + place.length, chunkOffset: place.offset}
		if old := previous[place.streamID]; old != nil {
			s.plain = old.plain
			delete(previous, place.streamID)
		}
		share := int64(float64(place.length) / float64(total) * readAheadBytes)
		s.window = int(min(place.length, max(share+1, int64(min(windowBytes, readAheadBytes/len(places))))))
		set.streams[place.streamID] = s
		arenaBytes += s.window
	}
	for _, unused := range previous {
		source.held -= cap(unused.plain)
	}
	set.arena = resize(set.arena, arenaBytes)

	// Each stream's first window is fetched now, with those before it if they touch.
	var reads []store.Range
	rest := set.arena
	for _, place := range places {
		if last := len(reads) - 1; last < 0 || place.offset != reads[last].Offset+reads[last].Length {
			reads = append(reads, store.Range{Offset: place.offset})
		}
		s := set.streams[place.streamID]
		s.buffer, rest = slices.Clip(rest[:s.window]), rest[s.window:]
		s.stored, s.next = s.buffer, s.next+int64(s.window)
		reads[len(reads)-1].Length += int64(s.window)
	}
	store.Prefetch(source.file, slices.Values(reads))
	rest = set.arena
	for _, read := range reads {
		source.readAt(rest[:read.Length], read.Offset)
		rest = rest[read.Length:]
	}
	return total
}

// resize returns a slice of that length with any content, in the same memory if it fits.
func resize[T any](list []T, length int) []T { return slices.Grow(list[:0], length)[:length] }

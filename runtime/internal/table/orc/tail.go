package orc

import (
	"cmp"
	"slices"
)

const (
	magic = "ORC"
	// tailGuessBytes is read from the end of a file in the hope that it holds the footer.
	tailGuessBytes    = 16 << 10
	defaultChunkBytes = 256 << 10
	// maxChunkBytes is the most that a chunk's header can express.
	maxChunkBytes = 1 << 23
	maxStripes    = 1 << 20
	maxStripeRows = 1 << 32
)

// The programs that write ORC, as a footer numbers them.
const (
	javaWriter   = 0
	cppWriter    = 1
	prestoWriter = 2
	trinoWriter  = 4
)

// A tail is what the postscript and the footer say.
type tail struct {
	row     *node
	columns int
	stripes []stripePlace

	statisticsOffset, statisticsBytes int64
	writer, writerVersion             uint64
	// hybridCalendar says that days before October 15, 1582 are counted in the Julian calendar.
	hybridCalendar bool
	// decimalRuns says that short decimals are stored as integers, as in the preview of version 2.
	decimalRuns bool
}

type stripePlace struct {
	offset, streamBytes, footerBytes int64
	firstRow, rows                   int64
}

func (p stripePlace) size() int64 { return p.streamBytes + p.footerBytes }

func readTail(s *source) (t tail) {
	size := s.file.Size()
	end := make([]byte, min(size, tailGuessBytes))
	if s.readAt(end, size-int64(len(end))); s.err != nil {
		return t
	}
	postscriptBytes := int(end[len(end)-1])
	postscriptOffset := size - 1 - int64(postscriptBytes)
	if postscriptOffset < int64(len(magic)) {
		failAsCut(s)
		return t
	}
	end, postscript := end[:len(end)-1-postscriptBytes], end[len(end)-1-postscriptBytes:len(end)-1]
	footerBytes := t.parsePostscript(s, postscriptOffset, postscript)
	footerOffset := postscriptOffset - footerBytes
	if t.statisticsOffset = footerOffset - t.statisticsBytes; t.statisticsOffset < int64(len(magic)) {
		s.failf(postscriptOffset, "the ORC postscript claims a footer of %d bytes and statistics of %d, in a file of %d", footerBytes, t.statisticsBytes, size)
		return t
	}
	var inHand []byte
	if footerBytes <= int64(len(end)) {
		inHand = end[len(end)-int(footerBytes):]
	}
	t.parseFooter(s, footerOffset, s.section("the ORC footer", footerOffset, footerBytes, inHand))
	return t
}

func failAsCut(s *source) {
	s.failf(s.file.Size(), "the file does not end with an ORC postscript: it is cut short, still being written, or not ORC")
}

func (t *tail) parsePostscript(s *source, offset int64, message []byte) (footerBytes int64) {
	const footerLength, compression, blockSize, versions, metadataLength, writerVersion, magicField = 1, 2, 3, 4, 5, 6, 8000
	var version []uint64
	var ending string
	trial := source{}
	for f := range trial.fields(offset, message) {
		switch f.number {
		case versions:
			version = f.appendNumbers(version, 2)
		case magicField:
			ending = string(f.bytes)
		}
	}
	postscript := trial.record(offset, message)
	// Hive 0.11 wrote the magic only at the start of the file.
	isEarly := ending == "" && postscript.has(compression) && (version == nil || slices.Equal(version, []uint64{0, 11}))
	if trial.err != nil || !postscript.has(footerLength) || ending != magic && !isEarly {
		failAsCut(s)
		return 0
	}
	t.decimalRuns = slices.Equal(version, []uint64{1, 9999})
	if len(version) == 2 && version[0] != 0 && !t.decimalRuns {
		s.failf(offset, "the file has ORC version %d.%d, and only 0.11 and 0.12 are supported", version[0], version[1])
	}
	t.statisticsBytes, t.writerVersion = postscript[metadataLength].size(), postscript[writerVersion].value
	s.chunkBytes = defaultChunkBytes
	if kind := postscript[compression].value; kind != uncompressed {
		var err error
		if s.decompress, err = newDecompressor(kind); err != nil {
			s.failf(offset, "%w", err)
		}
		claimed := cmp.Or(postscript[blockSize].size(), defaultChunkBytes)
		if claimed > maxChunkBytes {
			s.failf(offset, "the ORC postscript claims chunks of %d bytes, where the format allows %d", claimed, maxChunkBytes)
		}
		s.chunkBytes = int(claimed)
	}
	return postscript[footerLength].size()
}

func (t *tail) parseFooter(s *source, offset int64, message []byte) {
	const stripes, types, numberOfRows, writer, encryption, calendar = 3, 4, 6, 9, 10, 11
	const unknownCalendar, julianGregorian = 0, 1
	footer := s.record(offset, message)
	if len(footer[encryption].bytes) > 0 {
		s.failf(offset, "the ORC file has encrypted columns, which are not supported")
	}
	t.writer = footer[writer].value
	// Java used the hybrid calendar before it had a mark for it. The other writers never did.
	t.hybridCalendar = footer[calendar].value == julianGregorian || footer[calendar].value == unknownCalendar && t.writer == javaWriter

	tree := typeParser{source: s, offset: offset}
	var last stripePlace
	for f := range s.fields(offset, message) {
		switch f.number {
		case stripes:
			last = t.parseStripe(s, offset, f.bytes, last)
			t.stripes = append(t.stripes, last)
		case types:
			tree.messages = append(tree.messages, f.bytes)
		}
		if len(t.stripes) > maxStripes || len(tree.messages) > maxColumns {
			s.failf(offset, "the ORC file has over %d stripes or over %d columns", maxStripes, maxColumns)
		}
	}
	if rows := last.firstRow + last.rows; footer.has(numberOfRows) && footer[numberOfRows].size() != rows {
		s.failf(offset, "the ORC footer claims %d rows, but its stripes have %d", footer[numberOfRows].value, rows)
	}
	t.row, t.columns = tree.parseRow(), len(tree.messages)
}

func (t *tail) parseStripe(s *source, footerOffset int64, message []byte, previous stripePlace) stripePlace {
	const offset, indexLength, dataLength, footerLength, numberOfRows = 1, 2, 3, 4, 5
	r := s.record(footerOffset, message)
	place := stripePlace{
		offset: r[offset].size(), streamBytes: r[indexLength].size() + r[dataLength].size(), footerBytes: r[footerLength].size(),
		firstRow: previous.firstRow + previous.rows, rows: r[numberOfRows].size(),
	}
	if place.offset < previous.offset+previous.size() || place.offset+place.size() > t.statisticsOffset || place.rows > maxStripeRows {
		s.failf(footerOffset, "the ORC footer claims a stripe of %d rows and %d bytes at offset %d, which does not fit the file", place.rows, place.size(), place.offset)
	}
	return place
}

// Package parquet reads and writes Parquet files.
//
//	file:      | PAR1 | row group | row group | ... | footer | its size (4) | PAR1 |
//	row group: | column chunk | column chunk | ...     one for each leaf of the schema
//	chunk:     | dictionary page, if any | data page | data page | ...
//	data page: | header | repetition levels | definition levels | the values that are not null |
//
// A row group belongs to the split that holds its midpoint. The reader keeps the footer, and for
// each selected column its dictionary, one page and a share of a fixed read-ahead.
//
// Only compression comes from libraries. parquet-go as a whole would add 51 CPU-seconds to a cold
// build, and arrow-go 205. The Thrift decoder of parquet-go, which can be imported alone, allocates
// whatever count a footer claims and recurses without limit, and its structs cannot tell a missing
// checksum or count of nulls from zero.
package parquet

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	// trailerSize covers the footer's size and the magic.
	trailerSize = 8
)

// A physical is a type as pages store it.
type physical int64

const (
	physicalBool physical = iota
	physicalInt32
	physicalInt64
	physicalInt96
	physicalFloat
	physicalDouble
	physicalBytes
	physicalFixed
)

// How often a field occurs.
const (
	required = iota
	optional
	repeated
)

// The kinds of page. Others are skipped.
const (
	dataPage       = 0
	dictionaryPage = 2
	dataPageV2     = 3
)

// The encodings.
const (
	encodingPlain         = 0
	encodingOldDictionary = 2
	encodingRuns          = 3
	encodingOldLevels     = 4
	encodingDeltas        = 5
	encodingDeltaLengths  = 6
	encodingDeltaStrings  = 7
	encodingDictionary    = 8
	encodingStreams       = 9
	encodingALP           = 10
)

// The codecs.
const (
	codecNone = iota
	codecSnappy
	codecGzip
	codecLZO
	codecBrotli
	codecLZ4
	codecZstd
	codecLZ4Raw
)

// The orders in which statistics may have been taken. A column without one has 0.
const (
	orderOfType = 1
	orderIEEE   = 2
)

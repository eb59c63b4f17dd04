package avro

import (
	"bytes"
	"encoding/binary"

	"github.com/howdah/howdah/internal/content"
	"github.com/howdah/howdah/internal/data/magic"
)

// maxHeader bounds a file's metadata.
const maxHeader = 64 << 20

type header struct {
	schema, codec string
	marker        []byte
	calendar
}

// A calendar is what Spark and Hive say in a header of how they counted days.
type calendar struct {
	isOld bool
	zone  string
}

// HasOldCalendar reports whether days before 1582 were counted in the Julian calendar.
func (c calendar) HasOldCalendar() bool { return c.isOld }

// WriterZone returns the time zone in which that was done, or "".
func (c calendar) WriterZone() string { return c.zone }

func readHeader(src *content.Cursor) (header, error) {
	h := header{codec: "null"}
	if string(src.Take(len(magic.Avro))) != magic.Avro {
		return h, src.Fail(0, "it is not an Avro container file")
	}
	next := func() []byte {
		size := src.Varint(binary.Varint)
		if size > maxHeader-src.Offset {
			_ = src.Fail(0, "the header is over the limit of %d bytes", maxHeader)
		}
		return src.Take(int(size))
	}
	for count := src.Varint(binary.Varint); count != 0; count = src.Varint(binary.Varint) {
		entries := uint64(count)
		if count < 0 {
			entries = -entries
			src.Varint(binary.Varint)
		}
		for ; entries > 0 && src.Err == nil; entries-- {
			switch string(next()) {
			case schemaKey:
				h.schema = string(next())
			case codecKey:
				h.codec = string(next())
			case "org.apache.spark.legacyDateTime":
				next()
				h.isOld = true
			case "org.apache.spark.version":
				version := next()
				h.isOld = h.isOld || bytes.HasPrefix(version, []byte("2."))
			case "writer.proleptic":
				h.isOld = string(next()) == "false"
			case "org.apache.spark.timeZone":
				h.zone = string(next())
			default:
				next()
			}
		}
	}
	h.marker = bytes.Clone(src.Take(syncSize))
	if h.schema == "" {
		return h, src.Fail(0, "the header has no schema")
	}
	return h, src.Err
}

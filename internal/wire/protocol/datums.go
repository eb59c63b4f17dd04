package protocol

import (
	"github.com/howdah/howdah/internal/data/frame"
	"github.com/howdah/howdah/internal/data/vint"
)

// DatumsHeader is the most that [BeginDatums] appends.
const DatumsHeader = 16

// BeginDatums starts a [MarkDatums] for count datums of size bytes in all, which must follow.
func BeginDatums(batch []byte, count, size int) []byte {
	var room [9]byte
	prefix := vint.Append(room[:0], int64(count))
	return append(frame.AppendHeader(batch, MarkDatums, len(prefix)+size), prefix...)
}

// ParseDatums reads the mark's payload.
func ParseDatums(payload []byte) (count int, datums []byte) {
	n, size := vint.Read(payload)
	return int(n), payload[size:]
}

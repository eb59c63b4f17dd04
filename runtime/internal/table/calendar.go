package table

import (
	"fmt"
	"strings"
	"time"

	"github.com/howdah/howdah/internal/data/avro/datum"
	"github.com/howdah/howdah/internal/data/avro/schema"
	"github.com/howdah/howdah/internal/data/avro/tabular"
	"github.com/howdah/howdah/internal/data/column"
)

// A calendarReader reads an Avro file, whose header may say that it counts days as Hive and Spark 2 do.
type calendarReader interface {
	HasOldCalendar() bool
	// WriterZone is empty if the header names none.
	WriterZone() string
}

// A copier appends the datum that it reads. Failures go to the reader.
type copier func(dst []byte, r *datum.Reader) []byte

type rebaser struct {
	zone     *time.Location
	skippers datum.Skippers
	records  map[*schema.Node]*[]copier
}

// newRebaser returns the copier that moves dates and timestamps to the Gregorian calendar.
func newRebaser(root *schema.Node, zone string) (copier, error) {
	location, err := time.LoadLocation(zone)
	if err != nil {
		return nil, fmt.Errorf("its header's time zone: %w", err)
	}
	return (&rebaser{zone: location, records: map[*schema.Node]*[]copier{}}).compile(root), nil
}

func (b *rebaser) compile(n *schema.Node) copier {
	switch logical := n.Logical(); {
	case logical == "date":
		return func(dst []byte, r *datum.Reader) []byte {
			return datum.AppendLong(dst, column.RebaseDays(int64(r.Int())))
		}
	case strings.HasPrefix(logical, "timestamp-m"):
		t, _ := tabular.FromAvro(n) // Only a record can fail.
		perSecond := 1e9 / t.Unit.Nanoseconds()
		return func(dst []byte, r *datum.Reader) []byte {
			count := r.Long()
			seconds := column.FloorDivide(count, perSecond)
			return datum.AppendLong(dst, count+(column.RebaseSeconds(seconds, b.zone)-seconds)*perSecond)
		}
	case n.Kind == schema.Record && !n.Empty:
		return b.record(n)
	case n.Kind == schema.Union:
		branches := b.each(n)
		return func(dst []byte, r *datum.Reader) []byte {
			if index := r.Index(len(branches)); index >= 0 {
				return branches[index](datum.AppendLong(dst, int64(index)), r)
			}
			return dst
		}
	case n.Items != nil && !n.Items.Empty:
		item := b.compile(n.Items)
		return func(dst []byte, r *datum.Reader) []byte {
			r.Items(false, func(int) {
				if dst = datum.AppendLong(dst, 1); n.Kind == schema.Map {
					dst = datum.AppendBytes(dst, r.Bytes())
				}
				dst = item(dst, r)
			})
			return append(dst, 0)
		}
	}
	skipper := b.skippers.For(n)
	return func(dst []byte, r *datum.Reader) []byte { return append(dst, skipper.Take(r)...) }
}

func (b *rebaser) each(n *schema.Node) (copiers []copier) {
	for _, child := range n.Children() {
		copiers = append(copiers, b.compile(child))
	}
	return copiers
}

func (b *rebaser) record(n *schema.Node) copier {
	fields := b.records[n]
	if fields == nil {
		fields = new([]copier)
		b.records[n] = fields
		*fields = b.each(n)
	}
	return func(dst []byte, r *datum.Reader) []byte {
		if r.Enter() {
			for i := 0; i < len(*fields) && r.Err() == nil; i++ {
				dst = (*fields)[i](dst, r)
			}
			r.Leave()
		}
		return dst
	}
}

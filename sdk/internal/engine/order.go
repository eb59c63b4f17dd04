package engine

import (
	"encoding/binary"
	"fmt"
	"reflect"

	"github.com/howdah/howdah/serde"
)

// A Sorter turns values into bytes that sort as wanted and mark their own end.
type Sorter[T any] struct {
	Append func(dst []byte, value T) []byte
	Hash   func(value T) int32
}

// An Order makes the Sorter for one task.
type Order[T any] func(r *Run) Sorter[T]

// Natural is the order that T's serialization gives it.
func Natural[T any](r *Run) Sorter[T] {
	coder := writer[T](r, "a sort key")
	codec, ok := coder.Codec.(serde.KeyCodec)
	if !ok {
		Abort(fmt.Errorf("Go type %s has no sort order; use another key, or SortKeys and PartitionBy", reflect.TypeFor[T]())) //nolint:staticcheck // Go is a name.
	}
	if checker, ok := codec.(interface{ CheckOrder() error }); ok {
		if err := checker.CheckOrder(); err != nil {
			Abort(fmt.Errorf("cannot sort by Go type %s: %w", reflect.TypeFor[T](), err))
		}
	}
	var fingerprints fingerprinter
	return Sorter[T]{
		Append: func(dst []byte, value T) []byte {
			if coder.varying != nil {
				// Orders from two schemas cannot be compared, so keep them apart.
				dst = binary.BigEndian.AppendUint64(dst, fingerprints.of(coder.EncodingOf(value)))
			}
			*coder.slot = value
			return Must(codec.AppendOrder(dst, coder.slot))
		},
		Hash: func(value T) int32 {
			*coder.slot = value
			return Must(codec.Hash(coder.slot))
		},
	}
}

// By orders values by the natural order of a field.
func By[T, F any](field func(T) F, descending bool) Order[T] {
	return func(r *Run) Sorter[T] {
		natural := Natural[F](r)
		return Sorter[T]{
			Hash: func(value T) int32 { return natural.Hash(field(value)) },
			Append: func(dst []byte, value T) []byte {
				start := len(dst)
				dst = natural.Append(dst, field(value))
				for i := start; descending && i < len(dst); i++ {
					dst[i] = ^dst[i]
				}
				return dst
			},
		}
	}
}

// joinOrders sorts by each order in turn. The hash of a single order is that order's own.
func joinOrders[T any](r *Run, orders []Order[T]) Sorter[T] {
	sorters := make([]Sorter[T], len(orders))
	for i, order := range orders {
		sorters[i] = order(r)
	}
	if len(sorters) == 1 {
		return sorters[0]
	}
	return Sorter[T]{
		Append: func(dst []byte, value T) []byte {
			for _, sorter := range sorters {
				dst = sorter.Append(dst, value)
			}
			return dst
		},
		Hash: func(value T) (hash int32) {
			for _, sorter := range sorters {
				hash = 31*hash + sorter.Hash(value)
			}
			return hash
		},
	}
}

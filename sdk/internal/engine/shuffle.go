package engine

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"sort"
	"unsafe"

	"github.com/howdah/howdah/internal/data/frame"
)

// The host sorts records by their key bytes, and knows nothing else of them. A string key in its
// natural order is its own sort key. Every other record has the general layout:
//
//	key:   group [side] [key order] [value order]
//	value: vint(size of group) vint(size of key) key value
//
// In either layout an int64 value is brief: zigzag and little-endian, without its high zero bytes.

// A KeyPlan says how keys are partitioned, grouped and sorted. Its zero value is Hadoop's default.
type KeyPlan[K any] struct {
	Partition   func(key K, partitions int) int
	Group, Sort []Order[K]
	Total       bool
}

// IsDefault reports whether nothing has been set.
func (p KeyPlan[K]) IsDefault() bool {
	return p.Partition == nil && p.Group == nil && p.Sort == nil && !p.Total
}

// A ValuePlan says how one side's values are combined and sorted.
type ValuePlan[K, V any] struct {
	Merge   func(a, b V) V
	Combine func(emit func(V), next func() (V, bool)) func(key K)
	Sort    []Order[V]
}

// IsDefault reports whether nothing has been set.
func (p ValuePlan[K, V]) IsDefault() bool { return p.Merge == nil && p.Combine == nil && p.Sort == nil }

// A Side is one kind of map output. A join has several, which reach the reducer in order.
type Side[K, V any] struct {
	Keys          KeyPlan[K]
	Values        ValuePlan[K, V]
	Index, Others int
}

// A Shuffle writes and reads one side's records.
type Shuffle[K, V any] struct {
	Side[K, V]
	run   *Run
	key   *Coder[K]
	value *Coder[V]
	// plain records have a string key that is its own sort key.
	plain bool
}

// Open finds the side's serializations.
func (s Side[K, V]) Open(r *Run) *Shuffle[K, V] {
	shuffle := &Shuffle[K, V]{Side: s, run: r, key: shuffled[K](r, "the map output key"), value: shuffled[V](r, "the map output value")}
	if long, ok := any(shuffle.value).(*Coder[int64]); ok && long.isLong {
		long.Append, long.Decode = appendBrief, briefValue
	}
	shuffle.plain = shuffle.key.isText && shuffle.value.varying == nil &&
		s.Others == 0 && s.Keys.Group == nil && s.Keys.Sort == nil && s.Values.Sort == nil
	return shuffle
}

// Writer returns the function that takes the mappers' output, and the one to call after the last.
func (s *Shuffle[K, V]) Writer() (emit func(K, V), flush func()) {
	emit, flush = s.combining(s.writer)
	return newHolder[K, V](s.run).hold(emit), flush
}

// writer returns an emitter that goes straight to the host, and counts its records.
func (s *Shuffle[K, V]) writer(records *int64) func(K, V) {
	r := s.run
	if !s.plain {
		return gated(r, r.output, s.generalWriter(records))
	}
	short := &shortcut{run: r, records: records, partitions: newDivisor(r.Request.Setup.Reducers)}
	if !s.Keys.IsDefault() {
		short.partitioner = any(s.partitioner(nil)).(func(string, []byte) int)
	}
	return withShortcut(short, s.key, s.value, gated(r, r.output, s.plainWriter(records)))
}

func zigzag(n int64) uint64 { return uint64(n<<1 ^ n>>63) }

func appendBrief(dst []byte, n int64) []byte {
	return binary.LittleEndian.AppendUint64(dst, zigzag(n))[:len(dst)+int(numberSize(zigzag(n)))]
}

func briefValue(src []byte) int64 {
	var n uint64
	for i, b := range src {
		n |= uint64(b) << (8 * i & 63)
	}
	return int64(n>>1) ^ -int64(n&1)
}

// asString converts a T that is known to be a string.
func asString[T any](value T) string { return *(*string)(unsafe.Pointer(&value)) }

// plainWriter, like generalWriter, counts its records. Both need the output gate.
func (s *Shuffle[K, V]) plainWriter(records *int64) func(K, V) {
	r, appendValue := s.run, s.value.Append
	partition := s.partitioner(nil)
	count, hashed := newDivisor(r.Request.Setup.Reducers), s.Keys.IsDefault() && r.Request.Setup.Reducers > 1
	bothText := s.value.isText && !r.Request.Sampling
	return func(key K, value V) {
		*records++
		text := asString(key)
		var target int
		if hashed {
			target = textPartition(text, count)
		} else {
			target = partition(key, bytesOf(text))
		}
		if bothText {
			r.writeStrings(target, text, true, asString(value))
			return
		}
		out, start := r.begin(target)
		out = append(out, text...)
		if !r.Request.Sampling {
			out = appendValue(out, value)
		}
		r.checkSize(len(out) - start)
		r.finish(out, start, start+len(text))
	}
}

// A derivingCodec, as Avro's for Go types is, finds a key's order from its serialized form and its
// hash from that order, so that the key is serialized only once.
type derivingCodec interface {
	AppendOrderOf(dst, serialized []byte) ([]byte, error)
	HashOfOrder(order []byte) int32
}

func (s *Shuffle[K, V]) generalWriter(records *int64) func(K, V) {
	r := s.run
	groups, within := s.Keys.Group, s.Keys.Sort
	if within == nil {
		within = []Order[K]{Natural[K]}
	}
	if groups == nil {
		groups, within = within, nil
	}
	group, keyOrder, valueOrder := joinOrders(r, groups), joinOrders(r, within), joinOrders(r, s.Values.Sort)
	hash := group.Hash
	if s.Keys.Group == nil && s.Keys.Sort != nil && s.Keys.Partition == nil && !s.Keys.Total && r.Request.Setup.Reducers > 1 {
		hash = Natural[K](r).Hash // As in Java, a sort order does not change the partitions.
	}
	appendGroup := func(dst []byte, key K, _ []byte) []byte { return group.Append(dst, key) }
	hashGroup := func(key K, _ []byte) int32 { return hash(key) }
	if codec, ok := s.key.Codec.(derivingCodec); ok && s.Keys.Group == nil && s.Keys.Sort == nil {
		appendGroup = func(dst []byte, _ K, serialized []byte) []byte { return Must(codec.AppendOrderOf(dst, serialized)) }
		hashGroup = func(_ K, group []byte) int32 { return codec.HashOfOrder(group) }
	}
	partition := s.partitioner(hashGroup)

	var sortKey, payload []byte
	return func(key K, value V) {
		*records++
		payload = s.key.Append(payload[:0], key)
		sortKey = appendGroup(sortKey[:0], key, payload)
		groupSize := len(sortKey)
		if r.Request.Sampling {
			out, start := r.begin(0)
			r.finish(append(out, sortKey...), start, start+groupSize)
			return
		}
		if s.Others > 0 {
			sortKey = append(sortKey, byte(s.Index))
		}
		if within != nil || s.Values.Sort != nil {
			sortKey = valueOrder.Append(keyOrder.Append(sortKey, key), value)
		}
		keySize := len(payload)
		payload = s.value.Append(payload, value)
		r.checkSize(len(payload))
		if r.dictionary.unsent != nil {
			r.sendDefinitions()
		}
		out, start := r.begin(partition(key, sortKey[:groupSize]))
		out = frame.AppendHeader(append(out, sortKey...), groupSize, keySize)
		r.finish(append(out, payload...), start, start+len(sortKey))
	}
}

func (s *Shuffle[K, V]) partitioner(hash func(key K, group []byte) int32) func(key K, group []byte) int {
	count, points := s.run.Request.Setup.Reducers, s.run.Request.SplitPoints
	switch {
	case count == 1:
		return func(K, []byte) int { return 0 }
	case s.Keys.Total:
		return func(_ K, group []byte) int {
			return sort.Search(len(points), func(i int) bool { return bytes.Compare(points[i], group) > 0 })
		}
	case s.Keys.Partition == nil:
		partitions := newDivisor(count)
		return func(key K, group []byte) int { return partitions.remainder(uint32(hash(key, group) & math.MaxInt32)) }
	}
	return func(key K, _ []byte) int {
		partition := s.Keys.Partition(key, count)
		if partition < 0 || partition >= count {
			Abort(fmt.Errorf("the partitioner gave %d for the key %q, but the partitions are 0 to %d", partition, s.key.Text(key), count-1))
		}
		return partition
	}
}

package engine

import (
	"reflect"
	"strings"
	"unsafe"

	"github.com/howdah/howdah/internal/data/avro/schema"
	"github.com/howdah/howdah/serde"
	"github.com/howdah/howdah/serde/writable"
)

// An identity names the records that may be combined: those with the same key and, as in Java, the
// same place in a secondary sort.
type identity[K, V any] struct {
	// of returns an id that is valid until the next call, and keyOf gives its key back.
	of    func(K, V) string
	keyOf func(id string) K
	// ordered is set where distinct keys may sort as equals, since the first of them to arrive must
	// stay the first.
	ordered bool
	// fields is set if an id is just the key's packed fields.
	fields packing
}

func (s *Shuffle[K, V]) identity() identity[K, V] {
	if s.key.isText && s.Values.Sort == nil {
		shownToUser := !s.Keys.IsDefault() || s.Values.Combine != nil
		return identity[K, V]{ordered: s.Keys.Sort != nil, of: func(key K, _ V) string { return asString(key) }, keyOf: func(id string) K {
			if shownToUser {
				id = strings.Clone(id)
			}
			return *(*K)(unsafe.Pointer(&id))
		}}
	}
	var id []byte
	encoding := s.key.Codec.Encoding()
	i := identity[K, V]{ordered: s.Keys.Sort != nil || !ordersEveryByte(encoding)}
	if s.Values.Sort == nil {
		i.fields = packingOf(reflect.TypeFor[K](), s.key.Codec)
	}
	if i.fields != nil {
		i.of = func(key K, _ V) string {
			if id = i.fields.pack(id[:0], unsafe.Pointer(&key)); id == nil {
				s.key.Append(nil, key) // Which refuses it.
			}
			return unsafe.String(&id[0], len(id))
		}
		i.keyOf = func(id string) (key K) {
			i.fields.unpack(id, unsafe.Pointer(&key))
			return key
		}
		return i
	}
	coder, valueOrder := shuffled[K](s.run, "the map output key"), joinOrders(s.run, s.Values.Sort)
	i.of = func(key K, value V) string {
		id = valueOrder.Append(fillLength(coder.Append(append(id[:0], 0), key), 0), value)
		return unsafe.String(&id[0], len(id))
	}
	i.keyOf = func(id string) K {
		d := writable.NewDecoder([]byte(id))
		return coder.Decode(d.Bytes(int(d.VInt())))
	}
	return i
}

// ordersEveryByte reports whether keys of the encoding are known to sort as equals only if they
// are the same. A user's own Writable may compare only some of its fields, and so may Avro.
func ordersEveryByte(encoding serde.Encoding) bool {
	if encoding.Class == serde.AvroClass {
		return !strings.Contains(encoding.Schema, `"ignore"`) && !strings.Contains(encoding.Schema, schema.OwnType)
	}
	return strings.HasPrefix(encoding.Class, "org.apache.hadoop.io.")
}

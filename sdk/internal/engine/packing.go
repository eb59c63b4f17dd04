package engine

import (
	"encoding/binary"
	"math/bits"
	"reflect"
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/howdah/howdah/sdk/internal/table"
	"github.com/howdah/howdah/serde"
)

// A packing names a key in the merge table straight from its fields, several times as fast as
// serializing does, and mostly in few enough bytes for a [table.Short].
//
//	string: size bytes                   size is one byte, or 0xff and four more
//	number: size bytes                   little-endian, without its high zero bytes
//	enum:   number(index)
//	array:  number...                    its bytes, up to eight at a time
//	time:   number(seconds) number(nanoseconds and zone offset)
type packing []packedField

type packedField struct {
	offset uintptr
	kind   fieldKind
	enum   *enum
}

type fieldKind uint8

const (
	stringField fieldKind = iota
	timeField
	enumField
	oneByteField
	twoByteField
	fourByteField
	eightByteField
)

const (
	longString   = 0xff
	longestArray = 64
)

// packingOf returns nil unless keys with the same fields are sure to serialize alike, and others
// (times finer than the encoding aside) not to.
func packingOf(t reflect.Type, codec serde.Codec) (p packing) {
	// A job's own serialization may leave fields out.
	encoding := codec.Encoding()
	if (t.Kind() == reflect.Struct || t.Kind() == reflect.Array) && encoding.Class != serde.AvroClass || !p.add(t, 0) {
		return nil
	}
	if !strings.Contains(encoding.Schema, `"enum"`) && !strings.Contains(encoding.Schema, `"fixed"`) {
		return p
	}
	// These may refuse a value, and should do so while its record is in hand.
	avro, isAvro := codec.(symbolCodec)
	if !isAvro {
		return nil
	}
	symbols, complete := avro.Symbols()
	if !complete {
		return nil
	}
	for i, f := range p {
		if symbols[f.offset] != nil {
			p[i].kind, p[i].enum = enumField, newEnum(symbols[f.offset])
		}
	}
	return p
}

func (p *packing) add(t reflect.Type, offset uintptr) (ok bool) {
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[time.Time]():
		*p = append(*p, packedField{offset: offset, kind: timeField})
	case kind == reflect.String:
		*p = append(*p, packedField{offset: offset, kind: stringField})
	case reflect.Bool <= kind && kind <= reflect.Float64:
		p.addBytes(offset, t.Size())
	case kind == reflect.Array && t.Elem().Kind() == reflect.Uint8 && t.Len() <= longestArray:
		p.addBytes(offset, t.Size())
	case kind == reflect.Struct:
		return !slices.ContainsFunc(slices.Collect(t.Fields()), isLeftOut) && p.addFields(t, offset)
	default:
		return false
	}
	return true
}

func (p *packing) addBytes(offset, size uintptr) {
	for size > 0 {
		power := bits.Len(uint(min(size, 8))) - 1
		*p = append(*p, packedField{offset: offset, kind: oneByteField + fieldKind(power)})
		offset, size = offset+1<<power, size-1<<power
	}
}

func (p *packing) addFields(t reflect.Type, offset uintptr) bool {
	for field := range t.Fields() {
		if ok := p.add(field.Type, offset+field.Offset); !ok {
			return false
		}
	}
	return true
}

func isLeftOut(field reflect.StructField) bool {
	return field.Name == "_" || field.Tag.Get("avro") == "-"
}

func (f packedField) number(p unsafe.Pointer) uint64 {
	switch f.kind {
	case eightByteField:
		return *(*uint64)(p)
	case fourByteField:
		return uint64(*(*uint32)(p))
	case twoByteField:
		return uint64(*(*uint16)(p))
	default:
		return uint64(*(*uint8)(p))
	}
}

// timeNumbers keeps the zone's offset, since a date is that of the wall clock.
func timeNumbers(t *time.Time) (seconds, rest uint64) {
	var offset int
	if t.Location() != time.UTC {
		_, offset = t.Zone()
	}
	return uint64(t.Unix()), uint64(uint32(offset))<<32 | uint64(t.Nanosecond())
}

func numberSize(n uint64) uint { return uint(bits.Len64(n)+7) / 8 }

// packShort is pack for the keys that fit a [table.Short]. It works in registers.
func (p packing) packShort(key unsafe.Pointer) (_ table.Short, fits bool) {
	var (
		low, high uint64
		used      uint
	)
	// put appends size, and then that many bytes of word.
	put := func(word uint64, size uint) {
		at := 8 * used
		used += 1 + size
		if used <= 8 {
			low |= (word<<8 | uint64(size)) << (at & 63)
			return
		}
		low |= uint64(size)<<at | word<<(at+8)
		high |= uint64(size)<<(at-64) | word<<(at-56) | word>>(56-at)
	}
	for _, f := range p {
		switch field := unsafe.Add(key, f.offset); f.kind {
		case stringField:
			text := *(*string)(field)
			if len(text) == 1 { // A flag.
				put(uint64(text[0]), 1)
				continue
			}
			if len(text) >= table.LongestShort {
				return table.Short{}, false
			}
			short, at := shortOf(text), 8*used
			first, second := short.Low<<8|uint64(len(text)), short.High<<8|short.Low>>56
			low |= first << at
			high |= first>>(64-at) | first<<(at-64) | second<<at
			used += 1 + uint(len(text))
		case enumField:
			index, known := f.enum.index(*(*string)(field))
			if !known {
				return table.Short{}, false
			}
			put(uint64(index), numberSize(uint64(index)))
		case timeField:
			seconds, rest := timeNumbers((*time.Time)(field))
			put(seconds, numberSize(seconds))
			put(rest, numberSize(rest))
		default:
			n := f.number(field)
			put(n, numberSize(n))
		}
	}
	return table.Short{Low: low, High: high | uint64(used+1)<<56}, used <= table.LongestShort
}

// pack returns nil if an enum lacks one of the key's strings.
func (p packing) pack(dst []byte, key unsafe.Pointer) []byte {
	for _, f := range p {
		switch field := unsafe.Add(key, f.offset); f.kind {
		case stringField:
			text := *(*string)(field)
			dst = append(dst, byte(min(len(text), longString)))
			if len(text) >= longString {
				dst = binary.LittleEndian.AppendUint32(dst, uint32(len(text)))
			}
			dst = append(dst, text...)
		case enumField:
			index, known := f.enum.index(*(*string)(field))
			if !known {
				return nil
			}
			dst = packNumber(dst, uint64(index))
		case timeField:
			seconds, rest := timeNumbers((*time.Time)(field))
			dst = packNumber(packNumber(dst, seconds), rest)
		default:
			dst = packNumber(dst, f.number(field))
		}
	}
	return dst
}

func packNumber(dst []byte, n uint64) []byte {
	size := numberSize(n)
	return binary.LittleEndian.AppendUint64(append(dst, byte(size)), n)[:len(dst)+1+int(size)]
}

// unpack fills in the key, which then shares no memory with id.
func (p packing) unpack(id string, key unsafe.Pointer) {
	number := func() (n uint64) {
		for i := int(id[0]); i > 0; i-- {
			n = n<<8 | uint64(id[i])
		}
		id = id[1+id[0]:]
		return n
	}
	for _, f := range p {
		switch field := unsafe.Add(key, f.offset); f.kind {
		case stringField:
			start, size := 1, int(id[0])
			if size == longString {
				start, size = 5, int(binary.LittleEndian.Uint32([]byte(id[1:5])))
			}
			*(*string)(field), id = strings.Clone(id[start:][:size]), id[start+size:]
		case enumField:
			*(*string)(field) = f.enum.symbols[number()]
		case timeField:
			seconds, rest := number(), number()
			t := time.Unix(int64(seconds), int64(uint32(rest))).UTC()
			if offset := int32(rest >> 32); offset != 0 {
				t = t.In(time.FixedZone("", int(offset)))
			}
			*(*time.Time)(field) = t
		case eightByteField:
			*(*uint64)(field) = number()
		case fourByteField:
			*(*uint32)(field) = uint32(number())
		case twoByteField:
			*(*uint16)(field) = uint16(number())
		case oneByteField:
			*(*uint8)(field) = uint8(number())
		}
	}
}

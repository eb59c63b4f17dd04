package streaming

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/howdah/howdah/internal/data/avro/datum"
	"github.com/howdah/howdah/internal/data/javatext"
	"github.com/howdah/howdah/serde"
)

// A keySpec is one -k option. Fields and characters count from 1, and 0 stands for the last.
type keySpec struct {
	startField, startChar, endField, endChar int
	numeric, reverse                         bool
}

var (
	keySpecPattern = regexp.MustCompile(`^(0*[1-9]\d{0,8})(?:\.(0*[1-9]\d{0,8}))?([nr]*)(?:,(\d{1,9})(?:\.(\d{1,9}))?([nr]*))?$`)
	errKeySpec     = errors.New("options such as -k2,2nr: each position is FIELD[.CHARACTER][n][r], counted from 1")
)

// parseKeySpecs reads the options of Hadoop's key-field classes, which pass over any that they do not know.
func parseKeySpecs(options string) (specs []keySpec, err error) {
	words := strings.Fields(options)
	whole := keySpec{startField: 1, startChar: 1}
	for i := 0; i < len(words); i++ {
		whole.numeric = whole.numeric || words[i] == "-n" || words[i] == "-nr"
		whole.reverse = whole.reverse || words[i] == "-r" || words[i] == "-nr"
		positions, isKey := strings.CutPrefix(words[i], "-k")
		if isKey && positions == "" && i+1 < len(words) {
			i++
			positions = words[i]
		}
		if !isKey || positions == "" {
			continue
		}
		match := keySpecPattern.FindStringSubmatch(positions)
		if match == nil {
			return nil, errKeySpec
		}
		number := func(group int) int {
			n, _ := strconv.Atoi(match[group]) // A part that is left out is 0.
			return n
		}
		letters := match[3] + match[6]
		specs = append(specs, keySpec{number(1), max(1, number(2)), number(4), number(5), strings.Contains(letters, "n"), strings.Contains(letters, "r")})
	}
	for i, spec := range specs {
		if !spec.numeric && !spec.reverse {
			specs[i].numeric, specs[i].reverse = whole.numeric, whole.reverse
		}
	}
	if len(specs) == 0 && len(words) > 0 {
		specs = append(specs, whole)
	}
	return specs, nil
}

// keyFields picks parts of keys, as KeyFieldBasedPartitioner and KeyFieldBasedComparator do.
type keyFields struct {
	specs     []keySpec
	separator []byte
}

// field returns the bounds of a field, which may lie past the key's end.
//
// Hadoop resumes its search one byte into a separator, yet adds the whole separator to each offset.
// So it misplaces the fields after a longer one, and keys must be misread alike to reach the same part.
func (f *keyFields) field(key []byte, number int) (start, end int, found bool) {
	for searched := 0; ; number-- {
		size := bytes.Index(key[searched:], f.separator)
		switch {
		case number == 1 && size < 0:
			return start, start + len(key) - searched, true
		case number == 1:
			return start, start + size, true
		case size < 0:
			return 0, 0, false
		}
		start, searched = start+size+len(f.separator), searched+size+1
	}
}

// part returns what a spec selects. It reports false if the key ends before that starts.
func (f *keyFields) part(key []byte, spec *keySpec) ([]byte, bool) {
	fieldStart, fieldEnd, found := f.field(key, spec.startField)
	start, end := fieldStart+spec.startChar-1, len(key)
	if !found || start >= len(key) {
		return nil, false
	}
	if spec.endField != spec.startField {
		if found = spec.endField > 0; found {
			fieldStart, fieldEnd, found = f.field(key, spec.endField)
		}
	}
	if found && spec.endChar > 0 {
		end = min(end, fieldStart+spec.endChar)
	} else if found {
		end = min(end, fieldEnd)
	}
	return key[start:max(start, end)], true
}

func (f *keyFields) hash(key []byte) (hash int32) {
	key = javatext.ToValidUTF8(key)
	if len(f.specs) == 0 {
		var units [2]uint16
		for _, c := range datum.View(key) {
			for _, unit := range utf16.AppendRune(units[:0], c) {
				hash = 31*hash + int32(unit)
			}
		}
	}
	for i := range f.specs {
		part, _ := f.part(key, &f.specs[i])
		for _, b := range part {
			hash = 31*hash + int32(int8(b))
		}
	}
	return hash
}

// appendOrder appends bytes that sort as the comparator sorts keys. Hadoop leaves the order of ties
// open. Here the whole key decides, which keeps equal keys together.
func (f *keyFields) appendOrder(dst, key []byte) []byte {
	for i := range f.specs {
		spec, start := &f.specs[i], len(dst)
		switch part, found := f.part(key, spec); {
		case !found:
			dst = append(dst, missingField)
		case spec.numeric:
			dst = appendNumber(dst, part)
		default:
			dst = serde.AppendOrderedString(append(dst, textField), datum.View(part))
		}
		if spec.reverse {
			invert(dst[start:])
		}
	}
	return append(dst, key...)
}

// The first byte of a part's order.
const (
	missingField = iota
	textField
	negativeNumber
	otherNumber
)

// appendNumber orders by the decimal number that text starts with, of any length, which is 0 if
// there is none. Between equal whole numbers, the byte after them decides.
func appendNumber(dst, text []byte) []byte {
	unsigned, negative := bytes.CutPrefix(text, []byte("-"))
	whole, rest := cutDigits(bytes.TrimLeft(unsigned, "0"))
	var fraction []byte
	var next byte
	if len(rest) > 0 && rest[0] == '.' {
		fraction, _ = cutDigits(rest[1:])
		fraction = bytes.TrimRight(fraction, "0")
	} else if len(rest) > 0 {
		next = rest[0] ^ 0x80 // Java's bytes are signed.
	}
	start := len(dst)
	dst = append(dst, otherNumber, byte(min(len(whole), math.MaxUint8)))
	if len(whole) >= math.MaxUint8 {
		dst = binary.BigEndian.AppendUint32(dst, uint32(len(whole)))
	}
	dst = append(append(append(dst, whole...), fraction...), 0, next)
	if negative && len(whole)+len(fraction) > 0 {
		invert(dst[start:])
		dst[start] = negativeNumber
	}
	return dst
}

func cutDigits(text []byte) (digits, rest []byte) {
	end := 0
	for end < len(text) && '0' <= text[end] && text[end] <= '9' {
		end++
	}
	return text[:end], text[end:]
}

func invert(order []byte) {
	for i := range order {
		order[i] = ^order[i]
	}
}

package setting

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
)

// A Resource is the memory or the cores of a container. Beside its own key it has those of YARN's
// resource types, such as mapreduce.map.resource.memory-mb, which beat that.
type Resource struct {
	Name
	plain Parsed[int64]
	typed []Parsed[int64]
}

// memory gives plain the keys that start with prefix and count mebibytes.
func (s *Section) memory(plain Parsed[int64], prefix string) Resource {
	return Resource{plain.Name, plain, []Parsed[int64]{s.quantity(prefix+"memory-mb", "Mi", plain), s.quantity(prefix+"memory", "Mi", plain)}}
}

func (s *Section) cores(plain Parsed[int64], prefix string) Resource {
	return Resource{plain.Name, plain, []Parsed[int64]{s.quantity(prefix+"vcores", "", plain)}}
}

var (
	quantityPattern = regexp.MustCompile(`^(\d+) ?([A-Za-z]*)$`)
	quantityUnits   = map[string]float64{
		"p": 1e-12, "n": 1e-9, "u": 1e-6, "m": 1e-3, "": 1, "k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12, "P": 1e15,
		"Ki": 1 << 10, "Mi": 1 << 20, "Gi": 1 << 30, "Ti": 1 << 40, "Pi": 1 << 50,
	}
)

// quantity is a number with one of YARN's units, rounded down to whole ones of unit.
func (s *Section) quantity(key, unit string, plain Parsed[int64]) Parsed[int64] {
	s.text(key, "", "Beats `"+plain.Key+"`", asInHadoop)
	return lenient(s.latest(), Parsed[int64]{Name{key}, plain.Default, func(text string, fallback int64) (int64, string) {
		const want = "a whole number, with or without a unit such as Gi"
		match := quantityPattern.FindStringSubmatch(text)
		if match == nil {
			return 0, want
		}
		given, isKnown := quantityUnits[match[2]]
		if match[2] == "" {
			given = quantityUnits[unit]
		}
		n, _ := strconv.ParseFloat(match[1], 64) // Too many digits give infinity.
		switch n *= given / quantityUnits[unit]; {
		case !isKnown:
			return 0, want
		case n > math.MaxInt32:
			return 0, fmt.Sprintf("at most %d%s", math.MaxInt32, unit)
		case n < 1:
			return fallback, ""
		}
		return int64(n), ""
	}}, HasVariable)
}

// inForce passes over a key that does not expand.
func (r Resource) inForce(values Values) (found []Parsed[int64]) {
	for _, typed := range r.typed {
		if typed.IsSet(values) && !HasVariable(typed.text(values)) {
			found = append(found, typed)
		}
	}
	if len(found) == 0 {
		return []Parsed[int64]{r.plain}
	}
	return found
}

// InForce returns the key that decides.
func (r Resource) InForce(values Values) Name { return r.inForce(values)[0].Name }

// Get returns the value, or else the default.
func (r Resource) Get(values Values) (int64, error) {
	found := r.inForce(values)
	if len(found) > 1 {
		return 0, fmt.Errorf("settings %s and %s are both set, which Hadoop refuses: remove one", found[0], found[1])
	}
	return found[0].Or(r.plain.Default).Get(values)
}

// From is like Get, and leaves the error with the reader.
func (r Resource) From(read *Reader) int64 {
	value, err := r.Get(read.Values)
	read.Note(err)
	return value
}

// Or returns the setting with another default.
func (r Resource) Or(fallback int64) Resource {
	r.plain = r.plain.Or(fallback)
	return r
}

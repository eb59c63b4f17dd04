package streaming

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/howdah/howdah/internal/data/avro/datum"
	"github.com/howdah/howdah/internal/data/javatext"
)

// An aggregator is the [stage] for "-reducer aggregate". Each key is FUNCTION:NAME.
type aggregator struct {
	next collector
	// combines says to keep the keys whole, and to write values that can be aggregated again.
	combines bool
	key      []byte
	// function is nil before the first record.
	function aggregate
}

// An aggregate is the state of one function over one key's values.
type aggregate interface {
	// add must not keep value.
	add(value string) error
	// partial returns values that can stand for those added.
	partial() []string
	result() string
}

var aggregates = map[string]func() aggregate{
	"longvaluesum":   func() aggregate { return &longFold{0, func(a, b int64) int64 { return a + b }} },
	"longvaluemax":   func() aggregate { return &longFold{math.MinInt64, func(a, b int64) int64 { return max(a, b) }} },
	"longvaluemin":   func() aggregate { return &longFold{math.MaxInt64, func(a, b int64) int64 { return min(a, b) }} },
	"doublevaluesum": func() aggregate { return new(doubleSum) },
	"stringvaluemax": func() aggregate { return &stringExtreme{sign: 1} },
	"stringvaluemin": func() aggregate { return &stringExtreme{sign: -1} },
	"uniqvaluecount": func() aggregate { return uniqueCount{} },
	"valuehistogram": func() aggregate { return histogram{} },
}

func (a *aggregator) collect(key, value []byte) error {
	if a.function == nil || !bytes.Equal(key, a.key) {
		if err := a.finish(); err != nil {
			return err
		}
		name, _, found := bytes.Cut(key, []byte(":"))
		start := aggregates[string(bytes.ToLower(name))]
		if !found || start == nil {
			return permanent(fmt.Errorf("aggregate cannot read the key %.100q: want a colon after LongValueSum, LongValueMax, LongValueMin, "+
				"DoubleValueSum, StringValueMax, StringValueMin, UniqValueCount or ValueHistogram", key))
		}
		a.key, a.function = append(a.key[:0], key...), start()
	}
	if a.function.add(datum.View(javatext.ToValidUTF8(value))) != nil {
		return permanent(fmt.Errorf("aggregate wants a number for the key %.100q, and has %.100q", key, value))
	}
	return nil
}

func (a *aggregator) finish() (err error) {
	switch {
	case a.function == nil:
	case a.combines:
		for _, value := range a.function.partial() {
			if err = a.next.collect(a.key, []byte(value)); err != nil {
				break
			}
		}
	default:
		_, name, _ := bytes.Cut(a.key, []byte(":"))
		err = a.next.collect(javatext.ToValidUTF8(name), []byte(a.function.result()))
	}
	return err
}

func (*aggregator) abort() {}

type longFold struct {
	value int64
	fold  func(a, b int64) int64
}

func (f *longFold) add(value string) error {
	n, err := strconv.ParseInt(value, 10, 64)
	f.value = f.fold(f.value, n)
	return err
}

func (f *longFold) partial() []string { return []string{f.result()} }
func (f *longFold) result() string    { return strconv.FormatInt(f.value, 10) }

type doubleSum float64

func (s *doubleSum) add(value string) error {
	n, err := strconv.ParseFloat(strings.TrimRight(strings.TrimSpace(value), "dDfF"), 64)
	if *s += doubleSum(n); errors.Is(err, strconv.ErrRange) {
		return nil
	}
	return err
}

func (s *doubleSum) partial() []string { return []string{s.result()} }
func (s *doubleSum) result() string    { return javaDouble(float64(*s)) }

func javaDouble(n float64) string { return string(javatext.AppendFloat(nil, n, 64)) }

// A stringExtreme compares as Java does, by UTF-16.
type stringExtreme struct {
	sign        int
	isSet       bool
	best, units []uint16
}

func (e *stringExtreme) add(value string) error {
	e.units = e.units[:0]
	for _, c := range value {
		e.units = utf16.AppendRune(e.units, c)
	}
	if !e.isSet || slices.Compare(e.units, e.best) == e.sign {
		e.best, e.units, e.isSet = e.units, e.best, true
	}
	return nil
}

func (e *stringExtreme) partial() []string { return []string{e.result()} }
func (e *stringExtreme) result() string    { return string(utf16.Decode(e.best)) }

type uniqueCount map[string]bool

func (u uniqueCount) add(value string) error {
	if !u[value] {
		u[strings.Clone(value)] = true
	}
	return nil
}

func (u uniqueCount) partial() []string { return slices.Sorted(maps.Keys(u)) }
func (u uniqueCount) result() string    { return strconv.Itoa(len(u)) }

// A histogram counts values. One may bring its own count, after a last tab.
type histogram map[string]*int64

func (h histogram) add(value string) (err error) {
	count := int64(1)
	if tab := strings.LastIndexByte(value, '\t'); tab >= 0 {
		count, err = strconv.ParseInt(value[tab+1:], 10, 64)
		value = value[:tab]
	}
	if total := h[value]; total != nil {
		*total += count
	} else {
		h[strings.Clone(value)] = new(count)
	}
	return err
}

func (h histogram) partial() (values []string) {
	for _, value := range slices.Sorted(maps.Keys(h)) {
		values = append(values, value+"\t"+strconv.FormatInt(*h[value], 10))
	}
	return values
}

// result describes the counts: their number, least, median, greatest, mean and standard deviation.
func (h histogram) result() string {
	var counts []int64
	var sum int64
	for _, count := range h {
		counts, sum = append(counts, *count), sum+*count
	}
	slices.Sort(counts)
	mean, squares := float64(sum)/float64(len(counts)), 0.0
	for _, count := range counts {
		distance := float64(count) - mean
		squares += float64(distance * distance) // The conversion rounds, as Java does, where a processor could fuse the two steps.
	}
	return fmt.Sprintf("%d\t%d\t%d\t%d\t%s\t%s", len(counts), counts[0], counts[len(counts)/2], counts[len(counts)-1],
		javaDouble(mean), javaDouble(math.Sqrt(squares/float64(len(counts)))))
}

package setting

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Whole returns a setting for a decimal or 0x-prefixed number from low to high. Like [Number] and
// [Flag], it declares nothing, and so serves a job's own keys.
func Whole(key string, fallback, low, high int64) Parsed[int64] {
	return Parsed[int64]{Name{key}, fallback, func(text string, _ int64) (int64, string) { return parseWhole(text, low, high) }}
}

func parseWhole(text string, low, high int64) (n int64, want string) {
	base := 10
	if strings.HasPrefix(strings.ToLower(strings.TrimPrefix(text, "-")), "0x") {
		base = 0
	}
	n, err := strconv.ParseInt(text, base, 64)
	switch {
	case err == nil && low <= n && n <= high:
		return n, ""
	case high < math.MaxInt32:
		return 0, fmt.Sprintf("a whole number from %d to %d", low, high)
	case err == nil && n > high:
		return 0, fmt.Sprintf("at most %d", high)
	case low == math.MinInt64:
		return 0, "a whole number"
	default:
		return 0, fmt.Sprintf("a whole number of at least %d", low)
	}
}

var javaFloatSuffix = regexp.MustCompile(`([\d.])[fFdD]$`)

// Number returns a setting for any number. As in Java, it may end in f or d.
func Number(key string, fallback float64) Parsed[float64] {
	return Parsed[float64]{Name{key}, fallback, func(text string, _ float64) (float64, string) {
		n, err := strconv.ParseFloat(javaFloatSuffix.ReplaceAllString(text, "$1"), 64)
		if err != nil {
			return 0, "a number"
		}
		return n, ""
	}}
}

// Flag returns a setting for true or false, spelled in any case.
func Flag(key string, fallback bool) Parsed[bool] {
	return Parsed[bool]{Name{key}, fallback, func(text string, _ bool) (bool, string) {
		if isNoFlag(text) {
			return false, "true or false"
		}
		return strings.EqualFold(text, "true"), ""
	}}
}

func (s *Section) text(key, fallback, meaning string, details ...detail) Text {
	s.declare(Declaration{Key: key, Default: fallback, Meaning: meaning}, details)
	return Text{Name{key}, fallback}
}

func (s *Section) flag(key string, fallback bool, meaning string, details ...detail) Parsed[bool] {
	s.declare(Declaration{Key: key, Default: strconv.FormatBool(fallback), Meaning: meaning, Choices: []string{"true", "false"}}, details)
	return lenient(s.latest(), Flag(key, fallback), isNoFlag)
}

func (s *Section) number(key string, fallback float64, meaning string, details ...detail) Parsed[float64] {
	s.text(key, strconv.FormatFloat(fallback, 'g', -1, 64), meaning, details...)
	return lenient(s.latest(), Number(key, fallback), HasVariable)
}

func (s *Section) whole(key string, fallback, low, high int64, meaning string, details ...detail) Parsed[int64] {
	if high < math.MaxInt32 {
		meaning += fmt.Sprintf(". At most %d", high)
	}
	s.text(key, strconv.FormatInt(fallback, 10), meaning, details...)
	p := Whole(key, fallback, low, high)
	if s.latest().isCapped {
		p.parse = func(text string, _ int64) (int64, string) {
			n, want := parseWhole(text, low, math.MaxInt64)
			return min(n, high), want
		}
	}
	return lenient(s.latest(), p, HasVariable)
}

// count is a positive number, for which Hadoop and its vendors write -1 or 0 when it is unset.
func (s *Section) count(key string, fallback int64, meaning string, details ...detail) Parsed[int64] {
	return unsetUnlessPositive(s.whole(key, fallback, 1, math.MaxInt32, meaning, details...))
}

func unsetUnlessPositive[T any](p Parsed[T]) Parsed[T] {
	return Parsed[T]{p.Name, p.Default, func(text string, fallback T) (T, string) {
		if _, want := parseWhole(text, math.MinInt64, 0); want == "" {
			return fallback, ""
		}
		return p.parse(text, fallback)
	}}
}

// ForEver is a time that never runs out.
const ForEver time.Duration = math.MaxInt64

// patience is how long something is retried: for ever at -1, and hardly at all at 0.
func patience(p Parsed[time.Duration]) Parsed[time.Duration] {
	return Parsed[time.Duration]{p.Name, p.Default, func(text string, fallback time.Duration) (time.Duration, string) {
		if _, want := parseWhole(text, -1, -1); want == "" {
			return ForEver, ""
		}
		limit, want := p.parse(text, fallback)
		return max(limit, time.Millisecond), want
	}}
}

// millis is a time in milliseconds, of at least low. A negative one is read as 0.
func (s *Section) millis(key string, fallback, low int64, meaning string, details ...detail) Parsed[time.Duration] {
	s.text(key, strconv.FormatInt(fallback, 10)+" ms", meaning, details...)
	return lenient(s.latest(), Parsed[time.Duration]{Name{key}, time.Duration(fallback) * time.Millisecond, func(text string, _ time.Duration) (time.Duration, string) {
		n, want := parseWhole(text, low, math.MaxInt64/int64(time.Millisecond))
		return time.Duration(max(n, 0)) * time.Millisecond, want
	}}, HasVariable)
}

// choice is one of some words, spelled in any case. The first is the default.
func (s *Section) choice(key string, words []string, meaning string, details ...detail) Parsed[string] {
	want := strings.Join(words[:len(words)-1], ", ") + " or " + words[len(words)-1]
	s.declare(Declaration{Key: key, Default: words[0], Meaning: meaning + ": " + want, Choices: words}, details)
	return Parsed[string]{Name{key}, words[0], func(text, _ string) (string, string) {
		if i := slices.IndexFunc(words, func(word string) bool { return strings.EqualFold(word, text) }); i >= 0 {
			return words[i], ""
		}
		return "", want
	}}
}

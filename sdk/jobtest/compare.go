package jobtest

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/howdah/howdah/serde"
	"github.com/howdah/howdah/serde/writable"
)

// A line is a record as text. Floating-point addition is not associative, so a sound combiner can
// change a sum's last digits; the line's numbers are therefore compared apart from its shape.
type line struct {
	key, text, shape string
	numbers          []number
	precision
}

// A precision says how far rounding may move a number: by a share of the number itself, which allows
// for long sums, or by a few steps in the last digit of the largest term.
type precision struct{ share, lastDigits float64 }

var (
	double = precision{share: 1e-11, lastDigits: 4e-15}
	single = precision{share: 1e-5, lastDigits: 2e-6}
)

// allows reports whether x and y may be one result from terms of that magnitude. Where large terms
// cancel, it is strict, since they may as well be unrelated, as a time beside a reading is.
func (p precision) allows(x, y, terms float64) bool {
	return math.Abs(x-y) <= max(p.share*max(math.Abs(x), math.Abs(y), min(1, terms)), p.lastDigits*terms)
}

// A number keeps its digits if it is a whole one. Two such must be exactly equal.
type number struct {
	value  float64
	digits string
}

const decimalMarks = ".eE"

var numeral = regexp.MustCompile(`-?\d+(\.\d+)?([eE][-+]?\d+)?`)

// lines returns all the records that the job wrote.
func (o *outcome) lines() (lines []line) {
	for _, file := range o.files {
		if len(file.records) == 0 {
			continue
		}
		prefix := path.Join(file.folder, file.output)
		if prefix != "" {
			prefix += ": "
		}
		rounding := double
		if hasFloat32(file.records[0].key.encoding) || hasFloat32(file.records[0].value.encoding) {
			rounding = single
		}
		keys, values, _ := o.codecs(file, nil, nil) // Without a codec, the bytes stand for the text.
		for _, r := range file.records {
			l := line{key: asText(keys, r.key), precision: rounding}
			l.text = prefix + l.key + "\t" + asText(values, r.value)
			l.shape = numeral.ReplaceAllStringFunc(l.text, func(text string) string {
				value, err := strconv.ParseFloat(text, 64)
				if err != nil {
					return text
				}
				if strings.ContainsAny(text, decimalMarks) {
					text = ""
				}
				l.numbers = append(l.numbers, number{value, text})
				return "\x00"
			})
			lines = append(lines, l)
		}
	}
	return lines
}

// digest is the same for the same lines, in any order.
func digest(lines []line) string {
	texts := make([]string, len(lines))
	for i, l := range lines {
		texts[i] = l.text
	}
	slices.Sort(texts)
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", texts)))
}

func hasFloat32(encoding serde.Encoding) bool {
	return encoding.Class == writable.FloatClass || strings.Contains(encoding.Schema, `"float"`)
}

func asText(codec serde.Codec, f field) string {
	if codec != nil {
		if value := codec.New(); codec.Decode(f.bytes, value) == nil {
			if text, err := codec.AppendText(nil, value); err == nil {
				return string(text)
			}
		}
	}
	return fmt.Sprintf("% x", f.bytes)
}

func (m *magnitudes) compareLines(a, b line) int {
	return cmp.Or(strings.Compare(a.shape, b.shape), slices.CompareFunc(a.numbers, b.numbers, func(x, y number) int {
		order := cmp.Compare(x.value, y.value)
		switch {
		case x.digits != "" && y.digits != "":
			return cmp.Or(order, strings.Compare(x.digits, y.digits))
		case a.allows(x.value, y.value, max(m.behind(a.key), m.behind(b.key))):
			return 0
		}
		return order
	}))
}

// describeChanges shows the first few lines that only one side has, or returns "" if there are none.
func (m *magnitudes) describeChanges(before, after []line) string {
	slices.SortFunc(before, m.compareLines)
	slices.SortFunc(after, m.compareLines)
	var lost, gained []line
	for len(before) > 0 && len(after) > 0 {
		switch order := m.compareLines(before[0], after[0]); {
		case order < 0:
			lost, before = append(lost, before[0]), before[1:]
		case order > 0:
			gained, after = append(gained, after[0]), after[1:]
		default:
			before, after = before[1:], after[1:]
		}
	}
	return listLines("lost:  ", append(lost, before...)) + listLines("gained:", append(gained, after...))
}

func listLines(label string, lines []line) string {
	const most = 5
	var text strings.Builder
	for _, l := range lines[:min(len(lines), most)] {
		fmt.Fprintf(&text, "  %s %.300q\n", label, l.text)
	}
	if len(lines) > most {
		fmt.Fprintf(&text, "  %s %d more\n", label, len(lines)-most)
	}
	return text.String()
}

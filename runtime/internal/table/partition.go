package table

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/internal/data/decimal"
)

// hiveNull is the value of a partition that holds the rows with a null.
const hiveNull = "__HIVE_DEFAULT_PARTITION__"

// A partition is a folder called name=value.
type partition struct {
	name, value, written string
	// height is 0 for the folder that holds the file.
	height int
}

// partitionsOf returns the partitions above a file, outermost first. Of two with one name, the inner counts.
func partitionsOf(file string) (found []partition) {
	folders := strings.Split(path.Dir(file), "/")
	for i, folder := range folders {
		if name, value, ok := CutFolder(folder); ok {
			found = slices.DeleteFunc(found, func(outer partition) bool { return outer.name == name })
			found = append(found, partition{name: name, value: value, written: folder, height: len(folders) - 1 - i})
		}
	}
	return found
}

// CutFolder returns the column and the value that a folder's name spells, if it is name=value.
func CutFolder(folder string) (name, value string, ok bool) {
	name, value, ok = strings.Cut(folder, "=")
	return unescape(name), unescape(value), ok && name != ""
}

var escape = regexp.MustCompile(`%[0-9A-Fa-f]{2}`)

// unescape is Hive's: unlike in a URL, a plus and a stray percent sign stand for themselves.
func unescape(text string) string {
	return escape.ReplaceAllStringFunc(text, func(match string) string {
		code, _ := strconv.ParseUint(match[1:], 16, 8)
		return string([]byte{byte(code)})
	})
}

// as returns a vector of the one value, of a type that suits want. For nil, that is a nullable String.
func (p partition) as(want *column.Type) (*column.Type, *column.Vector, error) {
	t := &column.Type{Kind: column.String, Nullable: true}
	null := p.value == hiveNull || p.value == "" && want != nil && !want.HasBytes()
	switch {
	case want != nil && null:
		t.Kind = column.Null
	case want != nil:
		return ParseValue(want, p.value)
	}
	v := column.NewVector(t)
	if null {
		v.AppendNull(t)
	} else {
		v.AppendBytes([]byte(p.value))
	}
	return t, v, nil
}

// ParseValue returns a vector of the one value that text spells. A decimal stays a String.
func ParseValue(want *column.Type, text string) (*column.Type, *column.Vector, error) {
	t := &column.Type{Kind: want.Kind, Bits: want.Bits, Unsigned: want.Unsigned}
	if t.Kind == column.Decimal {
		t.Kind = column.String
	}
	v := column.NewVector(t)
	var (
		n   int64
		err error
	)
	switch {
	case t.HasBytes():
		if v.AppendBytes([]byte(text)); want.Kind == column.Decimal {
			_, err = decimal.Parse(text)
		}
	case t.Kind == column.Bool:
		n, err = parseBool(text)
		v.AppendInt(n)
	case t.Kind == column.Int && t.Unsigned:
		var u uint64
		u, err = strconv.ParseUint(text, 10, t.Bits)
		v.AppendInt(int64(u))
	case t.Kind == column.Int:
		n, err = strconv.ParseInt(text, 10, t.Bits)
		v.AppendInt(n)
	case t.Kind == column.Float:
		var f float64
		f, err = strconv.ParseFloat(text, t.Bits)
		v.AppendFloat(f)
	case t.Kind == column.Date || t.Kind == column.Timestamp:
		var at time.Time
		at, err = parseTime(text)
		t.Kind, t.Unit = column.Timestamp, column.WideNanos
		v.AppendTimestamp(at.Unix(), int32(at.Nanosecond()))
	case t.Kind == column.TimeOfDay:
		n, err = parseTimeOfDay(text)
		t.Unit = column.Nanos
		v.AppendInt(n)
	default:
		err = strconv.ErrSyntax
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%.50q is no %s", text, want)
	}
	return t, v, nil
}

func parseBool(text string) (int64, error) {
	if on, err := strconv.ParseBool(text); !on {
		return 0, err
	}
	return 1, nil
}

var timeLayouts = []string{time.DateOnly, time.DateTime, time.RFC3339, "2006-01-02T15:04:05", "2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05Z07", "20060102"}

// parseTime takes a time without a zone to be in UTC.
func parseTime(text string) (time.Time, error) {
	for _, layout := range timeLayouts {
		if at, err := time.Parse(layout, text); err == nil {
			return at, nil
		}
	}
	return time.Time{}, fmt.Errorf("%.50q is no time, such as 2026-01-31 or 2026-01-31 10:00:00", text)
}

func parseTimeOfDay(text string) (nanos int64, err error) {
	if nanos, err = strconv.ParseInt(text, 10, 64); err == nil {
		return nanos, nil
	}
	at, err := time.Parse(time.DateTime, "1970-01-01 "+text)
	return at.UnixNano(), err
}

// outside reports whether the file's folders put it outside the bounds. A value that cannot be
// compared is left for the reader to report.
func (l *layout) outside() bool {
	for _, b := range l.bounds {
		if l.folderOf[b.field] < 0 {
			continue
		}
		t, v, err := l.partitions[l.folderOf[b.field]].as(l.fields[b.field].Type)
		if err != nil {
			continue
		}
		c, err := newCondition(b.Bound, l.fields[b.field], t)
		if err != nil {
			continue
		}
		if kept, err := c.keep(v, []uint32{0}); err == nil && len(kept) == 0 {
			return true
		}
	}
	return false
}

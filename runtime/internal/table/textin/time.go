package textin

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/data/avro/datum"
	"github.com/howdah/howdah/internal/data/column"
)

func twoDigits(text []byte) (n int, ok bool) {
	tens, ones := text[0]-'0', text[1]-'0'
	return 10*int(tens) + int(ones), tens <= 9 && ones <= 9
}

// Years start in March, so that the leap day comes last. Each month has its first day and its length.
var months = [13]struct{ first, days int }{
	1: {306, 31}, {337, 28}, {0, 31}, {31, 30}, {61, 31}, {92, 30}, {122, 31}, {153, 31}, {184, 30}, {214, 31}, {245, 30}, {275, 31},
}

// isoDate reads the 2026-01-31 that starts text. It leaves 29 February to package time.
func isoDate(text []byte) (days int64, ok bool) {
	if len(text) < len(time.DateOnly) || text[4] != '-' || text[7] != '-' {
		return 0, false
	}
	century, ok1 := twoDigits(text)
	year, ok2 := twoDigits(text[2:])
	month, ok3 := twoDigits(text[5:])
	day, ok4 := twoDigits(text[8:])
	if !ok1 || !ok2 || !ok3 || !ok4 || century == 0 || month > 12 || day == 0 || day > months[month].days {
		return 0, false
	}
	const daysBefore1970 = 719469
	y := uint32(100*century+year) - uint32(14-month)/12
	return int64(365*y+y/4-y/100+y/400) + int64(months[month].first+day-daysBefore1970), true
}

// isoTime reads a date, with or without a time in UTC that has seconds and perhaps a fraction.
func isoTime(text []byte) (seconds int64, nanos int32, ok bool) {
	days, ok := isoDate(text)
	if !ok || len(text) == len(time.DateOnly) {
		return days * column.SecondsPerDay, 0, ok
	}
	if len(text) < len(time.DateTime) || text[10] != ' ' && text[10] != 'T' || text[13] != ':' || text[16] != ':' {
		return 0, 0, false
	}
	hour, ok1 := twoDigits(text[11:])
	minute, ok2 := twoDigits(text[14:])
	second, ok3 := twoDigits(text[17:])
	rest := bytes.TrimSuffix(text[len(time.DateTime):], []byte("Z"))
	if len(rest) > 1 && len(rest) <= 10 && rest[0] == '.' && leadingDigits(rest[1:]) == len(rest)-1 {
		fraction, _, _ := short(rest[1:])
		nanos, rest = int32(fraction)*int32(powersOfTen[10-len(rest)]), nil
	}
	ok = ok1 && ok2 && ok3 && len(rest) == 0 && hour < 24 && minute < 60 && second < 60
	return days*column.SecondsPerDay + int64(3600*hour+60*minute+second), nanos, ok
}

// A layout is a spelling for package time. Where that leaves the order open, it has the day first and then the month first.
type layout struct {
	forms [2]string
	// needsSetting marks a year of two digits among numbers, which could be anything.
	needsSetting bool
}

func allLayouts() (layouts []layout) {
	var dates []layout
	for _, date := range []string{
		"2006-1-2", "2006/1/2", "2006.1.2", "20060102", "2.1.2006", "2 Jan 2006", "2-Jan-2006", "2-Jan-06", "2/Jan/2006", "2 January 2006",
		"Jan 2, 2006", "Jan 2 2006", "January 2, 2006", "January 2 2006", "Mon, 2 Jan 2006", "Monday, January 2, 2006",
	} {
		dates = append(dates, layout{forms: [2]string{date}})
	}
	dates = append(dates, layout{forms: [2]string{"2/1/2006", "1/2/2006"}}, layout{forms: [2]string{"2-1-2006", "1-2-2006"}},
		layout{[2]string{"2/1/06", "1/2/06"}, true}, layout{[2]string{"2.1.06", "1.2.06"}, true})
	suffixes := []string{""}
	for _, clock := range []string{" 15:04:05", "T15:04:05", " 15:04", "T15:04", " 3:04:05 PM", " 3:04 PM", " 3:04:05 pm", " 3:04 pm"} {
		for _, zone := range []string{"", "Z07:00", "Z07", "Z0700", " Z07:00", " Z0700", " UTC", " GMT"} {
			suffixes = append(suffixes, clock+zone)
		}
	}
	for _, suffix := range suffixes {
		for _, l := range dates {
			if l.forms[0] += suffix; l.forms[1] != "" {
				l.forms[1] += suffix
			}
			layouts = append(layouts, l)
		}
	}
	return layouts
}

var openOrder = regexp.MustCompile(`^\d\d?[/-]\d\d?[/-]\d{4}\b`)

func hasOpenOrder(text []byte) bool { return openOrder.Match(text) }

// readOrders returns the time that text is with the day first and with the month first, and
// whether it is one.
func (s *Style) readOrders(text []byte) (times [2]time.Time, fits [2]bool) {
	const longest = 64
	if s.layouts == nil {
		s.layouts = allLayouts()
	}
	if len(text) > longest || !bytes.ContainsAny(text, "0123456789") {
		return times, fits
	}
	colons := min(2, bytes.Count(text, []byte(":")))
	for i, l := range s.layouts {
		if l.needsSetting && !s.orders.isSet || (colons == 0) != (bytes.IndexByte([]byte(l.forms[0]), ':') < 0) {
			continue
		}
		for order, form := range l.forms {
			if form == "" {
				times[1], fits[1] = times[0], fits[0]
			} else if at, err := time.ParseInLocation(form, datum.View(text), time.UTC); err == nil {
				times[order], fits[order] = at, true
			}
		}
		if fits[0] || fits[1] {
			s.layouts[0], s.layouts[i] = l, s.layouts[0]
			break
		}
	}
	return times, fits
}

// time reads any usual spelling. One without a zone is in UTC.
func (s *Style) time(text []byte) (time.Time, error) {
	times, possible := s.readOrders(text)
	switch fits := s.orders.allow(possible); {
	case fits[0] && fits[1] && !times[0].Equal(times[1]):
		return time.Time{}, fmt.Errorf("%.50q could be in %s or in %s: set %s to dmy or mdy", text, times[0].Month(), times[1].Month(), setting.DateOrder)
	case fits[0]:
		return times[0], nil
	case fits[1]:
		return times[1], nil
	case fits != possible:
		return time.Time{}, fmt.Errorf("%.50q has day and month in another order than the file's; see %s", text, setting.DateOrder)
	}
	if _, _, isNumber := short(text); isNumber {
		return time.Time{}, misfit(text, "date or time, and a number could count any unit: read it as a number")
	}
	return time.Time{}, misfit(text, fmt.Sprintf("date or time, such as 2026-01-31 or 2026-01-31 10:00:00; 31/01/26 needs %s", setting.DateOrder))
}

func (s *Style) appendTimestamp(v *column.Vector, text []byte) error {
	seconds, nanos, ok := isoTime(text)
	if !ok {
		at, err := s.time(text)
		if err != nil {
			return err
		}
		seconds, nanos = at.Unix(), int32(at.Nanosecond())
	}
	v.AppendTimestamp(seconds, nanos)
	return nil
}

func (s *Style) appendDate(v *column.Vector, text []byte) error {
	days, ok := isoDate(text)
	if !ok || len(text) > len(time.DateOnly) {
		at, err := s.time(text)
		if err != nil {
			return err
		}
		if days = at.Unix() / column.SecondsPerDay; at.Unix()%column.SecondsPerDay != 0 || at.Nanosecond() != 0 {
			return misfit(text, "date: it has a time of day")
		}
	}
	v.AppendInt(days)
	return nil
}

var clock = regexp.MustCompile(`^(-?\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?$`)

// appendClock takes 10:30, 26:00:00.5, Go's 1h30m, or nanoseconds as Go's JSON has them.
func appendClock(v *column.Vector, text []byte) error {
	spelled := string(text)
	if parts := clock.FindStringSubmatch(spelled); parts != nil {
		spelled = parts[1] + "h" + parts[2] + "m0" + parts[3] + "s"
	} else if _, err := strconv.ParseInt(spelled, 10, 64); err == nil {
		spelled += "ns"
	}
	d, err := time.ParseDuration(spelled)
	if err != nil {
		return misfit(text, "time of day or duration, such as 10:30:00")
	}
	v.AppendInt(int64(d))
	return nil
}

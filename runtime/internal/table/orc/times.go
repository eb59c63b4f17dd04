package orc

import "github.com/howdah/howdah/internal/data/column"

const (
	nanosPerSecond = 1_000_000_000
	// gregorianStart is October 15, 1582, in days since 1970.
	gregorianStart = -141427
)

func (s *stripe) dates(n *node) func([]int64) {
	days := s.integers(n, dataStream, true)
	if !s.tail.hybridCalendar {
		return days.read
	}
	return func(dst []int64) {
		days.read(dst)
		for i, day := range dst {
			if day < gregorianStart {
				dst[i] = column.RebaseDays(day)
			}
		}
	}
}

// A timestampReader reads seconds since the start of 2015 in the writer's zone, and nanoseconds.
type timestampReader struct {
	seconds, nanos *integerDecoder
	encoded        []int64
	zone           *zone
	hybridCalendar bool
}

func (s *stripe) fillTimestamps(n *node) func(*column.Vector, int) {
	if n.kind == longKind {
		return fillFromMicros(s.integers(n, dataStream, true))
	}
	r := &timestampReader{
		seconds: s.integers(n, dataStream, true), nanos: s.integers(n, secondaryStream, false),
		zone: utc, hybridCalendar: s.tail.hybridCalendar,
	}
	if n.kind == timestampKind {
		if s.clock == nil {
			s.clock = loadZone(s.zone, s.tail.writer == javaWriter)
		}
		if r.zone = s.clock; r.zone == nil {
			s.source.failf(s.offset, "column %q was written in the unknown time zone %.100q", n.name, s.zone)
		}
	}
	return r.fill
}

func (r *timestampReader) fill(v *column.Vector, present int) {
	v.Ints, v.Nanos, r.encoded = resize(v.Ints, v.Len), resize(v.Nanos, v.Len), resize(r.encoded, present)
	r.seconds.read(v.Ints[:present])
	r.nanos.read(r.encoded)
	for i, encoded := range r.encoded {
		second, nanos := v.Ints[i]+r.zone.epoch, encoded>>3
		if zeros := encoded & 7; zeros != 0 {
			nanos *= powersOfTen[zeros+1]
		}
		switch {
		case nanos <= -nanosPerSecond || nanos >= nanosPerSecond:
			r.nanos.stream.failf("a timestamp has %d nanoseconds", nanos)
			return
		case nanos < 0: // Arrow counts back from the next second.
			second, nanos = second-1, nanos+nanosPerSecond
		case second < 0 && nanos >= 1_000_000: // Java divides milliseconds, which rounds toward 1970.
			second--
		}
		if r.zone != utc {
			second += r.zone.offsetAt(second)
		}
		if r.hybridCalendar && second < gregorianStart*column.SecondsPerDay {
			second = column.RebaseSeconds(second, nil)
		}
		v.Ints[i], v.Nanos[i] = second, int32(nanos)
	}
	spread(v.Ints, present, v.Nulls)
	spread(v.Nanos, present, v.Nulls)
}

func fillFromMicros(micros *integerDecoder) func(*column.Vector, int) {
	fillMicros := fillInts(micros.read)
	return func(v *column.Vector, present int) {
		fillMicros(v, present)
		v.Nanos = resize(v.Nanos, v.Len)
		for i, value := range v.Ints {
			second := column.FloorDivide(value, 1_000_000)
			v.Ints[i], v.Nanos[i] = second, int32(value-second*1_000_000)*1000
		}
	}
}

package orc

import (
	"bytes"
	"math"
	"math/big"
	"slices"

	"github.com/howdah/howdah/internal/data/column"
)

// The versions of Java's writer that matter to statistics. Other writers count from utcVersion.
const (
	// soundMaximumVersion mended every stripe's maximum, and the order of strings (HIVE-8732).
	soundMaximumVersion = 1
	// utcVersion gave timestamps statistics in UTC (ORC-135), and short decimals wrong ones (ORC-517).
	utcVersion = 6
)

// The fields of a ColumnStatistics message, and of most of those in it.
const (
	numberOfValuesField, hasNullField = 1, 10

	integerField, doubleField, stringField, bucketField, decimalField, dateField, timestampField = 2, 3, 4, 5, 6, 7, 9

	minimumField, maximumField = 1, 2
)

func (t *tail) hasSoundStatistics() bool {
	return t.statisticsBytes > 0 && t.writerVersion >= soundMaximumVersion &&
		slices.Contains([]uint64{javaWriter, cppWriter, prestoWriter, trinoWriter}, t.writer)
}

// readStripeStatistics returns a message for each stripe. All are empty unless the file has one for each.
func readStripeStatistics(s *source, t *tail) [][]byte {
	const stripeStats = 1
	var messages [][]byte
	if t.statisticsBytes <= maxSectionBytes/8 { // Larger ones might not fit once decompressed.
		for f := range s.fields(t.statisticsOffset, s.section("the section of stripe statistics", t.statisticsOffset, t.statisticsBytes, nil)) {
			if f.number == stripeStats && len(messages) <= len(t.stripes) {
				messages = append(messages, f.bytes)
			}
		}
	}
	if len(messages) != len(t.stripes) {
		return make([][]byte, len(t.stripes))
	}
	return messages
}

// statisticsOf returns what can be trusted of a stripe's statistics of some columns, which are in order.
func (t *tail) statisticsOf(s *source, message []byte, columns []*node, inUTC bool) []column.Statistics {
	const colStats = 1
	all := make([]column.Statistics, len(columns))
	id, next := 0, 0
	for f := range s.fields(t.statisticsOffset, message) {
		if f.number != colStats {
			continue
		}
		if next < len(columns) && columns[next].id == id {
			r := s.record(t.statisticsOffset, f.bytes)
			if r.has(numberOfValuesField) && r[numberOfValuesField].value == 0 {
				all[next].AllNull = r[hasNullField].value != 0
			} else {
				all[next].Min, all[next].Max = t.bounds(s, &r, columns[next], inUTC)
			}
			next++
		}
		id++
	}
	return all
}

func (t *tail) bounds(s *source, all *record, n *node, inUTC bool) (low, high *column.Value) {
	part := func(number int) *record { return new(s.record(t.statisticsOffset, all[number].bytes)) }
	switch n.kind {
	case booleanKind:
		const count = 1
		if trues := part(bucketField)[count]; trues.number != 0 && all.has(numberOfValuesField) {
			if counts := trues.appendNumbers(nil, 1); len(counts) == 1 {
				return &column.Value{Int: int64(oneIf(counts[0] == all[numberOfValuesField].value))}, &column.Value{Int: int64(oneIf(counts[0] > 0))}
			}
		}
	case byteKind, shortKind, intKind, longKind:
		if n.typ.Kind == column.Int {
			return eachBound(part(integerField), func(f field) *column.Value { return &column.Value{Int: unzigzag(f.value)} })
		}
	case floatKind, doubleKind:
		return floatBounds(part(doubleField), n.typ.Bits)
	case stringKind, varcharKind: // Writers differ on whether a char's padding counts.
		return eachBound(part(stringField), stringBound)
	case decimalKind:
		if t.writer != javaWriter || t.writerVersion != utcVersion || n.typ.Precision > column.MaxShortPrecision {
			return eachBound(part(decimalField), func(f field) *column.Value { return decimalBound(f.bytes, n.typ) })
		}
	case dateKind:
		return eachBound(part(dateField), func(f field) *column.Value {
			if day := unzigzag(f.value); day >= gregorianStart || !t.hybridCalendar {
				return &column.Value{Int: day}
			}
			return nil
		})
	case timestampKind, instantKind:
		if t.writerVersion >= utcVersion {
			const minimumUTC, maximumUTC = 3, 4
			r, isExact := part(timestampField), inUTC || n.kind == instantKind
			return t.timestampBound(r[minimumUTC], -1, isExact), t.timestampBound(r[maximumUTC], 1, isExact)
		}
	}
	return nil, nil
}

// eachBound wants both bounds. A string that is too long has a truncated one in another field.
func eachBound(r *record, convert func(field) *column.Value) (low, high *column.Value) {
	if !r.has(minimumField) || !r.has(maximumField) {
		return nil, nil
	}
	return convert(r[minimumField]), convert(r[maximumField])
}

// floatBounds goes by the sum too: a NaN can hide other values from the bounds without showing in them.
func floatBounds(r *record, bits int) (low, high *column.Value) {
	const sumField = 3
	if !r.has(sumField) || slices.ContainsFunc(r[minimumField:sumField+1], func(f field) bool { return math.IsNaN(math.Float64frombits(f.value)) }) {
		return nil, nil
	}
	return eachBound(r, func(f field) *column.Value {
		bound := math.Float64frombits(f.value)
		if bits == 32 { // C++ notes a value before it rounds it.
			bound = float64(float32(bound))
		}
		return &column.Value{Float: bound}
	})
}

// stringBound distrusts what Java has repaired as UTF-8, and what C++ has compared only up to a NUL.
func stringBound(f field) *column.Value {
	if bytes.ContainsAny(f.bytes, "\x00\uFFFD") {
		return nil
	}
	return &column.Value{Bytes: f.bytes}
}

func decimalBound(text []byte, typ *column.Type) *column.Value {
	whole, fraction, _ := bytes.Cut(text, []byte("."))
	if len(text) == 0 || len(text) > 4*maxPrecision || len(bytes.Trim(fraction, "0123456789")) > 0 {
		return nil
	}
	digits := slices.Concat(whole, fraction, bytes.Repeat([]byte("0"), typ.Scale))[:len(whole)+typ.Scale]
	unscaled, ok := new(big.Int).SetString(string(digits), 10)
	switch {
	case !ok || unscaled.BitLen() >= 8*longDecimalBytes:
		return nil
	case typ.Precision > column.MaxShortPrecision:
		unscaled.Mod(unscaled, new(big.Int).Lsh(big.NewInt(1), 8*longDecimalBytes))
		return &column.Value{Bytes: unscaled.FillBytes(make([]byte, longDecimalBytes))}
	case unscaled.IsInt64():
		return &column.Value{Int: unscaled.Int64()}
	}
	return nil
}

// timestampBound moves a bound in milliseconds outward, down for a direction of -1 and up for 1,
// by as much as it may be off.
func (t *tail) timestampBound(f field, direction int64, isExact bool) *column.Value {
	second := column.FloorDivide(unzigzag(f.value), 1000)
	millis := unzigzag(f.value) - second*1000
	if !isExact { // Writers differ on how they take their zone into account.
		second += direction * column.SecondsPerDay
	} else if second <= 0 { // And on how they round before 1970.
		second += direction * 2
	}
	if f.number == 0 || t.hybridCalendar && second < (gregorianStart+2)*column.SecondsPerDay {
		return nil
	}
	return &column.Value{Int: second, Nanos: int32(millis*1_000_000 + max(direction, 0)*999_999)}
}

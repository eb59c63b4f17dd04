package orc

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/runtime/internal/table"
)

func describe(all []column.Statistics) string {
	var parts []string
	for _, s := range all {
		var bounds []string
		for _, v := range []*column.Value{s.Min, s.Max} {
			switch {
			case s.AllNull:
				bounds = []string{"null"}
			case v == nil:
				bounds = append(bounds, "?")
			case len(v.Bytes) == longDecimalBytes:
				bounds = append(bounds, column.LongDecimal(v.Bytes).String())
			case v.Bytes != nil:
				bounds = append(bounds, string(v.Bytes))
			default:
				bounds = append(bounds, fmt.Sprintf("%.13g", float64(v.Int)+v.Float+float64(v.Nanos)/1e9))
			}
		}
		parts = append(parts, strings.Join(bounds, ":"))
	}
	return strings.Join(parts, " ")
}

func TestStatisticsOfStripes(t *testing.T) {
	var got []string
	fixture(t, "ordered").rows(t, table.Request{Excludes: func(all []column.Statistics) bool {
		got = append(got, describe(all))
		return false
	}})
	// Each stripe is offered before its zone is known, and again after.
	want := []string{
		"0:9 0:4.5 s00:s09 -5:4 -50:40 0:9 999913600:1000118800.001 0:0 null",
		"0:9 0:4.5 s00:s09 -5:4 -50:40 0:9 1000000000:1000032400.001 0:0 null",
		"10:19 ?:? s10:s19 5:14 50:140 10:19 999949600:1000154800.001 0:1 10:19",
		"10:19 ?:? s10:s19 5:14 50:140 10:19 1000036000:1000068400.001 0:1 10:19",
	}
	if len(got) != 6 || !slices.Equal(got[:4], want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
}

func TestExcludedStripesAreNotRead(t *testing.T) {
	file, request := fixture(t, "ordered"), selecting(column.Field{Name: "late"})
	request.Excludes = func(all []column.Statistics) bool { return all[0].AllNull || all[0].Min.Int >= 20 }
	var rows []string
	skipped, err := file.scan(request, collect(&rows))
	const tailAndStatistics, footerAndStream = 2, 2
	if err != nil || len(rows) != 10 || rows[0] != `{"late":10}` || len(file.reads) != tailAndStatistics+footerAndStream || skipped == 0 {
		t.Errorf("got %v in %d reads, with %d bytes skipped: %v", rows, len(file.reads), skipped, err)
	}
}

func TestDoubtfulStatisticsAreDropped(t *testing.T) {
	texts := func(low, high string) message { return message{}.bytes(1, []byte(low)).bytes(2, []byte(high)) }
	floats := func(values ...float64) (m message) {
		for i, value := range values {
			m = protowire.AppendFixed64(protowire.AppendTag(m, protowire.Number(i+1), protowire.Fixed64Type), math.Float64bits(value))
		}
		return m
	}
	current, millis := tail{writerVersion: 9, hybridCalendar: true}, message{}.number(3, 10_000).number(4, 10_000)
	for name, c := range map[string]struct {
		tail   tail
		kind   kind
		field  protowire.Number
		bounds message
		want   string
	}{
		"sound floats":      {current, doubleKind, doubleField, floats(1, 2, 3), "1:2"},
		"NaN in the sum":    {current, doubleKind, doubleField, floats(1, 2, math.NaN()), "?:?"},
		"truncated":         {current, stringKind, stringField, message{}.bytes(1, []byte("a")).bytes(5, []byte("b")), "?:?"},
		"repaired UTF-8":    {current, stringKind, stringField, texts("a", "\uFFFD"), "a:?"},
		"padded":            {current, charKind, stringField, texts("a", "b"), "?:?"},
		"sound decimals":    {current, decimalKind, decimalField, texts("-1.5", "2"), "-150:200"},
		"with an exponent":  {current, decimalKind, decimalField, texts("1.50E+3", "2E+3"), "?:?"},
		"decimals of 1.5.0": {tail{writerVersion: 6}, decimalKind, decimalField, texts("1", "2"), "?:?"},
		"sound times":       {current, timestampKind, timestampField, millis, "5:5.000999999"},
		"times before UTC":  {tail{writerVersion: 5}, timestampKind, timestampField, millis, "?:?"},
		"Julian days":       {current, dateKind, dateField, message{}.number(1, 400_001).number(2, 2), "?:1"},
	} {
		typ := typeOfKind[c.kind]
		typ.Precision, typ.Scale = 9, 2
		all := c.tail.statisticsOf(&source{}, message{}.bytes(1, message{}.number(1, 5).bytes(c.field, c.bounds)), []*node{{kind: c.kind, typ: &typ}}, true)
		if got := describe(all); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
	if original := (tail{statisticsBytes: 1}); original.hasSoundStatistics() {
		t.Error("the statistics of Hive 0.13 are trusted")
	}
}

package datum

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/howdah/howdah/internal/data/avro/schema"
)

const everyStep = `{"type":"record","name":"R","fields":[
	{"name":"i","type":"int"},{"name":"l","type":"long"},{"name":"s","type":"string"},{"name":"f","type":"float"},
	{"name":"e","type":{"type":"enum","name":"E","symbols":["A","B"]}},{"name":"next","type":["null","R"]},
	{"name":"m","type":{"type":"map","values":{"type":"array","items":"boolean"}}},{"name":"b","type":"boolean"}]}`

func sampleDatums() [][]byte {
	const rest = "1234" + "\x02" + "\x00" + "\x02\x02k\x04\x01\x00\x00\x00" + "\x01"
	small := []byte("\x02\x04\x02a" + rest)
	large := append(AppendBytes(AppendLong(AppendLong(nil, math.MinInt32), math.MaxInt64), strings.Repeat("a", 70)), rest...)
	return [][]byte{small, large, slices.Concat([]byte("\x00\x00\x001234\x00\x02"), large, []byte("\x00\x00"))}
}

func compile(t testing.TB) *Skipper {
	n, err := schema.Parse(everyStep)
	if err != nil {
		t.Fatal(err)
	}
	return new(Skippers).For(n)
}

// checkAgreement fails if the program passes what skip would refuse, or ends elsewhere.
func checkAgreement(t *testing.T, s *Skipper, src []byte) {
	var r Reader
	r.Reset(src)
	s.skip(&r)
	if end := s.program.Run(nil, src, nil); end >= 0 && (r.err != nil || r.at != end) {
		t.Fatalf("%q: the program ends at %d, and skip at %d with %v", src, end, r.at, r.err)
	}
}

func TestTheProgramAgreesWithSkip(t *testing.T) {
	s := compile(t)
	for _, src := range sampleDatums() {
		if end := s.program.Run(nil, src, nil); end != len(src) {
			t.Errorf("%q ends at %d", src, end)
		}
		for at := range src {
			checkAgreement(t, s, src[:at])
			changed := slices.Clone(src)
			for b := range 256 {
				changed[at] = byte(b)
				checkAgreement(t, s, changed)
			}
		}
	}
}

func FuzzSkip(f *testing.F) {
	for _, src := range sampleDatums() {
		f.Add(src)
	}
	s := compile(f)
	f.Fuzz(func(t *testing.T, src []byte) { checkAgreement(t, s, src) })
}

func TestOptionalValuesAndTextsAgreeWithSkip(t *testing.T) {
	n, err := schema.Parse(`{"type":"record","name":"R","fields":[{"name":"a","type":"boolean"},
		{"name":"b","type":["null",{"type":"record","name":"S","fields":[{"name":"c","type":"boolean"},{"name":"d","type":["boolean","null"]}]}]},
		{"name":"e","type":"boolean"},{"name":"f","type":{"type":"map","values":"boolean"}}]}`)
	if err != nil {
		t.Fatal(err)
	}
	s, passed := new(Skippers).For(n), 0
	for digits := range 1 << 18 {
		src := make([]byte, 9)
		for i := range src {
			src[i] = [4]byte{0, 2, 1, 0x80}[digits>>(2*i)&3]
		}
		if checkAgreement(t, s, src); s.program.Run(nil, src, nil) > 0 {
			passed++
		}
	}
	if passed == 0 {
		t.Error("the program passed nothing")
	}
}

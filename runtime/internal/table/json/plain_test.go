package json

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
)

var finders = map[string]func(*[maxSpans]span, []byte, int, *member) int{"native": findPlain, "portable": findPlainPortably}

// chain returns the member in front of some values, and their text. Its keys lie on both sides of one and two vectors.
func chain(values []string) (*member, []byte) {
	members, text := make([]member, len(values)+1), []byte(nil)
	for i, value := range values {
		lead := []byte(`,"` + strings.Repeat("k", []int{1, 11, 12, 13, 27, 28, 29, 50}[i%8]) + `":`)
		members[i].next, members[i].lead = &members[i+1], slices.Grow(lead, leadSlack)
		text = append(append(text, lead...), value...)
	}
	return &members[0], text
}

func TestFindingPlainValuesAgreesWithTheLexer(t *testing.T) {
	first, text := chain([]string{
		`1`, ` 12345678.123456789`, `"é, and more than one vector"`, ` ""`, `-0.5`, `"fifteen letters"`, `"sixteen letters!"`,
		`1234567890123456`, `-123456789012345.12345678901234567`, `"\"the end, which is far enough away for all\""`,
	})
	for name, find := range finders {
		check := func(text []byte) int {
			var spans [maxSpans]span
			found, l, m := find(&spans, text, 0, first), lexer{text: text}, first
			for _, got := range spans[:found] {
				if !bytes.HasPrefix(text[l.at:], m.lead) {
					t.Fatalf("%s, %q: a member was found at %d, which is not %s", name, text, l.at, m.lead)
				}
				l.at, m = l.at+len(m.lead), m.next
				l.peek()
				start := l.at
				if err := l.skip(0); err != nil || got != (span{start, l.at}) || bytes.IndexByte(text[start:l.at], '\\') >= 0 {
					t.Fatalf("%s, %q: found %v, and the lexer %d to %d, %v", name, text, got, start, l.at, err)
				}
			}
			return found
		}
		if found := check(text); found != 9 {
			t.Errorf("%s found %d values, want the 9 before the escape", name, found)
		}
		for at := range text {
			check(text[:at:at])
			check(text[:at])
			for c := range 256 {
				check(slices.Concat(text[:at], []byte{byte(c)}, text[at+1:]))
			}
		}
	}
}

func TestFindingPlainValuesStopsAtTheLastMemberOrSpan(t *testing.T) {
	for name, find := range finders {
		for _, count := range []int{0, maxSpans - 1, maxSpans, maxSpans + 1} {
			first, text := chain(slices.Repeat([]string{"7"}, count))
			if found := find(new([maxSpans]span), append(text, `,"another key, which is new":7}`...), 0, first); found != min(count, maxSpans) {
				t.Errorf("%s found %d of %d values", name, found, count)
			}
		}
	}
}

func TestARowReadsTheSameOnceItsKeysAreKnown(t *testing.T) {
	const fields = "n:*int s:*string l:[]int"
	for _, c := range []struct{ members, want string }{
		{`"n":-12,"s":"x"`, `{"n":-12,"s":"x","l":null}`},
		{`"n": "7", "s": 1.50`, `{"n":7,"s":"1.50","l":null}`},
		{`"n":"","s":""`, `{"n":null,"s":"","l":null}`},
		{`"N":1,"n":2,"s":"a","S":"b"`, `{"n":2,"s":"a","l":null}`},
		{`"n":1,"n":1`, `key "n": the object has it twice`},
		{`"n":"x"`, `key "n": "x" is no number`},
		{`"l":1`, `key "l": "1" is no array`},
	} {
		for _, unwanted := range []int{0, maxSpans - 2, maxSpans - 1, maxSpans, 2 * maxSpans} {
			row := "{"
			for i := range unwanted {
				row += fmt.Sprintf(`"k%d":0,`, i)
			}
			row += c.members + `,"last":"far enough from the end"}` + "\n"
			got := strings.Split(file(strings.Repeat(row, 3), fields).Whole(), "\n")
			if len(got) != 3 || slices.ContainsFunc(got, func(line string) bool { return !strings.HasSuffix(line, c.want) }) {
				t.Errorf("%s after %d members: got %q, want %s", c.members, unwanted, got, c.want)
			}
		}
	}
}

package json

import (
	"bytes"
	"slices"
	"strings"
	"testing"
)

func TestPassingUnwantedMembersAgreesWithTheLexer(t *testing.T) {
	values := []string{`1`, ` 12345678.123456789`, `"é and more than a word"`, ` ""`, `0.5`, `"x"`, `7`, `"\"the end, which is far enough away for all\""`}
	members, text := make([]member, len(values)+1), []byte(nil)
	for i, value := range values {
		lead := []byte(`,"` + strings.Repeat("k", []int{1, 4, 12, 20, 27, 28, 29, 1}[i]) + `":`)
		members[i].next, members[i].lead, members[i].pattern, members[i+1].field = &members[i+1], lead, newPattern(lead), -1
		text = append(append(text, lead...), value...)
	}
	check := func(text []byte) *member {
		last, at := passUnwanted(text, 0, &members[0])
		l := lexer{text: text}
		for m := &members[0]; m != last; m = m.next {
			if !bytes.HasPrefix(text[l.at:], m.lead) {
				t.Fatalf("%q: a member was passed at %d, which is not %s", text, l.at, m.lead)
			}
			if l.at += len(m.lead); l.skip(0) != nil {
				t.Fatalf("%q: a fault at %d was passed", text, l.at)
			}
		}
		if at != l.at {
			t.Fatalf("%q: it stopped at %d, and the lexer at %d", text, at, l.at)
		}
		return last
	}
	if check(text) != &members[6] {
		t.Error("it should stop at the first key that is too long for a pattern")
	}
	for at := range text {
		check(text[:at:at])
		for c := range 256 {
			check(slices.Concat(text[:at], []byte{byte(c)}, text[at+1:]))
		}
	}
	if members[3].field = 0; check(text) != &members[2] {
		t.Error("it should stop before a member that is wanted")
	}
}

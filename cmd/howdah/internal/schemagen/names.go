package schemagen

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/howdah/howdah/internal/data/avro/schema"
)

var initialisms = strings.Fields("API CPU DNS HTML HTTP HTTPS ID IP JSON SQL TCP TTL UDP URI URL UTC UUID XML")

// exported turns a name such as "order_id", "orderId" or "ORDER_ID" into "OrderID".
func exported(name string) string {
	var out strings.Builder
	for part := range strings.FieldsFuncSeq(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if part == strings.ToUpper(part) {
			part = strings.ToLower(part)
		}
		runes, start := []rune(part), 0
		for end := 1; end <= len(runes); end++ {
			if end < len(runes) && !unicode.IsUpper(runes[end]) {
				continue
			}
			runes[start] = unicode.ToUpper(runes[start])
			word := string(runes[start:end])
			if slices.Contains(initialisms, strings.ToUpper(word)) {
				word = strings.ToUpper(word)
			}
			out.WriteString(word)
			start = end
		}
	}
	if strings.IndexFunc(out.String(), unicode.IsUpper) != 0 {
		return "X" + out.String()
	}
	return out.String()
}

// A scope holds the identifiers in use. It ignores case, since file names are made from them.
type scope map[string]bool

// claim returns name, with a number after it if it is taken.
func (s scope) claim(name string) string {
	unique := name
	for i := 2; s[strings.ToLower(unique)]; i++ {
		unique = name + strconv.Itoa(i)
	}
	s[strings.ToLower(unique)] = true
	return unique
}

// packageNames are the identifiers of the generated package.
type packageNames struct {
	scope
	// types maps Avro's full names to Go's.
	types map[string]string
}

// nameTypes leaves out namespaces, except to tell apart types of the same name.
func nameTypes(types []schema.Named) packageNames {
	short := func(t schema.Named) string {
		_, name := schema.SplitName(t.Name)
		return exported(name)
	}
	uses := map[string]int{}
	for _, t := range types {
		uses[short(t)]++
	}
	names := packageNames{scope{}, map[string]string{}}
	for _, t := range types {
		name := short(t)
		if uses[name] > 1 {
			name = exported(t.Name)
		}
		names.types[t.Name] = names.claim(name)
	}
	return names
}

// Package setting declares each setting that Howdah reads, once: its key, type, default, meaning and
// older names. Parsing, errors, completion and docs/settings.md all come from here.
//
//	megabytes, err := setting.SortMB.Get(settings)
//
//	read := setting.NewReader(settings)
//	options := Options{Factor: setting.SortFactor.From(read), Timeout: setting.TaskTimeout.From(read)}
//	return options, read.Err()
//
// A value is trimmed, and an empty one counts as unset. After a change to the declarations, run
//
//	go test ./internal/test/manual -run 'Listing|Reference' -update
package setting

import (
	"errors"
	"fmt"
	"strings"
)

// Values maps current keys to expanded values. A formats.Settings is one.
type Values = map[string]string

// A Name is what all kinds of setting have. The Key of a family ends in a dot.
type Name struct{ Key string }

func (n Name) String() string { return n.Key }

// IsSet reports whether the setting has a value.
func (n Name) IsSet(values Values) bool { return n.text(values) != "" }

func (n Name) text(values Values) string { return strings.TrimSpace(values[n.Key]) }

// Refuse returns the error for a value that is not what is wanted.
func (n Name) Refuse(values Values, want string) error {
	return fmt.Errorf("setting %s is %q: want %s", n.Key, n.text(values), want)
}

// A Text is a setting that can have any value.
type Text struct {
	Name
	Default string
}

// Get returns the value, or else the default.
func (t Text) Get(values Values) string {
	if text := t.text(values); text != "" && !t.ignores(text) {
		return text
	}
	return t.Default
}

// Exact is Get for a value in which spaces matter, and which may be empty.
func (t Text) Exact(values Values) string {
	if text, ok := values[t.Key]; ok {
		return text
	}
	return t.Default
}

// Items returns the parts of a list that is separated by commas or line ends.
func (t Text) Items(values Values) (items []string) {
	for item := range strings.FieldsFuncSeq(t.Get(values), func(r rune) bool { return r == ',' || r == '\n' }) {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// Or returns the setting with another default.
func (t Text) Or(fallback string) Text { return Text{t.Name, fallback} }

// For returns the member of a family, or the form that one of several servers has.
func (t Text) For(member string) Text {
	return Text{Name{strings.TrimSuffix(t.Key, ".") + "." + member}, t.Default}
}

// A Parsed is a setting of which only some values are valid.
type Parsed[T any] struct {
	Name
	Default T
	// parse says what it wants, if text is not that.
	parse func(text string, fallback T) (value T, want string)
}

// Get returns the value, or else the default.
func (p Parsed[T]) Get(values Values) (value T, err error) {
	if !p.IsSet(values) {
		return p.Default, nil
	}
	parsed, want := p.parse(p.text(values), p.Default)
	if want != "" {
		return value, p.Refuse(values, want)
	}
	return parsed, nil
}

// From is like Get, and leaves the error with the reader.
func (p Parsed[T]) From(r *Reader) T {
	value, err := p.Get(r.Values)
	r.Note(err)
	return value
}

// Or returns the setting with another default.
func (p Parsed[T]) Or(fallback T) Parsed[T] { return Parsed[T]{p.Name, fallback, p.parse} }

// A Reader gathers the errors of several settings, so that one check at the end is enough.
type Reader struct {
	Values Values
	err    error
}

// NewReader returns a reader of values.
func NewReader(values Values) *Reader { return &Reader{Values: values} }

// Note adds an error, which may be nil.
func (r *Reader) Note(err error) {
	if err != nil && (r.err == nil || !strings.Contains(r.err.Error(), err.Error())) {
		r.err = errors.Join(r.err, err)
	}
}

// Err returns all that was wrong.
func (r *Reader) Err() error { return r.err }

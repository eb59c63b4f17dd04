package setting

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Sites hold values that Java passes over, or never comes to read. So do we, for Hadoop's keys only:
// a wrong value for one of Howdah's own is always a mistake.

// needed marks a number that decides a job's records, so that no default can stand in for it.
func needed(d *Declaration) { d.isNeeded = true }

// dispensable marks a text that only tunes a job, and so counts as unset if it does not expand.
func dispensable(d *Declaration) { d.ignores = HasVariable }

func (n Name) ignores(text string) bool {
	return HasVariable(text) && slices.ContainsFunc(All(), func(d Declaration) bool { return d.Key == n.Key && d.ignores != nil })
}

// capped marks a number for which Java has no such limit as ours, and that only tunes a job. A
// larger value is read as the limit.
func capped(d *Declaration) { d.isCapped = true }

func (s *Section) latest() *Declaration { return &s.Declared[len(s.Declared)-1] }

var variablePattern = regexp.MustCompile(`\$\{[^}$ ]+\}`)

// HasVariable reports whether text still holds a ${variable}.
func HasVariable(text string) bool { return variablePattern.MatchString(text) }

func isNoFlag(text string) bool {
	return !strings.EqualFold(text, "true") && !strings.EqualFold(text, "false")
}

// lenient makes p, which d declares, take the values that ignores picks for unset.
func lenient[T any](d *Declaration, p Parsed[T], ignores func(text string) bool) Parsed[T] {
	if d.isNeeded || strings.HasPrefix(d.Key, "howdah.") {
		return p
	}
	d.ignores = ignores
	return Parsed[T]{p.Name, p.Default, func(text string, fallback T) (T, string) {
		if ignores(text) {
			return fallback, ""
		}
		return p.parse(text, fallback)
	}}
}

// Ignored maps each key whose value has no effect to a warning that says why.
func Ignored(values Values) map[string]string {
	warnings := map[string]string{}
	for _, d := range All() {
		text := Name{d.Key}.text(values)
		switch {
		case text == "" || d.ignores == nil || !d.ignores(text):
		case HasVariable(text):
			warnings[d.Key] = fmt.Sprintf("setting %s is %q, which does not expand, so its default stands", d.Key, text)
		default:
			warnings[d.Key] = fmt.Sprintf("setting %s is %q, not true or false, so as in Hadoop its default stands", d.Key, text)
		}
	}
	for _, r := range []Resource{MapMB, ReduceMB, MasterMB, MapCores, ReduceCores, MasterCores} {
		if inForce := r.InForce(values); r.IsSet(values) && inForce != r.Name {
			warnings[r.Key] = fmt.Sprintf("setting %s has no effect: as in Hadoop, %s beats it", r, inForce)
		}
	}
	return warnings
}

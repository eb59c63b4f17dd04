package conf

import (
	"encoding/xml"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Sites declare entities in a DOCTYPE, to name a host once or to pull in a file of properties.
// Package xml passes over a DOCTYPE, so the references are replaced before it sees them.

// An entity is a text, or a reference to the file that holds one.
type entity struct {
	text, reference string
	// dir is the folder of the file that declares it.
	dir string
}

// An expansion is a file's text with its entities replaced.
type expansion struct {
	strings.Builder
	// replaced holds the start and end of each text that stands for a reference in the file itself.
	replaced [][2]int
}

// line returns the line of the file itself that an offset came from.
func (e *expansion) line(offset int) int {
	text := e.String()[:offset]
	line := 1 + strings.Count(text, "\n")
	for _, span := range e.replaced {
		line -= strings.Count(text[min(span[0], offset):min(span[1], offset)], "\n")
	}
	return line
}

// A dtd holds the entities of one file.
type dtd struct {
	*loader
	// unread holds the declarations until an entity is wanted that is not known yet: first those in
	// the DOCTYPE, then those in the file that it names. That one is often a URL, and never needed.
	unread []entity
	// entities are kept under their references, such as "&a;" and "%b;".
	entities map[string]entity
	open     []string
}

const (
	quoted     = `(?:"[^"]*"|'[^']*')`
	external   = `(?:SYSTEM|PUBLIC\s+` + quoted + `)\s+(` + quoted + `)`
	entityName = `[^\s#%&;<>"']+`
	// What is never closed runs to the end, so that no search goes over the same text twice.
	remarks = `<!--.*?(?:-->|$)|<\?.*?(?:\?>|$)`
)

var (
	doctypePattern = regexp.MustCompile(`(?s)^DOCTYPE\s+[^\s\[]+\s*(?:` + external + `)?\s*(?:\[(.*)\])?`)
	// dtdPattern finds the parts of a DTD. Only an entity's declaration has submatches.
	dtdPattern = regexp.MustCompile(`(?s)` + remarks + `|<!ENTITY\s+(%\s+)?(` + entityName + `)\s+(?:(` + quoted + `)|` + external + `)[^>]*>` +
		`|<!\[\s*IGNORE\s*\[.*?(?:\]\]>|$)|<![A-Z](?:[^>"']|` + quoted + `)*(?:>|$)|%` + entityName + `;`)
	// valuePattern finds what is replaced at once, when an entity is declared.
	valuePattern = regexp.MustCompile(`&#x[[:xdigit:]]+;|&#\d+;|%` + entityName + `;`)
	// bodyPattern finds references, the tags that may hold more, and the text that holds none.
	bodyPattern      = regexp.MustCompile(`(?s)` + remarks + `|<!\[CDATA\[.*?(?:\]\]>|$)|<[^!?](?:[^<>"']|"[^<"]*"|'[^<']*')*>|&` + entityName + `;`)
	attributePattern = regexp.MustCompile(`&` + entityName + `;|["']`)
	predefined       = []string{"&lt;", "&gt;", "&amp;", "&apos;", "&quot;"}
)

func unquote(text string) string { return text[1 : len(text)-1] }

// findDoctype returns a file's DOCTYPE, if it has one, and where that ends.
func findDoctype(text string) (parts []string, end int) {
	for d := xml.NewDecoder(strings.NewReader(text)); ; {
		token, err := d.RawToken()
		if directive, ok := token.(xml.Directive); ok {
			return doctypePattern.FindStringSubmatch(string(directive)), int(d.InputOffset())
		} else if _, isRoot := token.(xml.StartElement); isRoot || err != nil {
			return nil, 0
		}
	}
}

// expandEntities stops where it meets an error.
func (l *loader) expandEntities(path, text string) (*expansion, error) {
	out := new(expansion)
	doctype, end := findDoctype(text)
	if doctype == nil {
		out.WriteString(text)
		return out, nil
	}
	dir := filepath.Dir(path)
	d := dtd{loader: l, unread: []entity{{text: doctype[2], dir: dir}}, entities: map[string]entity{}}
	if doctype[1] != "" {
		d.unread = append(d.unread, entity{reference: unquote(doctype[1]), dir: dir})
	}
	out.WriteString(text[:end])
	return out, d.expand(out, text[end:], bodyPattern)
}

// expand copies text, in which pattern finds what may need replacing.
func (d *dtd) expand(out *expansion, text string, pattern *regexp.Regexp) error {
	return d.expandWithin(out, text, pattern, len(d.open))
}

// expandWithin is for a tag or text that was written at the given depth of entities.
func (d *dtd) expandWithin(out *expansion, text string, pattern *regexp.Regexp, depth int) (err error) {
	if !strings.ContainsAny(text, `&"'`) {
		out.WriteString(text)
		return nil
	}
	for err == nil {
		place := pattern.FindStringIndex(text)
		if place == nil {
			out.WriteString(text)
			break
		}
		out.WriteString(text[:place[0]])
		found := text[place[0]:place[1]]
		text = text[place[1]:]
		switch {
		case found[0] == '&' && !slices.Contains(predefined, found):
			start := out.Len()
			err = d.within(found, func(replacement, _ string) error { return d.expandWithin(out, replacement, pattern, depth) })
			if len(d.open) == 0 {
				out.replaced = append(out.replaced, [2]int{start, out.Len()})
			}
		case found[0] == '<' && found[1] != '!' && found[1] != '?':
			err = d.expand(out, found, attributePattern)
		case len(found) == 1 && len(d.open) > depth: // A quote from an entity does not end an attribute.
			fmt.Fprintf(out, "&#%d;", found[0])
		default:
			out.WriteString(found)
		}
	}
	return err
}

// within calls use with an entity's text, and the folder that the files it names are in.
func (d *dtd) within(reference string, use func(text, dir string) error) error {
	e, err := d.find(reference)
	if err != nil {
		return err
	}
	switch d.references++; {
	case slices.Contains(d.open, reference):
		return fmt.Errorf("the entity %s refers to itself", reference)
	case d.references > maxReferences:
		return fmt.Errorf("entities are referred to more than %d times", maxReferences)
	case len(d.open) >= maxEntityNesting:
		return fmt.Errorf("entities nest more than %d deep", maxEntityNesting)
	}
	if e, err = d.load(e); err != nil {
		return fmt.Errorf("the entity %s: %w", reference, err)
	}
	if err := d.spend(len(e.text)); err != nil {
		return err
	}
	d.entities[reference], d.open = e, append(d.open, reference)
	defer func() { d.open = d.open[:len(d.open)-1] }()
	return use(e.text, e.dir)
}

func (d *dtd) find(reference string) (entity, error) {
	for {
		if e, ok := d.entities[reference]; ok {
			return e, nil
		} else if len(d.unread) == 0 || reference[0] == '%' {
			return e, fmt.Errorf("the entity %s is not declared", reference)
		}
		declarations, err := d.load(d.unread[0])
		d.unread = d.unread[1:]
		if err == nil {
			err = d.declare(declarations.text, declarations.dir)
		}
		if err != nil {
			return entity{}, fmt.Errorf("looking for %s in the DOCTYPE: %w", reference, err)
		}
	}
}

// load reads the text of an entity that has it in a file.
func (d *dtd) load(e entity) (entity, error) {
	if e.reference == "" {
		return e, nil
	}
	path, err := localPath(e.dir, e.reference)
	if err != nil {
		return e, err
	}
	content, err := d.read(path)
	if err != nil {
		return e, err
	}
	text, err := decode(content)
	return entity{text: text, dir: filepath.Dir(path)}, err
}

// declare adds the entities of a DTD. Of two with one name, the first stands.
func (d *dtd) declare(text, dir string) (err error) {
	for err == nil {
		place := dtdPattern.FindStringIndex(text)
		if place == nil {
			break
		}
		match := dtdPattern.FindStringSubmatch(text[place[0]:place[1]])
		text = text[place[1]:]
		reference, e := "&"+match[2]+";", entity{dir: dir}
		if match[1] != "" {
			reference = "%" + reference[1:]
		}
		switch _, isDeclared := d.entities[reference]; {
		case match[0][0] == '%':
			err = d.within(match[0], d.declare)
		case match[2] == "" || isDeclared:
		case match[3] != "":
			e.text, err = d.value(unquote(match[3]))
			d.entities[reference] = e
		default:
			e.reference = unquote(match[4])
			d.entities[reference] = e
		}
	}
	return err
}

// value returns the text of an entity that is declared as written.
func (d *dtd) value(written string) (_ string, err error) {
	text := valuePattern.ReplaceAllStringFunc(written, func(found string) (replacement string) {
		switch {
		case err != nil:
		case found[0] == '%':
			err = d.within(found, func(text, _ string) error { replacement = text; return nil })
		default:
			digits, base := found[len("&#"):len(found)-1], 10
			if digits[0] == 'x' {
				digits, base = digits[1:], 16
			}
			code, parseErr := strconv.ParseInt(digits, base, 32)
			if replacement = string(rune(code)); parseErr != nil {
				err = errors.New(found + " is no character")
			}
		}
		return replacement
	})
	return text, err
}

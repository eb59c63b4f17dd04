package conf

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Limits on a file together with all that it includes.
const (
	maxBytes    = 64 << 20
	maxIncludes = 1000
	maxNesting  = 100
	// Java's parser has these two limits on entities.
	maxReferences, maxEntityNesting = 100_000, 500
)

// A property is one <property> element.
type property struct {
	name, value       string
	hasName, hasValue bool
	final, literal    bool
}

// A loader gathers the properties of a file and of those it includes.
type loader struct {
	dir               string   // Hadoop resolves every href against the outermost file.
	open              []string // the files being read, outermost first
	bytesLeft         int64
	files, references int
	properties        []property
}

func readProperties(path string) ([]property, error) {
	l := loader{dir: filepath.Dir(path), bytesLeft: maxBytes}
	content, err := l.read(path)
	if err != nil {
		return nil, err
	}
	if err := l.parse(path, content); err != nil {
		return nil, err
	}
	return l.properties, nil
}

func (l *loader) read(path string) ([]byte, error) {
	if l.files++; l.files > 1+maxIncludes {
		return nil, fmt.Errorf("more than %d includes", maxIncludes)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	content, err := io.ReadAll(io.LimitReader(file, l.bytesLeft+1))
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, err
	}
	if err := l.spend(len(content)); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return content, nil
}

func (l *loader) spend(size int) error {
	if l.bytesLeft -= int64(size); l.bytesLeft < 0 {
		return fmt.Errorf("over the limit of %d MiB for a configuration file with its includes and entities", maxBytes>>20)
	}
	return nil
}

// A parser reads one file. Like Hadoop's, it minds neither depth nor namespace: each <name>, <value>
// and <final> counts for the <property> that was opened last.
type parser struct {
	*loader
	*xml.Decoder
	text    string
	current property
}

// parse adds the properties of one file. Its errors start with the path and line.
func (l *loader) parse(path string, content []byte) error {
	l.open = append(l.open, filepath.Clean(path))
	defer func() { l.open = l.open[:len(l.open)-1] }()

	text, err := decode(content)
	if err != nil {
		return fmt.Errorf("%s:1: %w", path, err)
	}
	source, err := l.expandEntities(path, text)
	if err != nil {
		return fmt.Errorf("%s:%d: %w", path, source.line(source.Len()), err)
	}
	p := parser{loader: l, text: source.String(), Decoder: xml.NewDecoder(strings.NewReader(source.String()))}
	if err = p.document(); err == nil {
		return nil
	}
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
		err = errors.New("broken XML: " + syntax.Msg)
	}
	return fmt.Errorf("%s:%d: %w", path, source.line(int(p.InputOffset())), err)
}

func (p *parser) document() error {
	for root := ""; ; {
		start := p.InputOffset()
		token, err := p.Token()
		switch {
		case errors.Is(err, io.EOF) && root == "":
			return errors.New("no <configuration> element")
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
		element, ok := token.(xml.StartElement)
		if !ok {
			continue
		}
		if root != "" {
			return fmt.Errorf("<%s> stands after the closing </%s>", element.Name.Local, root)
		}
		root = element.Name.Local
		if _, err := p.element(p.normalized(element, start), 0); err != nil {
			return err
		}
	}
}

var attributeSpaces = strings.NewReplacer("\r\n", " ", "\r", " ", "\n", " ", "\t", " ")

// normalized makes spaces of the tabs and line ends in the attributes of the tag that was just read
// from offset start. XML asks for that, and package xml leaves it out.
func (p *parser) normalized(element xml.StartElement, start int64) xml.StartElement {
	if tag := p.text[start:p.InputOffset()]; strings.ContainsAny(tag, "\r\n\t") {
		again, _ := xml.NewDecoder(strings.NewReader(attributeSpaces.Replace(tag))).RawToken()
		if again, ok := again.(xml.StartElement); ok {
			element.Attr = again.Attr
		}
	}
	return element
}

// content consumes the rest of the current element, and returns its text. visit must consume each
// child, and return the text of that.
func (p *parser) content(visit func(xml.StartElement) (string, error)) (string, error) {
	var text strings.Builder
	for {
		start := p.InputOffset()
		token, err := p.Token()
		if err != nil {
			return "", err
		}
		switch token := token.(type) {
		case xml.CharData:
			text.Write(token)
		case xml.StartElement:
			inner, err := visit(p.normalized(token, start))
			if err != nil {
				return "", err
			}
			text.WriteString(inner)
		case xml.EndElement:
			return text.String(), nil
		}
	}
}

// element consumes an element, and returns the text that it adds to an enclosing name or value.
func (p *parser) element(start xml.StartElement, depth int) (string, error) {
	if depth > maxNesting {
		return "", fmt.Errorf("elements nest more than %d deep", maxNesting)
	}
	switch start.Name.Local {
	case "property":
		return "", p.property(start, depth)
	case "include":
		return "", p.include(start, depth)
	}
	text, err := p.children(depth)
	// As in Hadoop, an empty name or value sets nothing, and spaces spoil a "true".
	switch kind := start.Name.Local; {
	case kind == "final":
		p.current.final = text == "true"
	case kind == "name" && text != "":
		p.current.name, p.current.hasName = text, true
	case kind == "value" && text != "":
		p.current.value, p.current.hasValue = text, true
	}
	return text, err
}

func (p *parser) children(depth int) (string, error) {
	return p.content(func(child xml.StartElement) (string, error) { return p.element(child, depth+1) })
}

func attribute(start xml.StartElement, name string) (string, bool) {
	for _, a := range start.Attr {
		if a.Name.Local == name {
			return a.Value, true
		}
	}
	return "", false
}

func (p *parser) property(start xml.StartElement, depth int) error {
	found := &p.current
	found.name, found.hasName = attribute(start, "name")
	found.value, found.hasValue = attribute(start, "value")
	final, _ := attribute(start, "final")
	found.final = final == "true"
	_, found.literal = attribute(start, literalAttribute)
	if _, err := p.children(depth); err != nil {
		return err
	}
	err := errors.Join(
		readExact(start, exactNameAttribute, &found.name, &found.hasName),
		readExact(start, exactValueAttribute, &found.value, &found.hasValue))
	if found.hasName {
		p.properties = append(p.properties, *found)
	}
	return err
}

func readExact(start xml.StartElement, name string, text *string, isSet *bool) (err error) {
	if escaped, ok := attribute(start, name); ok {
		*isSet = true
		*text, err = url.QueryUnescape(escaped)
	}
	return err
}

// include reads the file that an XInclude names or, if there is none, its fallback.
func (p *parser) include(start xml.StartElement, depth int) error {
	href, ok := attribute(start, "href")
	if !ok {
		return p.Skip()
	}
	path, err := localPath(p.dir, strings.TrimSpace(href))
	if err != nil {
		return err
	} else if slices.Contains(p.open, path) {
		return fmt.Errorf("%s includes itself", path)
	}
	included, readErr := p.read(path)
	if readErr == nil {
		if err := p.parse(path, included); err != nil {
			return fmt.Errorf("in the included file %w", err)
		}
	}
	fellBack := false
	_, err = p.content(func(child xml.StartElement) (string, error) {
		if child.Name.Local == "fallback" {
			if !errors.Is(readErr, fs.ErrNotExist) {
				return "", p.Skip()
			}
			fellBack = true
		}
		return p.element(child, depth+1)
	})
	if err == nil && readErr != nil && !fellBack {
		return fmt.Errorf("cannot include %q: %w", href, readErr)
	}
	return err
}

// localPath resolves a reference in a file of the folder dir. None may lead to the network.
func localPath(dir, reference string) (string, error) {
	path := reference
	if u, err := url.Parse(reference); err == nil && u.Scheme == "file" && (u.Host == "" || u.Host == "localhost") {
		path = u.Path + u.Opaque
	} else if strings.Contains(reference, "://") {
		return "", fmt.Errorf("cannot include %q: only local files can be included", reference)
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	return filepath.Clean(path), nil
}

package conf

import (
	"bytes"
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

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits on a file together with all that it includes.
const (
	maxBytes    = 64 << 20
	maxIncludes = 1000
	maxNesting  = 100
)

// A property is one <property> element.
type property struct {
	name, value       string
	hasName, hasValue bool
	final, literal    bool
}

// A loader gathers the properties of a file and of those it includes.
type loader struct {
	dir        string   // Hadoop resolves every href against the outermost file.
	open       []string // the files being read, outermost first
	bytesLeft  int64
	includes   int
	properties []property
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
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	content, err := io.ReadAll(io.LimitReader(file, l.bytesLeft+1))
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, err
	}
	l.bytesLeft -= int64(len(content))
	if l.bytesLeft < 0 {
		return nil, fmt.Errorf("%s: over the limit of %d MiB for a configuration file and its includes", path, maxBytes>>20)
	}
	return content, nil
}

// parse adds the properties of one file. Its errors start with the path and line.
func (l *loader) parse(path string, content []byte) error {
	l.open = append(l.open, filepath.Clean(path))
	defer func() { l.open = l.open[:len(l.open)-1] }()

	d := xml.NewDecoder(transform.NewReader(bytes.NewReader(content), unicode.BOMOverride(transform.Nop)))
	d.CharsetReader = func(label string, input io.Reader) (io.Reader, error) {
		if strings.HasPrefix(strings.ToLower(label), "utf-16") {
			return input, nil // Its byte order mark has had it decoded already.
		}
		return charset.NewReaderLabel(label, input)
	}
	err := l.document(d)
	if err == nil {
		return nil
	}
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
		return fmt.Errorf("%s:%d: broken XML: %s", path, syntax.Line, syntax.Msg)
	}
	line, _ := d.InputPos()
	return fmt.Errorf("%s:%d: %w", path, line, err)
}

func (l *loader) document(d *xml.Decoder) error {
	for root := ""; ; {
		token, err := d.Token()
		switch {
		case errors.Is(err, io.EOF) && root == "":
			return errors.New("no <configuration> element")
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
		start, ok := token.(xml.StartElement)
		if !ok {
			continue
		}
		if root != "" {
			return fmt.Errorf("<%s> stands after the closing </%s>", start.Name.Local, root)
		}
		root = start.Name.Local
		if err := l.element(d, start, 0); err != nil {
			return err
		}
	}
}

// eachChild visits the elements up to the end of the current one. visit must consume its element.
func eachChild(d *xml.Decoder, visit func(xml.StartElement) error) error {
	for {
		token, err := d.Token()
		if err != nil {
			return err
		}
		switch token := token.(type) {
		case xml.StartElement:
			if err := visit(token); err != nil {
				return err
			}
		case xml.EndElement:
			return nil
		}
	}
}

// element finds properties and includes at any depth and in any namespace, as Hadoop does.
func (l *loader) element(d *xml.Decoder, start xml.StartElement, depth int) error {
	switch {
	case depth > maxNesting:
		return fmt.Errorf("elements nest more than %d deep", maxNesting)
	case start.Name.Local == "property":
		return l.property(d, start, depth)
	case start.Name.Local == "include":
		return l.include(d, start, depth)
	}
	return eachChild(d, func(child xml.StartElement) error { return l.element(d, child, depth+1) })
}

func attribute(start xml.StartElement, name string) (string, bool) {
	for _, a := range start.Attr {
		if a.Name.Local == name {
			return a.Value, true
		}
	}
	return "", false
}

func (l *loader) property(d *xml.Decoder, start xml.StartElement, depth int) error {
	var p property
	p.name, p.hasName = attribute(start, "name")
	p.value, p.hasValue = attribute(start, "value")
	final, _ := attribute(start, "final")
	err := eachChild(d, func(child xml.StartElement) error {
		switch child.Name.Local {
		case "name":
			return readText(d, &p.name, &p.hasName)
		case "value":
			return readText(d, &p.value, &p.hasValue)
		case "final":
			return d.DecodeElement(&final, &child)
		}
		return l.element(d, child, depth+1)
	})
	if err != nil {
		return err
	}
	p.final = strings.TrimSpace(final) == "true"
	_, p.literal = attribute(start, literalAttribute)
	err = errors.Join(
		readExact(start, exactNameAttribute, &p.name, &p.hasName),
		readExact(start, exactValueAttribute, &p.value, &p.hasValue))
	if p.hasName {
		l.properties = append(l.properties, p)
	}
	return err
}

// readText consumes the current element. As in Hadoop, an empty one sets nothing.
func readText(d *xml.Decoder, text *string, isSet *bool) error {
	var content []byte
	for {
		token, err := d.Token()
		if err != nil {
			return err
		}
		switch token := token.(type) {
		case xml.CharData:
			content = append(content, token...)
		case xml.StartElement:
			return fmt.Errorf("<%s> stands inside a name or value: close that first, or write < as &lt;", token.Name.Local)
		case xml.EndElement:
			if len(content) > 0 {
				*text, *isSet = string(content), true
			}
			return nil
		}
	}
}

func readExact(start xml.StartElement, name string, text *string, isSet *bool) (err error) {
	if escaped, ok := attribute(start, name); ok {
		*isSet = true
		*text, err = url.QueryUnescape(escaped)
	}
	return err
}

// include reads the file that an XInclude names or, if there is none, its fallback.
func (l *loader) include(d *xml.Decoder, start xml.StartElement, depth int) error {
	href, ok := attribute(start, "href")
	if !ok {
		return d.Skip()
	}
	path, err := l.resolve(strings.TrimSpace(href))
	if err != nil {
		return err
	}
	content, readErr := l.read(path)
	if readErr == nil {
		if err := l.parse(path, content); err != nil {
			return fmt.Errorf("in the included file %w", err)
		}
		return d.Skip()
	}
	fellBack := false
	err = eachChild(d, func(child xml.StartElement) error {
		if child.Name.Local != "fallback" || !errors.Is(readErr, fs.ErrNotExist) {
			return d.Skip()
		}
		fellBack = true
		return l.element(d, child, depth+1)
	})
	if err == nil && !fellBack {
		return fmt.Errorf("cannot include %q: %w", href, readErr)
	}
	return err
}

func (l *loader) resolve(href string) (string, error) {
	path := href
	if u, err := url.Parse(href); err == nil && u.Scheme == "file" {
		path = u.Path + u.Opaque
	} else if strings.Contains(href, "://") {
		return "", fmt.Errorf("cannot include %q: only local files can be included", href)
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(l.dir, path)
	}
	if slices.Contains(l.open, filepath.Clean(path)) {
		return "", fmt.Errorf("%s includes itself", path)
	}
	if l.includes++; l.includes > maxIncludes {
		return "", fmt.Errorf("more than %d includes", maxIncludes)
	}
	return path, nil
}

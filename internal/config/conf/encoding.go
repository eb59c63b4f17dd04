package conf

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// wideStarts tell an encoding by a byte order mark, or by the "<" that a file without one starts with.
var wideStarts = []struct {
	marked, bare string
	encoding     encoding.Encoding
}{
	{"\xff\xfe\x00\x00", "<\x00\x00\x00", utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)},
	{"\x00\x00\xfe\xff", "\x00\x00\x00<", utf32.UTF32(utf32.BigEndian, utf32.UseBOM)},
	{"\xff\xfe", "<\x00", unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)},
	{"\xfe\xff", "\x00<", unicode.UTF16(unicode.BigEndian, unicode.UseBOM)},
}

var (
	declarationPattern = regexp.MustCompile(`<\?xml\s[^>]*\?>`)
	encodingPattern    = regexp.MustCompile(`\sencoding\s*=\s*["']([^"']*)`)
	latin1Pattern      = regexp.MustCompile(`(?i)^(iso[-_]?8859[-_]?1|latin1)$`)
)

// decode returns a file as UTF-8, with only the line ends of its XML declaration.
func decode(content []byte) (_ string, err error) {
	isDecoded := false
	for _, wide := range wideStarts {
		if !isDecoded && (bytes.HasPrefix(content, []byte(wide.marked)) || bytes.HasPrefix(content, []byte(wide.bare))) {
			if content, err = wide.encoding.NewDecoder().Bytes(content); err != nil {
				return "", err
			}
			isDecoded = true
		}
	}
	text := strings.TrimPrefix(string(content), "\ufeff")
	place := declarationPattern.FindStringIndex(text)
	if place == nil || strings.Contains(text[:place[0]], "<![CDATA[") {
		return text, nil
	}
	before, declaration := text[:place[0]], text[place[0]:place[1]]
	text = before + strings.Repeat("\n", strings.Count(declaration, "\n")) + text[place[1]:]
	match := encodingPattern.FindStringSubmatch(declaration)
	if match == nil || isDecoded {
		return text, nil
	}
	declared, name := charset.Lookup(match[1])
	switch {
	case declared == nil:
		return "", fmt.Errorf("unknown encoding %q", match[1])
	case strings.HasPrefix(name, "utf-"): // The first bytes have shown that it is no wider one.
		return text, nil
	case latin1Pattern.MatchString(match[1]): // Browsers take this name for Windows-1252.
		declared = charmap.ISO8859_1
	}
	return declared.NewDecoder().String(text)
}

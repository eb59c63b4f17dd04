package conf

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"
)

// Attributes of <property> that Java's parser passes over. The first two hold, percent-encoded,
// text that the elements cannot.
const (
	exactNameAttribute  = "howdah-name"
	exactValueAttribute = "howdah-value"
	literalAttribute    = "howdah-literal"
)

// WriteXML writes the configuration as a job.xml, with variables unexpanded as Hadoop leaves them.
// AddFile reads every name and value back exactly. Java reads U+FFFD in place of each character that
// XML cannot hold, and takes an empty value as unset.
func (c *Configuration) WriteXML(w io.Writer) error {
	var out bytes.Buffer
	out.WriteString(xml.Header + "<configuration>\n")
	for _, key := range slices.Sorted(maps.Keys(c.entries)) {
		e := c.entries[key]
		out.WriteString("<property")
		if key == "" || !fitsXML(key) {
			fmt.Fprintf(&out, ` %s="%s"`, exactNameAttribute, url.QueryEscape(key))
		}
		if e.value == "" || !fitsXML(e.value) {
			fmt.Fprintf(&out, ` %s="%s"`, exactValueAttribute, url.QueryEscape(e.value))
		}
		if e.literal && strings.Contains(e.value, "${") {
			fmt.Fprintf(&out, ` %s="true"`, literalAttribute)
		}
		fmt.Fprintf(&out, "><name>%s</name><value>%s</value>", escape(key), escape(e.value))
		if c.final[key] {
			out.WriteString("<final>true</final>")
		}
		out.WriteString("</property>\n")
	}
	out.WriteString("</configuration>\n")
	_, err := out.WriteTo(w)
	return err
}

func escape(text string) string {
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(text)) // A Builder never fails.
	return escaped.String()
}

// fitsXML reports whether XML 1.0 has a spelling for every character of text.
func fitsXML(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool {
		return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xfffe || r == 0xffff
	})
}

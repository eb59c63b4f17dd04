package conf_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/howdah/howdah/internal/config/conf"
)

func doctype(declarations ...string) string {
	return "<!DOCTYPE configuration [\n" + strings.Join(declarations, "\n") + "\n]>\n"
}

func core(text string) files { return files{"core-site.xml": text} }

type values = map[string]string

// oddSites hold what Hadoop reads from them, as TestOracleOddSites confirms.
var oddSites = []struct {
	name  string
	files files
	want  values
}{
	{"entities", core(`<?xml version="1.0"?>` + doctype(
		`<!-- it's <!ENTITY host "old"> -->`, `<!ELEMENT name (#PCDATA)>`, `<!ENTITY url 'hdfs://&host;:&#56;0&#x32;0'>`, `<!ENTITY host "nn">`, `<!ENTITY host "late">`,
		`<!ENTITY odd "a>b &amp; &#38;#60; ]'">`, `<!ENTITY none "">`, `<!ENTITY quote '"'>`) +
		site(property("a", "&url;"), property("b", "&odd;&none;<![CDATA[&host;]]><!-- &absent; -->&lt;"), `<property name='&host;' value="&quote;&odd;>"/>`)),
		values{"a": "hdfs://nn:8020", "b": "a>b & < ]'&host;<", "nn": `"a>b & < ]'>`}},
	{"an entity of elements", core(doctype(`<!ENTITY v "1">`, `<!ENTITY p "<property name='a' value='&v;'/>">`) + site("&p;")), values{"a": "1"}},
	{"entities in files", files{
		"core-site.xml":  doctype(`<!ENTITY % common SYSTEM "sub/common.ent">`, `%common;`, `<!ENTITY v "2">`) + site(property("a", "1"), "&mounts;"),
		"sub/common.ent": `<!ENTITY % word "thr"><!ENTITY w "%word;ee"><![IGNORE[<!ENTITY v "no">]]><!ENTITY mounts PUBLIC "-//x" "mounts.xml">`,
		"sub/mounts.xml": `<?xml version="1.0" encoding="ISO-8859-1"?>` + property("a", "&v;\xe9") + property("b", "&w;"),
	}, values{"a": "2é", "b": "three"}},
	{"a DTD in a file", files{
		"core-site.xml": `<!DOCTYPE configuration SYSTEM "site.dtd" [<!ENTITY a "inner">]>` + site(property("a", "&a; &b;")),
		"site.dtd":      `<!ENTITY a "outer"><![INCLUDE[<!ENTITY b "B">]]>`,
	}, values{"a": "inner B"}},
	{"a final with spaces", core(site("<property><name>a</name><value>1</value><final> true </final></property>", property("a", "2"))), values{"a": "2"}},
	{"markup in a value", core(site(property("a", "x<b>y</b>z"))), values{"a": "xyz"}},
	{"a value in a description", core(site("<property><name>a</name><value>1</value><description>Not <value>2</value></description></property>")), values{"a": "2"}},
	{"a property in a property", core(site("<property><name>a</name><value>1</value>" + property("b", "2") + "</property>")), values{"b": "2"}},
	{"line ends in an attribute", core(site("<property name='a' value='1,\r\n\t2&#10;'/>")), values{"a": "1,  2\n"}},
	{"XML 1.1", core(`<?xml version="1.1" standalone="yes"?>` + site(property("a", "1"))), values{"a": "1"}},
	{"a declaration as a value", core(site(property("a", `<![CDATA[<?xml version="1.0"?>]]>`))), values{"a": `<?xml version="1.0"?>`}},
	{"Latin-1", core(`<?xml version='1.0' encoding='iso-8859-1'?>` + site(property("a", "\x80"))), values{"a": "\u0080"}},
	{"Windows", core(`<?xml version="1.0" encoding="Cp1252"?>` + site(property("a", "\x80"))), values{"a": "€"}},
	{"bare UTF-16", core(must(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(
		`<?xml version="1.0" encoding="UTF-16LE"?>` + site(property("a", "é"))))), values{"a": "é"}},
	{"UTF-32", core(must(utf32.UTF32(utf32.BigEndian, utf32.UseBOM).NewEncoder().String(site(property("a", "é"))))), values{"a": "é"}},
}

func TestOddSites(t *testing.T) {
	for _, odd := range oddSites {
		t.Run(odd.name, func(t *testing.T) { wantSettings(t, must(conf.Load(write(t, odd.files))), odd.want) })
	}
}

// chain declares e0 as text, and each of the next as some references to the one before.
func chain(text string, length, references int) string {
	declarations := []string{`<!ENTITY e0 "` + text + `">`}
	for i := 1; i < length; i++ {
		declarations = append(declarations, fmt.Sprintf(`<!ENTITY e%d "%s">`, i, strings.Repeat(fmt.Sprintf("&e%d;", i-1), references)))
	}
	return doctype(declarations...) + site(property("a", fmt.Sprintf("&e%d;", length-1)))
}

func TestEntitiesAreBounded(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{chain("x", 500, 1), ""},
		{chain("x", 501, 1), "nest more than 500 deep"},
		{chain("x", 2, 99_999), ""},
		{chain("x", 2, 100_000), "more than 100000 times"},
		{chain("", 30, 10), "more than 100000 times"},
		{chain(strings.Repeat("x", 1<<16), 2, 1024), "over the limit of 64 MiB"},
		{doctype(`<!ENTITY a "&b;">`, `<!ENTITY b "&a;">`) + site("&a;"), "core-site.xml:6: the entity &a; refers to itself"},
		{doctype(`<!ENTITY % p "&#37;p;">%p;`) + site("&a;"), "%p; refers to itself"},
		{doctype(`<!ENTITY a SYSTEM "absent.xml">`) + site("&a;"), "absent.xml"},
		{doctype("<!ENTITY a '\n\n'>") + site("&a;&a;", "&b;"), "core-site.xml:8: the entity &b; is not declared"},
		{doctype("<!ENTITY a '\n\n'>") + site("&a;&a;", "</a>"), "core-site.xml:8: broken XML"},
	} {
		if _, err := load(t, core(c.text)); (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%.60q: got %v, want %q", c.text, err, c.want)
		}
	}
}

func TestEntitiesStayOffTheNetwork(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was asked for", r.URL) }))
	defer server.Close()
	remote := `SYSTEM "` + server.URL + `/x"`
	for _, text := range []string{
		doctype("<!ENTITY a "+remote+">") + site("&a;"),
		doctype("<!ENTITY % p "+remote+">%p;") + site("&a;"),
		"<!DOCTYPE configuration " + remote + ">" + site("&a;"),
		doctype("<!ENTITY a "+strings.Replace(remote, "http", "file", 1)+">") + site("&a;"),
	} {
		if _, err := load(t, core(text)); err == nil || !strings.Contains(err.Error(), "only local files") {
			t.Errorf("%s: got %v", text, err)
		}
	}
	unneeded := "<!DOCTYPE configuration " + remote + ` [<!ENTITY a "1">]>` + site(property("a", "&a;&amp;"))
	wantSettings(t, must(load(t, core(unneeded))), values{"a": "1&"})
}

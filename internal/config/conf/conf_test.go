package conf_test

import (
	"bytes"
	"maps"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/howdah/howdah/internal/config/conf"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type files map[string]string

func load(t *testing.T, content files) (*conf.Configuration, error) {
	return conf.Load(writeIn(t, filepath.Join(t.TempDir(), "a b#%"), content))
}

func write(t *testing.T, content files) string { return writeIn(t, t.TempDir(), content) }

func writeIn(t *testing.T, dir string, content files) string {
	for name, text := range content {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func site(body ...string) string {
	return "<configuration xmlns:xi=\"http://www.w3.org/2001/XInclude\">\n" + strings.Join(body, "\n") + "\n</configuration>\n"
}

func property(name, value string) string {
	return "<property><name>" + name + "</name><value>" + value + "</value></property>"
}

func wantSettings(t *testing.T, c *conf.Configuration, want map[string]string) {
	t.Helper()
	got := c.Settings()
	if delete(got, "hadoop.tmp.dir"); !maps.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestLaterFilesWinUnlessFinal(t *testing.T) {
	c := must(load(t, files{
		"core-site.xml": site(property("a", "core"), property("kept", "core"), property("fs.default.name", "hdfs://nn"),
			`<property name="io.sort.mb" value="5" final="true"/>`,
			"<property><name>barred</name><final>true</final></property>"),
		"mapred-site.xml": site(property("a", " mapred "), property("kept", ""), property("barred", "x"),
			property("mapreduce.task.io.sort.mb", "9"), `<property name="empty" value=""/>`, "<property><value>no name</value></property>"),
		"other-site.xml": "not read",
	}))
	wantSettings(t, c, map[string]string{"a": " mapred ", "kept": "core", "fs.defaultFS": "hdfs://nn", "mapreduce.task.io.sort.mb": "5", "empty": ""})
	if !c.IsFinal("mapreduce.task.io.sort.mb") || !c.IsFinal("io.sort.mb") || c.IsFinal("a") {
		t.Error("wrong keys are final")
	}
}

func TestSetters(t *testing.T) {
	c := conf.New()
	c.Set(" mapred.reduce.tasks ", "3")
	c.SetDefault("mapreduce.job.reduces", "1")
	c.SetDefault("mapred.max.split.size", "7")
	c.Set("mapred.output.compress", "true")
	before := c.Clone()
	c.Unset("mapreduce.output.fileoutputformat.compress")
	path := filepath.Join(t.TempDir(), "more.xml")
	if err := os.WriteFile(path, []byte(site(property("mapred.reduce.tasks", "8"), property("mapred.max.split.size", "8"))), 0o644); err != nil {
		t.Fatal(err)
	}
	if err := c.AddFile(path); err != nil {
		t.Fatal(err)
	}
	const reduces, maxSize = "mapreduce.job.reduces", "mapreduce.input.fileinputformat.split.maxsize"
	wantSettings(t, c, map[string]string{reduces: "3", maxSize: "8"})
	wantSettings(t, before, map[string]string{reduces: "3", maxSize: "7", "mapreduce.output.fileoutputformat.compress": "true"})
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := site(property("name", "café\nau lait"))
	declared := func(encoding string) string {
		return `<?xml version="1.0" encoding="` + encoding + `"?>` + "\n" + clean
	}
	utf16 := func(order unicode.Endianness, text string) string {
		return must(unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text))
	}
	for name, text := range map[string]string{
		"byte order mark":  "\ufeff" + declared("utf-8"),
		"CRLF":             strings.ReplaceAll(declared("UTF-8"), "\n", "\r\n"),
		"Latin-1":          strings.ReplaceAll(declared("ISO-8859-1"), "é", "\xe9"),
		"UTF-16LE":         utf16(unicode.LittleEndian, declared("UTF-16")),
		"UTF-16BE":         utf16(unicode.BigEndian, clean),
		"blank first line": "\n " + declared("UTF-8"),
		"stylesheet":       `<?xml-stylesheet type="text/xsl" href="configuration.xsl"?><!DOCTYPE configuration>` + clean + "<!-- end -->",
		"spaces, comments": site("<!-- " + property("old", "x") + " --><property >\n<description>See <b>this</b></description>" +
			"<value>caf&#233;<!-- no --><![CDATA[\nau]]> lait</value>\n<name>\n\tname </name></property>"),
	} {
		t.Run(name, func(t *testing.T) {
			wantSettings(t, must(load(t, files{"yarn-site.xml": text})), map[string]string{"name": "café\nau lait"})
		})
	}
}

func TestInclude(t *testing.T) {
	fallback := func(href, key string) string {
		return `<xi:include href="` + href + `"><xi:fallback>` + property(key, "fallback") + "</xi:fallback></xi:include>"
	}
	c := must(load(t, files{
		"core-site.xml": site(property("a", "first"), fallback("sub/one.xml", "unused"), property("b", "last"), fallback("absent.xml", "c")),
		"sub/one.xml":   site(property("a", "one"), property("b", "one"), `<xi:include href="sub/two.xml"/>`),
		"sub/two.xml":   property("d", "two"),
	}))
	wantSettings(t, c, map[string]string{"a": "one", "b": "last", "c": "fallback", "d": "two"})
}

func TestBadFiles(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{"", "core-site.xml:1: no <configuration>"},
		{site(property("a", "x"), property("b", "x&y")), "core-site.xml:3: broken XML"},
		{site("<property><name>a</name>"), "core-site.xml:3: broken XML"},
		{"<configuration>\n", "core-site.xml:2: broken XML"},
		{site(property("a", "caf\xe9")), "core-site.xml:2: broken XML: invalid UTF-8"},
		{site(property("a", "<host>:80")), "core-site.xml:2: broken XML: element <host>"},
		{site() + property("a", "b"), "core-site.xml:4: <property> stands after the closing </configuration>"},
		{`<?xml version="1.0" encoding="klingon"?>` + site(), "klingon"},
		{site(`<xi:include href="absent.xml"/>`), `core-site.xml:2: cannot include "absent.xml"`},
		{site(`<xi:include href="./core-site.xml"/>`), "includes itself"},
		{site(`<xi:include href="broken.xml"><xi:fallback/></xi:include>`), "broken.xml:1: broken XML"},
		{site(`<xi:include href="http://example.invalid/a.xml"/>`), "only local files"},
		{site(strings.Repeat(`<xi:include href="fine.xml"/>`, 1001)), "more than 1000 includes"},
		{strings.Repeat("<a>", 1000), "more than 100 deep"},
	} {
		_, err := load(t, files{"core-site.xml": c.text, "broken.xml": "<", "fine.xml": site()})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.80q: got %v, want %q", c.text, err, c.want)
		}
	}
	for _, dir := range []string{"no-such-folder", "conf.go"} {
		if _, err := conf.Load(dir); err == nil || !strings.Contains(err.Error(), dir) {
			t.Errorf("Load(%q): %v", dir, err)
		}
	}
}

func TestExpansion(t *testing.T) {
	t.Setenv("HOWDAH_SET", "set")
	t.Setenv("HADOOP_OPTS", "-Xmx1g -Dhdp.version=2.6")
	t.Setenv("HADOOP_CLIENT_OPTS", "-Dhdp.version=3.1")
	t.Setenv("HOWDAH_EMPTY", "")
	c := conf.New()
	for key, value := range map[string]string{"a": "A", "b": "${a}B", "xA": "nested", "self": "${self}!", "ping": "${pong}", "pong": "${ping}", "fs.defaultFS": "fs"} {
		c.Set(key, value)
	}
	for written, want := range map[string]string{
		"${b}/${a}": "AB/A", "${x${a}}": "nested", "${fs.default.name}": "fs",
		"${a}${unbound}${a}": "A${unbound}${a}", "${} ${ a} $a ${a} ${a": "${} ${ a} $a A ${a",
		"${a}${self}": "${a}${self}", "${ping}": "${ping}",
		"${env.HOWDAH_SET}": "set", "${env.HOWDAH_UNSET}": "${env.HOWDAH_UNSET}",
		"${env.HOWDAH_EMPTY:-d}": "d", "${env.HOWDAH_EMPTY-d}": "", "${env.HOWDAH_UNSET-d-e}": "d-e", "${env.HOWDAH_SET:-d}": "set",
		"${hadoop.tmp.dir}/x":                  "/tmp/hadoop-" + must(user.Current()).Username + "/x",
		"${yarn.nodemanager.recovery.enabled}": "false", "${hdp.version}": "3.1",
		"${java.io.tmpdir}": os.TempDir(),
	} {
		c.Set("key", written)
		if got, _ := c.Get("key"); got != want {
			t.Errorf("%s is %q, want %q", written, got, want)
		}
	}
}

func TestOnlyThePropertiesInUseAreKept(t *testing.T) {
	t.Setenv("HADOOP_OPTS", "-Dstack.dir=/hdp/${hdp.version} -Dhdp.version=3.1 -Dmy.token=secret")
	c := conf.New()
	c.Set("jars", "${stack.dir}/*")
	c.SetLiteral("path", "${my.token}")
	c.KeepProperties()
	t.Setenv("HADOOP_OPTS", "")
	wantSettings(t, throughXML(t, c), map[string]string{"jars": "/hdp/3.1/*", "path": "${my.token}", "stack.dir": "/hdp/3.1", "hdp.version": "3.1"})
}

func TestOnlyTheProgramIsWarnedOfValuesWithoutEffect(t *testing.T) {
	c := must(load(t, files{"mapred-site.xml": site(property("mapreduce.reduce.shuffle.fetch.retry.enabled", "1"))}))
	c.Set("mapred.output.compress", "yes")
	if got := c.Warnings(); len(got) != 1 || !strings.Contains(got[0], `fileoutputformat.compress is "yes"`) {
		t.Errorf("got %q", got)
	}
}

func TestCheckLiteral(t *testing.T) {
	c := conf.New()
	c.Set("bound", "x")
	for value, safe := range map[string]bool{
		"/a b/<é>\r\n$": true, "/${x}/${user.name}": true,
		"/${bound}": false, "/${user.name}": false, "/${env.HOME}": false, "\x01": false, "\xff": false,
	} {
		c.SetLiteral("path", value)
		if err := c.CheckLiteral("path"); (err == nil) != safe {
			t.Errorf("%q: %v", value, err)
		}
	}
}

func throughXML(t *testing.T, c *conf.Configuration) *conf.Configuration {
	var out bytes.Buffer
	if err := c.WriteXML(&out); err != nil {
		t.Fatal(err)
	}
	return must(load(t, files{"core-site.xml": out.String()}))
}

func FuzzLiteralsSurviveXML(f *testing.F) {
	for _, text := range []string{"", " a ", "\x01", "\r\n", "\x00\xff\uffff+%41\"", "${user.name}", "</value>]]>&amp;", "🐘\u0085"} {
		f.Add("key", text)
		f.Add(text, text)
	}
	f.Fuzz(func(t *testing.T, key, value string) {
		c := conf.New()
		c.SetLiteral(key, value)
		if got, ok := throughXML(t, throughXML(t, c)).Get(key); !ok || got != value {
			t.Errorf("%q=%q came back as %q, %v", key, value, got, ok)
		}
	})
}

func FuzzLoad(f *testing.F) {
	f.Add(site(property("a", "${b}"), `<property name="b" value="${user.name}" final="true"/>`))
	f.Add(`<?xml version="1.0" encoding="ISO-8859-1"?>` + site(`<property howdah-value="%01"><name>a</name><final>true</final></property>`))
	f.Add(site(`<xi:include href="absent.xml"><xi:fallback>` + property("a", "b") + "</xi:fallback></xi:include>"))
	f.Add(doctype(`<!ENTITY % p "<!ENTITY a 'x'>">%p;<!ENTITY b "&a;<i/>">`) + site(`<property name="&a;"><value>&b;</value></property>`))
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Count(text, "href") != strings.Count(text, `href="absent.xml"`) || strings.Contains(text, "\x00") ||
			strings.Contains(text, "SYSTEM") || strings.Contains(text, "PUBLIC") || strings.Contains(text, "ENTITY") && strings.Contains(text, "&#") {
			t.Skip("it might include a file from outside its folder")
		}
		c, err := load(t, files{"core-site.xml": text})
		if err != nil {
			if !strings.Contains(err.Error(), "core-site.xml:") {
				t.Errorf("no file and line in %q", err)
			}
			return
		}
		if got, want := throughXML(t, c).Settings(), c.Settings(); !maps.Equal(got, want) {
			t.Errorf("%q came back as %q", want, got)
		}
	})
}

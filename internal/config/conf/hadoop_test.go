//go:build cluster

package conf_test

import (
	"bytes"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/howdah/howdah/internal/config/conf"
)

// javaReads returns what Hadoop's Configuration makes of a file, and what we do.
func javaReads(t *testing.T, content string) (map[string]string, *conf.Configuration) {
	path := filepath.Join(t.TempDir(), "core-site.xml")
	must(path, os.WriteFile(path, []byte(content), 0o644))
	jars := strings.TrimSpace(string(must(exec.Command("../../../testdata/cluster/cluster", "jars").Output())))
	java := exec.CommandContext(t.Context(), "java", "-XX:TieredStopAtLevel=1", "-cp", jars, "testdata/PrintConf.java", path)
	java.Stderr = t.Output()
	values := map[string]string{}
	for key, value := range must(url.ParseQuery(string(must(java.Output())))) {
		values[key] = value[0]
	}
	return values, must(conf.Load(filepath.Dir(path)))
}

func TestOracleWeReadAsHadoopDoes(t *testing.T) {
	t.Setenv("HOWDAH_EMPTY", "")
	theirs, ours := javaReads(t, "\ufeff"+site(
		`<property name="a" value="A" final="true"/>`, property("a", "late"), property("\r\n b ", " ${a}\r\nB<!-- c --><![CDATA[<]]>"),
		property("mapred.reduce.tasks", "3"), property("renamed", "${mapred.reduce.tasks}"), property("empty", ""), `<property name="blank" value=""/>`,
		property("xA", "nested"), property("c", "${x${a}} ${} ${ a} ${unbound} ${a}"), property("self", "${a}${self}"),
		property("env", "${env.HOWDAH_EMPTY:-d}|${env.HOWDAH_EMPTY-d}|${env.HOWDAH_UNSET-d-e}|${user.name}|${env.HOWDAH_UNSET}"),
		`<xi:include href="absent.xml"><xi:fallback>`+property("fell", "back")+"</xi:fallback></xi:include>"))
	wantSettings(t, ours, theirs)
}

func TestOracleHadoopReadsWhatWeWrite(t *testing.T) {
	c := conf.New()
	values := []string{"\r\n", " a\tb ", "</value>&amp;]]>\"", "🐘\u0085\u2028", "/out/${x}/${user.name}", "/out/${user.name}", "\x01", "\xff\x00\uffff"}
	for i, value := range values {
		c.SetLiteral(string(rune('a'+i)), value)
	}
	var file bytes.Buffer
	theirs, _ := javaReads(t, must(&file, c.WriteXML(&file)).String())
	for i, value := range values {
		key := string(rune('a' + i))
		if err := c.CheckLiteral(key); (theirs[key] == value) != (err == nil) {
			t.Errorf("Hadoop reads %q as %q, and CheckLiteral says %v", value, theirs[key], err)
		}
	}
}

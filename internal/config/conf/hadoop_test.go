//go:build cluster

package conf_test

import (
	"bytes"
	"fmt"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/howdah/howdah/internal/config/conf"
	"github.com/howdah/howdah/internal/config/setting"
)

// askJava returns the answers of testdata/PrintConf.java.
func askJava(t *testing.T, questions ...string) (answers []map[string]string) {
	jars := strings.TrimSpace(string(must(exec.Command("../../../testdata/cluster/cluster", "jars").Output())))
	java := exec.CommandContext(t.Context(), "java", append([]string{"-XX:TieredStopAtLevel=1", "-cp", jars, "testdata/PrintConf.java"}, questions...)...)
	java.Stderr = t.Output()
	for line := range strings.Lines(string(must(java.Output()))) {
		values := map[string]string{}
		for key, value := range must(url.ParseQuery(strings.TrimSpace(line))) {
			values[key] = value[0]
		}
		answers = append(answers, values)
	}
	if len(answers) != len(questions) {
		t.Fatalf("got %d answers to %d questions", len(answers), len(questions))
	}
	return answers
}

// javaReads returns what Hadoop's Configuration makes of a file, and what we do.
func javaReads(t *testing.T, content string) (map[string]string, *conf.Configuration) {
	dir := write(t, files{"core-site.xml": content})
	return askJava(t, filepath.Join(dir, "core-site.xml"))[0], must(conf.Load(dir))
}

func TestOracleOddSites(t *testing.T) {
	var paths []string
	for _, odd := range oddSites {
		paths = append(paths, filepath.Join(write(t, odd.files), "core-site.xml"))
	}
	for i, theirs := range askJava(t, paths...) {
		if odd := oddSites[i]; !maps.Equal(theirs, odd.want) {
			t.Errorf("%s: Hadoop reads %q, not %q", odd.name, theirs, odd.want)
		}
	}
}

func TestOracleKnowsOurOldNamesAndDefaults(t *testing.T) {
	answers := askJava(t, "renamed", "defaults")
	// The rest are for daemons, or for Pipes. A job may well use such a name as session.id for its own ends.
	matters := func(old, current string) bool {
		isRead := slices.ContainsFunc(setting.All(), func(d setting.Declaration) bool { return d.Key == current })
		isForJobs := strings.HasPrefix(current, "mapred") || strings.HasPrefix(current, "dfs.client")
		return (isRead || isForJobs) && old != "user.name" && !strings.Contains(old, ".pipes.")
	}
	for old, current := range answers[0] {
		if matters(old, current) && !slices.Contains(strings.Split(current, ","), conf.CurrentName(old)) {
			t.Errorf("%s %s is missing", old, current)
		}
	}
	for line := range strings.Lines(string(must(os.ReadFile("defaults.txt")))) {
		if key, value, _ := strings.Cut(strings.TrimSpace(line), " "); answers[1][key] != value {
			t.Errorf("Hadoop's default for %s is %q, not %q", key, answers[1][key], value)
		}
	}
}

// We may accept more than Java does, but nothing less.
func TestOracleValuesAreReadAsInJava(t *testing.T) {
	show := func(value float64, err error) string { return fmt.Sprint(value, err) }
	ours := map[string]func(text string) string{
		"flag": func(text string) string {
			return fmt.Sprint(setting.MarkSuccess.Get(setting.Values{setting.MarkSuccess.Key: text}))
		},
		"whole": func(text string) string {
			n, err := setting.MinSplitSize.Get(setting.Values{setting.MinSplitSize.Key: text})
			return show(float64(n), err)
		},
		"number": func(text string) string {
			return show(setting.VirtualRatio.Get(setting.Values{setting.VirtualRatio.Key: text}))
		},
		"memory": func(text string) string {
			n, err := setting.MapMB.Or(0).Get(setting.Values{"mapreduce.map.resource.memory-mb": text})
			return show(float64(n), err)
		},
	}
	var questions []string
	for kind := range ours {
		for _, text := range []string{
			"true", " FALSE\n", "no", "${x}", "0", "1", "+7", "-7", "010", " 12\t", "0x1F", "0XaB", "-0x10", "9223372036854775807", "2.5", ".5", "5.", "1e3", "0.7f", "2D",
			"0x1p3", "0x1.8p1f", "Infinity", "NaN", "3Gi", "3 Gi", "3G", "1500M", "2000000k", "4096Ki", "1Ti", "3m", "1000Mi",
		} {
			if kind != "memory" || len(text) < 10 { // No container is that large.
				questions = append(questions, kind+"="+text)
			}
		}
	}
	for i, answer := range askJava(t, questions...) {
		kind, text, _ := strings.Cut(questions[i], "=")
		want, isAccepted := answer["value"]
		if n, err := strconv.ParseFloat(want, 64); err == nil {
			want = fmt.Sprint(n)
		}
		if got := ours[kind](text); isAccepted && got != want+" <nil>" {
			t.Errorf("%q: Hadoop reads %s, and we %s", questions[i], want, got)
		} else if !isAccepted && (text == "1" || text == "0") {
			t.Errorf("%q: %v", questions[i], answer)
		}
	}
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

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// TestTutorial follows the page's code blocks by the words after their fences: it saves each
// "file=NAME", runs each "sh", which may be marked "fails", and finds each "output" in what was last
// printed, where "…" stands for any text. The "bash" block needs a cluster.
func TestTutorial(t *testing.T) {
	if testing.Short() {
		t.Skip("builds a module")
	}
	page, err := os.ReadFile("../../docs/tutorial.md")
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("HADOOP_CONF_DIR", "")
	dir, pwdFile := t.TempDir(), filepath.Join(t.TempDir(), "pwd")
	var printed []byte
	blocks := regexp.MustCompile("(?s)```(\\w+) ?([^\n]*)\n(.*?)```").FindAllStringSubmatch(string(page), -1)
	for _, block := range blocks {
		language, mark, body := block[1], block[2], block[3]
		switch name, isFile := strings.CutPrefix(mark, "file="); {
		case isFile:
			if err := os.WriteFile(filepath.Join(dir, name), []byte(body), 0o666); err != nil {
				t.Fatal(err)
			}
		case mark == "output":
			if !regexp.MustCompile(strings.ReplaceAll(regexp.QuoteMeta(body), "…", ".*")).Match(printed) {
				t.Errorf("the page shows\n%s\nbut the commands printed\n%s", body, printed)
			}
		case language == "sh":
			shell := exec.CommandContext(t.Context(), "sh", "-ec", body+`printf %s "$PWD" >"$0"`, pwdFile)
			shell.Dir = dir
			if printed, err = shell.CombinedOutput(); (err != nil) != (mark == "fails") {
				t.Fatalf("%s\nended with %v:\n%s", body, err, printed)
			}
			t.Logf("%s\n%s", body, printed)
			last, err := os.ReadFile(pwdFile)
			if err != nil {
				t.Fatal(err)
			}
			dir = string(last)
		}
	}
	if filepath.Base(dir) != "weather" {
		t.Errorf("the page's %d blocks ended in %s", len(blocks), dir)
	}
}

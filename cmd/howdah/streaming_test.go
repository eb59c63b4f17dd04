package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// TestStreamingPage saves the page's files and runs its "sh" blocks, the last of which compares the port's output.
func TestStreamingPage(t *testing.T) {
	if _, err := exec.LookPath("python3"); err != nil || testing.Short() {
		t.Skip("runs Python, and builds a module")
	}
	page, err := os.ReadFile("../../docs/streaming.md")
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("HADOOP_CONF_DIR", "")
	dir := t.TempDir()
	run := func(script string) {
		shell := exec.CommandContext(t.Context(), "sh", "-ec", script)
		shell.Dir = dir
		if printed, err := shell.CombinedOutput(); err != nil {
			t.Fatalf("%s\nended with %v:\n%s", script, err, printed)
		}
	}
	run("howdah new count; rm count/main_test.go")
	for _, block := range regexp.MustCompile("(?s)```(\\w+)(?: file=(\\S+))?\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		if block[1] == "sh" {
			run(block[3])
		} else if block[2] != "" {
			if err := os.WriteFile(filepath.Join(dir, block[2]), []byte(block[3]), 0o666); err != nil {
				t.Fatal(err)
			}
		}
	}
	if ported, err := os.ReadFile(filepath.Join(dir, "ported/part-r-00000")); string(ported) != "be\t2\nnot\t1\nor\t1\nto\t2\n" {
		t.Errorf("the port wrote %q, %v", ported, err)
	}
}

func TestSplitPaths(t *testing.T) {
	for list, want := range map[string]string{"a": "a", "a,,b,": "a b", "a/{b,{c,d}},e": "a/{b,{c,d}} e", "a{b,c": "a{b,c"} {
		if got := splitPaths(list); !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("%s: got %q", list, got)
		}
	}
}

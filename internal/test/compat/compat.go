// Package compat guards what a release freezes: the Go API, the command line, the settings, and the
// files that users stored. See docs/development.md.
package compat

import (
	"errors"
	"flag"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "add what is new to the listings")

// CheckListing compares lines, each one promise to users, with those in a file. Under -update it
// adds the new ones. It never drops any: that takes an edit of the file, which a review will see.
func CheckListing(t *testing.T, file string, lines []string) {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.Fatal(err)
	}
	listed := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
	for _, line := range listed {
		if !slices.Contains(lines, line) {
			t.Errorf("gone or changed, which breaks users: %s", line)
		}
	}
	if *update {
		all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(listed, lines))))
		if err := os.WriteFile(file, []byte(strings.Join(all, "\n")+"\n"), 0o666); err != nil {
			t.Fatal(err)
		}
		return
	}
	for _, line := range lines {
		if !slices.Contains(listed, line) {
			t.Errorf("not in %s; if it is to be kept for ever, run this test with -update: %s", file, line)
		}
	}
}

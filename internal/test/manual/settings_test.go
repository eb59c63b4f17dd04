package manual_test

import (
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/howdah/howdah/internal/test/compat"
)

var (
	keyInCode = regexp.MustCompile(`"(howdah(?:\.[a-z]+)+\.?)"`)
	keyInDocs = regexp.MustCompile(`\bhowdah(?:\.[a-z]+)+\.?`)
)

// isForUsers leaves out what the submitter tells its tasks, and two names that only look like settings.
func isForUsers(key string) bool {
	return !strings.HasPrefix(key, "howdah.job.") && key != "howdah.identity" && key != "howdah.settings"
}

// keysInCode returns Howdah's own settings. One that ends in a dot is the start of a family.
func keysInCode(t *testing.T) []string {
	keys := map[string]bool{}
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == "testdata" || entry.Name() == ".git":
			return fs.SkipDir
		case strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go"):
			for _, match := range keyInCode.FindAllStringSubmatch(read(t, path), -1) {
				if isForUsers(match[1]) {
					keys[match[1]] = true
				}
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return slices.Sorted(maps.Keys(keys))
}

func TestReferenceNamesEverySettingAndNoOther(t *testing.T) {
	inCode, inDocs := keysInCode(t), keyInDocs.FindAllString(read(t, root+"/docs/settings.md"), -1)
	for _, key := range inCode {
		if !slices.Contains(inDocs, key) {
			t.Errorf("docs/settings.md lacks %s", key)
		}
	}
	for _, key := range inDocs {
		if isForUsers(key) && !slices.Contains(inCode, key) {
			t.Errorf("docs/settings.md has %s, and the code does not", key)
		}
	}
}

func TestSettingListing(t *testing.T) { compat.CheckListing(t, "testdata/settings.txt", keysInCode(t)) }

package manual_test

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/test/compat"
)

func TestReferenceIsWhatIsDeclared(t *testing.T) {
	const page, marker = root + "/docs/settings.md", "<!-- The rest is generated from internal/config/setting. -->\n"
	current := read(t, page)
	introduction, _, _ := strings.Cut(current, marker)
	want := introduction + marker
	for _, section := range setting.Sections() {
		want += "\n## " + section.Title + "\n\n| Setting | Default | Meaning |\n|---|---|---|\n"
		var asInHadoop []string
		for _, d := range section.Declared {
			if strings.HasSuffix(d.Key, ".") {
				d.Key += "NAME"
			}
			if d.IsAsInHadoop {
				asInHadoop = append(asInHadoop, "`"+d.Key+"`")
			} else {
				want += strings.ReplaceAll(fmt.Sprintf("| `%s` | %s | %s |\n", d.Key, d.Default, d.Meaning), "|  |", "| |")
			}
		}
		if len(asInHadoop) > 0 {
			want += "\nAs in Hadoop: " + strings.Join(asInHadoop, ", ") + ".\n"
		}
	}
	if flag.Lookup("update").Value.String() == "true" {
		if err := os.WriteFile(page, []byte(want), 0o666); err != nil {
			t.Fatal(err)
		}
	} else if current != want {
		t.Error("docs/settings.md is out of date; run this test with -update")
	}
}

func TestSettingListing(t *testing.T) {
	var own []string
	for _, section := range setting.Sections() {
		for _, d := range section.Declared {
			if strings.HasPrefix(d.Key, "howdah.") {
				own = append(own, d.Key)
			}
		}
	}
	compat.CheckListing(t, "testdata/settings.txt", own)
}

func TestTheManualNamesOnlySettingsThatExist(t *testing.T) {
	pages, _ := filepath.Glob(root + "/docs/*.md")
	for _, page := range append(pages, root+"/README.md") {
		for _, key := range regexp.MustCompile(`\bhowdah(?:\.[a-z]+){2,}(\.NAME)?`).FindAllString(read(t, page), -1) {
			for _, warning := range setting.Misspelt(setting.Values{key: ""}) {
				t.Errorf("%s: %s", page, warning)
			}
		}
	}
}

func TestNoCodeSpellsOutADeclaredKey(t *testing.T) {
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch name := entry.Name(); {
		case err != nil:
			return err
		case entry.IsDir() && path != root && (strings.HasSuffix(name, "test") || name == "testdata" || name == "examples" || name == "setting" || name == ".git"):
			return fs.SkipDir
		case !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		source := read(t, path)
		for _, d := range setting.All() {
			if strings.Contains(source, `"`+d.Key+`"`) {
				t.Errorf("%s spells out %s, which package setting declares", path, d.Key)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

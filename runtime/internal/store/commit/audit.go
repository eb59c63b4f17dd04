package commit

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/runtime/internal/store"
)

// An audit tells a job's files from others. No job leaves a list of them, so it goes by the names
// that Howdah, Hadoop and Spark give, and takes whatever is in doubt for foreign.
type audit struct {
	fs store.FileSystem
	// marked is set once _SUCCESS or _temporary has shown that a job was here.
	marked bool
	// stems has the part files so far, without their extensions. A second of one stem is a copy.
	stems map[string]bool
	// sparesFixtures is set for an output whose fixtures stay where they are.
	sparesFixtures bool
	// goesForGood is set for a folder that is not made again.
	goesForGood bool
}

func newAudit(fsys store.FileSystem) *audit { return &audit{fs: fsys, stems: map[string]bool{}} }

var (
	plainPart = regexp.MustCompile(`^(part-[mr]-\d{5,}(?:-\d+)?)(?:\.[\w-]+)*$`)
	// anyPart also has named outputs, and the names of Hadoop's older API and of Spark. A longer
	// number after another base is likelier a date.
	anyPart = regexp.MustCompile(`^((?:part-[mr]-\d{5,}|.+-[mr]-\d{5})(?:-\d+)?|part-\d{5,}(?:-[0-9a-f-]{36}(?:[-.]c\d+)?)?)(?:\.[\w-]+)*$`)

	mapFileParts = []string{"data", "index", "bloom"}
)

// findForeign returns the name of something that no job wrote, in or below a file or folder whose
// name in the output is given, or else "".
func (a *audit) findForeign(ctx context.Context, file formats.FileInfo, name string) (string, error) {
	return a.search(ctx, file, name, name)
}

// findForeignAt is findForeign for what lies at a path.
func (a *audit) findForeignAt(ctx context.Context, path, name string) (string, error) {
	if isIrregular(path) { // Stat cannot describe a broken link or a pipe.
		return name, nil
	}
	file, err := a.fs.Stat(ctx, path)
	if err != nil {
		return "", err
	}
	return a.findForeign(ctx, file, name)
}

// search takes an empty folder for foreign unless it is the top one, and is made again.
func (a *audit) search(ctx context.Context, file formats.FileInfo, name, top string) (string, error) {
	switch {
	case isIrregular(file.Path):
		return name, nil
	case a.sparesFixtures && isFixture(name):
		return "", nil
	case name == TemporaryDir && file.IsDir, name == SuccessFile && !file.IsDir:
		a.marked = true
		return "", nil
	case !file.IsDir:
		if !a.isPart(name) {
			return name, nil
		}
		if !isHidden(name) && !isHidden(path.Base(name)) { // A task has several profiles.
			a.stems[a.stemOf(name)] = true
		}
		return "", nil
	}
	children, err := a.fs.List(ctx, file.Path)
	if errors.Is(err, fs.ErrPermission) || err == nil && len(children) == 0 && (name != top || a.goesForGood) {
		return name, nil
	} else if err != nil {
		return "", err
	}
	a.marked = a.marked || name == "." && slices.ContainsFunc(children, func(child formats.FileInfo) bool {
		return store.Base(child.Path) == SuccessFile || store.Base(child.Path) == TemporaryDir
	})
	for _, child := range children {
		if foreign, err := a.search(ctx, child, path.Join(name, store.Base(child.Path)), top); foreign != "" || err != nil {
			return foreign, err
		}
	}
	return "", nil
}

func (a *audit) isPart(name string) bool {
	dir, base := path.Split(name)
	if summed, found := strings.CutSuffix(base, ".crc"); found && strings.HasPrefix(base, ".") {
		base = summed[min(1, len(summed)):]
		return dir+base == SuccessFile || a.stemOf(dir+base) != ""
	}
	stem := a.stemOf(name)
	return stem != "" && !a.stems[stem]
}

// stemOf returns a part file's name without its extensions, and "" for any other name.
func (a *audit) stemOf(name string) string {
	pattern := plainPart
	if a.marked {
		pattern = anyPart
	}
	dir, base := path.Split(name)
	if slices.Contains(mapFileParts, base) && pattern.MatchString(path.Base(dir)) {
		return name
	}
	if match := pattern.FindStringSubmatch(base); match != nil {
		return dir + match[1]
	}
	return ""
}

// isIrregular recognises what no job makes: a link, pipe, socket or device.
func isIrregular(path string) bool {
	if !store.IsLocal(path) {
		return false
	}
	info, err := os.Lstat(path)
	return err == nil && !info.IsDir() && !info.Mode().IsRegular()
}

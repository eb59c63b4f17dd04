package survey

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/store"
)

// Some kinds of table keep a log that says which of their files, or rows, still count.
const (
	icebergLog = "metadata"
	hiveACID   = "a Hive ACID"
)

var (
	// logFolders gives the kind of table that has a folder of that name at its top.
	logFolders = map[string]string{"_delta_log": "a Delta", ".hoodie": "a Hudi", icebergLog: "an Iceberg"}
	// acidFolder matches those in an ACID table, or in each of its partitions.
	acidFolder = regexp.MustCompile(`^((delete_)?delta_\d+_\d+(_\d+)?|base_-?\d{7,})(_v\d+)?$`)
)

// A tableFinder finds the tables in which folders lie. It asks only about folders that have not been
// listed anyway, and about each once, so the cost does not grow with a table's files or partitions.
type tableFinder struct {
	fs formats.FileSystem
	// logs has, for each known folder, the names in it that may be a log.
	logs map[string][]string
	// hasACID marks the folders that hold an acidFolder.
	hasACID map[string]bool
}

func newTableFinder(fs formats.FileSystem) *tableFinder {
	return &tableFinder{fs: fs, logs: map[string][]string{}, hasACID: map[string]bool{}}
}

func (t *tableFinder) learn(dir string, children []formats.FileInfo) {
	t.logs[dir] = nil
	for _, child := range children {
		switch name := store.Base(child.Path); {
		case !child.IsDir:
		case logFolders[name] != "":
			t.logs[dir] = append(t.logs[dir], name)
		case acidFolder.MatchString(name):
			t.hasACID[dir] = true
		}
	}
}

// refuse fails if any of the folders, which a pattern led to, lies in a table. A log itself may be read.
func (t *tableFinder) refuse(ctx context.Context, pattern string, folders []string) error {
	for _, folder := range folders {
		if t.hasACID[folder] { // Its own files are from before the table had transactions.
			return tableError(pattern, hiveACID, folder)
		}
		for dir := folder; dir != store.Dir(dir); dir = store.Dir(dir) {
			if acidFolder.MatchString(store.Base(dir)) {
				return tableError(pattern, hiveACID, store.Dir(dir))
			}
			if log := t.logIn(ctx, dir); log != "" && !store.Holds(store.Join(dir, log), pattern) {
				return tableError(pattern, logFolders[log], dir)
			}
		}
	}
	return nil
}

// logIn returns the name of the log in dir, if any. A folder that may not be looked into has none.
func (t *tableFinder) logIn(ctx context.Context, dir string) string {
	names, known := t.logs[dir]
	if !known && !strings.Contains(store.Base(dir), "=") { // A partition is no table's top.
		names = slices.Sorted(maps.Keys(logFolders))
		var asking sync.WaitGroup
		for i, name := range names {
			asking.Go(func() {
				if info, err := t.fs.Stat(ctx, store.Join(dir, name)); err != nil || !info.IsDir {
					names[i] = ""
				}
			})
		}
		asking.Wait()
		names = slices.DeleteFunc(names, func(name string) bool { return name == "" })
	}
	if len(names) > 0 && names[0] == icebergLog && !t.isIcebergLog(ctx, store.Join(dir, icebergLog)) {
		names = nil
	}
	t.logs[dir] = names
	if len(names) == 0 {
		return ""
	}
	return names[0]
}

func (t *tableFinder) isIcebergLog(ctx context.Context, dir string) bool {
	children, _ := t.fs.List(ctx, dir)
	return slices.ContainsFunc(children, func(child formats.FileInfo) bool {
		return strings.Contains(store.Base(child.Path), ".metadata.json")
	})
}

func tableError(pattern, kind, table string) error {
	return fmt.Errorf("input %s: %s is %s table, whose files also hold rows that were deleted or replaced: "+
		"export it with its own engine, or add -D %s=true to read them all", pattern, table, kind, setting.RawTableFiles)
}

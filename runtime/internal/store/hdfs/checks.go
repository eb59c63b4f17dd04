package hdfs

import (
	"context"

	"github.com/howdah/howdah/runtime/internal/store"
)

// Checks implements [store.Checker].
func (f *FileSystem) Checks(path string) []store.Check {
	return []store.Check{
		{Subject: "NameNode", Run: func(ctx context.Context) (string, error) {
			root, _ := store.SplitRoot(path)
			_, err := f.Stat(ctx, root+"/")
			return root + " answers", err
		}},
		f.checkCoding(path),
		f.checkKMS(path),
		f.checkZoneKey(path),
	}
}

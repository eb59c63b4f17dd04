package hdfs

import (
	"context"

	"github.com/howdah/howdah/formats"
)

// OpenFile opens a file for reads at any offset. Each is served by a stream that only goes forward,
// since the library's ReadAt is neither safe for concurrent use nor right after a step back.
func (f *FileSystem) OpenFile(ctx context.Context, path string, size int64) (formats.File, error) {
	return formats.OpenFile(ctx, struct{ formats.FileSystem }{f}, path, size)
}

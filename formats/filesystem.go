package formats

import (
	"context"
	"io"
	"time"
)

// A FileSystem is the read side of storage. It is safe for concurrent use.
//
// Paths are qualified and never escaped: an absolute local path such as "/data/a b#1", or
// "hdfs://authority/data/a b#1". A missing file is an error that matches fs.ErrNotExist.
type FileSystem interface {
	// Stat describes a file or folder, following symbolic links.
	Stat(ctx context.Context, path string) (FileInfo, error)
	// List describes a folder's children, sorted by name.
	List(ctx context.Context, dir string) ([]FileInfo, error)
	// Blocks says where a file is stored, in order of offset. A local file has no blocks.
	Blocks(ctx context.Context, file FileInfo) ([]Block, error)
	// Open reads a file from offset to its end. The reader is unbuffered.
	Open(ctx context.Context, path string, offset int64) (io.ReadCloser, error)
}

// FileInfo describes a file or folder.
type FileInfo struct {
	Path      string
	IsDir     bool
	Size      int64
	BlockSize int64
	ModTime   time.Time
	// Version changes whenever the file is replaced. It is empty where the store has none.
	Version string
}

// A Block is a stretch of a file and the machines that store it.
type Block struct {
	Offset, Length int64
	Hosts          []string
}

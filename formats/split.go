package formats

import (
	"context"
	"fmt"
	"math"
	"sort"

	"github.com/howdah/howdah/internal/config/setting"
)

const (
	defaultBlockSize = 128 << 20
	// lastSplitSlack lets a file's last split run over, sparing a task for a small remainder.
	lastSplitSlack   = 1.1
	maxSplitsPerFile = 1_000_000
)

// SplitSize returns blockSize, lowered to mapreduce.input.fileinputformat.split.maxsize and then
// raised to mapreduce.input.fileinputformat.split.minsize. A blockSize of 0 stands for 128 MiB.
func SplitSize(settings Settings, blockSize int64) (int64, error) {
	low, err := setting.MinSplitSize.Get(settings)
	if err != nil {
		return 0, err
	}
	high, err := setting.MaxSplitSize.Get(settings)
	if err != nil {
		return 0, err
	}
	if blockSize <= 0 {
		blockSize = defaultBlockSize
	}
	return max(low, min(high, blockSize)), nil
}

// Cut divides a file as Hadoop's FileInputFormat does: into splits of [SplitSize], or of minSize if
// that is larger, of which the last may be a tenth longer. An empty file gives one empty split.
func Cut(ctx context.Context, in Input, file FileInfo, minSize int64) ([]Split, error) {
	size, err := SplitSize(in.Settings, file.BlockSize)
	if err != nil {
		return nil, err
	}
	size = max(size, minSize)
	if file.Size/size > maxSplitsPerFile {
		return nil, fmt.Errorf("%s would make over %d splits of %d bytes: raise %s or %s",
			file.Path, maxSplitsPerFile, size, setting.MaxSplitSize.Key, setting.MinSplitSize.Key)
	}
	return cutEvery(ctx, in.FS, file, size)
}

// Whole returns the one split of a file that can only be read from its start.
func Whole(ctx context.Context, in Input, file FileInfo) ([]Split, error) {
	return cutEvery(ctx, in.FS, file, math.MaxInt64)
}

func cutEvery(ctx context.Context, fs FileSystem, file FileInfo, size int64) ([]Split, error) {
	if file.Size == 0 {
		return []Split{{Path: file.Path}}, nil
	}
	blocks, err := fs.Blocks(ctx, file)
	if err != nil {
		return nil, err
	}
	splits := make([]Split, 0, file.Size/size+1)
	for start := int64(0); start < file.Size; {
		length := file.Size - start
		if float64(length)/float64(size) > lastSplitSlack {
			length = size
		}
		splits = append(splits, Split{
			Path: file.Path, Start: start, Length: length, FileSize: file.Size, Hosts: hostsAt(blocks, start),
		})
		start += length
	}
	return splits, nil
}

func hostsAt(blocks []Block, offset int64) []string {
	i := sort.Search(len(blocks), func(i int) bool { return offset < blocks[i].Offset+blocks[i].Length })
	if i == len(blocks) {
		return nil
	}
	return blocks[i].Hosts
}

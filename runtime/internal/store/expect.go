package store

import (
	"context"
	"errors"
	"iter"

	"github.com/howdah/howdah/formats"
)

// Expected is what the reader of a split knows before it opens the file. It travels in the context,
// and so reaches the store through every format and every wrapper of a file system.
type Expected struct {
	Path string
	// Version and Size are those with which the file was listed.
	Version string
	Size    int64
	// Start and End bound what will be read in order, and so is worth fetching early.
	Start, End int64
}

type expectedKey struct{}

// ErrReplaced matches the failure to read a file that is no longer the version that was listed.
var ErrReplaced = errors.New("it was replaced after it was listed, so the job would mix two versions: run it again")

// Expect pins the file to its version in all that is opened under the result.
func Expect(ctx context.Context, file Expected) context.Context {
	if file.Version == "" {
		return ctx
	}
	return context.WithValue(ctx, expectedKey{}, file)
}

// Expectation returns what [Expect] was told of a path. Its Version is empty if that is nothing.
func Expectation(ctx context.Context, path string) Expected {
	if file, _ := ctx.Value(expectedKey{}).(Expected); file.Path == path {
		return file
	}
	return Expected{Path: path}
}

// Redirect makes what is expected of one path hold for another, which the first stands for.
func Redirect(ctx context.Context, from, to string) context.Context {
	file := Expectation(ctx, from)
	file.Path = to
	return Expect(ctx, file)
}

// A Warmer is a [FileSystem] for which opening a file is a slow request.
type Warmer interface {
	// Warm fetches a small file, or the start of another, for a reader that will soon come. It leaves any fault to that.
	Warm(ctx context.Context, file Expected)
}

// A Range is a stretch of a file.
type Range struct{ Offset, Length int64 }

// A Prefetcher is a formats.File for which each read is a slow request.
type Prefetcher interface {
	// Prefetch announces the coming calls of ReadAt, in their order, in the place of any that were
	// announced before. Other reads are still allowed, and announced ones may be left out.
	Prefetch(reads iter.Seq[Range])
}

// Prefetch announces reads to a file that is a [Prefetcher]. For any other, reads is never run.
func Prefetch(file formats.File, reads iter.Seq[Range]) {
	if slow, ok := file.(Prefetcher); ok {
		slow.Prefetch(reads)
	}
}

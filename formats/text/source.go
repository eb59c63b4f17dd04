package text

import (
	"context"
	"io"
	"sync"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/formats/codec"
	"github.com/howdah/howdah/formats/internal/bzip2"
	"github.com/howdah/howdah/internal/content"
)

var bzip2Readers = sync.Pool{New: func() any { return new(bzip2.Reader) }}

func isBzip2(c codec.Codec) bool { return c != nil && c.Name() == "bzip2" }

// canCut allows for a split that starts later, and so has only the file's name to go by.
func canCut(path string, r *content.Reader) bool {
	named, _ := codec.BySuffix(path)
	return !r.IsDecoded && r.Codec == named && (named == nil || isBzip2(named))
}

// A source is the text of a file, decompressed, from some point at or before a split's start to the
// end of the file. Its errors are those of package content.
type source struct {
	split formats.Split
	// The split holds the positions from begin up to end. In bzip2 each stays at never until a byte
	// at or past it has been read.
	begin, end int64
	position   int64

	stream io.ReadCloser
	// blocks is set for a part of a bzip2 file, and then reads from file, which is the stream.
	blocks *bzip2.Reader
	file   *content.File
}

func (s *source) open(ctx context.Context, in formats.Input, split formats.Split, from int64) error {
	*s = source{split: split, begin: split.Start - from, end: split.Start + split.Length - from}
	size := max(split.FileSize, split.Start+split.Length)
	named, _ := codec.BySuffix(split.Path) // OpenText refuses what is not supported.
	inBlocks := isBzip2(named) && !content.IsWhole(split)
	if !inBlocks && (split.Start == 0 || named != nil) {
		r, err := content.OpenText(ctx, in, split.Path, size)
		if err != nil {
			return err
		}
		s.stream = r
		if !r.IsVerbatim() {
			s.end = never
		}
		return r.CheckSplit(split)
	}
	file, err := content.OpenAt(ctx, in.FS, split.Path, from, size)
	if err != nil {
		return err
	}
	s.stream, s.file = file, file
	if inBlocks {
		s.openBlocks(from)
	}
	return nil
}

func (s *source) openBlocks(from int64) {
	s.end = never
	if s.split.Start > 0 {
		s.begin = never
	}
	s.blocks = bzip2Readers.Get().(*bzip2.Reader)
	if from == 0 {
		s.blocks.Reset(s.file)
	} else {
		s.blocks.Find(s.file, from, s.split.Start+s.split.Length)
	}
}

func (s *source) Read(p []byte) (n int, err error) {
	if s.blocks != nil {
		n, err = s.blocks.Read(p)
		if n > 0 {
			s.placeBlock(s.blocks.Offset())
		}
		err = s.file.Explain(err, "bzip2", s.blocks.Offset())
	} else {
		// The last line seldom reaches far past the split's end.
		const overshoot = 4096
		if left := s.end - s.position; left > 0 && left < int64(len(p)-overshoot) {
			p = p[:left+overshoot]
		}
		n, err = s.stream.Read(p)
	}
	s.position += int64(n)
	return n, err
}

// placeBlock notes that the bytes at position come from the bzip2 block at a file offset. As in
// Hadoop, the first split holds the first block, even if it ends within the file's header.
func (s *source) placeBlock(offset int64) {
	if offset == bzip2.FirstBlockOffset {
		offset = 0
	}
	if offset >= s.split.Start {
		s.begin = min(s.begin, s.position)
	}
	if offset >= s.split.Start+s.split.Length {
		s.end = min(s.end, s.position)
	}
}

func (s *source) close() (err error) {
	if s.blocks != nil {
		s.blocks.Reset(nil)
		bzip2Readers.Put(s.blocks)
	}
	if s.stream != nil {
		err = s.stream.Close()
	}
	*s = source{}
	return err
}

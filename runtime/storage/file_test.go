package storage_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"testing/iotest"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/runtime/storage"
)

// streamsOnly has no random access of its own, and counts its streams.
type streamsOnly struct {
	formats.FileSystem
	opened atomic.Int32
}

func (s *streamsOnly) Open(ctx context.Context, path string, offset int64) (io.ReadCloser, error) {
	s.opened.Add(1)
	return s.FileSystem.Open(ctx, path, offset)
}

func openRandomFile(t *testing.T, files formats.FileSystem, stored int, listed int64) (formats.File, []byte) {
	t.Helper()
	content := make([]byte, stored)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := formats.OpenFile(t.Context(), files, path, listed)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = file.Close() })
	return file, content
}

func TestFileKeepsToItsListedSize(t *testing.T) {
	for name, files := range map[string]formats.FileSystem{"local": storage.Local{}, "streams": &streamsOnly{FileSystem: storage.Local{}}} {
		t.Run(name, func(t *testing.T) {
			grown, content := openRandomFile(t, files, 400, 300)
			var readers sync.WaitGroup
			for range 4 {
				readers.Go(func() {
					if err := iotest.TestReader(io.NewSectionReader(grown, 0, grown.Size()), content[:300]); err != nil {
						t.Error(err)
					}
				})
			}
			readers.Wait()
			p := make([]byte, 20)
			if n, err := grown.ReadAt(p, 290); !errors.Is(err, io.EOF) || !bytes.Equal(p[:n], content[290:300]) {
				t.Errorf("across the listed end: %d bytes, %v", n, err)
			}
			shrunk, _ := openRandomFile(t, files, 300, 400)
			for _, offset := range []int64{290, 300, 350} {
				if _, err := shrunk.ReadAt(p, offset); !errors.Is(err, io.ErrUnexpectedEOF) {
					t.Errorf("lost bytes at %d: %v", offset, err)
				}
			}
			_ = grown.Close()
			if _, err := grown.ReadAt(p, 0); !errors.Is(err, fs.ErrClosed) {
				t.Errorf("after Close: %v", err)
			}
		})
	}
}

func TestStreamsAreReadOn(t *testing.T) {
	for columns, wantOpened := range map[int64]int32{1: 1, 8: 8, 9: 90} {
		files := &streamsOnly{FileSystem: storage.Local{}}
		file, _ := openRandomFile(t, files, 2000, 2000)
		for page := range int64(10) {
			for column := range columns {
				if _, err := file.ReadAt(make([]byte, 10), column*200+page*10); err != nil {
					t.Fatal(err)
				}
			}
		}
		if opened := files.opened.Load(); opened != wantOpened {
			t.Errorf("%d columns opened %d streams, want %d", columns, opened, wantOpened)
		}
	}
}

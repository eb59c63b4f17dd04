package s3

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/test/s3test"
	"github.com/howdah/howdah/runtime/internal/store"
)

func noise(size int64) []byte {
	content := make([]byte, size)
	must(rand.NewChaCha8([32]byte{byte(size)}).Read(content))
	return content
}

// expect is what the reader of a split does.
func expect(ctx context.Context, file formats.FileInfo, start, end int64) context.Context {
	return store.Expect(ctx, store.Expected{Path: file.Path, Version: file.Version, Size: file.Size, Start: start, End: end})
}

func put(t *testing.T, folder *s3test.Folder, files *FileSystem, content []byte) formats.FileInfo {
	folder.Put("file", string(content))
	return must(files.List(t.Context(), folder.URL))[0]
}

func readFrom(ctx context.Context, files *FileSystem, path string, offset int64) ([]byte, error) {
	r, err := files.Open(ctx, path, offset)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(r)
}

func TestStreamsGiveEveryByte(t *testing.T) {
	folder, files := open(t)
	for _, size := range []int64{0, 1, glanceSize - 1, glanceSize, glanceSize + 1, glanceSize + pieceSize, glanceSize + pieceSize + 1} {
		content := noise(size)
		file := put(t, folder, files, content)
		for _, offset := range []int64{0, min(1, size), size / 2, size} {
			for name, ctx := range map[string]context.Context{
				"unlisted": t.Context(), "listed": expect(t.Context(), file, 0, 0), "within a split": expect(t.Context(), file, offset, size*3/4),
			} {
				if got, err := readFrom(ctx, files, file.Path, offset); err != nil || !bytes.Equal(got, content[offset:]) {
					t.Errorf("%s, from %d of %d: got %d bytes, %v", name, offset, size, len(got), err)
				}
			}
		}
		if _, err := files.Open(t.Context(), file.Path, size+1); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("past the end of %d: got %v", size, err)
		}
	}
	if _, err := files.Open(t.Context(), folder.URL+"/missing", 0); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

// together holds requests back until n are under way.
func together(n int64) s3test.Fault {
	var arrived atomic.Int64
	all := make(chan struct{})
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if arrived.Add(1) == n {
			close(all)
		}
		select {
		case <-all:
			server.ServeHTTP(w, r)
		case <-r.Context().Done():
		}
	}
}

func TestReadsGoTogetherAndFetchLittleMoreThanIsWanted(t *testing.T) {
	folder, files := open(t, setting.S3Timeout.Key, "30s", setting.S3Retries.Key, "0")
	content := noise((piecesAhead + 3) * pieceSize)
	file := put(t, folder, files, content)
	read := func(ctx context.Context, offset, length int64) (fetched int64) {
		folder.Fetched.Store(0)
		r, got := must(files.Open(ctx, file.Path, offset)), make([]byte, length)
		defer r.Close()
		if must(io.ReadFull(r, got)); !bytes.Equal(got, content[offset:][:length]) {
			t.Errorf("wrong bytes at %d", offset)
		}
		return folder.Fetched.Load()
	}
	split := expect(t.Context(), file, pieceSize, (piecesAhead+2)*pieceSize)
	if first, second := read(split, 0, 10), read(split, 0, 10); first != glanceSize || second != 0 {
		t.Errorf("looking at the head fetched %d bytes, and then %d", first, second)
	}
	folder.Inject(together(piecesAhead))
	if length := int64(piecesAhead+1) * pieceSize; read(split, pieceSize-1, length+100) > length+2*glanceSize {
		t.Errorf("a split of %d bytes fetched %d", length, folder.Fetched.Load())
	}

	var reads []store.Range
	var wanted int64
	for i := range int64(readsAhead + 5) {
		reads, wanted = append(reads, store.Range{Offset: i * 100_000, Length: 1 + i}), wanted+1+i
	}
	reads, wanted = append(reads, store.Range{Offset: pieceSize, Length: pieceSize + 1}), wanted+pieceSize+1
	folder.Fetched.Store(0)
	folder.Inject(together(readsAhead))
	columns := must(files.OpenFile(split, file.Path, file.Size))
	store.Prefetch(columns, slices.Values(reads))
	for _, r := range reads {
		got := make([]byte, r.Length)
		if must(columns.ReadAt(got, r.Offset)); !bytes.Equal(got, content[r.Offset:][:r.Length]) {
			t.Errorf("wrong bytes at %d", r.Offset)
		}
	}
	if must(0, columns.Close()); folder.Fetched.Load() > wanted {
		t.Errorf("reads of %d bytes fetched %d", wanted, folder.Fetched.Load())
	}
}

func TestReadsAtOffsets(t *testing.T) {
	folder, files := open(t)
	content := noise(2*pieceSize + 5)
	info := put(t, folder, files, content)
	file := must(files.OpenFile(t.Context(), info.Path, info.Size-1))
	store.Prefetch(file, slices.Values([]store.Range{{Offset: 9, Length: 9}, {Offset: 3, Length: 1}, {Offset: info.Size, Length: 1}}))
	var reading sync.WaitGroup
	for _, length := range []int64{0, 1, smallRead, smallRead + 1, pieceSize, pieceSize + 1, info.Size} {
		reading.Go(func() {
			got := make([]byte, length)
			n, err := file.ReadAt(got, 3)
			if want := content[3:min(3+length, info.Size-1)]; !bytes.Equal(got[:n], want) || errors.Is(err, io.EOF) != (length == info.Size) {
				t.Errorf("a read of %d gave %d bytes, %v", length, n, err)
			}
		})
	}
	reading.Wait()
	if _, err := must(files.OpenFile(t.Context(), info.Path, info.Size+1)).ReadAt(make([]byte, 2), info.Size-1); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a file that has shrunk gave %v", err)
	}
}

func TestRecentReadsAreBounded(t *testing.T) {
	for size, room := range map[int64]int64{1: mostRecentReads, smallRead: recentBytes / smallRead} {
		var recent recentReads
		content := make([]byte, size)
		has := func(i int64) bool { return recent.find(objectVersion{}, content, i*size) }
		for i := range room + 1 {
			if recent.add(objectVersion{}, recentRead{i * size, content}); has(0) != (i < room) || !has(i) || has(i+1) {
				t.Fatalf("after %d reads of %d bytes, %d are held", i+1, size, len(recent.order))
			}
		}
	}
}

func TestAFooterComesWithTheHead(t *testing.T) {
	folder, files := open(t)
	const tail = 1000
	content := noise(tail * tailShare)
	folder.Put("table.parquet", string(content))
	info := must(files.List(t.Context(), folder.URL))[0]
	ctx := expect(t.Context(), info, 0, 0)
	must(must(files.Open(ctx, info.Path, 0)).Read(make([]byte, 4)))
	file := must(files.OpenFile(ctx, info.Path, info.Size))
	for _, c := range []struct{ fromEnd, requests int64 }{{8, 0}, {tail, 0}, {tail + 1, 1}} {
		folder.Requests.Store(0)
		got := make([]byte, 8)
		if must(file.ReadAt(got, info.Size-c.fromEnd)); !bytes.Equal(got, content[info.Size-c.fromEnd:][:8]) || folder.Requests.Load() != c.requests {
			t.Errorf("%d from the end: got %x in %d requests", c.fromEnd, got, folder.Requests.Load())
		}
	}
}

func TestAWarmedFileIsReadWithoutWaiting(t *testing.T) {
	folder, files := open(t)
	for size, requests := range map[int64]int64{smallRead: 0, smallRead + 1: 1} {
		content := noise(size)
		file := put(t, folder, files, content)
		ctx := expect(t.Context(), file, 0, size)
		files.Warm(t.Context(), store.Expectation(ctx, file.Path))
		folder.Requests.Store(0)
		if got := must(readFrom(ctx, files, file.Path, 0)); !bytes.Equal(got, content) || folder.Requests.Load() != requests {
			t.Errorf("got %d of %d bytes, in %d requests", len(got), size, folder.Requests.Load())
		}
	}
}

func TestAReplacedObjectIsAnError(t *testing.T) {
	folder, files := open(t)
	old := noise(3 * glanceSize)
	for name, fault := range map[string]s3test.Fault{
		"a store that heeds If-Match": nil,
		"one that does not": func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			if !folder.IsReal { // It is signed.
				r.Header.Del("If-Match")
			}
			server.ServeHTTP(w, r)
		},
	} {
		folder.Inject(fault)
		for _, replacement := range [][]byte{bytes.ToUpper(old), old[:1]} {
			file := put(t, folder, files, old)
			listed, begun := expect(t.Context(), file, 0, 0), must(files.Open(t.Context(), file.Path, 0))
			folder.Put("file", string(replacement[:min(len(replacement), len(old))]))
			_, begunErr := io.ReadAll(begun)
			_, streamErr := readFrom(listed, files, file.Path, 1)
			_, fileErr := must(files.OpenFile(listed, file.Path, file.Size)).ReadAt(make([]byte, 1), 5)
			for _, err := range []error{begunErr, streamErr, fileErr} {
				if !errors.Is(err, store.ErrReplaced) {
					t.Errorf("%s: got %v", name, err)
				}
				wantError(t, err, file.Path)
			}
		}
	}
}

func TestACutBodyIsReadOnFromWhereItEnded(t *testing.T) {
	folder, files := open(t, setting.S3Retries.Key, "0") // A try that gets somewhere is not counted.
	content := noise(1000)
	file := put(t, folder, files, content)
	ranges := make(chan string, 10)
	cut := s3test.Times(2, s3test.Cut)
	folder.Inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		ranges <- r.Header.Get("Range")
		cut(w, r, server)
	})
	if got, err := readFrom(t.Context(), files, file.Path, 0); err != nil || !bytes.Equal(got, content) {
		t.Fatalf("got %d bytes, %v", len(got), err)
	}
	if got := []string{<-ranges, <-ranges, <-ranges}; got[1] != "bytes=500-999" || got[2] != "bytes=750-999" {
		t.Errorf("asked for %q", got)
	}
}

func TestRetriesEndAtTheirLimits(t *testing.T) {
	folder, files := open(t, setting.S3Retries.Key, "2", setting.S3SlowRetries.Key, "3")
	file := put(t, folder, files, []byte("content"))
	refuse := func(status int, code string) s3test.Fault {
		return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { s3test.Refuse(w, status, code) }
	}
	for _, c := range []struct {
		fault   s3test.Fault
		retries int64
		want    string
	}{
		{s3test.Throttle, 3, "after 4 tries"},
		{refuse(http.StatusInternalServerError, "InternalError"), 2, "InternalError"},
		{refuse(http.StatusForbidden, "AccessDenied"), 0, "check the rights of the keys from the fs.s3a settings"},
	} {
		folder.Inject(s3test.Times(c.retries, c.fault))
		must(readFrom(t.Context(), files, file.Path, 0))
		folder.Inject(s3test.Times(c.retries+1, c.fault))
		_, err := readFrom(t.Context(), files, file.Path, 0)
		wantError(t, err, file.Path, c.want)
	}
	folder.Inject(func(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) })
	_, err := readFrom(t.Context(), files, file.Path, 0)
	if wantError(t, err, "after 3 tries", setting.S3Endpoint.Key); errors.Is(err, io.EOF) {
		t.Error("a broken connection passes for the end of the file")
	}
}

func TestASilentServerIsAskedAgain(t *testing.T) {
	folder, files := open(t, setting.S3Timeout.Key, "200ms", setting.S3Retries.Key, "100")
	folder.Put("file", "content")
	folder.Inject(s3test.Times(1, func(_ http.ResponseWriter, r *http.Request, _ http.Handler) { <-r.Context().Done() }))
	if got := must(readFrom(t.Context(), files, folder.URL+"/file", 0)); string(got) != "content" {
		t.Errorf("got %q", got)
	}
}

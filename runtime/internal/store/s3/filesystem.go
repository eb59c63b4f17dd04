// Package s3 is the store of s3a:// and s3:// paths, which name a bucket and a key.
//
// It is built on minio-go, which compiles in a fraction of the time that Amazon's library takes, and
// sends nothing that other makers' stores refuse. Hadoop's fs.s3a settings come first, and then
// Amazon's environment and profiles.
package s3

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"unicode/utf8"

	"golang.org/x/sync/semaphore"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/runtime/internal/hadoop/security"
	"github.com/howdah/howdah/runtime/internal/store"
)

// Name is the scheme that Hadoop uses, and AmazonName the one that EMR does. They mean the same.
const Name, AmazonName = "s3a", "s3"

// Has reports whether a qualified path is on S3.
func Has(path string) bool { return store.SchemeOf(path) == Name || store.SchemeOf(path) == AmazonName }

// Canonical gives a qualified path on S3 one spelling, for comparing. It leaves any other as it is.
func Canonical(path string) string {
	if rest, found := strings.CutPrefix(path, AmazonName+"://"); found {
		return Name + "://" + rest
	}
	return path
}

// Home returns the folder at which a relative path starts, if fs.defaultFS is a bucket.
func Home(settings formats.Settings) (string, error) {
	user, err := security.Login(settings)
	if err != nil {
		return "", err
	}
	return "/user/" + user.ShortName(), nil
}

const maxKeyBytes = 1024

// A FileSystem reaches every bucket. It is safe for concurrent use.
type FileSystem struct {
	settings formats.Settings
	recent   recentReads
	// sending bounds the memory of the parts that all writers have handed off.
	sending     *semaphore.Weighted
	mostSending int64

	mutex   sync.Mutex
	buckets map[string]*bucket
}

var (
	_ store.ObjectStore      = (*FileSystem)(nil)
	_ formats.RandomAccessFS = (*FileSystem)(nil)
)

// New returns a FileSystem that reads a bucket's settings and keys when it is first used.
func New(settings formats.Settings) *FileSystem {
	most := int64(max(8, 2*runtime.GOMAXPROCS(0))) * firstPartSize
	return &FileSystem{settings: settings, buckets: map[string]*bucket{}, sending: semaphore.NewWeighted(most), mostSending: most}
}

// Close ends the idle connections.
func (f *FileSystem) Close() error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for _, b := range f.buckets {
		b.transport.CloseIdleConnections()
	}
	return nil
}

// locate returns a path's bucket and key. That of a root is empty.
func (f *FileSystem) locate(ctx context.Context, path string) (b *bucket, key string, err error) {
	root, rest := store.SplitRoot(path)
	_, name, _ := strings.Cut(root, "://")
	if key = strings.TrimPrefix(rest, "/"); len(key) > maxKeyBytes || !utf8.ValidString(key) {
		return nil, "", fmt.Errorf("a key must be UTF-8 of at most %d bytes: %w", maxKeyBytes, fs.ErrInvalid)
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if b = f.buckets[name]; b == nil {
		if b, err = openBucket(ctx, name, f.settings); err != nil {
			return nil, "", err
		}
		f.buckets[name] = b
	}
	return b, key, nil
}

// locateObject is locate for a path that cannot be a root.
func (f *FileSystem) locateObject(ctx context.Context, path string) (*bucket, string, error) {
	b, key, err := f.locate(ctx, path)
	if err == nil && strings.TrimSpace(key) == "" {
		return nil, "", syscall.EISDIR
	}
	return b, key, err
}

// onObject makes a request about an object, with retries.
func (f *FileSystem) onObject(ctx context.Context, operation, path string, request func(b *bucket, key string) error) error {
	b, key, err := f.locateObject(ctx, path)
	if err == nil {
		err = b.retry(ctx, func() error { return request(b, key) })
	}
	return failure(operation, path, err)
}

// Blocks returns nothing: an object is equally far from every task.
func (*FileSystem) Blocks(context.Context, formats.FileInfo) ([]formats.Block, error) {
	return nil, nil
}

// MkdirAll makes a folder's marker. Its parents then exist too.
func (f *FileSystem) MkdirAll(ctx context.Context, path string) error {
	switch info, err := f.Stat(ctx, path); {
	case err == nil && !info.IsDir:
		return failure("mkdir", path, syscall.ENOTDIR)
	case !errors.Is(err, fs.ErrNotExist):
		return err
	}
	_, err := f.Put(ctx, path+"/", nil, store.PutOptions{})
	return err
}

// Rename always fails.
func (*FileSystem) Rename(_ context.Context, from, _ string) error {
	return failure("rename", from, fmt.Errorf("S3 cannot rename: %w", errors.ErrUnsupported))
}

// Remove deletes a file, or the markers of an empty folder.
func (f *FileSystem) Remove(ctx context.Context, path string) error {
	if info, err := f.Stat(ctx, path); err != nil {
		return err
	} else if !info.IsDir {
		return f.Delete(ctx, path)
	}
	if children, err := f.List(ctx, path); err != nil {
		return err
	} else if len(children) > 0 {
		return failure("remove", path, syscall.ENOTEMPTY)
	}
	return f.Delete(ctx, path+"/", path+oldMarker)
}

// RemoveAll deletes a file or a whole tree, but not a bucket's.
func (f *FileSystem) RemoveAll(ctx context.Context, path string) error {
	if store.Dir(path) == path {
		return failure("remove", path, errors.New("it is a whole bucket"))
	}
	objects, err := f.Objects(ctx, path)
	if err != nil {
		return err
	}
	var paths []string
	for _, object := range objects {
		paths = append(paths, object.Path)
	}
	return f.Delete(ctx, append(paths, path+oldMarker, path)...)
}

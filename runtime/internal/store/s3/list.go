package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/minio/minio-go/v7"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/runtime/internal/store"
)

// oldMarker follows a folder's name in the key of an empty object that EMR and Hadoop's s3n make.
// All others end that key with a slash.
const oldMarker = "_$folder$"

func isMarker(object minio.ObjectInfo) bool {
	return strings.HasSuffix(object.Key, "/") || object.Size == 0 && strings.HasSuffix(object.Key, oldMarker)
}

func prefixOf(key string) string {
	if key == "" {
		return ""
	}
	return strings.TrimSuffix(key, "/") + "/"
}

func (b *bucket) describe(root string, object minio.ObjectInfo) formats.FileInfo {
	info := formats.FileInfo{Path: root + "/" + object.Key, IsDir: isMarker(object), ModTime: object.LastModified}
	if !info.IsDir {
		info.Size, info.BlockSize, info.Version = object.Size, b.blockSize, object.ETag
	}
	return info
}

// scan visits what a listing holds, page by page, until visit returns false. After a page that
// broke, it goes on from the last key, and so may show one folder twice.
func (b *bucket) scan(ctx context.Context, options minio.ListObjectsOptions, visit func(minio.ObjectInfo) bool) error {
	options.FetchOwner = new(false)
	return b.retry(ctx, func() error {
		last := options.StartAfter
		for object := range b.client.ListObjectsIter(ctx, b.name, options) {
			switch {
			case object.Err != nil && last > options.StartAfter:
				options.StartAfter = last
				return advanced{object.Err}
			case object.Err != nil:
				return object.Err
			case !visit(object):
				return nil
			}
			last = max(last, object.Key)
		}
		return nil
	})
}

func (f *FileSystem) head(ctx context.Context, path string) (object minio.ObjectInfo, err error) {
	err = f.onObject(ctx, "stat", path, func(b *bucket, key string) (err error) {
		object, err = b.client.StatObject(ctx, b.name, key, minio.StatObjectOptions{ServerSideEncryption: b.customerKey()})
		return err
	})
	return object, err
}

// Stat asks at once in all three ways in which a path can exist. An empty object counts as a folder
// if there are keys below it.
func (f *FileSystem) Stat(ctx context.Context, path string) (formats.FileInfo, error) {
	b, key, err := f.locate(ctx, path)
	if err != nil {
		return formats.FileInfo{}, failure("stat", path, err)
	}
	var (
		asking             sync.WaitGroup
		object             minio.ObjectInfo
		headErr, markerErr = fs.ErrNotExist, fs.ErrNotExist
		hasKeys            bool
	)
	if key != "" {
		asking.Go(func() { object, headErr = f.head(ctx, path) })
		asking.Go(func() { _, markerErr = f.head(ctx, path+oldMarker) })
	}
	listErr := b.scan(ctx, minio.ListObjectsOptions{Prefix: prefixOf(key), Recursive: true, MaxKeys: 1}, func(minio.ObjectInfo) bool {
		hasKeys = true
		return false
	})
	asking.Wait()
	root, _ := store.SplitRoot(path)
	// Some stores answer for the folders that they keep, even for one that has been emptied.
	isFile := headErr == nil && (object.Size > 0 || !strings.Contains(object.ContentType, "directory"))
	switch {
	case isFile && (object.Size > 0 || !hasKeys):
		return b.describe(root, object), nil
	case hasKeys, markerErr == nil, key == "" && listErr == nil:
		return formats.FileInfo{Path: path, IsDir: true}, nil
	case listErr != nil: // Its reply has a body, and so says more.
		return formats.FileInfo{}, failure("stat", path, listErr)
	case headErr == nil || errors.Is(headErr, fs.ErrNotExist):
		return formats.FileInfo{}, failure("stat", path, fs.ErrNotExist)
	}
	return formats.FileInfo{}, headErr
}

// List describes a folder's children, sorted by name.
func (f *FileSystem) List(ctx context.Context, dir string) (children []formats.FileInfo, err error) {
	b, key, err := f.locate(ctx, dir)
	if err != nil {
		return nil, failure("list", dir, err)
	}
	root, _ := store.SplitRoot(dir)
	prefix, folders := prefixOf(key), map[string]bool{}
	var hasKeys, hasNameless bool
	err = b.scan(ctx, minio.ListObjectsOptions{Prefix: prefix}, func(object minio.ObjectInfo) bool {
		hasKeys, hasNameless = true, hasNameless || object.Key == prefix+"/"
		child := b.describe(root, object)
		if !child.IsDir {
			children = append(children, child)
		} else if object.Key != prefix && object.Key != prefix+oldMarker {
			folders[strings.TrimSuffix(strings.TrimSuffix(child.Path, oldMarker), "/")] = true
		}
		return true
	})
	switch {
	case err != nil:
		return nil, failure("list", dir, err)
	case hasNameless:
		return nil, failure("list", dir, fmt.Errorf("no path can name the keys that start with %q: rename them", prefix+"/"))
	case !hasKeys:
		info, err := f.Stat(ctx, dir)
		if errors.Is(err, fs.ErrNotExist) {
			// SeaweedFS keeps an emptied folder for some seconds, and shows it in its parent.
			if _, keptErr := f.head(ctx, dir+"/"); keptErr == nil {
				err = nil
			}
		} else if err == nil && !info.IsDir {
			err = failure("list", dir, syscall.ENOTDIR)
		}
		return nil, err
	}
	children = slices.DeleteFunc(children, func(file formats.FileInfo) bool { return file.Size == 0 && folders[file.Path] })
	for folder := range folders {
		children = append(children, formats.FileInfo{Path: folder, IsDir: true})
	}
	slices.SortFunc(children, func(a, b formats.FileInfo) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Size, b.Size))
	})
	return children, nil
}

// Objects implements [store.ObjectStore].
func (f *FileSystem) Objects(ctx context.Context, dir string) (objects []formats.FileInfo, err error) {
	b, key, err := f.locate(ctx, dir)
	if err == nil {
		root, _ := store.SplitRoot(dir)
		err = b.scan(ctx, minio.ListObjectsOptions{Prefix: prefixOf(key), Recursive: true}, func(object minio.ObjectInfo) bool {
			objects = append(objects, b.describe(root, object))
			return true
		})
	}
	slices.SortFunc(objects, func(a, b formats.FileInfo) int { return cmp.Compare(a.Path, b.Path) })
	return objects, failure("list", dir, err)
}

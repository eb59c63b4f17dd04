package s3

import (
	"bytes"
	"cmp"
	"context"
	"crypto/md5"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/minio/minio-go/v7"
	"golang.org/x/sync/errgroup"

	"github.com/howdah/howdah/runtime/internal/store"
)

const (
	// tagName is that of the metadata which holds an object's tag.
	tagName = "Howdah-Tag"
	// deleteBatch is the most keys that S3 takes in one request.
	deleteBatch = 1000
	// maxPlainCopy is the largest object that S3 copies in one request.
	maxPlainCopy = 5 << 30
)

// digest returns the value of Content-MD5. That is the one checksum which every store verifies:
// some refuse the newer ones that trail a body.
func digest(content []byte) string {
	sum := md5.Sum(content)
	return base64.StdEncoding.EncodeToString(sum[:])
}

func (b *bucket) putOptions(tag string) minio.PutObjectOptions {
	options := minio.PutObjectOptions{ServerSideEncryption: b.encryption, DisableContentSha256: true}
	if tag != "" {
		options.UserMetadata = map[string]string{tagName: tag}
	}
	return options
}

// Put implements [store.ObjectStore].
func (f *FileSystem) Put(ctx context.Context, path string, content []byte, how store.PutOptions) (version string, err error) {
	tries := 0
	err = f.onObject(ctx, "write", path, func(b *bucket, key string) error {
		options := b.putOptions(how.Tag)
		if b.conditions && how.IfAbsent {
			options.SetMatchETagExcept("*")
		} else if b.conditions && how.IfVersion != "" {
			options.SetMatchETag(how.IfVersion)
		}
		tries++
		info, err := b.client.PutObject(ctx, b.name, key, bytes.NewReader(content), int64(len(content)), digest(content), "", options)
		version = info.ETag
		return err
	})
	if how.IfVersion != "" && errors.Is(err, fs.ErrNotExist) {
		return "", failure("write", path, fs.ErrExist)
	}
	if tries > 1 && errors.Is(err, fs.ErrExist) { // An earlier try may have succeeded unheard.
		if info, headErr := f.head(ctx, path); headErr == nil && info.Size == int64(len(content)) {
			pinned := store.Expect(ctx, store.Expected{Path: path, Version: info.ETag, Size: info.Size})
			if stored, readErr := store.ReadFile(pinned, f, path); readErr == nil && bytes.Equal(stored, content) {
				return info.ETag, nil
			}
		}
	}
	return version, err
}

// Tag implements [store.ObjectStore].
func (f *FileSystem) Tag(ctx context.Context, path string) (string, error) {
	info, err := f.head(ctx, path)
	return info.UserMetadata[tagName], err
}

// Copy implements [store.ObjectStore].
func (f *FileSystem) Copy(ctx context.Context, from, to string) error {
	source, sourceKey, err := f.locateObject(ctx, from)
	if err != nil {
		return failure("copy", from, err)
	}
	if source.customerKey() != nil { // SeaweedFS reports success for such a copy, and stores nonsense.
		return f.copyThrough(ctx, from, to)
	}
	info, err := f.head(ctx, from)
	if err != nil {
		return err
	}
	return f.onObject(ctx, "copy to", to, func(b *bucket, key string) (err error) {
		target := minio.CopyDestOptions{Bucket: b.name, Object: key, Encryption: b.encryption}
		origin := minio.CopySrcOptions{Bucket: source.name, Object: sourceKey}
		var made minio.UploadInfo
		if info.Size > maxPlainCopy {
			made, err = b.client.ComposeObject(ctx, target, origin)
		} else {
			made, err = b.client.Client.CopyObject(ctx, target, origin)
		}
		if err == nil && made.ETag == "" { // The library overlooks an error that comes with status 200.
			return errors.New("the copy was not confirmed")
		}
		return err
	})
}

// copyThrough reads an object and writes it again.
func (f *FileSystem) copyThrough(ctx context.Context, from, to string) error {
	content, err := f.Open(ctx, from, 0)
	if err != nil {
		return err
	}
	defer content.Close()
	w := f.StartUpload(ctx, to, noNote)
	if _, err = io.Copy(w, content); err == nil {
		err = w.Close()
	}
	return cmp.Or(err, f.completeOrAbort(ctx, w))
}

// Delete implements [store.ObjectStore]. The paths must be in one bucket.
func (f *FileSystem) Delete(ctx context.Context, paths ...string) error {
	if len(paths) == 1 {
		err := f.onObject(ctx, "remove", paths[0], func(b *bucket, key string) error {
			return b.client.RemoveObject(ctx, b.name, key, minio.RemoveObjectOptions{})
		})
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(4)
	for batch := range slices.Chunk(paths, deleteBatch) {
		group.Go(func() error { return f.deleteBatch(ctx, batch) })
	}
	return group.Wait()
}

func (f *FileSystem) deleteBatch(ctx context.Context, paths []string) error {
	return f.onObject(ctx, "remove", paths[0], func(b *bucket, _ string) error {
		results, err := b.client.RemoveObjectsWithIter(ctx, b.name, func(yield func(minio.ObjectInfo) bool) {
			for _, path := range paths {
				if _, rest := store.SplitRoot(path); len(rest) <= maxKeyBytes+1 && !yield(minio.ObjectInfo{Key: rest[1:]}) {
					return
				}
			}
		}, minio.RemoveObjectsOptions{})
		if err != nil {
			return err
		}
		for result := range results {
			if r, isReply := reply(result.Err); isReply && r.Code != minio.NoSuchKey {
				r.Message = fmt.Sprintf("%s: %s", result.ObjectName, r.Message)
				err = cmp.Or(err, error(r))
			} else if !isReply {
				err = cmp.Or(err, result.Err)
			}
		}
		return err
	})
}

// Create makes an object, which shows once Close has succeeded. It fails if the object exists.
func (f *FileSystem) Create(ctx context.Context, path string) (io.WriteCloser, error) {
	if _, err := f.Stat(ctx, path); err == nil {
		return nil, failure("create", path, fs.ErrExist)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return &plainWriter{ctx: ctx, files: f, path: path}, nil
}

// A plainWriter sends a small object in one request, and a larger one as an upload.
type plainWriter struct {
	ctx    context.Context
	files  *FileSystem
	path   string
	small  []byte
	upload store.UploadWriter
	closed bool
}

func (w *plainWriter) Write(p []byte) (int, error) {
	switch {
	case w.closed:
		return 0, failure("write", w.path, fs.ErrClosed)
	case w.upload != nil:
	case int64(len(w.small)+len(p)) <= firstPartSize:
		w.small = append(w.small, p...)
		return len(p), nil
	default:
		w.upload = w.files.StartUpload(w.ctx, w.path, noNote)
		if _, err := w.upload.Write(w.small); err != nil {
			return 0, err
		}
		w.small = nil
	}
	return w.upload.Write(p)
}

func (w *plainWriter) Close() error {
	if w.closed {
		return failure("close", w.path, fs.ErrClosed)
	}
	w.closed = true
	if w.upload == nil {
		_, err := w.files.Put(w.ctx, w.path, w.small, store.PutOptions{IfAbsent: true})
		return err
	}
	_ = w.upload.Close() // Wait has its error.
	return w.files.completeOrAbort(w.ctx, w.upload)
}

// noNote serves an upload that only its writer will complete or abort.
func noNote(context.Context, store.Upload) error { return nil }

func (f *FileSystem) completeOrAbort(ctx context.Context, w store.UploadWriter) error {
	upload, err := w.Wait()
	if err == nil {
		err = f.Complete(ctx, upload)
	}
	if err != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), connectTimeout)
		defer cancel()
		return errors.Join(err, f.Abort(ctx, upload))
	}
	return nil
}

package s3

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"sync"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/howdah/howdah/runtime/internal/store"
)

const (
	// firstPartSize is small because a task may write many files at once. S3 takes 10,000 parts, so
	// after the first 2,000 the size doubles with every 1,000, which reaches 4 TiB.
	firstPartSize int64 = 8 << 20
	// leastPartWeight bounds the number of small files that are sent at once.
	leastPartWeight = 1 << 20
	// beginGrace is how long an upload that is being begun outlives its context, so that it is not lost track of.
	beginGrace = 10 * time.Second
)

// partSize returns that of a part, counted from 0.
func partSize(index int) int64 { return firstPartSize << max(0, index/1000-1) }

// An uploadWriter is the [store.UploadWriter].
type uploadWriter struct {
	files  *FileSystem
	ctx    context.Context
	fail   context.CancelCauseFunc
	part   []byte
	parts  int
	closed bool
	// named is closed once upload has its ID, and noted once the caller has heard of it, or else when ctx has ended.
	named, noted chan struct{}
	requests     sync.WaitGroup

	// mutex guards what upload says of its parts.
	mutex  sync.Mutex
	upload store.Upload
}

var errSent = errors.New("the upload has been sent")

// StartUpload implements [store.ObjectStore].
func (f *FileSystem) StartUpload(ctx context.Context, path string, begun func(context.Context, store.Upload) error) store.UploadWriter {
	upload := store.Upload{Path: path, Tag: rand.Text()}
	w := &uploadWriter{files: f, upload: upload, named: make(chan struct{}), noted: make(chan struct{})}
	w.ctx, w.fail = context.WithCancelCause(ctx)
	w.requests.Go(func() {
		defer close(w.noted)
		lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
		defer cancel()
		defer context.AfterFunc(w.ctx, func() { time.AfterFunc(beginGrace, cancel) })()
		err := f.onObject(lasting, "create", path, func(b *bucket, key string) (err error) {
			upload.ID, err = b.client.NewMultipartUpload(lasting, b.name, key, b.putOptions(upload.Tag))
			if err == nil && upload.ID == "" {
				return errors.New("the upload was given no ID")
			}
			return err
		})
		if w.upload.ID = upload.ID; err != nil {
			w.fail(err)
		}
		if close(w.named); err == nil {
			if err := begun(lasting, upload); err != nil {
				w.fail(err)
			}
		}
	})
	return w
}

func (w *uploadWriter) Write(p []byte) (written int, err error) {
	if w.closed {
		return 0, failure("write", w.upload.Path, fs.ErrClosed)
	}
	for written < len(p) && w.ctx.Err() == nil {
		size := partSize(w.parts)
		n := min(len(p)-written, int(size)-len(w.part))
		if len(w.part)+n > max(cap(w.part), leastPartWeight) {
			w.part = append(make([]byte, 0, size), w.part...)
		}
		w.part, written = append(w.part, p[written:written+n]...), written+n
		if len(w.part) == int(size) {
			w.send()
		}
	}
	return written, context.Cause(w.ctx)
}

// Close hands off the last part. An empty file has one too.
func (w *uploadWriter) Close() error {
	if !w.closed && (len(w.part) > 0 || w.parts == 0) {
		w.send()
	}
	w.closed = true
	return context.Cause(w.ctx)
}

func (w *uploadWriter) send() {
	content, index := w.part, w.parts
	w.part, w.parts = nil, w.parts+1
	weight := min(max(int64(cap(content)), leastPartWeight), w.files.mostSending)
	if w.files.sending.Acquire(w.ctx, weight) != nil {
		return
	}
	w.mutex.Lock()
	w.upload.Parts, w.upload.Size = append(w.upload.Parts, ""), w.upload.Size+int64(len(content))
	w.mutex.Unlock()
	w.requests.Go(func() {
		defer w.files.sending.Release(weight)
		if err := w.sendPart(index, content); err != nil {
			w.fail(err)
		}
	})
}

func (w *uploadWriter) sendPart(index int, content []byte) error {
	sum := digest(content)
	if <-w.named; len(content) > leastPartWeight { // Less would cost little if it were lost track of.
		<-w.noted
	}
	return w.files.onObject(w.ctx, "write", w.upload.Path, func(b *bucket, key string) error {
		options := minio.PutObjectPartOptions{Md5Base64: sum, SSE: b.customerKey(), DisableContentSha256: true}
		part, err := b.client.PutObjectPart(w.ctx, b.name, key, w.upload.ID, index+1, bytes.NewReader(content), int64(len(content)), options)
		if r, _ := reply(err); r.Code == minio.NoSuchUpload {
			return final{store.ErrUploadGone}
		}
		w.mutex.Lock()
		defer w.mutex.Unlock()
		if w.upload.Parts[index] = part.ETag; index == 0 {
			w.upload.Digest = sum
		}
		return err
	})
}

func (w *uploadWriter) Wait() (store.Upload, error) {
	if !w.closed {
		w.fail(failure("write", w.upload.Path, errors.New("it was not closed")))
	}
	w.requests.Wait()
	w.fail(errSent)
	if err := context.Cause(w.ctx); !errors.Is(err, errSent) {
		return w.upload, err
	}
	return w.upload, nil
}

// CheckUpload implements [store.ObjectStore].
func (f *FileSystem) CheckUpload(ctx context.Context, upload store.Upload) error {
	err := f.onObject(ctx, "check", upload.Path, func(b *bucket, key string) error {
		if b.customerKey() != nil { // The library cannot send the key with this request, which some stores then refuse.
			return nil
		}
		listed, err := b.client.ListObjectParts(ctx, b.name, key, upload.ID, 0, 1)
		if err == nil && len(listed.ObjectParts) == 0 {
			return final{fs.ErrNotExist}
		}
		return err
	})
	if errors.Is(err, fs.ErrPermission) { // Writing does not take the right to list parts.
		return nil
	}
	return f.unlessComplete(ctx, upload, err)
}

// Complete implements [store.ObjectStore].
func (f *FileSystem) Complete(ctx context.Context, upload store.Upload) error {
	parts := make([]minio.CompletePart, len(upload.Parts))
	for i, receipt := range upload.Parts {
		parts[i] = minio.CompletePart{PartNumber: i + 1, ETag: receipt}
	}
	err := f.onObject(ctx, "complete", upload.Path, func(b *bucket, key string) error {
		_, err := b.client.CompleteMultipartUpload(ctx, b.name, key, upload.ID, parts, minio.PutObjectOptions{ServerSideEncryption: b.customerKey()})
		return err
	})
	return f.unlessComplete(ctx, upload, err)
}

// unlessComplete drops the error for an unknown upload, if that is because it has become its object.
func (f *FileSystem) unlessComplete(ctx context.Context, upload store.Upload, err error) error {
	if r, _ := errors.AsType[refusal](err); !errors.Is(err, fs.ErrNotExist) && r.code != minio.NoSuchUpload && r.code != "InvalidPart" {
		return err
	}
	switch tag, err := f.Tag(ctx, upload.Path); {
	case tag == upload.Tag:
		return nil
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	}
	return failure("complete", upload.Path, store.ErrUploadGone)
}

// Abort implements [store.ObjectStore].
func (f *FileSystem) Abort(ctx context.Context, upload store.Upload) error {
	if upload.ID == "" {
		return nil
	}
	return f.onObject(ctx, "abort the upload of", upload.Path, func(b *bucket, key string) error {
		err := b.client.AbortMultipartUpload(ctx, b.name, key, upload.ID)
		if r, _ := reply(err); r.Code == minio.NoSuchUpload {
			return nil
		}
		return err
	})
}

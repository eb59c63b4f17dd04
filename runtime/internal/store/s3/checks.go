package s3

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/store"
)

// staleUploadAge is that at which an upload is unlikely to be a running job's.
const staleUploadAge = 24 * time.Hour

// Checks implements [store.Checker].
func (f *FileSystem) Checks(path string) []store.Check {
	root, _ := store.SplitRoot(path)
	impatient := map[string]string{}
	maps.Copy(impatient, f.settings)
	impatient[setting.S3Retries.Key], impatient[setting.S3SlowRetries.Key] = "1", "3"
	c := &checker{files: New(impatient), root: root, dir: path}
	checks := []store.Check{
		{Subject: "S3 keys", Run: c.keys}, {Subject: "bucket", Run: c.listing}, {Subject: "uploads", Run: c.uploads},
		{Subject: "conditions", Run: c.conditions}, {Subject: "old uploads", Run: c.abandoned},
	}
	for i, check := range checks {
		checks[i].Run = func(ctx context.Context) (string, error) {
			defer func() { _ = c.files.Close() }()
			return check.Run(ctx)
		}
	}
	return checks
}

type checker struct {
	files *FileSystem
	// dir is the folder in which the probes are made.
	root, dir string
	bucket    *bucket
	canWrite  bool
}

func (c *checker) keys(ctx context.Context) (_ string, err error) {
	if c.bucket, _, err = c.files.locate(ctx, c.dir); err != nil {
		return "", err
	}
	return "from " + string(c.bucket.keySource), nil
}

func (c *checker) listing(ctx context.Context) (string, error) {
	info, err := c.files.Stat(ctx, c.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	} else if err == nil && !info.IsDir {
		c.dir = store.Dir(c.dir)
	}
	return fmt.Sprintf("%s answers at %s, in the region %s", c.root, c.bucket.endpoint, cmp.Or(c.bucket.region, "that it names")), nil
}

func (c *checker) probe() string { return store.Join(c.dir, "_howdah-doctor-"+rand.Text()) }

// uploads does what a job does to its output.
func (c *checker) uploads(ctx context.Context) (string, error) {
	const content = "probe"
	path := c.probe()
	if err := store.CheckParents(ctx, c.files, path); err != nil {
		return "", err
	}
	send := func() (store.Upload, error) {
		w := c.files.StartUpload(ctx, path, noNote)
		_, _ = w.Write([]byte(content)) // Wait has the errors.
		_ = w.Close()
		return w.Wait()
	}
	doubt := func(lack string, err error) (string, error) {
		return "", store.Doubt{Err: fmt.Errorf("%s: %w", lack, err)}
	}
	upload, err := send()
	if abortErr := c.files.Abort(ctx, upload); err != nil {
		return doubt("jobs cannot write here without s3:PutObject, and any encryption that the bucket demands in "+setting.S3Encryption.Key, err)
	} else if abortErr != nil {
		return doubt("failed jobs cannot free their uploads without s3:AbortMultipartUpload", abortErr)
	}
	if upload, err = send(); err == nil {
		err = c.files.Complete(ctx, upload)
	}
	if err != nil {
		return doubt("jobs cannot commit here", errors.Join(err, c.files.Abort(ctx, upload)))
	}
	stored, err := store.ReadFile(ctx, c.files, path)
	if deleteErr := c.files.Delete(ctx, path); deleteErr != nil {
		return doubt("jobs cannot write here without s3:DeleteObject", deleteErr)
	} else if err != nil {
		return doubt("jobs cannot read what they write without s3:GetObject, and kms:Decrypt under a KMS key", err)
	} else if string(stored) != content {
		return "", fmt.Errorf("%s came back changed: check what lies between here and %s", path, c.bucket.endpoint)
	}
	c.canWrite = true
	return "one was aborted, and one completed, read and deleted; encryption is " + setting.S3Encryption.Or("left to the bucket").Get(c.bucket.settings), nil
}

func (c *checker) conditions(ctx context.Context) (string, error) {
	if !c.canWrite {
		return "", nil
	}
	path := c.probe()
	if _, err := c.files.Put(ctx, path, []byte("first"), store.PutOptions{IfAbsent: true}); err != nil {
		return "", err
	}
	_, err := c.files.Put(ctx, path, []byte("second"), store.PutOptions{IfAbsent: true})
	if errors.Is(err, fs.ErrExist) {
		return "conditional writes let runs on one output take turns", c.files.Delete(ctx, path)
	} else if err == nil {
		err = store.Doubt{Err: fmt.Errorf("the store ignores conditional writes, or %s is false: let only one run at a time write an output", setting.S3Conditions)}
	}
	return "", cmp.Or(c.files.Delete(ctx, path), err)
}

func (c *checker) abandoned(ctx context.Context) (string, error) {
	b, key, err := c.files.locate(ctx, c.dir)
	var listed minio.ListMultipartUploadsResult
	if err == nil && c.canWrite {
		err = b.retry(ctx, func() (err error) {
			listed, err = b.client.ListMultipartUploads(ctx, b.name, prefixOf(key), "", "", "", 1000)
			return err
		})
	}
	if err != nil || !c.canWrite {
		return "", nil //nolint:nilerr // No job needs the right to list uploads.
	}
	for _, upload := range listed.Uploads {
		if !upload.Initiated.IsZero() && time.Since(upload.Initiated) > staleUploadAge {
			return "", store.Doubt{Err: fmt.Errorf("that of %q was begun on %s, and its parts are still stored: "+
				"run `howdah job wait` if it is a detached job's, and give the bucket a lifecycle rule to abort incomplete uploads", upload.Key, upload.Initiated.Format(time.DateOnly))}
		}
	}
	return "none was seen", nil
}

package yarn

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/store/hdfs"
	"github.com/howdah/howdah/runtime/internal/store/viewfs"
	"github.com/howdah/howdah/runtime/storage"
)

const (
	jobFile  = "job.xml"
	cacheDir = "howdah-cache"

	privateDir, privateFile fs.FileMode = 0o700, 0o600
	// A binary that no job has used for this long is deleted when another is uploaded.
	cacheLifetime = 14 * 24 * time.Hour
)

// stagingPath returns the folder in which Hadoop expects a user's jobs.
func stagingPath(settings formats.Settings, user string) (string, error) {
	defaultFS, err := storage.Qualify("/", settings)
	if err != nil {
		return "", err
	} else if !hdfs.Has(defaultFS) && !viewfs.Has(defaultFS) {
		return "", errors.New("a job on YARN is staged on HDFS, but fs.defaultFS names none: set HADOOP_CONF_DIR, or give --conf, to the folder that holds the cluster's core-site.xml")
	}
	root, err := storage.Qualify(setting.StagingDir.Get(settings), settings)
	if err == nil && !hdfs.Has(root) && !viewfs.Has(root) {
		err = errors.New("it must be on fs.defaultFS")
	}
	if err != nil {
		return "", fmt.Errorf("setting %s: %w", setting.StagingDir, err)
	}
	return storage.Join(root, user, ".staging"), nil
}

// A stagingArea is one user's:
//
//	STAGING-DIR/USER/.staging/JOB-ID/                   job.xml, splits and side files, until the job ends
//	STAGING-DIR/USER/.staging/howdah-cache/SHA-256/NAME  binaries
type stagingArea struct {
	hdfs        *hdfs.FileSystem
	path, user  string
	replication int
	// onDefaultFS is path as the ApplicationMaster must be given it, which differs in a view.
	onDefaultFS string
}

// openStaging makes sure that the area exists and is the user's alone. The caller must close its hdfs.
func (c *Cluster) openStaging(ctx context.Context) (*stagingArea, error) {
	read := setting.NewReader(c.settings)
	s := &stagingArea{user: c.user.ShortName()}
	if setting.StagingReplication.IsSet(read.Values) {
		s.replication = int(setting.StagingReplication.From(read))
	}
	var err error
	if s.path, err = stagingPath(c.settings, s.user); err != nil || read.Err() != nil {
		return nil, errors.Join(err, read.Err())
	}
	s.onDefaultFS = viewfs.ToHadoop(s.path, c.settings)
	if s.path, err = c.resolveForHadoop(ctx, s.path); err == nil && !hdfs.Has(s.path) {
		err = fmt.Errorf("it leads to %s, which is not on HDFS", s.path)
	}
	if err != nil {
		return nil, fmt.Errorf("setting %s: %w", setting.StagingDir, err)
	}
	s.hdfs = hdfs.NewAs(c.user, c.settings)
	if err := s.secure(ctx); err != nil {
		_ = s.hdfs.Close()
		return nil, fmt.Errorf("preparing the staging folder (%s): %w", setting.StagingDir, err)
	}
	return s, nil
}

func (s *stagingArea) secure(ctx context.Context) error {
	if err := s.hdfs.MkdirAllShared(ctx, storage.Dir(storage.Dir(s.path))); err != nil {
		return err
	}
	area, err := s.makeDir(ctx, s.path)
	switch {
	case err != nil:
		return err
	case area.Owner != s.user:
		return fmt.Errorf("%s belongs to %s, not to %s: have it deleted, or choose another folder", s.path, area.Owner, s.user)
	case area.Perm != privateDir:
		if err := s.hdfs.Chmod(ctx, s.path, privateDir); err != nil {
			return err
		}
	}
	// A new master recovers from the history that the last one flushed, and a striped file cannot be flushed.
	if err := s.hdfs.Replicate(ctx, s.path); err != nil {
		return err
	}
	cache, err := s.makeDir(ctx, storage.Join(s.path, cacheDir))
	if err != nil || s.trusts(cache) {
		return err
	}
	if err := s.hdfs.RemoveAll(ctx, cache.Path); err != nil {
		return fmt.Errorf("others could have written to %s, and it cannot be deleted: %w", cache.Path, err)
	}
	return s.hdfs.MkdirAllPerm(ctx, cache.Path, privateDir)
}

func (s *stagingArea) makeDir(ctx context.Context, path string) (hdfs.Status, error) {
	status, err := s.hdfs.Status(ctx, path)
	if errors.Is(err, fs.ErrNotExist) {
		if err = s.hdfs.MkdirAllPerm(ctx, path, privateDir); err == nil {
			return s.hdfs.Status(ctx, path)
		}
	}
	return status, err
}

// trusts reports whether only the user can write a file or folder. Under an ACL the group's bits
// bound what its entries grant.
func (s *stagingArea) trusts(status hdfs.Status) bool {
	return status.Owner == s.user && status.Perm&0o022 == 0
}

// write makes a private file.
func (s *stagingArea) write(ctx context.Context, path string, content io.Reader) (formats.FileInfo, error) {
	w, err := s.hdfs.CreateWith(ctx, path, hdfs.CreateOptions{Perm: privateFile, Replication: s.replication})
	if err != nil {
		return formats.FileInfo{}, err
	}
	_, err = io.CopyBuffer(w, struct{ io.Reader }{content}, make([]byte, 256<<10))
	if closeErr := w.Close(); err != nil || closeErr != nil {
		return formats.FileInfo{}, errors.Join(err, closeErr)
	}
	return s.hdfs.Stat(ctx, path)
}

// cacheBinary returns the copy of a local file in the cache, and uploads it if need be. A copy never
// changes, for NodeManagers know it by its time.
func (s *stagingArea) cacheBinary(ctx context.Context, localPath, name string) (formats.FileInfo, error) {
	var size int64
	sum, err := hashWhile(ctx, localPath, func(content io.Reader) (err error) {
		size, err = io.Copy(io.Discard, content)
		return err
	})
	if err != nil {
		return formats.FileInfo{}, err
	}
	dir := storage.Join(s.path, cacheDir, sum)
	if file, ok, err := s.findCached(ctx, dir, name, size); ok || err != nil {
		return file, err
	}

	draft := dir + "." + rand.Text()
	defer func() { _ = s.hdfs.RemoveAll(ctx, draft) }() // What is left goes when it is old.
	if err := s.hdfs.MkdirAllPerm(ctx, draft, privateDir); err != nil {
		return formats.FileInfo{}, err
	}
	var uploaded formats.FileInfo
	uploadedSum, err := hashWhile(ctx, localPath, func(content io.Reader) (err error) {
		uploaded, err = s.write(ctx, storage.Join(draft, name), content)
		return err
	})
	if err != nil {
		return formats.FileInfo{}, err
	} else if uploadedSum != sum {
		return formats.FileInfo{}, fmt.Errorf("%s changed while it was being uploaded", localPath)
	}
	// Another submitter may have been quicker, and its job counts on that copy.
	if err := s.hdfs.RenameNew(ctx, draft, dir); err != nil && !errors.Is(err, fs.ErrExist) {
		return formats.FileInfo{}, err
	}
	s.prune(ctx, uploaded.ModTime.Add(-cacheLifetime))
	return s.hdfs.Stat(ctx, storage.Join(dir, name))
}

// hashWhile returns the SHA-256 of what consume reads from a local file.
func hashWhile(ctx context.Context, path string, consume func(io.Reader) error) (string, error) {
	file, err := storage.Local{}.Open(ctx, path, 0)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	err = consume(io.TeeReader(file, hash))
	return hex.EncodeToString(hash.Sum(nil)), err
}

// findCached deletes an entry that is incomplete, or that somebody else could have written.
func (s *stagingArea) findCached(ctx context.Context, dir, name string, size int64) (_ formats.FileInfo, found bool, _ error) {
	entry, err := s.hdfs.Status(ctx, dir)
	if errors.Is(err, fs.ErrNotExist) {
		return formats.FileInfo{}, false, nil
	} else if err != nil {
		return formats.FileInfo{}, false, err
	}
	file, err := s.hdfs.Status(ctx, storage.Join(dir, name))
	if err != nil && !errors.Is(err, fs.ErrNotExist) && s.trusts(entry) {
		return formats.FileInfo{}, false, err
	}
	if err != nil || !s.trusts(entry) || !s.trusts(file) || file.Size != size {
		return formats.FileInfo{}, false, s.hdfs.RemoveAll(ctx, dir)
	}
	if time.Since(entry.ModTime) > 24*time.Hour { // The folder's time is that of the entry's last use.
		mark := storage.Join(dir, rand.Text())
		if err := errors.Join(s.hdfs.MkdirAll(ctx, mark), s.hdfs.Remove(ctx, mark)); err != nil {
			return formats.FileInfo{}, false, err
		}
	}
	return file.FileInfo, true, nil
}

func (s *stagingArea) prune(ctx context.Context, unusedSince time.Time) {
	entries, _ := s.hdfs.List(ctx, storage.Join(s.path, cacheDir))
	for _, entry := range entries {
		if entry.ModTime.Before(unusedSince) {
			_ = s.hdfs.RemoveAll(ctx, entry.Path) // The next upload tries again.
		}
	}
}

package hdfs

import (
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/howdah/howdah/formats"
)

// A decrypted or encrypted is an open file in an encryption zone.
type (
	decrypted struct {
		io.Reader
		io.Closer
	}
	encrypted struct {
		io.Writer
		io.Closer
	}
)

// Open reads a file from offset to its end. Reads obey ctx, verify checksums, and carry on from
// another replica, or from parity, when a DataNode fails.
func (f *FileSystem) Open(ctx context.Context, path string, offset int64) (r io.ReadCloser, err error) {
	err = f.do("open", path, func(nn *namenode, name string) error {
		stored, encryption, err := nn.open(ctx, path, name, offset)
		if err != nil {
			return err
		}
		if encryption == nil {
			r = stored
			return nil
		}
		cipher, err := nn.cipherOf(ctx, path, encryption)
		if err != nil {
			return errors.Join(err, stored.Close())
		}
		r = decrypted{cipher.Reader(stored, offset), stored}
		return nil
	})
	return r, err
}

// OpenFile opens a file for reads at any offset. Each is served by a stream, which a read that starts
// where it ended goes on with.
func (f *FileSystem) OpenFile(ctx context.Context, path string, size int64) (formats.File, error) {
	return formats.OpenFile(ctx, struct{ formats.FileSystem }{f}, path, size)
}

// CreateOptions override the site's settings for one file. Zero values do not.
type CreateOptions struct {
	// Perm is used as it is, with no umask.
	Perm        fs.FileMode
	Replication int
}

// Create makes a file and any missing parents, and fails if the file exists.
func (f *FileSystem) Create(ctx context.Context, path string) (io.WriteCloser, error) {
	return f.CreateWith(ctx, path, CreateOptions{})
}

// CreateWith is Create with options. Writes and Close obey ctx.
func (f *FileSystem) CreateWith(ctx context.Context, path string, options CreateOptions) (w io.WriteCloser, err error) {
	err = f.do("create", path, func(nn *namenode, name string) error {
		var stored *writer
		var encryption []byte
		err := nn.withParents(ctx, name, func() (err error) {
			stored, encryption, err = nn.create(ctx, path, name, options)
			return err
		})
		if err != nil {
			return err
		}
		if encryption == nil {
			w = stored
			return nil
		}
		cipher, err := nn.cipherOf(ctx, path, encryption)
		if err != nil {
			return stored.discard(err)
		}
		w = encrypted{cipher.Writer(stored), stored}
		return nil
	})
	return w, err
}

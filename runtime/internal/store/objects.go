package store

import (
	"context"
	"errors"
	"fmt"
	"io"

	"golang.org/x/sync/errgroup"

	"github.com/howdah/howdah/formats"
)

// An ObjectStore is a [FileSystem] that cannot rename, but can hold back a file that has been
// uploaded. Its folders are only the leading parts of names.
type ObjectStore interface {
	FileSystem
	// Objects describes all that lies below dir, at any depth, in order. The markers of folders are
	// folders, under their own names. A missing dir is empty.
	Objects(ctx context.Context, dir string) ([]formats.FileInfo, error)
	// Put writes a small object, and returns its version. If a condition fails, the error matches fs.ErrExist.
	Put(ctx context.Context, path string, content []byte, options PutOptions) (version string, err error)
	// Tag returns the one that an object was written with.
	Tag(ctx context.Context, path string) (string, error)
	// Copy replaces one object by a copy of another, within the store if it can.
	Copy(ctx context.Context, from, to string) error
	// Delete removes objects. A missing one is no error.
	Delete(ctx context.Context, paths ...string) error

	// StartUpload calls begun once the upload has its ID, and sends at most 1 MiB until that has succeeded.
	StartUpload(ctx context.Context, path string, begun func(context.Context, Upload) error) UploadWriter
	// CheckUpload fails with [ErrUploadGone] if Complete would.
	CheckUpload(ctx context.Context, upload Upload) error
	// Complete shows the file, in the place of any other of its name. It may be repeated.
	Complete(ctx context.Context, upload Upload) error
	// Abort frees the parts of an upload, unless it is complete or gone.
	Abort(ctx context.Context, upload Upload) error
}

// CheckParents refuses a path below an object that has content. Amazon would keep both, and the one
// would hide the other; SeaweedFS would lose the object. A parent that cannot be asked about passes.
func CheckParents(ctx context.Context, objects ObjectStore, path string) error {
	var asking errgroup.Group
	for parent := Dir(path); parent != Dir(parent); parent = Dir(parent) {
		asking.Go(func() error {
			if info, err := objects.Stat(ctx, parent); err == nil && !info.IsDir && info.Size > 0 {
				return fmt.Errorf("%s is a file, so nothing can be written below it: choose another folder", parent)
			}
			return nil
		})
	}
	return asking.Wait()
}

// PutOptions say how an object is written.
type PutOptions struct {
	Tag string
	// IfAbsent and IfVersion are conditions on what the object replaces.
	IfAbsent  bool
	IfVersion string
}

// An Upload is a file that does not show until it is completed. It is stored as JSON.
type Upload struct {
	Path string `json:"path"`
	ID   string `json:"id"`
	// Tag is unique, and fit for a name. The completed object has it.
	Tag string `json:"tag"`
	// Parts holds the store's receipt for each.
	Parts []string `json:"parts,omitempty"`
	Size  int64    `json:"size,omitempty"`
	// Digest is the MD5 of the first part, in base 64.
	Digest string `json:"digest,omitempty"`
}

// ErrUploadGone matches the error for an upload that is neither pending nor complete.
var ErrUploadGone = errors.New("its upload was aborted, by a rule of the bucket's, by hand or by a later run")

// An UploadWriter sends its parts in the background, even after Close.
type UploadWriter interface {
	io.WriteCloser
	// Wait returns the upload once no request is under way. After an error it has an ID if it was begun.
	Wait() (Upload, error)
}

// A Router is embedded by a file system that hands each path to that of its scheme.
type Router struct{ byScheme map[string]FileSystem }

// NewRouter takes the file systems by the names of their schemes.
func NewRouter(byScheme map[string]FileSystem) Router { return Router{byScheme} }

func (r Router) route(path string) FileSystem { return r.byScheme[SchemeOf(path)] }

// Behind returns the file system that a [Router] has for a path, and any other as it is.
func Behind(files FileSystem, path string) FileSystem {
	if router, ok := files.(interface{ route(string) FileSystem }); ok {
		return router.route(path)
	}
	return files
}

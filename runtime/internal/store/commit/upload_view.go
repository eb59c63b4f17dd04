package commit

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/base64"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/runtime/internal/store"
)

// ProfilesDir is where tasks leave their profiles in an output.
const ProfilesDir = "_profiles"

// FilesOf returns files as it would be if what the job has committed lay in the destination's Dir.
// There it can list, open bad records and profiles, and RemoveAll, which keeps files from being published.
func FilesOf(ctx context.Context, destination Destination, files store.FileSystem) (store.FileSystem, error) {
	r, isHeld := destination.(*uploadRun)
	if !isHeld {
		return files, nil
	}
	held, err := r.load(ctx)
	return held, describe(err, "output", r.Path)
}

// HasContent compares a small file of [FilesOf] with some bytes.
func HasContent(ctx context.Context, files store.FileSystem, path string, content []byte) (bool, error) {
	if held, ok := files.(*heldFiles); ok {
		if file, found := held.find(path); found && file.Source == "" {
			sum := md5.Sum(content)
			return len(file.Upload.Parts) == 1 && file.Upload.Digest == base64.StdEncoding.EncodeToString(sum[:]), nil
		}
	}
	stored, err := store.ReadFile(ctx, files, path)
	return err == nil && bytes.Equal(stored, content), err
}

// heldFiles are all that a run will publish. It is not for concurrent use.
type heldFiles struct {
	store.FileSystem
	dir string
	// files are the last step's, by name.
	files, included []heldFile
	marksSuccess    bool
}

func (h *heldFiles) pathOf(file heldFile) string { return h.dir + "/" + file.Name }

// from returns the index of the first file whose path does not sort before the given one.
func (h *heldFiles) from(path string) (int, bool) {
	return slices.BinarySearchFunc(h.files, path, func(file heldFile, path string) int { return strings.Compare(h.pathOf(file), path) })
}

func (h *heldFiles) find(path string) (heldFile, bool) {
	if i, found := h.from(path); found {
		return h.files[i], true
	}
	return heldFile{}, false
}

// below returns the bounds of the files under a folder.
func (h *heldFiles) below(dir string) (from, to int) {
	from, _ = h.from(dir + "/")
	to, _ = h.from(dir + string('/'+1))
	return from, to
}

func (h *heldFiles) List(ctx context.Context, dir string) (children []formats.FileInfo, err error) {
	if !store.Holds(h.dir, dir) {
		return h.FileSystem.List(ctx, dir)
	}
	from, to := h.below(dir)
	if from == to && dir != h.dir {
		return nil, &fs.PathError{Op: "list", Path: dir, Err: fs.ErrNotExist}
	}
	for _, file := range h.files[from:to] {
		if name, _, isDir := strings.Cut(h.pathOf(file)[len(dir)+1:], "/"); isDir {
			children = append(children, formats.FileInfo{Path: dir + "/" + name, IsDir: true})
		} else {
			children = append(children, formats.FileInfo{Path: dir + "/" + name, Size: file.Upload.Size})
		}
	}
	slices.SortFunc(children, func(a, b formats.FileInfo) int { return strings.Compare(a.Path, b.Path) })
	return slices.Compact(children), nil
}

func (h *heldFiles) Open(ctx context.Context, path string, offset int64) (io.ReadCloser, error) {
	file, found := h.find(path)
	switch {
	case !found:
		return h.FileSystem.Open(ctx, path, offset)
	case file.Source == "":
		return nil, &fs.PathError{Op: "open", Path: path, Err: errors.New("it cannot be read before it is published")}
	}
	return h.FileSystem.Open(ctx, file.Source, offset)
}

func (h *heldFiles) RemoveAll(ctx context.Context, path string) error {
	if !store.Holds(h.dir, path) {
		return h.FileSystem.RemoveAll(ctx, path)
	}
	from, to := h.below(path)
	if i, found := h.from(path); found {
		from, to = i, i+1
	}
	h.files = slices.Delete(h.files, from, to)
	return nil
}

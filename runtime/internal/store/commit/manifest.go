package commit

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/gob"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/runtime/internal/store"
)

// A manifest lists the files of a job whose every task has committed. It lies in the job's notes, as
// manifest/files, before the first is moved, and tells them from any other's long afterwards.
type manifest []committedFile

// A committedFile keeps its size and time through renames. Gob stores it, as a name need not be UTF-8.
type committedFile struct {
	// Task is TASK_ID/ATTEMPT_ID. Name is relative both to that folder and to the output.
	Task, Name     string
	Size, UnixNano int64
}

const manifestDir, manifestFile = "manifest", "files"

func (f committedFile) isIn(ctx context.Context, fsys store.FileSystem, output string) (bool, error) {
	info, err := fsys.Stat(ctx, store.Join(output, f.Name))
	return err == nil && !info.IsDir && info.Size == f.Size && info.ModTime.UnixNano() == f.UnixNano, ignoreMissing(err)
}

func (m manifest) anyIn(ctx context.Context, fsys store.FileSystem, output string) (bool, error) {
	for _, file := range m {
		if present, err := file.isIn(ctx, fsys, output); present || err != nil {
			return present, err
		}
	}
	return false, nil
}

// folders returns all that lie above the files, parents first.
func (m manifest) folders() []string {
	folders := map[string]bool{}
	for _, file := range m {
		for dir := path.Dir(file.Name); dir != "." && !folders[dir]; dir = path.Dir(dir) {
			folders[dir] = true
		}
	}
	return slices.Sorted(maps.Keys(folders))
}

func loadManifest(ctx context.Context, fsys store.FileSystem, notes string) (m manifest, err error) {
	content, err := store.ReadFile(ctx, fsys, store.Join(notes, manifestDir, manifestFile))
	if err != nil {
		return nil, err
	}
	err = gob.NewDecoder(bytes.NewReader(content)).Decode(&m)
	return m, err
}

// HasBegunToGather reports whether every task of a job with notes has committed, so that some or all
// of its files may be in the output.
func HasBegunToGather(ctx context.Context, fsys store.FileSystem, notes string) (bool, error) {
	return exists(ctx, fsys, store.Join(notes, manifestDir))
}

// agreeOnManifest offers one if there is none. Only the first offer is taken, and as no file moves
// before that, it is complete.
func (g gatherer) agreeOnManifest(ctx context.Context) (manifest, error) {
	files, err := loadManifest(ctx, g.FS, g.Notes)
	if !errors.Is(err, fs.ErrNotExist) {
		return files, err
	}
	files, listErr := g.listCommitted(ctx)
	var offerErr error
	if listErr == nil {
		if offerErr = g.offer(ctx, files); offerErr == nil {
			return files, nil
		}
	}
	switch files, err = loadManifest(ctx, g.FS, g.Notes); {
	case !errors.Is(err, fs.ErrNotExist):
		return files, err
	case errors.Is(listErr, fs.ErrNotExist):
		return nil, g.errDeleted()
	}
	return nil, errors.Join(listErr, offerErr)
}

func (g gatherer) offer(ctx context.Context, files manifest) error {
	var content bytes.Buffer
	if err := gob.NewEncoder(&content).Encode(files); err != nil {
		return err
	}
	draft := store.Join(g.Notes, manifestDir+"-"+rand.Text())
	if err := store.WriteFile(ctx, g.FS, store.Join(draft, manifestFile), content.Bytes()); err != nil {
		return err
	}
	return g.FS.Rename(ctx, draft, store.Join(g.Notes, manifestDir))
}

// listCommitted takes the later task's of two files of one name, as Hadoop does.
func (g gatherer) listCommitted(ctx context.Context) (manifest, error) {
	tasks, err := g.FS.List(ctx, g.full())
	if err != nil {
		return nil, err
	}
	var mutex sync.Mutex
	byName := map[string]committedFile{}
	var walk func(ctx context.Context, task, dir string) error
	walk = func(ctx context.Context, task, dir string) error {
		g.showLife()
		children, err := g.FS.List(ctx, store.Join(g.full(), task, dir))
		for i := 0; i < len(children) && err == nil; i++ {
			name := path.Join(dir, store.Base(children[i].Path))
			if children[i].IsDir {
				err = walk(ctx, task, name)
				continue
			}
			mutex.Lock()
			if task > byName[name].Task {
				byName[name] = committedFile{task, name, children[i].Size, children[i].ModTime.UnixNano()}
			}
			mutex.Unlock()
		}
		return err
	}
	err = inParallel(ctx, tasks, func(ctx context.Context, task formats.FileInfo) error {
		attempts, err := g.FS.List(ctx, task.Path)
		for i := 0; i < len(attempts) && err == nil; i++ {
			err = walk(ctx, path.Join(store.Base(task.Path), store.Base(attempts[i].Path)), "")
		}
		return err
	})
	return slices.SortedFunc(maps.Values(byName), func(a, b committedFile) int { return strings.Compare(a.Name, b.Name) }), err
}

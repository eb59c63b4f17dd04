package commit

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"io/fs"
	"path"
	"strconv"
	"strings"

	"github.com/howdah/howdah/runtime/internal/store"
)

// A move is one rename of a swap. Its paths are relative, because the journal changes its name
// with its owner. No two moves share a path in the journal, so that end shows whether one was made.
type move struct {
	InOutput, InJournal string
	// Inward is from the journal to the output.
	Inward bool
	// KeptIn names the sibling of the area that takes what is retired, if that is to be kept.
	KeptIn string
}

// A plan is the moves of a swap, in order. _SUCCESS leaves in the first and returns in the last.
type plan []move

// retire takes a file or folder out of the output.
func (p *plan) retire(name string) {
	*p = append(*p, move{InOutput: name, InJournal: "old-" + strconv.Itoa(len(*p))})
}

// install puts one of the job's files or folders into the output.
func (p *plan) install(name string) {
	*p = append(*p, move{InOutput: name, InJournal: path.Join(newDir, name), Inward: true})
}

// save uses gob because it keeps names that are not UTF-8.
func (p plan) save(ctx context.Context, fsys store.FileSystem, file string) error {
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(p); err != nil {
		return err
	}
	return store.WriteFile(ctx, fsys, file, encoded.Bytes())
}

func loadPlan(ctx context.Context, fsys store.FileSystem, file string) (plan, error) {
	encoded, err := store.ReadFile(ctx, fsys, file)
	if err != nil {
		return nil, err
	}
	var p plan
	err = gob.NewDecoder(bytes.NewReader(encoded)).Decode(&p)
	return p, describe(err, "reading", file)
}

type planner struct {
	plan
	fs              store.FileSystem
	folders         Folders
	written, output string
}

func planSwap(ctx context.Context, fsys store.FileSystem, folders Folders, written, output string, mode Mode) (plan, error) {
	p := planner{fs: fsys, folders: folders, written: written, output: output}
	before, err := p.list(ctx, output)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		p.install(".")
		return p.plan, nil
	case err != nil:
		return nil, err
	case mode == Create:
		return nil, errExists
	case mode == Overwrite:
		if whole, err := folders.CanReplace(ctx, output, written); err != nil {
			return nil, err
		} else if whole && !before.has(innerArea) {
			p.retire(".")
			p.install(".")
			return p.plan, nil
		}
	}
	after, err := p.list(ctx, written)
	if err != nil {
		return nil, err
	}
	for _, name := range []string{SuccessFile, BadRecordsDir} {
		if before.has(name) {
			p.retire(name)
		}
	}
	var last []string
	for _, name := range []string{BadRecordsDir, SuccessFile} {
		if after.has(name) {
			last = append(last, name)
			delete(after.isDir, name)
		}
	}
	if mode == Overwrite {
		p.replaceChildren(before, after)
	} else if err := p.replaceWithin(ctx, ".", before, after); err != nil {
		return nil, err
	}
	for _, name := range last {
		p.install(name)
	}
	return p.plan, nil
}

// replaceChildren plans to empty the output and fill it again, but for _SUCCESS and _bad_records.
func (p *planner) replaceChildren(before, after listing) {
	for _, name := range before.names {
		if name != SuccessFile && name != BadRecordsDir && !isFixture(name) {
			p.retire(name)
		}
	}
	for _, name := range after.names {
		if after.has(name) {
			p.install(name)
		}
	}
}

// replaceWithin plans for a folder that stays in place.
func (p *planner) replaceWithin(ctx context.Context, dir string, before, after listing) error {
	replacesFiles := after.hasDataFiles()
	for _, name := range before.names {
		stale := replacesFiles && !before.isDir[name] && (!isHidden(name) || isChecksum(name))
		inTheWay := after.has(name) && (!before.isDir[name] || !after.isDir[name])
		if inTheWay && before.isDir[name] {
			return errors.New("the job wrote a file where the output has the folder " + path.Join(dir, name))
		} else if stale || inTheWay {
			p.retire(path.Join(dir, name))
		}
	}
	for _, name := range after.names {
		if !after.has(name) {
			continue
		}
		if !before.isDir[name] {
			p.install(path.Join(dir, name))
		} else if err := p.replaceFolder(ctx, path.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}

// replaceFolder plans for a folder that both sides have. It goes whole unless it has subfolders to
// keep, or something was set on it.
func (p *planner) replaceFolder(ctx context.Context, dir string) error {
	before, err := p.list(ctx, store.Join(p.output, dir))
	if err != nil {
		return err
	}
	after, err := p.list(ctx, store.Join(p.written, dir))
	if err != nil {
		return err
	}
	if before.hasFolders || !after.hasDataFiles() {
		return p.replaceWithin(ctx, dir, before, after)
	}
	if whole, err := p.folders.CanReplace(ctx, store.Join(p.output, dir), store.Join(p.written, dir)); err != nil {
		return err
	} else if !whole {
		return p.replaceWithin(ctx, dir, before, after)
	}
	p.retire(dir)
	p.install(dir)
	return nil
}

type listing struct {
	names      []string
	isDir      map[string]bool
	hasFolders bool
}

func (p *planner) list(ctx context.Context, dir string) (listing, error) {
	children, err := p.fs.List(ctx, dir)
	l := listing{isDir: make(map[string]bool, len(children))}
	for _, child := range children {
		name := store.Base(child.Path)
		l.names = append(l.names, name)
		l.isDir[name] = child.IsDir
		l.hasFolders = l.hasFolders || child.IsDir
	}
	return l, err
}

func (l listing) has(name string) bool {
	_, found := l.isDir[name]
	return found
}

func (l listing) hasDataFiles() bool {
	for name, isDir := range l.isDir {
		if !isDir && !isHidden(name) {
			return true
		}
	}
	return false
}

func isHidden(name string) bool { return strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".") }

// isChecksum recognises the file that Hadoop keeps beside a local data file. Left beside a new file
// of the same name, it would make Hadoop take that for corrupt.
func isChecksum(name string) bool {
	return strings.HasPrefix(name, ".") && strings.HasSuffix(name, ".crc") && !isHidden(name[1:])
}

package survey

import (
	"context"

	"github.com/howdah/howdah/formats"
)

// listsAhead is how many of a folder's next siblings are listed along with it.
const listsAhead = 16

// An aheadLister hides a store's latency from a walk that lists one folder at a time, in order. It
// never goes down by itself, so a walk that passes over most folders costs little more. It is not for
// concurrent use.
type aheadLister struct {
	formats.FileSystem
	// later has, for each folder that has been seen and not listed, the folders that follow it in its parent.
	later map[string][]string
	begun map[string]chan listing
}

type listing struct {
	children []formats.FileInfo
	err      error
}

func newAheadLister(files formats.FileSystem) *aheadLister {
	return &aheadLister{FileSystem: files, later: map[string][]string{}, begun: map[string]chan listing{}}
}

func (a *aheadLister) List(ctx context.Context, dir string) ([]formats.FileInfo, error) {
	siblings := a.later[dir]
	for _, folder := range append([]string{dir}, siblings[:min(len(siblings), listsAhead)]...) {
		if a.begun[folder] == nil {
			result := make(chan listing, 1)
			a.begun[folder] = result
			go func() {
				children, err := a.FileSystem.List(ctx, folder)
				result <- listing{children, err}
			}()
		}
	}
	found := <-a.begun[dir]
	delete(a.begun, dir)
	delete(a.later, dir)
	var folders []string
	for _, child := range found.children {
		if child.IsDir {
			folders = append(folders, child.Path)
		}
	}
	for i, folder := range folders {
		a.later[folder] = folders[i+1:]
	}
	return found.children, found.err
}

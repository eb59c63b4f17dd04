// Package scheme is the registry of stores. To add one, give it an entry in schemes.
package scheme

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/store"
	"github.com/howdah/howdah/runtime/internal/store/commit"
	"github.com/howdah/howdah/runtime/internal/store/hdfs"
	"github.com/howdah/howdah/runtime/internal/store/s3"
	"github.com/howdah/howdah/runtime/internal/store/viewfs"
)

// A Scheme is a kind of store.
type Scheme struct {
	// Open returns the file system of all its paths, which connects on first use. If that is an
	// io.Closer, it must be closed.
	Open func(formats.Settings) store.FileSystem
	// Join takes the place of Open for a scheme that only leads to other stores.
	Join func(settings formats.Settings, stores store.FileSystem) store.FileSystem
	// Commit is how a job's output appears there.
	Commit commit.Protocol
	// WorkingDir gives the folder, without scheme or authority, at which a relative path starts.
	WorkingDir func(formats.Settings) (string, error)
	// SameAuthority reports whether two authorities are spellings of one. Server says what they name.
	SameAuthority func(a, b string) bool
	Server        string
	// homes gives the folder of the users' homes. It is nil if the store has no one such folder.
	homes func(setting.Values) string
	// folders is nil if nothing is set on the store's folders that must outlast --overwrite.
	folders func(formats.Settings) commit.Folders
}

var schemes = map[string]Scheme{
	store.LocalScheme: {
		Open:          func(formats.Settings) store.FileSystem { return store.Local{} },
		Commit:        commit.ByRename{},
		WorkingDir:    func(formats.Settings) (string, error) { return os.Getwd() },
		SameAuthority: strings.EqualFold,
	},
	hdfs.Name: {
		Open:          func(settings formats.Settings) store.FileSystem { return hdfs.New(settings) },
		Commit:        commit.ByRename{},
		WorkingDir:    hdfs.Home,
		SameAuthority: hdfs.SameAuthority,
		Server:        "NameNode",
		homes:         setting.HomePrefix.Get,
		folders:       func(settings formats.Settings) commit.Folders { return hdfs.New(settings) },
	},
	s3.Name:       objectStore,
	s3.AmazonName: objectStore,
	viewfs.Name: {
		Join:          viewfs.New,
		Commit:        commit.ByRename{},
		WorkingDir:    viewfs.Home,
		SameAuthority: func(a, b string) bool { return a == b },
	},
}

var objectStore = Scheme{
	Open:          func(settings formats.Settings) store.FileSystem { return s3.New(settings) },
	Commit:        commit.ByUpload{},
	WorkingDir:    s3.Home,
	SameAuthority: func(a, b string) bool { return a == b },
}

// Names returns those of the schemes, in order.
func Names() []string { return slices.Sorted(maps.Keys(schemes)) }

// Named returns the scheme of a name in lower case.
func Named(name string) (Scheme, error) {
	s, known := schemes[name]
	if !known {
		return s, fmt.Errorf("the %s file system is not supported, only %s", name, strings.Join(Names(), ", "))
	}
	return s, nil
}

// Prepare takes hold of an output in the way of its store. It fills in the target's Homes.
func Prepare(ctx context.Context, settings formats.Settings, target commit.Target) (commit.Destination, error) {
	s, err := Named(store.SchemeOf(target.Path))
	if err != nil {
		return nil, err
	}
	if s.homes != nil {
		root, _ := store.SplitRoot(target.Path)
		target.Homes = store.Join(root+"/", s.homes(settings))
	}
	return s.Commit.Prepare(ctx, s.withFolders(settings, target))
}

func (s Scheme) withFolders(settings formats.Settings, target commit.Target) commit.Target {
	if s.folders != nil {
		target.OpenFolders = func() commit.Folders { return s.folders(settings) }
	}
	return target
}

// StepsArea returns the place for the earlier steps of the jobs that write the target.
func StepsArea(ctx context.Context, settings formats.Settings, target commit.Target) (area commit.StepsArea, err error) {
	s, err := Named(store.SchemeOf(target.Path))
	if err == nil {
		area.FS = target.FS
		area.Path, err = s.Commit.StepsDir(ctx, s.withFolders(settings, target))
	}
	return area, err
}

// Committer returns that of the store which holds the job's output.
func Committer(job commit.Job) (commit.Committer, error) {
	s, err := Named(store.SchemeOf(job.Output))
	if err != nil {
		return nil, err
	}
	return s.Commit.Committer(job), nil
}

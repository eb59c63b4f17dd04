package viewfs

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/store"
)

// Mounts finds where qualified paths lead. One that is in no view leads to itself. It is safe for concurrent use.
type Mounts struct {
	settings formats.Settings
	stores   formats.FileSystem

	mu     sync.Mutex
	tables map[string]*table
}

// NewMounts returns the mount tables of settings. It needs stores only where the site keeps its tables in a file.
func NewMounts(settings formats.Settings, stores formats.FileSystem) *Mounts {
	return &Mounts{settings: settings, stores: stores, tables: map[string]*table{}}
}

func (m *Mounts) tableOf(ctx context.Context, path string) (*table, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	authority := authorityOf(path)
	if m.tables[authority] == nil {
		settings, err := withCentralTables(ctx, m.stores, m.settings)
		if err != nil {
			// Not wrapped: it is the table that is missing, and not the file that was asked for.
			return nil, fmt.Errorf("setting %s: %s", setting.MountTableFiles, err.Error())
		}
		if m.tables[authority], err = parseTable(authority, settings); err != nil {
			return nil, err
		}
	}
	return m.tables[authority], nil
}

func (m *Mounts) locate(ctx context.Context, path string) (*table, place, error) {
	if !Has(path) {
		return &table{}, place{real: path}, nil
	}
	t, err := m.tableOf(ctx, path)
	if err != nil {
		return nil, place{}, fmt.Errorf("%s: %w", path, err)
	}
	_, name := store.SplitRoot(store.Join(path))
	p, err := t.locate(name)
	switch {
	case err != nil:
		err = fmt.Errorf("%s: %w", path, err)
	case Has(p.real):
		err = fmt.Errorf("%s leads to %s: a link from one view into another is not supported", path, p.real)
	case p.real == "" && !p.isVirtual:
		err = fmt.Errorf("%s: %w: no link of the mount table holds it, and %s is not set", path, fs.ErrNotExist, keyOf(t.name, "linkFallback"))
	}
	return t, p, err
}

// Resolve returns the real path of a file or folder, which need not exist.
func (m *Mounts) Resolve(ctx context.Context, path string) (string, error) {
	_, p, err := m.locate(ctx, path)
	if err == nil && p.real == "" {
		err = errAboveMounts(path)
	}
	return p.real, err
}

// ResolveTree is Resolve for a folder that must lie wholly on one store.
func (m *Mounts) ResolveTree(ctx context.Context, path string) (string, error) {
	t, p, err := m.locate(ctx, path)
	if _, name := store.SplitRoot(path); err == nil && len(t.folders[name]) > 0 {
		return "", errAboveMounts(path)
	}
	return p.real, err
}

func errAboveMounts(path string) error {
	return fmt.Errorf("%s holds mount points, so it is on no one file system: name a folder at or below one of them", path)
}

// Targets returns the real paths of all that a folder holds, apart from what a linkRegex finds below it.
func (m *Mounts) Targets(ctx context.Context, dir string) (targets []string, err error) {
	t, p, err := m.locate(ctx, dir)
	if err != nil {
		return nil, err
	}
	if _, name := store.SplitRoot(dir); p.isAbove {
		for point, l := range t.links {
			if store.Holds(name, point) && l.err == nil {
				targets = append(targets, l.target)
			}
		}
	}
	if p.real != "" {
		targets = append(targets, p.real)
	}
	slices.Sort(targets)
	return slices.Compact(targets), nil
}

// CheckLinks says which links in the table of a path cannot be followed, or lead where check refuses to go.
func (m *Mounts) CheckLinks(ctx context.Context, path string, check func(target string) error) error {
	t, err := m.tableOf(ctx, path)
	if err != nil {
		return err
	}
	var faults []string
	for _, l := range t.all() {
		if l.err == nil {
			l.err = check(l.target)
		}
		if _, err := l.follow(""); err != nil {
			faults = append(faults, err.Error())
		}
	}
	if len(faults) > 0 {
		return store.Doubt{Err: fmt.Errorf("jobs cannot use every link: %s", strings.Join(faults, "; "))}
	}
	return nil
}

// Package conf reads and writes Hadoop's configuration files. Package runtime/conf shows users
// the part of it that drivers need.
//
// A [Configuration] holds values as they were given, and expands ${variables} when one is read.
// Every method accepts a key's old names, such as mapred.reduce.tasks, as well as its current one.
package conf

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/warn"
)

// Site files often refer to this one of Hadoop's defaults.
const tmpDirKey, tmpDirDefault = "hadoop.tmp.dir", "/tmp/hadoop-${user.name}"

// A Configuration maps keys to values. Several goroutines may read it while none changes it.
type Configuration struct {
	entries map[string]entry
	final   map[string]bool
}

type entry struct {
	value   string
	literal bool // never expanded
	pinned  bool // set by the program, which files do not override
}

// New returns a configuration that knows only the default of hadoop.tmp.dir.
func New() *Configuration {
	return &Configuration{entries: map[string]entry{}, final: map[string]bool{}}
}

// SiteFiles are read in this order.
var SiteFiles = []string{"core-site.xml", "hdfs-site.xml", "yarn-site.xml", "mapred-site.xml"}

// Load reads those of the [SiteFiles] that dir holds.
func Load(dir string) (*Configuration, error) {
	info, err := os.Stat(dir)
	if err != nil {
		return nil, fmt.Errorf("configuration folder: %w", err)
	}
	if !info.IsDir() {
		return nil, fmt.Errorf("configuration folder %s is a file: name the folder that holds core-site.xml", dir)
	}
	c, found := New(), false
	for _, name := range SiteFiles {
		path := filepath.Join(dir, name)
		// A link that leads nowhere is reported, or a cluster job would quietly run locally.
		if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err := c.AddFile(path); err != nil {
			return nil, err
		}
		found = true
	}
	if !found {
		warn.Printf(context.Background(), "the configuration folder %s holds no core-site.xml or other site file, so no cluster is known", dir)
	}
	return c, nil
}

// AddFile reads a local XML file. Its values replace earlier ones, except those that a file marked
// final and those given to Set or SetLiteral. After an error the configuration is unchanged.
func (c *Configuration) AddFile(path string) error {
	properties, err := readProperties(path)
	if err != nil {
		return err
	}
	for _, p := range properties {
		key := CurrentName(p.name)
		if p.hasValue && !c.final[key] && !c.entries[key].pinned {
			c.entries[key] = entry{value: p.value, literal: p.literal}
		}
		if p.final {
			c.final[key] = true
		}
	}
	return nil
}

// Get returns the value of key with its variables expanded, and whether it is set. Spaces around
// the value are kept.
func (c *Configuration) Get(key string) (string, bool) {
	e, ok := c.lookup(key)
	if e.literal {
		return e.value, ok
	}
	return c.expand(e.value), ok
}

func (c *Configuration) lookup(key string) (entry, bool) {
	key = CurrentName(key)
	e, ok := c.entries[key]
	if !ok && key == tmpDirKey {
		return entry{value: tmpDirDefault}, true
	}
	return e, ok
}

// Set gives key a value, which may refer to variables. As in Hadoop it replaces a final value too,
// though a cluster whose own files mark the key final will ignore it.
func (c *Configuration) Set(key, value string) {
	c.entries[CurrentName(key)] = entry{value: value, pinned: true}
}

// SetLiteral is like Set for a value, such as a path, in which "${x}" is only text. The value stays
// literal through WriteXML and AddFile. For Java's view of it, see [Configuration.CheckLiteral].
func (c *Configuration) SetLiteral(key, value string) {
	c.entries[CurrentName(key)] = entry{value: value, literal: true, pinned: true}
}

// SetDefault gives key a value if it has none.
func (c *Configuration) SetDefault(key, value string) {
	key = CurrentName(key)
	if _, ok := c.entries[key]; !ok {
		c.entries[key] = entry{value: value}
	}
}

// Unset removes the value of key.
func (c *Configuration) Unset(key string) { delete(c.entries, CurrentName(key)) }

// IsFinal reports whether a file marked key final.
func (c *Configuration) IsFinal(key string) bool { return c.final[CurrentName(key)] }

// Underlay makes c what it would be if it had been read after site, for the keys that chosen picks.
func (c *Configuration) Underlay(site *Configuration, chosen func(key string) bool) {
	for key := range site.final {
		if chosen(key) {
			delete(c.entries, key)
		}
	}
	for key, e := range site.entries {
		if _, ok := c.entries[key]; !ok && chosen(key) {
			c.entries[key] = e
		}
	}
}

// IsPinned reports whether the program gave key its value, and not a file.
func (c *Configuration) IsPinned(key string) bool { return c.entries[CurrentName(key)].pinned }

// Warnings describes the keys that look misspelt, and the program's own values that have no effect.
// Those of a site are no news to its users, and are left to the doctor.
func (c *Configuration) Warnings() []string {
	settings := c.Settings()
	warnings, ignored := setting.Misspelt(settings), setting.Ignored(settings)
	for _, key := range slices.Sorted(maps.Keys(ignored)) {
		if c.IsPinned(key) {
			warnings = append(warnings, ignored[key])
		}
	}
	return warnings
}

// Clone returns an independent copy.
func (c *Configuration) Clone() *Configuration {
	return &Configuration{entries: maps.Clone(c.entries), final: maps.Clone(c.final)}
}

// Settings returns a snapshot of every value, expanded, under its key's current name.
func (c *Configuration) Settings() setting.Values {
	settings := make(setting.Values, len(c.entries)+1)
	settings[tmpDirKey], _ = c.Get(tmpDirKey)
	for key := range c.entries {
		settings[key], _ = c.Get(key)
	}
	return settings
}

// Package conf reads Hadoop's configuration files, for packages runtime/job and runtime/cluster.
//
// A [Configuration] holds values as they were given, and expands ${variables} when one is read.
// Every method accepts a key's old names, such as mapred.reduce.tasks, as well as its current one.
package conf

import (
	"github.com/howdah/howdah/formats"
	internalconf "github.com/howdah/howdah/internal/config/conf"
)

// A Configuration maps keys to values. Make one with [New] or [Load]. Several goroutines may read
// it while none changes it.
type Configuration internalconf.Configuration

func (c *Configuration) full() *internalconf.Configuration { return (*internalconf.Configuration)(c) }

// New returns a configuration that knows only the default of hadoop.tmp.dir.
func New() *Configuration { return (*Configuration)(internalconf.New()) }

// Load reads those of core-site.xml, hdfs-site.xml, yarn-site.xml and mapred-site.xml that dir
// holds, in that order.
func Load(dir string) (*Configuration, error) {
	c, err := internalconf.Load(dir)
	return (*Configuration)(c), err
}

// AddFile reads a local XML file. Its values replace earlier ones, except those that a file marked
// final and those given to Set. After an error the configuration is unchanged.
func (c *Configuration) AddFile(path string) error { return c.full().AddFile(path) }

// Get returns the value of key with its variables expanded, and whether it is set. Spaces around
// the value are kept.
func (c *Configuration) Get(key string) (string, bool) { return c.full().Get(key) }

// Set gives key a value, which may refer to variables. As in Hadoop it replaces a final value too,
// though a cluster whose own files mark the key final will ignore it.
func (c *Configuration) Set(key, value string) { c.full().Set(key, value) }

// Unset removes the value of key.
func (c *Configuration) Unset(key string) { c.full().Unset(key) }

// Clone returns an independent copy.
func (c *Configuration) Clone() *Configuration { return (*Configuration)(c.full().Clone()) }

// Settings returns a snapshot of every value, expanded, under its key's current name.
func (c *Configuration) Settings() formats.Settings { return c.full().Settings() }

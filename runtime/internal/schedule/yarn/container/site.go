package container

import (
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/conf"
	"github.com/howdah/howdah/internal/config/setting"
)

// A nodeSite holds the node's own site files. The ApplicationMaster lays job.xml over those of its
// node, so a task must do the same to agree with it.
type nodeSite struct {
	*conf.Configuration
	// isPartial says that a file could not be read.
	isPartial bool
}

// loadNodeSite finds each file as Java does, in the first folder on the class path that has it. One
// that only Java can read, as with an include from the network, is left out with a line in the log.
func loadNodeSite(classPath string, log io.Writer) nodeSite {
	site := nodeSite{Configuration: conf.New()}
	for _, name := range conf.SiteFiles {
		for _, dir := range filepath.SplitList(classPath) {
			path := filepath.Join(dir, name)
			if _, err := os.Stat(path); err != nil {
				continue
			}
			if err := site.AddFile(path); err != nil {
				fmt.Fprintln(log, "howdah: going on without one of the node's site files:", err)
				site.isPartial = true
			}
			break
		}
	}
	return site
}

// underlie gives the job what it lacks and what the node marks final. It fails if that would undo a
// setting without which the job could succeed with part of its output missing.
func (s nodeSite) underlie(job *conf.Configuration) error {
	submitted := job.Settings()
	for _, key := range setting.Required.Items(submitted) {
		if value, _ := s.Get(key); s.IsFinal(key) && !strings.EqualFold(strings.TrimSpace(value), submitted[key]) {
			return fmt.Errorf("the nodes mark %s final, but a Howdah job must set it to %q: ask the cluster's administrator to remove the mark", key, submitted[key])
		}
	}
	// A Java job's job.xml holds all of Hadoop's defaults. Ours does not, but they must stand all the
	// same wherever the submitter has planned by them, or all nodes must agree.
	job.Underlay(s.Configuration, func(key string) bool {
		scope := setting.ScopeOf(key)
		return scope == setting.OfMachine || scope != setting.OfSubmitter && s.IsFinal(key)
	})
	return nil
}

// limitCounters returns settings with the ApplicationMaster's limits, which no job can change.
func (s nodeSite) limitCounters(settings formats.Settings) formats.Settings {
	if s.isPartial {
		return settings
	}
	settings = maps.Clone(settings)
	for _, limit := range []setting.Parsed[int64]{setting.MaxCounters, setting.MaxCounterGroups} {
		settings[limit.Key], _ = s.Get(limit.Key)
	}
	return settings
}

package job

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/howdah/howdah/formats"
	internalconf "github.com/howdah/howdah/internal/config/conf"
	"github.com/howdah/howdah/internal/wire/boundary"
	"github.com/howdah/howdah/internal/wire/channel"
	"github.com/howdah/howdah/plugins"
	"github.com/howdah/howdah/runtime/conf"
	"github.com/howdah/howdah/runtime/internal/engine/task"
	"github.com/howdah/howdah/runtime/storage"
)

// An environment is a spec with the configuration, storage and program that it refers to.
type environment struct {
	spec Spec
	site *internalconf.Configuration
	// settings are the site's with the spec's, but without those of any step.
	settings formats.Settings
	fs       *storage.Storage
	source   boundary.Source
}

func newEnvironment(site *conf.Configuration, spec Spec) *environment {
	if site == nil {
		site = conf.New()
	}
	if spec.Log == nil {
		spec.Log = io.Discard
	}
	own := (*internalconf.Configuration)(site.Clone())
	c := own.Clone()
	spec.apply(c)
	return &environment{spec: spec, site: own, settings: c.Settings()}
}

func (e *environment) open(ctx context.Context) (err error) {
	if e.source, err = e.spec.Program.native(ctx); err == nil {
		e.fs, err = storage.New(e.settings)
	}
	return err
}

func (e *environment) close() {
	if e.fs != nil {
		_ = e.fs.Close() // Every file has been closed and checked by now.
		e.fs = nil
	}
}

func (e *environment) warn(format string, args ...any) {
	fmt.Fprintf(e.spec.Log, "warning: "+format+"\n", args...)
}

// withPlugin starts the job's program for the submitter's own use.
func (e *environment) withPlugin(ctx context.Context, work func(*boundary.Plugin) error) error {
	// Only this one: "howdah cat" has no use for the shuffle's settings, and must not fail on them.
	options, err := task.ReadOptions(formats.Settings{task.SettingTimeout: e.settings[task.SettingTimeout]})
	if err != nil {
		return err
	}
	plugin, err := plugins.Start(ctx, e.source, "", e.spec.Log, options.Timeout)
	if err != nil {
		return err
	}
	defer plugin.Close()
	return explainCrash(ctx, plugin, work(plugin))
}

func explainCrash(ctx context.Context, plugin *boundary.Plugin, err error) error {
	switch {
	case err != nil && ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, channel.ErrClosed):
		return fmt.Errorf("the job failed: %w", plugin.Postmortem(false))
	}
	return err
}

var hasScheme = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*:/`)

func (e *environment) qualify(path string) (string, error) {
	if e.spec.Runner == Local {
		return e.qualifyLocally(path)
	}
	return storage.Qualify(path, e.settings)
}

// qualifyLocally takes a path without a scheme for a local one, whatever fs.defaultFS says.
func (e *environment) qualifyLocally(path string) (string, error) {
	if hasScheme.MatchString(path) {
		return storage.Qualify(path, e.settings)
	}
	return storage.Qualify(path, nil)
}

package plan

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/conf"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/wire/boundary"
	"github.com/howdah/howdah/internal/wire/channel"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/plugins"
	"github.com/howdah/howdah/runtime/internal/store/viewfs"
	"github.com/howdah/howdah/runtime/storage"
)

// An Environment is the configuration, storage and program that a job is planned or inspected with.
type Environment struct {
	Site *conf.Configuration
	// Override lays what the user gave over a configuration.
	Override func(*conf.Configuration)
	// Settings are the site's with the user's, but without those of any step.
	Settings formats.Settings
	// LocalPaths takes a path without a scheme for a local one, whatever fs.defaultFS says.
	LocalPaths bool

	FS     *storage.Storage
	Source boundary.Source
	// Log takes what the program prints.
	Log io.Writer
}

// Configure layers a step's settings: the site's, the job's own, and the user's.
func (e *Environment) Configure(step protocol.Step) *conf.Configuration {
	c := e.Site.Clone()
	for key, value := range step.Settings {
		c.SetLiteral(key, value)
	}
	e.Override(c)
	return c
}

// WithPlugin starts the job's program for the submitter's own use.
func (e *Environment) WithPlugin(ctx context.Context, work func(*boundary.Plugin) error) error {
	timeout, err := setting.TaskTimeout.Get(e.Settings)
	if err != nil {
		return err
	}
	plugin, err := plugins.Start(ctx, e.Source, "", e.Log, timeout)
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

// Qualify makes the paths that the user gave absolute.
func (e *Environment) Qualify(paths ...string) (qualified []string, err error) {
	qualified = make([]string, len(paths))
	for i := 0; i < len(paths) && err == nil; i++ {
		qualified[i], err = e.qualify(paths[i], e.LocalPaths)
	}
	return qualified, err
}

func (e *Environment) qualify(path string, preferLocal bool) (string, error) {
	if preferLocal && !hasScheme.MatchString(path) {
		return storage.Qualify(path, nil)
	}
	return storage.Qualify(path, e.Settings)
}

// ResolveOutput takes a qualified output out of any view, so that its own store commits it.
func (e *Environment) ResolveOutput(ctx context.Context, output string) (string, error) {
	if viewfs.Has(output) && viewfs.IsHome(output, e.Settings) {
		return "", WrongUsage("%s is a home folder, or holds them: name a folder within one as the output", output)
	}
	return viewfs.NewMounts(e.Settings, e.FS).ResolveTree(ctx, output)
}

package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	internalconf "github.com/howdah/howdah/internal/config/conf"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/gobuild"
	"github.com/howdah/howdah/runtime/conf"
)

// globals are the flags that every command takes, and what the commands share.
type globals struct {
	confDir, keytab, principal string
	defines                    []string

	terminal *terminal
	lastStep lastStep
	// started is set once the command line has been accepted. Earlier errors are wrong usage.
	started bool
	// building is the time spent on builds so far, in nanoseconds.
	building atomic.Int64
}

func newRootCommand(g *globals) *cobra.Command {
	root := &cobra.Command{
		Use:           "howdah",
		Short:         "Run MapReduce jobs written in Go, on this machine or on a Hadoop cluster",
		Version:       gobuild.Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(command *cobra.Command, _ []string) error {
			// Cobra would check these only after this function.
			err := cmp.Or(command.ValidateRequiredFlags(), command.ValidateFlagGroups())
			g.started = err == nil
			return err
		},
	}
	flags := root.PersistentFlags()
	flags.StringVar(&g.confDir, "conf", "", "read Hadoop's *-site.xml files from `DIR` (default $HADOOP_CONF_DIR)")
	flags.StringArrayVarP(&g.defines, "define", "D", nil, "set `KEY=VALUE`, over the configuration; may be repeated")
	cobra.CheckErr(root.RegisterFlagCompletionFunc("define", completeSetting))
	flags.StringVar(&g.keytab, "keytab", "", "log in to Kerberos with this `FILE`, and not the ticket cache")
	flags.StringVar(&g.principal, "principal", "", "the `NAME` in the keytab to log in as")
	// Few need these, so only the help of doctor tells of them.
	cobra.CheckErr(cmp.Or(flags.MarkHidden("keytab"), flags.MarkHidden("principal")))
	root.AddCommand(
		newRunCommand(g),
		newStreamingCommand(g),
		newCatCommand(g),
		newSplitsCommand(g),
		newNewCommand(g),
		newBuildCommand(g),
		newSchemaCommand(g),
		newJobCommand(g),
		newDoctorCommand(g),
		newVersionCommand(),
	)
	return root
}

// announceBuild is a [gobuild.Watcher].
func (g *globals) announceBuild(packageDir string, platform gobuild.Platform) (ended func()) {
	line := "Building " + oneLine(packageDir)
	if platform != gobuild.Native() {
		line += " for " + platform.String()
	}
	g.terminal.clear()
	fmt.Fprintln(g.terminal, line)
	start := time.Now()
	return func() { g.building.Add(int64(time.Since(start))) }
}

// site returns the configuration in the files, and the settings from the command line that go over it.
func (g *globals) site() (site *conf.Configuration, overrides map[string]string, err error) {
	overrides = map[string]string{}
	for _, define := range g.defines {
		key, value, err := cutAssignment("-D", define)
		if err != nil {
			return nil, nil, err
		}
		overrides[internalconf.CurrentName(key)] = value
	}
	if g.keytab != "" {
		overrides[setting.Keytab.Key] = g.keytab
	}
	if g.principal != "" {
		overrides[setting.Principal.Key] = g.principal
	}
	switch dir := os.Getenv("HADOOP_CONF_DIR"); {
	case g.confDir != "":
		// The variable is also where ssl-client.xml is looked for.
		if site, err = conf.Load(g.confDir); err == nil {
			err = os.Setenv("HADOOP_CONF_DIR", g.confDir)
		}
	case dir != "":
		if site, err = conf.Load(dir); err != nil {
			err = fmt.Errorf("HADOOP_CONF_DIR: %w", err)
		}
	default:
		site = conf.New()
	}
	return site, overrides, err
}

// configuration returns the site's files with the command line's settings over them.
func (g *globals) configuration() (*conf.Configuration, error) {
	site, overrides, err := g.site()
	if err != nil {
		return nil, err
	}
	for key, value := range overrides {
		site.Set(key, value)
	}
	return site, nil
}

func printJSON[T any](w io.Writer, value T) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

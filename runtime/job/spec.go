package job

import (
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/howdah/howdah/internal/config/conf"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/runtime/internal/schedule/plan"
)

// A Spec says what to run, as the flags of "howdah run" do.
type Spec struct {
	Program Program
	// JobName picks one job from a program that serves several.
	JobName string
	// Runner is where the job runs. If it is empty, mapreduce.framework.name decides.
	Runner Runner

	// Inputs are files, folders or globs. A path without a scheme is on fs.defaultFS or, if
	// Runner is [Local], a local one.
	Inputs      []string
	NamedInputs map[string][]string
	// InputFormat is the format of Inputs. If it is empty, the job decides.
	InputFormat string

	Output string
	// OutputFormat and Compress, which is a codec's name or "none", may be empty.
	OutputFormat, Compress string
	IfOutputExists         IfExists

	// Reducers may be nil, to leave their number to the job and the configuration.
	Reducers *int
	// AutoReducers, in the place of Reducers, sizes each step's from its input and the cores or the cluster.
	AutoReducers bool
	Params       map[string]string
	// Settings beat both the configuration and the job's own.
	Settings map[string]string
	// Files and Archives are side files, each as PATH or PATH#NAME. One without a scheme is local.
	Files, Archives []string

	// SkipBadRecords is how many input records may fail in the mappers of all steps together. They are saved in
	// the output's folder _bad_records.
	SkipBadRecords int64
	// Sample, if not 0, is how many records are read from the start of each input path.
	Sample int64
	// ProfileDir, if set, is the local folder for each task's CPU and heap profiles.
	ProfileDir string
	// Resume reuses the steps that a failed run with this Output finished, where all that they were
	// made from is unchanged. A program in this process always starts afresh.
	Resume bool
	// Detach says that nobody will wait for the job. Submit then refuses a job that needs it.
	Detach bool

	// Keytab is a local file to log in to Kerberos with, and Principal picks a name from it. Without
	// one, the login is the tokens in HADOOP_TOKEN_FILE_LOCATION, or else the ticket cache.
	Keytab, Principal string
	// ProxyUser is the user to act as, if the cluster allows that. It beats HADOOP_PROXY_USER.
	ProxyUser string

	// Log takes warnings and all that a local job prints, from several goroutines. If it is nil,
	// warnings go to log/slog.
	Log io.Writer
	// Progress is called a few times a second during WaitForCompletion. It may be nil.
	Progress func(Progress)
}

// A Runner is a value of mapreduce.framework.name.
type Runner string

// The places where a job can run.
const (
	Local Runner = "local"
	YARN  Runner = "yarn"
)

// IfExists says what becomes of an output folder that exists. It is untouched until the job has
// succeeded.
type IfExists int

const (
	// Refuse fails before any work is done.
	Refuse IfExists = iota
	// Overwrite replaces the whole output. If that holds anything which no job wrote, it is kept
	// beside the new one, under a name that a warning gives.
	Overwrite
	// ReplaceFolders replaces each folder that the job wrote in, and leaves the others.
	ReplaceFolders
)

// ErrSpec matches the errors for a [Spec] that lacks something, or does not suit its job.
var ErrSpec = plan.ErrUsage

// checkValues finds the faults that a spec has whatever its job.
func (s Spec) checkValues() error {
	switch {
	case s.Output == "":
		return plan.WrongUsage("the job needs an output folder; give it with -o DIR")
	case s.Sample < 0:
		return plan.WrongUsage("--sample needs a number of records above 0")
	case s.Reducers != nil && s.AutoReducers:
		return plan.WrongUsage("the spec has both Reducers and AutoReducers")
	case s.Reducers != nil && (*s.Reducers < 0 || *s.Reducers > setting.MaxReducers):
		return plan.WrongUsage("-r %d: want from 0 to %d reducers", *s.Reducers, setting.MaxReducers)
	}
	if _, err := setting.MaxBadRecords.Get(setting.Values{setting.MaxBadRecords.Key: strconv.FormatInt(s.SkipBadRecords, 10)}); err != nil {
		return plan.WrongUsage("--skip-bad-records: %w", err)
	}
	return nil
}

// apply lays the spec over a configuration.
func (s Spec) apply(c *conf.Configuration) {
	for _, key := range slices.Sorted(maps.Keys(s.Settings)) {
		c.Set(key, s.Settings[key])
	}
	for name, value := range s.Params {
		c.SetLiteral(setting.Params.Key+name, value)
	}
	for key, value := range map[string]string{setting.Keytab.Key: s.Keytab, setting.Principal.Key: s.Principal, setting.ProxyUser.Key: s.ProxyUser} {
		if value != "" {
			c.SetLiteral(key, value)
		}
	}
	if s.Runner != "" {
		c.Set(setting.Framework.Key, string(s.Runner))
	}
	if s.Reducers != nil {
		c.Set(setting.Reducers.Key, strconv.Itoa(*s.Reducers))
	}
	if s.OutputFormat != "" {
		c.SetLiteral(setting.OutputFormat.Key, s.OutputFormat)
	}
	if s.Compress != "" {
		plan.Compress(c, s.Compress)
	}
	if s.SkipBadRecords != 0 {
		c.Set(setting.MaxBadRecords.Key, strconv.FormatInt(s.SkipBadRecords, 10))
	}
	c.Set(setting.Profile.Key, strconv.FormatBool(s.ProfileDir != ""))
}

// selectJob finds the job that the spec names.
func (s Spec) selectJob(description protocol.Description) (protocol.Job, error) {
	var names []string
	for _, job := range description.Jobs {
		if job.Name == s.JobName || s.JobName == "" && len(description.Jobs) == 1 {
			return job, nil
		}
		names = append(names, strconv.Quote(job.Name))
	}
	if s.JobName == "" {
		return protocol.Job{}, plan.WrongUsage("%s serves several jobs; pick one with --job-name: %s", s.Program, strings.Join(names, ", "))
	}
	return protocol.Job{}, plan.WrongUsage("%s has no job named %q; it has %s", s.Program, s.JobName, strings.Join(names, ", "))
}

// checkAgainst compares the spec's inputs and parameters with those that the job declares.
func (s Spec) checkAgainst(job protocol.Job) error {
	usage := strings.TrimRight(protocol.Description{Jobs: []protocol.Job{job}}.Usage(), "\n")
	wanted := job.NamedInputs()
	for name := range s.NamedInputs {
		if name == "" || !slices.Contains(wanted, name) {
			return plan.WrongUsage("the job has no input named %q%s", name, usage)
		}
	}
	if len(s.Inputs) > 0 && !slices.Contains(wanted, "") {
		return plan.WrongUsage("the job reads only named inputs, so it has no use for -i%s", usage)
	}
	for _, name := range wanted {
		switch {
		case len(s.paths(name)) > 0:
		case name == "":
			return plan.WrongUsage("the job needs an input; give it with -i PATH")
		default:
			return plan.WrongUsage("the job needs --named-input %s=PATH", name)
		}
	}
	for name := range s.Params {
		if !slices.ContainsFunc(job.Params, func(p protocol.Param) bool { return p.Name == name }) {
			return plan.WrongUsage("the job has no parameter %q%s", name, usage)
		}
	}
	return nil
}

func (s Spec) paths(input string) []string {
	if input == "" {
		return s.Inputs
	}
	return s.NamedInputs[input]
}

// checkDetach refuses to leave a job that the submitter has to finish.
func (s Spec) checkDetach(job protocol.Job, runner Runner) error {
	var reason string
	switch {
	case !s.Detach:
		return nil
	case runner == Local:
		reason = "a local job, which runs in this process"
	case s.IfOutputExists != Refuse:
		reason = "--overwrite or --replace-folders, since the submitter swaps the output in"
	case len(job.Steps) > 1:
		reason = "a chain, since the submitter starts each step"
	case s.ProfileDir != "":
		reason = "--profile, since the submitter gathers the profiles"
	default:
		return nil
	}
	return plan.WrongUsage("--detach does not go with %s", reason)
}

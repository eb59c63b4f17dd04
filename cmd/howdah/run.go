package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/job"
)

type runFlags struct {
	reading                                 readingFlags
	spec                                    job.Spec
	namedInputs, params                     []string
	local, yarn, overwrite, replace, asJSON bool
	onlyPlan                                bool
}

func newRunCommand(g *globals) *cobra.Command {
	var f runFlags
	command := &cobra.Command{
		Use:   "run JOB -i PATH... -o DIR",
		Short: "Run a job and wait for it",
		Long: `Run a job and wait for it.

JOB is a job's binary, the folder of its Go package, or the word "identity", which copies records
and so converts between formats. Paths may be globs. One without a scheme is on fs.defaultFS, or
under --local is a local file. In a local run, - is standard input or output.`,
		Example: "  howdah run ./wordcount -i 'books/*.txt' -o counts -r 4\n  howdah run identity -i orders.avro -o orders --output-format text --compress gzip",
		Args:    someArguments,
		RunE: func(command *cobra.Command, args []string) error {
			result, err := f.run(command, g, args)
			if f.asJSON {
				err = errors.Join(err, printJSON(command.OutOrStdout(), newReport(result, err)))
			} else if err == nil && f.spec.Detach && !f.onlyPlan {
				fmt.Fprintln(command.OutOrStdout(), result.ID)
			}
			return err
		},
	}
	f.register(command)
	generalHelp := command.HelpFunc()
	command.SetHelpFunc(func(command *cobra.Command, args []string) {
		generalHelp(command, args)
		if command.Flags().NArg() > 0 {
			printJobHelp(command, command.Flags().Arg(0))
		}
	})
	return command
}

func (f *runFlags) register(command *cobra.Command) {
	flags, spec := command.Flags(), &f.spec
	flags.SortFlags = false
	flags.StringArrayVarP(&spec.Inputs, "input", "i", nil, "read this `PATH`, a file, folder or glob; may be repeated")
	flags.StringVarP(&spec.Output, "output", "o", "", "write the output to this `DIR`")
	flags.VarP(reducersFlag{spec}, "reducers", "r", "use `N` reducers: 0 for none, or auto to suit the input and the cluster (default: mapreduce.job.reduces, or 1)")
	flags.StringArrayVarP(&f.params, "param", "p", nil, "give the job's parameter `NAME=VALUE`; may be repeated")
	flags.StringArrayVar(&f.namedInputs, "named-input", nil, "give one of the job's named inputs, as `NAME=PATH`; may be repeated")
	flags.StringVar(&spec.JobName, "job-name", "", "pick the job of this `NAME` from a binary that serves several")
	flags.StringVar(&spec.InputFormat, "input-format", "", inputFormatUsage)
	f.reading.register(command)
	flags.StringVar(&spec.OutputFormat, "output-format", "", "write the output as `FORMAT`: text, parquet, csv, json, avro, sequencefile or one of the job's own")
	flags.StringVar(&spec.Compress, "compress", "", "compress the output with `CODEC`: gzip, deflate, bzip2, snappy, lz4, zstd or none")
	flags.StringArrayVar(&spec.Files, "file", nil, "give each task the side file `PATH[#NAME]`; may be repeated")
	flags.StringArrayVar(&spec.Archives, "archive", nil, "give each task the archive `PATH[#NAME]`, unpacked; may be repeated")
	flags.BoolVar(&f.overwrite, "overwrite", false, "replace the output folder once the job has succeeded; files that no job wrote are kept beside it")
	flags.BoolVar(&f.replace, "replace-folders", false, "replace only those folders of the output that the job writes in")
	flags.Int64Var(&spec.SkipBadRecords, "skip-bad-records", 0, "skip up to `N` records on which the mapper fails, and save them in _bad_records")
	flags.BoolVar(&spec.Resume, "resume", false, "reuse the steps that a failed run finished, if the job, its flags and their input are unchanged")
	flags.BoolVar(&f.onlyPlan, "plan", false, "print the steps, inputs, splits and reducers, and run nothing")
	flags.Int64Var(&spec.Sample, "sample", 0, "try the job on the first `N` records of each input path")
	flags.StringVar(&spec.ProfileDir, "profile", "", "gather each task's CPU and heap profiles in the local `DIR`")
	flags.BoolVar(&f.local, "local", false, "run on this machine")
	flags.BoolVar(&f.yarn, "yarn", false, "run on the cluster")
	flags.BoolVar(&spec.Detach, "detach", false, "print the job's ID once the cluster has accepted it, and do not wait")
	flags.BoolVar(&f.asJSON, "json", false, "print the ID, state, error and counters as one JSON object")
	command.MarkFlagsMutuallyExclusive("local", "yarn")
	command.MarkFlagsMutuallyExclusive("overwrite", "replace-folders")
	command.MarkFlagsMutuallyExclusive("plan", "json")
	cobra.CheckErr(command.MarkFlagRequired("output"))
	completeWords(command, "reducers", "auto")
	completeWords(command, "input-format", inputFormats...)
	completeWords(command, "output-format", "text", "parquet", "csv", "json", "avro", "sequencefile")
	completeWords(command, "compress", "gzip", "deflate", "bzip2", "snappy", "lz4", "zstd", "none")
}

// complete fills in the parts of the spec that the flags do not set directly.
func (f *runFlags) complete(args []string) (err error) {
	spec := &f.spec
	// The shell turns "-i *.txt" into one flag and several arguments.
	more := args[1:]
	if len(more) > 0 && len(spec.Inputs) != 1 {
		return wrongUsage("unexpected argument %q; give each input its own -i, and quote globs", more[0])
	}
	spec.Inputs = append(spec.Inputs, more...)
	spec.Params, spec.NamedInputs = map[string]string{}, map[string][]string{}
	for _, text := range f.params {
		name, value, err := cutAssignment("-p", text)
		if err != nil {
			return err
		}
		spec.Params[name] = value
	}
	for _, text := range f.namedInputs {
		name, path, err := cutAssignment("--named-input", text)
		if err != nil {
			return err
		}
		spec.NamedInputs[name] = append(spec.NamedInputs[name], path)
	}
	if f.asJSON && spec.Output == stdioPath {
		return wrongUsage("--json and -o - cannot share standard output")
	}
	if spec.Resume && (spec.Output == stdioPath || readsStdin(spec)) {
		return wrongUsage("--resume needs the files of the failed run, so it cannot use - for standard input or output")
	}
	if f.local {
		spec.Runner = job.Local
	} else if f.yarn {
		spec.Runner = job.YARN
	}
	if f.overwrite {
		spec.IfOutputExists = job.Overwrite
	} else if f.replace {
		spec.IfOutputExists = job.ReplaceFolders
	}
	spec.Program, err = job.Find(args[0])
	return err
}

func (f *runFlags) run(command *cobra.Command, g *globals, args []string) (job.Result, error) {
	if err := f.complete(args); err != nil {
		return job.Result{State: job.Failed}, err
	}
	site, overrides, err := g.site()
	if err != nil {
		return job.Result{State: job.Failed}, err
	}
	f.reading.apply(overrides)
	f.spec.Settings, f.spec.Log = overrides, g.terminal
	f.spec.Progress = func(p job.Progress) {
		g.lastStep.follow(p)
		g.terminal.showProgress(p)
	}
	g.lastStep.farewell = func(id string, reason error) {
		if fmt.Fprintln(g.terminal, "howdah:", reason); f.asJSON {
			_ = printJSON(command.OutOrStdout(), newReport(job.Result{ID: id, State: job.Running}, reason))
		}
	}
	ctx, output := command.Context(), f.spec.Output
	var stdio spool
	if output == stdioPath || readsStdin(&f.spec) {
		overrides[setting.KeepSteps.Key] = "false"
		if stdio, err = f.openSpool(g); err == nil {
			defer stdio.remove()
			err = stdio.redirect(ctx, &f.spec, command.InOrStdin())
		}
		if err != nil {
			return job.Result{State: job.Failed}, err
		}
	}
	if f.onlyPlan {
		var plan strings.Builder
		if err = job.PrintPlan(ctx, site, f.spec, &plan); err == nil {
			_, err = fmt.Fprint(command.OutOrStdout(), printable(plan.String()))
		}
		return job.Result{}, err
	}
	j, start := job.New(site, f.spec), time.Now()
	if f.spec.Detach {
		err := j.Submit(ctx)
		return job.Result{ID: j.ID(), State: j.State()}, err
	}
	result, err := j.WaitForCompletion(ctx)
	took := time.Since(start) - time.Duration(g.building.Load())
	g.terminal.clear()
	if err == nil && output == stdioPath {
		err = stdio.print(ctx, command.OutOrStdout(), g.terminal)
	}
	if err == nil {
		printSummary(g.terminal, result, output, took)
	}
	return result, err
}

func (f *runFlags) openSpool(g *globals) (spool, error) {
	c, err := g.configuration()
	if err != nil {
		return spool{}, err
	}
	settings := c.Settings()
	framework, _ := setting.Framework.Get(settings) // The job reports a wrong one.
	if cmp.Or(f.spec.Runner, job.Runner(framework)) == job.YARN {
		return spool{}, wrongUsage("a job on the cluster cannot use - for standard input or output; give a path, or --local")
	}
	return newSpool(settings)
}

func printJobHelp(command *cobra.Command, name string) {
	program, err := job.Find(name)
	var usage string
	if err == nil {
		usage, err = program.Usage(command.Context())
	}
	if err != nil {
		fmt.Fprintf(command.ErrOrStderr(), "\nThe job's own flags cannot be shown: %s\n", printable(err.Error()))
	}
	fmt.Fprint(command.OutOrStdout(), printable(usage))
}

// A report is what --json prints.
type report struct {
	ID       string       `json:"id"`
	State    job.State    `json:"state"`
	Error    string       `json:"error"`
	Counters job.Counters `json:"counters"`
}

func newReport(result job.Result, err error) report {
	r := report{ID: result.ID, State: result.State, Counters: result.Counters}
	if r.Counters == nil {
		r.Counters = job.Counters{}
	}
	if err != nil {
		r.Error = err.Error()
	}
	return r
}

// wantsJSON looks for --json in a command line that could not be parsed.
func wantsJSON(args []string) bool {
	return slices.Contains(args, "--json") || slices.Contains(args, "--json=true")
}

package main

import (
	"github.com/spf13/cobra"

	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/conf"
	"github.com/howdah/howdah/runtime/job"
)

// readingFlags are those of every command that reads files. Each stands for a setting.
type readingFlags struct {
	encoding  string
	recursive bool
}

func (f *readingFlags) register(command *cobra.Command) {
	command.Flags().StringVar(&f.encoding, "input-encoding", "", "read text without a byte order mark as `ENCODING`, such as latin1 or utf-16le (default: utf-8)")
	command.Flags().BoolVar(&f.recursive, "recursive", false, "read the folders within an input folder too")
	completeWords(command, "input-encoding", "utf-8", "utf-16le", "utf-16be", "latin1", "windows-1251", "shift_jis", "gbk")
}

func (f *readingFlags) apply(settings map[string]string) {
	if f.encoding != "" {
		settings[setting.InputEncoding.Key] = f.encoding
	}
	if f.recursive {
		settings[setting.Recursive.Key] = "true"
	}
}

// inputFlags are those of the commands that read files without running a job.
type inputFlags struct {
	readingFlags
	job, jobName, format string
	local                bool
}

func (f *inputFlags) register(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.job, "job", "", "use the formats and serializations of this `JOB`, a binary or a package's folder")
	flags.StringVar(&f.jobName, "job-name", "", "pick the job of this `NAME` from a binary that serves several")
	flags.StringVar(&f.format, "input-format", "", inputFormatUsage)
	f.readingFlags.register(command)
	flags.BoolVar(&f.local, "local", false, "take paths without a scheme for local files")
	completeWords(command, "input-format", inputFormats...)
}

func (f *inputFlags) spec(g *globals, paths []string) (site *conf.Configuration, spec job.Spec, err error) {
	spec = job.Spec{JobName: f.jobName, Inputs: paths, InputFormat: f.format, Log: g.terminal}
	if f.local {
		spec.Runner = job.Local
	}
	site, spec.Settings, err = g.site()
	if err != nil {
		return nil, spec, err
	}
	f.apply(spec.Settings)
	if f.job != "" {
		spec.Program, err = job.Find(f.job)
	}
	return site, spec, err
}

const inputFormatUsage = "read the input as `FORMAT`: auto, text, kv, csv, json, parquet, orc, avro, sequencefile or one of the job's own (default: the job's choice, or auto)"

var inputFormats = []string{"auto", "text", "kv", "csv", "json", "parquet", "orc", "avro", "sequencefile"}

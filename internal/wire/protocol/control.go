// Package protocol defines what a host and a job plugin say to each other.
//
// Job binaries outlive hosts, so all of this is frozen for each [Version]. Control messages travel
// as gob, which matches fields by name: a field may be added, but never renamed or retyped.
package protocol

import (
	"context"
	"fmt"
	"path"
	"regexp"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/serde"
)

// Version is the protocol that this package describes.
const Version = 1

// Control is the plugin's gRPC service. An error from a method is a message for the user.
type Control interface {
	// Describe lists the binary's jobs.
	Describe(ctx context.Context, request DescribeRequest) (Description, error)
	// Check finds what would fail in every task: unfit types and bad parameters.
	Check(ctx context.Context, request CheckRequest) (CheckResult, error)
	// RunTask maps or reduces the records that arrive on the link, until their stream ends. After
	// a result with a Failure, the link is unusable.
	RunTask(ctx context.Context, request TaskRequest) (TaskResult, error)
	// Render turns serialized values into text, with the job's own serializations.
	Render(ctx context.Context, request RenderRequest) (RenderResult, error)
}

// DescribeRequest opens every conversation.
type DescribeRequest struct{ Version int }

// Description lists a binary's jobs.
type Description struct{ Jobs []Job }

// A Job is one or more steps. The last writes the job's output.
type Job struct {
	Name                        string
	Params                      []Param
	Steps                       []Step
	InputFormats, OutputFormats []string
}

// A Param is a value that the user gives with -p. It travels as a member of setting.Params.
type Param struct {
	Name, Type, Default, Usage string
	Required                   bool
}

// A Step is one MapReduce job.
type Step struct {
	Inputs []Input
	// Reducer names the reduce function and its place in the source.
	Reducer string
	// Reducers is the step's number of reducers, if FixesReducers is set.
	Reducers      int
	FixesReducers bool
	// NeedsReducers is set if the mappers' output cannot stand as the step's.
	NeedsReducers bool
	TotalOrder    bool
	// Settings are the step's own, which beat the site's and yield to the command line's.
	Settings map[string]string
	// Outputs are the named outputs. The last step lists them for all.
	Outputs []Output
	// Warnings are for the job's author.
	Warnings []string
}

// An Input is a set of files and their mapper.
type Input struct {
	// Name is empty for the files given with -i.
	Name string
	// Step, counted from 1, is the earlier step whose output this reads, or 0.
	Step int
	// Preloaded says that each map of the next input first reads all of this one.
	Preloaded bool
	// Format is the InputFormat that the job asks for, if any.
	Format string
	Wants  formats.Wants
	Rows   Rows
	// Mapper and Combiner name those functions and their places in the source.
	Mapper, Combiner string
}

// An Output is a named output. Without a Format it has that of the main output.
type Output struct{ Name, Format string }

// Setup selects a step and says how it is run.
type Setup struct {
	Job string
	// Step counts from 0.
	Step int
	// IsLastStep lets the step write to named outputs and folders. Release 1's host set it for the
	// last alone. Later ones always do, and themselves refuse what an earlier step may not write.
	IsLastStep bool
	Settings   formats.Settings
	Reducers   int
	// TextOutputs holds the outputs that want text, by name. The main output's name is empty.
	TextOutputs map[string]bool
}

// CheckRequest holds one split for each distinct pair of encodings in each input.
type CheckRequest struct {
	Setup  Setup
	Splits []Split
}

// CheckResult gives the encodings of each output, except those that vary from record to record.
type CheckResult struct{ Outputs []Sink }

// TaskRequest starts a task.
type TaskRequest struct {
	Setup     Setup
	IsMap     bool
	Attempt   string
	Partition int
	// WorkDir holds the side files.
	WorkDir string
	// SplitPoints are the first groups of partitions 1 and up, in a total order.
	SplitPoints [][]byte
	// Sampling asks for each record's group alone, in partition 0, and for no other output.
	Sampling bool
	// SkipBadRecords asks to report a failed record with a mark, drop its output and go on.
	SkipBadRecords bool
	// Skip lists, in order, the records to pass over in silence.
	Skip    []Position
	Profile bool
}

// A Position names a record as the link's cursor does.
type Position struct {
	Split  uint32
	Record uint64
}

// TaskResult ends a task.
type TaskResult struct {
	Failure                 *Failure
	CPUProfile, HeapProfile []byte
}

// A Failure is an error or a panic in the plugin. The link's cursor says where it happened.
type Failure struct {
	Message string
	// Stack holds the user's frames, if there are any.
	Stack string
	// Permanent failures would happen on every attempt.
	Permanent bool
}

func (f *Failure) Error() string {
	if f.Stack == "" {
		return f.Message
	}
	return f.Message + "\n\n" + f.Stack
}

var missingFile = regexp.MustCompile(`\b(?:open|stat) (.+?): no such file or directory`)

// Advice returns a further line for a failure whose cause is a common one, or "". It goes by the
// text, so as to cover errors that were wrapped, logged or panicked with.
func (f *Failure) Advice() string {
	match := missingFile.FindStringSubmatch(f.Message)
	if match == nil {
		return ""
	}
	return fmt.Sprintf("\n  Tasks run in a folder of their own, and maybe on other machines. Give them a file with --file PATH, and open task.SideFile(%q).",
		path.Base(match[1]))
}

// RenderRequest holds values of one encoding. With no encoding, they are keys from the cursor.
type RenderRequest struct {
	Setup    Setup
	Encoding serde.Encoding
	Values   [][]byte
}

// RenderResult holds the text of each value.
type RenderResult struct{ Texts []string }

// TaskCounterGroup is Hadoop's group for the standard counters, some of which the plugin keeps.
const TaskCounterGroup = "org.apache.hadoop.mapreduce.TaskCounter"

// Package commit makes a job's output appear all at once or not at all.
//
// Each store has a [Protocol]. Its [Committer] gathers the files of tasks into one folder. Its
// [Destination] is the submitter's half: it decides which folder that is, and puts it in the place
// of an existing output. [ByRename] is the protocol of local disks and HDFS.
package commit

import (
	"context"
	"io"

	"github.com/howdah/howdah/runtime/internal/hadoop/ids"
	"github.com/howdah/howdah/runtime/internal/store"
)

// Names in an output folder that hold no records.
const (
	TemporaryDir  = "_temporary"
	SuccessFile   = "_SUCCESS"
	BadRecordsDir = "_bad_records"
)

// A Protocol is a store's way to commit.
type Protocol interface {
	// Prepare checks that a job may write to the target, after undoing whatever a dead run left
	// half done there. If it exists and the mode is Create, the error matches fs.ErrExist. If it
	// seems to be another job's, the error matches [ErrClaimed].
	Prepare(ctx context.Context, target Target) (Destination, error)
	Committer(job Job) Committer
	// Adopt takes over from a submitter that is gone, whose last step was job. The caller sees to it
	// that one process at a time does so. An earlier one may have died at any point of Publish.
	Adopt(ctx context.Context, job Job, target Target, ticket Ticket) (Destination, error)
	// StepsDir names the hidden folder of the target's [StepsArea], and changes nothing. It is the
	// same for every run, and no other method touches it.
	StepsDir(ctx context.Context, target Target) (string, error)
}

// A Mode says what becomes of an existing output. In none of them is a file deleted that no job
// wrote: then all that was replaced is kept beside the output, and a warning says where.
type Mode int

const (
	// Create refuses an output that exists.
	Create Mode = iota
	// Overwrite replaces all that the output folder holds.
	Overwrite
	// ReplaceFolders replaces the files of each folder, at any depth, in which the job wrote a
	// file, and keeps the other folders. _SUCCESS and _bad_records are always the latest job's.
	ReplaceFolders
)

// A Target is the output that a user asked for. Its paths are qualified.
type Target struct {
	FS   store.FileSystem
	Path string
	Mode Mode
	// Staged keeps the output hidden until Publish, even under [Create].
	Staged bool
	// Homes is the folder of the users' homes, none of which may be replaced. It may be empty.
	Homes string
	// OpenFolders is nil for a store whose folders may be replaced as they are.
	OpenFolders func() Folders
}

// A Destination is one run's hold on an output. Its methods are not for concurrent use.
//
// Under [Create], unless it is staged, nothing here needs to outlive the submission: a caller that
// leaves the job running calls neither Publish nor Discard.
type Destination interface {
	// Dir is the Output of the last step's [Job].
	Dir() string
	Ticket() Ticket
	// Include adds files of earlier steps to a staged output. It maps their names there to their
	// paths, where they stay until Publish. It is called at most once, before the last step starts.
	Include(ctx context.Context, files map[string]string) error
	// Publish makes what the job committed in Dir the output, and deletes all else that the run
	// made. After an error the output is as it was, or the next Prepare will make it so.
	Publish(ctx context.Context) error
	// Discard deletes what the run made, even if ctx has ended. The job must have stopped. After
	// Publish it does nothing.
	Discard(ctx context.Context) error
}

// A Job says where one step of a run commits.
type Job struct {
	FS store.FileSystem
	// Output is qualified.
	Output     string
	AppAttempt int
	// Staging is the job's folder on a cluster, and empty in local mode.
	Staging string
	// Notes is a folder of the job's on a cluster that outlasts its application master. With it come
	// the job's ID and its numbers of tasks. A job has none if release 1 submitted it or hosts its
	// tasks. Its master then takes the job's steps in the place of the [Committer].
	Notes         string
	ID            ids.Job
	Maps, Reduces int
	// IsHidden says that Output is a folder made for this job alone, so that no other can come to write there.
	IsHidden bool
	// Progress, if set, is called from any goroutine while a task's commit advances.
	Progress func()
	// OmitSuccess is mapreduce.fileoutputcommitter.marksuccessfuljobs=false.
	OmitSuccess bool
}

// A Committer commits one [Job]. Each process that has a part in the job has its own.
type Committer interface {
	SetupJob(ctx context.Context) error
	// Attempt may be called, and what it returns used, by several tasks at once.
	Attempt(id ids.Attempt) Attempt
	// CommitJob shows the files of committed tasks in the output, and last of all makes _SUCCESS.
	// It can be tried again only for a job with notes, even by another process.
	CommitJob(ctx context.Context) error
	// AbortJob deletes all that is not yet shown, and the output folder if that leaves it empty,
	// even if ctx has ended. For a job with notes it may come days later, and spares other jobs' files.
	AbortJob(ctx context.Context) error
}

// An Attempt holds the files of one try at a task. Its methods are not for concurrent use.
type Attempt interface {
	// Create starts a file, whose name is relative to the output.
	Create(ctx context.Context, name string) (io.WriteCloser, error)
	// Commit makes the files, which must be closed, those of the task. To commit anything, it first
	// calls awaitTurn, which returns nil once this attempt and no other may commit.
	Commit(ctx context.Context, awaitTurn func(context.Context) error) error
	// Abort deletes the files, even if ctx has ended. The attempt may then start again.
	Abort(ctx context.Context) error
}

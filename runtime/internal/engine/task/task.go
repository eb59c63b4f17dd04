// Package task is the task host: it runs one attempt at a map or a reduce.
//
// The host moves bytes and the plugin knows Go types. A map reads its splits into the plugin, and
// sorts what comes back; a reduce merges map output into the plugin, and writes what comes back.
// Local mode and YARN differ only in the [Umbilical], the [Shuffle] and the file system.
package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/data/aesctr"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/runtime/internal/engine/ifile"
	"github.com/howdah/howdah/runtime/internal/engine/jobsplit"
	"github.com/howdah/howdah/runtime/internal/hadoop/ids"
	"github.com/howdah/howdah/runtime/internal/store"
	"github.com/howdah/howdah/runtime/internal/store/commit"
	"github.com/howdah/howdah/runtime/internal/store/scheme"
	"github.com/howdah/howdah/runtime/storage"
)

// An Attempt is all that one try at a task needs.
type Attempt struct {
	ID         ids.Attempt
	AppAttempt int
	Settings   formats.Settings
	FS         storage.FileSystem
	// SplitFile and SplitOffset locate a map's splits. Maps is their number, for a reduce.
	SplitFile   string
	SplitOffset int64
	Maps        int
	// Staging is the job's folder on a cluster, and empty in local mode.
	Staging string
	// WorkDir holds the side files, and is the plugin's working folder.
	WorkDir string
	// SpillDirs are local folders, used in turn. The caller removes what is left there.
	SpillDirs []string
	// SpillMemory, if set, takes a map's spills before the disk does.
	SpillMemory *ifile.Memory
	// HasSpareCore says that a map may spill on one core while it goes on mapping on another.
	HasSpareCore bool
	// SpillKey, if set, encrypts spills and map output whatever the settings say.
	SpillKey  *aesctr.Cipher
	Worker    *Worker
	Umbilical Umbilical
	Shuffle   Shuffle
}

// A host is an attempt in progress.
type host struct {
	Attempt
	options Options
	step    *Step
	status  *tracker
	// outputDir is the folder in which the files of output will appear.
	outputDir string
	output    commit.Attempt
	splits    []jobsplit.Split
	bad       badRecords
	spills    atomic.Int32
}

// Run does the attempt's work and commits it, or else removes what it wrote. The text of an error
// is the whole report for the user.
func Run(ctx context.Context, attempt Attempt) error {
	h, err := newHost(attempt)
	if err != nil {
		return err
	}
	if attempt.Worker.source.Test() != nil {
		attempt.Worker.dropPlugin()
	}
	stopReports := h.status.reportTo(attempt.Umbilical)
	if attempt.ID.Task.IsMap {
		err = h.runMap(ctx)
	} else {
		err = h.runReduce(ctx)
	}
	if err == nil {
		err = h.output.Commit(ctx, h.Umbilical.AwaitCommit)
	}
	stopReports()
	if err != nil {
		if _, damaged := errors.AsType[*formats.DataError](err); damaged || errors.Is(err, commit.ErrCommitsDeleted) || errors.Is(err, store.ErrReplaced) {
			err = Permanent(err)
		}
		return errors.Join(err, h.output.Abort(ctx))
	}
	attempt.Umbilical.Report(h.status.final())
	return nil
}

func newHost(attempt Attempt) (*host, error) {
	options, err := ReadOptions(attempt.Settings)
	if err != nil {
		return nil, Permanent(err)
	}
	h := &host{Attempt: attempt, options: options, status: newTracker(attempt.ID.Task.IsMap)}
	h.outputDir = attempt.Settings[setting.OutputDir.Key]
	committer, err := h.committer()
	if err != nil {
		return nil, Permanent(err)
	}
	h.output = committer.Attempt(attempt.ID)
	h.options.Sort.NewPath = func() string { return h.spillPath(h.spills.Add(1)) }
	h.options.Sort.Key = cmp.Or(attempt.SpillKey, options.Sort.Key)
	h.options.Sort.Advance = h.status.advance
	return h, nil
}

func (h *host) committer() (commit.Committer, error) {
	job := commit.Job{FS: h.FS, Output: h.outputDir, AppAttempt: h.AppAttempt, Staging: h.Staging, ID: h.ID.Task.Job, Progress: h.status.advance}
	if notes := h.Settings[setting.JobNotes.Key]; notes != "" && h.Staging != "" {
		read := setting.NewReader(h.Settings)
		job.Notes, job.Maps, job.Reduces = notes, int(setting.MapCount.From(read)), int(setting.Reducers.From(read))
		if err := read.Err(); err != nil {
			return nil, err
		}
	}
	return scheme.Committer(job)
}

func (h *host) spillPath(number int32) string {
	dir := h.SpillDirs[(h.ID.Task.Number+int(number))%len(h.SpillDirs)]
	return filepath.Join(dir, fmt.Sprintf("%s_spill_%d.out", h.ID, number))
}

// discardOutput takes the attempt back to its start.
func (h *host) discardOutput(ctx context.Context) error {
	for number := h.spills.Swap(0); number > 0; number-- {
		if err := os.Remove(h.spillPath(number)); err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
	}
	h.status.reset()
	if h.outputDir == "" {
		return nil
	}
	return h.output.Abort(ctx)
}

// connect makes sure that a plugin is running.
func (h *host) connect(ctx context.Context) error {
	h.Worker.timeout = h.options.Timeout
	plugin, err := h.Worker.Plugin(ctx, h.WorkDir)
	if err != nil || h.step != nil && h.step.Plugin == plugin {
		return err
	}
	h.step, err = OpenStep(plugin, h.Settings)
	return err
}

func (h *host) request() protocol.TaskRequest {
	return protocol.TaskRequest{
		Setup: h.step.Setup, IsMap: h.ID.Task.IsMap, Attempt: h.ID.String(), Partition: h.ID.Task.Number,
		WorkDir: h.WorkDir, SplitPoints: h.options.SplitPoints, Profile: h.options.Profile,
		SkipBadRecords: h.ID.Task.IsMap && h.options.MaxBadRecords > 0, Skip: h.bad.crashPositions(),
	}
}

func (h *host) writeFile(ctx context.Context, name string, content []byte) error {
	file, err := h.output.Create(ctx, name)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}

// fileStem names a task's file that is no part of the job's records, apart from other steps' files.
func (h *host) fileStem() string {
	return fmt.Sprintf("step%d-%s-%05d", h.step.Setup.Step+1, h.ID.Task.Letter(), h.ID.Task.Number)
}

func (h *host) saveProfiles(ctx context.Context, result protocol.TaskResult) error {
	if !h.options.Profile {
		return nil
	}
	stem := ProfileDir + "/" + h.fileStem()
	return errors.Join(h.writeFile(ctx, stem+".cpu.pprof", result.CPUProfile), h.writeFile(ctx, stem+".heap.pprof", result.HeapProfile))
}

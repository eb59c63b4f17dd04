// Package local runs a job's tasks in this process, on every core.
package local

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/wire/boundary"
	"github.com/howdah/howdah/runtime/internal/engine/ifile"
	"github.com/howdah/howdah/runtime/internal/engine/jobsplit"
	"github.com/howdah/howdah/runtime/internal/engine/scratch"
	"github.com/howdah/howdah/runtime/internal/engine/sidefile"
	"github.com/howdah/howdah/runtime/internal/hadoop/ids"
	"github.com/howdah/howdah/runtime/internal/schedule/eval"
	"github.com/howdah/howdah/runtime/internal/store/commit"
	"github.com/howdah/howdah/runtime/internal/store/s3"
	"github.com/howdah/howdah/runtime/internal/store/scheme"
	"github.com/howdah/howdah/runtime/storage"
)

// An Executor runs jobs here. Like Hadoop's local runner, it gives each task one attempt. The jobs
// that it runs together share the workers and the memory that one would have.
type Executor struct {
	FS     storage.FileSystem
	Source boundary.Source
	// Log takes what the job prints. It must be safe for concurrent use.
	Log io.Writer

	workers pool
	// spilled counts the bytes of map output that all jobs hold in memory.
	spilled atomic.Int64
}

// Sizing implements [eval.Executor]. The more a map reads, the more it combines, and here tasks are
// neither retried nor moved to their data.
func (*Executor) Sizing(settings formats.Settings) (eval.Sizing, error) {
	maps, _, err := workers(settings)
	return eval.Sizing{Workers: maps, CombinedBlocks: 4}, err
}

// Capacity implements [eval.Executor].
func (*Executor) Capacity(_ context.Context, settings formats.Settings) (eval.Capacity, error) {
	maps, reduces, err := workers(settings)
	return eval.Capacity{Jobs: max(maps, reduces), Maps: maps, Reduces: reduces, ReduceBytes: 16 << 20}, err
}

// workers returns how many maps, and how many reduces, run at once.
func workers(settings formats.Settings) (maps, reduces int, err error) {
	cores := int64(runtime.GOMAXPROCS(0))
	m, mapErr := setting.LocalMaps.Or(cores).Get(settings)
	r, reduceErr := setting.LocalReduces.Or(cores).Get(settings)
	return int(m), int(r), errors.Join(mapErr, reduceErr)
}

// Submit implements [eval.Executor].
func (e *Executor) Submit(ctx context.Context, submission eval.Submission) (eval.Execution, error) {
	j := &job{Executor: e, id: ids.Job{Cluster: fmt.Sprint("local", rand.Int32()), Number: 1}, done: make(chan struct{})}
	submission.Conf.Set(setting.JobID.Key, j.id.String())
	var err error
	if j.mapWorkers, j.reduceWorkers, err = workers(submission.Conf.Settings()); err != nil {
		return nil, err
	}
	fitBuffers(submission.Conf, machineMB(), int64(j.mapWorkers))
	j.settings = submission.Conf.Settings()
	markSuccess, markErr := setting.MarkSuccess.Get(j.settings)
	memoryMB, memoryErr := setting.LocalMemoryMB.Or(defaultMemoryMB(machineMB(), int64(j.mapWorkers))).Get(j.settings)
	if err := errors.Join(markErr, memoryErr); err != nil {
		return nil, err
	}
	j.committer, err = scheme.Committer(commit.Job{FS: e.FS, Output: j.settings[setting.OutputDir.Key], OmitSuccess: !markSuccess})
	if err != nil {
		return nil, err
	}
	j.maps, j.reduces = make([]*attempt, len(submission.Maps)), make([]*attempt, submission.Reduces)

	if j.dir, err = scratch.New(scratch.Root(j.settings), j.id.String()); err != nil {
		return nil, fmt.Errorf("making the job's working folder; set %s to put it elsewhere: %w", setting.LocalDir, err)
	}
	if err = j.stage(ctx, submission); err == nil {
		if j.memory, err = ifile.NewSharedMemory(int(memoryMB)<<20, &e.spilled); err != nil {
			err = fmt.Errorf("reserving %d MiB for map output; lower %s: %w", memoryMB, setting.LocalMemoryMB, err)
		}
	}
	if err != nil {
		return nil, errors.Join(err, j.committer.AbortJob(ctx), j.dir.Remove())
	}
	ctx, j.stop = context.WithCancelCause(context.WithoutCancel(ctx))
	e.workers.join(j)
	go j.run(ctx)
	return j, nil
}

// stage lays out the job's folder as Hadoop's submitter does, and sets up the output.
func (j *job) stage(ctx context.Context, submission eval.Submission) error {
	if err := j.committer.SetupJob(ctx); err != nil {
		return err
	}
	if output := j.settings[setting.OutputDir.Key]; storage.IsLocal(output) {
		if err := j.dir.Watch(output); err != nil {
			return err
		}
	}
	var splits []byte
	splits, _, j.splitOffsets = jobsplit.Encode(submission.Maps, 0)
	shown := submission.Conf.Clone()
	for key := range j.settings {
		if s3.IsSecret(key) {
			shown.Unset(key)
		}
	}
	var xml bytes.Buffer
	return errors.Join(
		shown.WriteXML(&xml),
		os.WriteFile(j.path("job.xml"), xml.Bytes(), 0o600),
		os.WriteFile(j.path("job.split"), splits, 0o600),
		sidefile.Place(ctx, j.FS, submission.Files, j.path(workFolder)),
	)
}

const workFolder = "work"

func (j *job) path(name string) string { return filepath.Join(j.dir.Path(), name) }

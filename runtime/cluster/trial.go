package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
	"time"

	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/conf"
	"github.com/howdah/howdah/runtime/internal/engine/catalog"
	"github.com/howdah/howdah/runtime/internal/hadoop/counters"
	"github.com/howdah/howdah/runtime/internal/store"
	"github.com/howdah/howdah/runtime/job"
	"github.com/howdah/howdah/runtime/storage"
)

const trialTimeout, trialCleanUpTimeout = 10 * time.Minute, 30 * time.Second

// Only a reducer that has fetched both maps' output can turn these inputs into that output.
var trialInputs, trialOutput = []string{"c\t3\na\t1\n", "d\t4\nb\t2\n"}, "a\t1\nb\t2\nc\t3\nd\t4\n"

// DiagnoseRun is [Diagnose] and then, if that found no fault, a tiny job that maps, shuffles and
// reduces. It needs no Go compiler. The job works in the user's staging area, and its files are deleted.
func DiagnoseRun(ctx context.Context, c *conf.Configuration) iter.Seq[Finding] {
	return func(yield func(Finding) bool) {
		isSound := true
		for found := range Diagnose(ctx, c) {
			if isSound = isSound && found.Verdict != Fault; !yield(found) {
				return
			}
		}
		if !isSound || ctx.Err() != nil {
			return
		}
		began := time.Now()
		result, err := runTrial(ctx, c)
		failed := result.Counters[counters.JobGroup]["NUM_FAILED_MAPS"] + result.Counters[counters.JobGroup]["NUM_FAILED_REDUCES"]
		switch {
		case ctx.Err() != nil:
		case err != nil:
			yield(Finding{"job", Fault, err.Error()})
		case failed > 0:
			yield(Finding{"job", Warning, fmt.Sprintf("it succeeded, but %d attempts failed: see howdah job logs %s --failed", failed, result.ID)})
		default:
			yield(Finding{"job", OK, fmt.Sprintf("%s mapped, shuffled and reduced in %s", result.ID, time.Since(began).Round(time.Second))})
		}
	}
}

func runTrial(ctx context.Context, site *conf.Configuration) (result job.Result, err error) {
	site = site.Clone()
	for key := range site.Settings() {
		if setting.ScopeOf(key) == setting.OfRecords {
			site.Unset(key)
		}
	}
	client, err := Open(site)
	if err != nil {
		return result, err
	}
	defer func() { _ = client.Close() }()
	area, err := client.cluster.StagingArea()
	if err != nil {
		return result, err
	}
	dir := storage.Join(area, "howdah-doctor-"+rand.Text())
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), trialCleanUpTimeout)
		defer cancel()
		err = errors.Join(err, client.fs.RemoveAll(ctx, dir))
	}()
	ctx, cancel := context.WithTimeoutCause(ctx, trialTimeout, fmt.Errorf("the job did not end within %s: is its queue full?", trialTimeout))
	defer cancel()

	input, output := storage.Join(dir, "in"), storage.Join(dir, "out")
	for i, text := range trialInputs {
		file, err := client.fs.Create(ctx, storage.Join(input, fmt.Sprint(i)))
		if err != nil {
			return result, err
		}
		_, err = io.WriteString(file, text)
		if err := errors.Join(err, file.Close()); err != nil {
			return result, err
		}
	}
	result, err = job.New(site, job.Spec{
		Program: job.Identity(), Runner: job.YARN, Inputs: []string{input}, InputFormat: catalog.KeyValue, Output: output, Reducers: new(1),
		Settings: map[string]string{
			setting.JobName.Key: "howdah doctor", setting.RunsApart.Key: "true", setting.ReadLocalOutput.Key: "false", setting.IdentityDropsKeys.Key: "false",
		},
	}).WaitForCompletion(ctx)
	if err != nil {
		return result, err
	}
	return result, checkTrialOutput(ctx, client.fs, output)
}

func checkTrialOutput(ctx context.Context, fs *storage.Storage, output string) error {
	files, err := fs.List(ctx, output)
	if err != nil {
		return err
	}
	for _, file := range files {
		if strings.HasSuffix(file.Path, "-r-00000") {
			got, err := store.ReadFile(ctx, fs, file.Path)
			if err == nil && string(got) != trialOutput {
				err = fmt.Errorf("the job succeeded, but wrote %q in the place of %q", got, trialOutput)
			}
			return err
		}
	}
	return errors.New("the job succeeded, but left no part file of plain text: do the nodes mark a setting for output final?")
}

//go:build cluster

package securetest

import (
	"strings"
	"testing"

	. "github.com/howdah/howdah/internal/test/clustertest/harness"
)

// From Hadoop 3.4 on, an ApplicationMaster that exits deletes OUTPUT/_temporary. The jobs are
// detached, so that no submitter can make up for it.
func TestClusterMasterThatExitsLosesNoPart(t *testing.T) {
	t.Run("the job's own", func(t *testing.T) {
		t.Parallel()
		job, held := holdSecondReduce(t)
		if !StopMaster(t, held.job) {
			t.Fatal("the job has no ApplicationMaster")
		}
		fromCache(t).start(t, "job", "wait", held.job).Finish(t, 0)
		WantOutput(t, job.output, job.want)
	})
	t.Run("one that was given up for lost", func(t *testing.T) {
		t.Parallel()
		job, held := holdSecondReduce(t)
		Must(t, FS.RemoveAll(t.Context(), job.output+"/_temporary"))
		held.release()
		fromCache(t).start(t, "job", "wait", held.job).Finish(t, 0)
		WantOutput(t, job.output, job.want)
	})
}

func TestClusterNoticesDeletedCommits(t *testing.T) {
	job, held := holdSecondReduce(t)
	Must(t, FS.RemoveAll(t.Context(), job.output+"/_"+held.job))
	held.release()
	WantText(t, fromCache(t).start(t, "job", "wait", held.job).Finish(t, 1).Stderr, "had committed were deleted", "Run the job again")
	if Exists(t, job.output+"/_SUCCESS") {
		t.Error("the job failed, and left _SUCCESS")
	}
}

// holdSecondReduce starts a detached job, and returns once its other reduce has succeeded.
func holdSecondReduce(t *testing.T) (*wordCount, arrival) {
	job, as := newWordCount(t, 0, reducing, reduceCount), fromCache(t)
	as.start(t, "run", Binary("paced"), "-i", job.input, "-o", job.output, "-r", "2", "-p", "gate="+job.gate, "--detach",
		"-D", "mapreduce.reduce.speculative=false").Finish(t, 0)
	Eventually(t, "both reduces", func() bool { return len(job.held) > 0 })
	held := <-job.held
	Eventually(t, "a reduce's commit", func() bool {
		children, _ := FS.List(t.Context(), job.output+"/_"+held.job+"/open")
		return len(children) > 0 && strings.Contains(children[len(children)-1].Path, "_r_")
	})
	Eventually(t, "that reduce's end", func() bool { return len(OnNodes(t, held.job, "container_*")) <= 2 })
	return job, held
}

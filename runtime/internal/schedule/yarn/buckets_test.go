package yarn_test

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/howdah/howdah/internal/test/s3test"
	"github.com/howdah/howdah/internal/warn"
	"github.com/howdah/howdah/runtime/internal/hadoop/ids"
	"github.com/howdah/howdah/runtime/internal/hadoop/yarnrpc"
	"github.com/howdah/howdah/runtime/internal/schedule/eval"
	"github.com/howdah/howdah/runtime/internal/schedule/yarn"
	"github.com/howdah/howdah/runtime/internal/store/commit"
	"github.com/howdah/howdah/runtime/internal/store/scheme"
)

// startOnS3 submits a job whose keys are only in the environment, and has its reduce commit.
func startOnS3(t *testing.T) (*run, *s3test.Folder) {
	yarn.Shorten(t, 0, 300*time.Millisecond)
	s, bucket := newSite(t, "fs.s3a.retry.throttle.limit", "0", "fs.s3a.bucket.other.access.key", "ANOTHERKEY"), s3test.Start(t)
	t.Setenv("AWS_ACCESS_KEY_ID", s3test.AccessKey)
	t.Setenv("AWS_SECRET_ACCESS_KEY", s3test.SecretKey)
	r := &run{site: s, ctx: warn.To(t.Context(), io.Discard)}
	r.destination = must(scheme.Prepare(r.ctx, s.settings, commit.Target{FS: s.fs, Path: bucket.URL + "/out"}))
	s.settings[outputKey] = r.destination.Dir()
	r.job, r.app = must(s.try(r.ctx, eval.Submission{Ticket: r.destination.Ticket()})), <-s.Submitted
	r.app.Launch("")
	attempt := must(scheme.Committer(commit.Job{FS: s.fs, Output: r.destination.Dir()})).Attempt(ids.Attempt{})
	r.check(errors.Join(must(attempt.Create(r.ctx, "part-r-00000")).Close(), attempt.Commit(r.ctx, func(context.Context) error { return nil })))
	return r, bucket
}

func wantInBucket(t *testing.T, bucket *s3test.Folder, want string) {
	t.Helper()
	if got := strings.Join(bucket.Names("out/"), " "); got != want || len(bucket.Uploads()) > 0 {
		t.Errorf("the output is %q, with the uploads %q; want %q", got, bucket.Uploads(), want)
	}
}

func TestOnlyTasksAreToldOfABucket(t *testing.T) {
	r, bucket := startOnS3(t)
	xml, tokens := string(r.hdfs.Content(stagingArea+"/"+r.job.ID()+"/job.xml")), string(r.app.Submission.Launch.Tokens)
	wantText(t, xml, r.job.ID()+"/no-output")
	for _, text := range []string{s3test.AccessKey, s3test.SecretKey, "ANOTHERKEY", bucket.Endpoint, r.destination.Dir()} {
		if strings.Contains(xml, text) || !strings.Contains(tokens, text) {
			t.Errorf("%s must travel with the tokens, and not in job.xml", text)
		}
	}
	r.app.Finish(yarnrpc.JobFailed, "made up")
	wantText(t, must(r.wait(r.other())).State, "FAILED")
	wantInBucket(t, bucket, "")
}

func TestAWaiterFinishesAPublicationOnS3ThatWasCutOff(t *testing.T) {
	for _, bySubmitter := range []bool{false, true} {
		t.Run("", func(t *testing.T) {
			r, bucket := startOnS3(t)
			r.app.Finish(yarnrpc.JobSucceeded, "")
			bucket.Inject(s3test.When(s3test.IsCompletion, s3test.Throttle))
			var err error
			if bySubmitter {
				must(r.wait(r.job))
				err = r.destination.Publish(r.ctx)
				r.job.(eval.Releaser).Release(r.ctx, err)
			} else {
				_, err = r.wait(r.other())
			}
			wantText(t, err, "SlowDown", "job wait")
			bucket.Inject(nil)
			_, err = r.other().Kill(r.ctx) // It is too late to go back.
			wantText(t, err, "job wait")
			wantText(t, must(r.wait(r.other())).State, "SUCCEEDED")
			wantInBucket(t, bucket, "_SUCCESS part-r-00000")
		})
	}
}

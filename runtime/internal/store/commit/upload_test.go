package commit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/howdah/howdah/internal/test/s3test"
	"github.com/howdah/howdah/internal/warn"
	"github.com/howdah/howdah/runtime/internal/hadoop/ids"
	"github.com/howdah/howdah/runtime/internal/store"
	"github.com/howdah/howdah/runtime/internal/store/s3"
)

// A bucketTest runs jobs on the output "out" in a bucket. Files are written as words of NAME=CONTENT.
type bucketTest struct {
	*testing.T
	*s3test.Folder
	ctx      context.Context
	files    *s3.FileSystem
	warnings *strings.Builder
}

func newBucketTest(t *testing.T) bucketTest {
	b := bucketTest{T: t, Folder: s3test.Start(t), warnings: new(strings.Builder)}
	b.ctx, b.files = warn.To(t.Context(), b.warnings), s3.New(b.Settings())
	return b
}

func (b bucketTest) ok(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b bucketTest) fails(err error, want string) {
	b.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		b.Errorf("got %v, want %q", err, want)
	}
}

func (b bucketTest) seed(files string) {
	for file := range strings.FieldsSeq(files) {
		at := strings.LastIndex(file, "=")
		b.Put("out/"+file[:at], file[at+1:])
	}
}

// shown returns what a reader sees in a folder.
func (b bucketTest) shown(dir string) string {
	var files []string
	for _, name := range b.Names(dir + "/") {
		if !strings.HasPrefix(name, TemporaryDir+"/") {
			files = append(files, name+"="+b.Get(dir+"/"+name))
		}
	}
	return strings.Join(files, " ")
}

// wantOnly also checks that no working object and no upload is left.
func (b bucketTest) wantOnly(want string) {
	b.Helper()
	if got, left := b.shown("out"), append(b.Names("out/"+TemporaryDir+"/"), b.Uploads()...); got != want || len(left) > 0 {
		b.Errorf("the output is %q, want %q; left over are %q", got, want, left)
	}
}

func (b bucketTest) target(mode Mode) Target {
	return Target{FS: b.files, Path: b.URL + "/out", Mode: mode}
}

func (b bucketTest) write(committer Committer, task, try int, files string) Attempt {
	b.Helper()
	attempt := committer.Attempt(ids.Attempt{Task: ids.Task{Number: task}, Number: try})
	for file := range strings.FieldsSeq(files) {
		at := strings.LastIndex(file, "=")
		w, err := attempt.Create(b.ctx, file[:at])
		b.ok(err)
		_, err = io.WriteString(w, file[at+1:])
		b.ok(errors.Join(err, w.Close()))
	}
	return attempt
}

func atOnce(context.Context) error { return nil }

func (b bucketTest) begin(mode Mode) (Destination, Committer) {
	b.Helper()
	destination, err := ByUpload{}.Prepare(b.ctx, b.target(mode))
	b.ok(err)
	return destination, ByUpload{}.Committer(Job{FS: b.files, Output: destination.Dir()})
}

// run takes a job as far as its publishing.
func (b bucketTest) run(mode Mode, files string) Destination {
	b.Helper()
	destination, committer := b.begin(mode)
	b.ok(errors.Join(b.write(committer, 0, 0, files).Commit(b.ctx, atOnce), committer.CommitJob(b.ctx)))
	return destination
}

func setJournalPatience(t *testing.T, patience time.Duration) {
	usual := journalPatience
	journalPatience = patience
	t.Cleanup(func() { journalPatience = usual })
}

func TestOnlyCommittedAttemptsAreUploadedIntoTheOutput(t *testing.T) {
	b := newBucketTest(t)
	destination, committer := b.begin(Create)
	large := strings.Repeat("x", 1<<20)
	b.ok(b.write(committer, 0, 0, "part-r-00000=failed gone=failed").Abort(b.ctx))
	b.ok(b.write(committer, 0, 1, "part-r-00000=lost other=lost").Commit(b.ctx, atOnce)) // Its node died before it was done.
	b.ok(b.write(committer, 0, 2, "part-r-00000=a _bad_records/step1-r-00000=bad").Commit(b.ctx, atOnce))
	b.ok(b.write(committer, 1, 0, "/a=1/part-r-00001="+large).Commit(b.ctx, atOnce))
	refused := b.write(committer, 1, 1, "a=1/part-r-00001=speculative") // It is killed, and aborts nothing.
	b.fails(refused.Commit(b.ctx, func(context.Context) error { return errors.New("not yours") }), "not yours")
	b.ok(committer.CommitJob(b.ctx))
	if got := b.shown("out"); got != "" {
		t.Errorf("%.100q shows early", got)
	}

	var copies atomic.Int64
	b.Inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Header.Get("X-Amz-Copy-Source") != "" {
			copies.Add(1)
		}
		server.ServeHTTP(w, r)
	})
	b.ok(destination.Publish(b.ctx))
	b.wantOnly("_SUCCESS= _bad_records/step1-r-00000=bad a=1/part-r-00001=" + large + " part-r-00000=a")
	if sent := b.Sent.Load(); sent > 1<<20+20_000 || copies.Load() != 1 {
		t.Errorf("%d bytes were sent, and %d objects copied", sent, copies.Load())
	}
	_, err := ByUpload{}.Prepare(b.ctx, b.target(Create))
	if b.fails(err, "add --overwrite"); !errors.Is(err, fs.ErrExist) {
		t.Errorf("got %v", err)
	}
}

func TestUploadsCanBePublishedWithoutSuccess(t *testing.T) {
	b := newBucketTest(t)
	b.seed("_SUCCESS= part-r-00001=old")
	destination, _ := b.begin(Overwrite)
	committer := ByUpload{}.Committer(Job{FS: b.files, Output: destination.Dir(), OmitSuccess: true})
	b.ok(errors.Join(b.write(committer, 0, 0, "part-r-00000=new").Commit(b.ctx, atOnce), committer.CommitJob(b.ctx), destination.Publish(b.ctx)))
	b.wantOnly("part-r-00000=new")
}

func TestAFailedJobLeavesTheBucketAsItWas(t *testing.T) {
	for mode, old := range map[Mode]string{Create: "", Overwrite: "_SUCCESS= part-r-00000=old"} {
		b := newBucketTest(t)
		b.seed(old)
		destination, committer := b.begin(mode)
		b.ok(b.write(committer, 0, 0, "part-r-00000=new").Commit(b.ctx, atOnce))
		b.fails(b.write(committer, 1, 0, "part-r-00001=new").Commit(b.ctx, func(context.Context) error { return io.EOF }), "EOF")
		b.ok(errors.Join(committer.AbortJob(b.ctx), destination.Discard(b.ctx)))
		b.wantOnly(old)
		b.ok(b.run(mode, "part-r-00000=again").Publish(b.ctx))
	}
}

func TestWhatUploadsReplace(t *testing.T) {
	const table = "_SUCCESS= _bad_records/step1-m-00000=old d=1/_notes=old d=1/part-r-00000=old d=1/part-r-00001=old d=1/e=1/part-r-00000=old d=2/part-r-00000=old"
	for _, c := range []struct {
		mode                 Mode
		old, new, want, kept string
	}{
		{Overwrite, "", "part-r-00000=new", "_SUCCESS= part-r-00000=new", ""},
		{Overwrite, "_SUCCESS= d=1/part-r-00000=old d=2_$folder$= part-r-00000=old part-r-00001=old", "part-r-00000=new", "_SUCCESS= part-r-00000=new", ""},
		{Overwrite, "_SUCCESS= part-r-00000=old", "", "_SUCCESS=", ""},
		{Overwrite, "notes=mine part-r-00000=old", "part-r-00000=new", "_SUCCESS= part-r-00000=new", "notes=mine part-r-00000=old"},
		{ReplaceFolders, table, "d=1/part-r-00000=new d=3/part-r-00000=new",
			"_SUCCESS= d=1/_notes=old d=1/e=1/part-r-00000=old d=1/part-r-00000=new d=2/part-r-00000=old d=3/part-r-00000=new", ""},
		{ReplaceFolders, "d=1/notes=mine d=2/notes=mine", "d=1/part-r-00000=new", "_SUCCESS= d=1/part-r-00000=new d=2/notes=mine", "d=1/notes=mine"},
	} {
		b := newBucketTest(t)
		b.seed(c.old)
		b.Put("out-2/part-r-00000", "another")
		b.ok(b.run(c.mode, c.new).Publish(b.ctx))
		b.wantOnly(c.want)
		if kept := b.shown("out.kept-1"); kept != c.kept || (b.warnings.Len() > 0) != (kept != "") || b.shown("out-2") == "" {
			t.Errorf("over %q, kept %q and warned %q", c.old, kept, b.warnings)
		}
	}
}

func TestAPublicationThatIsCutOffAnywhereIsFinished(t *testing.T) {
	setJournalPatience(t, 30*time.Millisecond)
	const old, want = "_SUCCESS= part-r-00000=old part-r-00002=old", "_SUCCESS= _bad_records/step1-r-00000=bad part-r-00000=new part-r-00001=new"
	for allowed, isWhole := int64(0), false; !isWhole; allowed++ {
		for _, heir := range []string{"job wait", "the next run"} {
			t.Run(fmt.Sprint(heir, " after ", allowed), func(t *testing.T) {
				b := newBucketTest(t)
				b.seed(old)
				destination := b.run(Overwrite, "part-r-00000=new part-r-00001=new _bad_records/step1-r-00000=bad")
				var writes atomic.Int64
				var served sync.WaitGroup
				b.Inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
					served.Add(1)
					defer served.Done()
					if r.Method != http.MethodGet && r.Method != http.MethodHead && writes.Add(1) > allowed {
						s3test.Refuse(w, http.StatusForbidden, "AccessDenied")
					} else {
						server.ServeHTTP(w, r)
					}
				})
				err := destination.Publish(b.ctx)
				served.Wait()
				isWhole = writes.Load() <= allowed
				seen := b.shown("out")
				if strings.Contains(seen, SuccessFile) && seen != old && seen != want || (err == nil) != (seen == want) ||
					!strings.Contains(seen, "00002") && strings.Count(seen, "=new") < 2 {
					t.Fatalf("a reader sees %q, after %v", seen, err)
				}
				b.Inject(nil)
				if heir == "job wait" {
					adopted, err := ByUpload{}.Adopt(b.ctx, Job{}, b.target(Overwrite), destination.Ticket())
					b.ok(err)
					b.ok(adopted.Publish(b.ctx))
					b.wantOnly(want)
					return
				}
				_, err = ByUpload{}.Prepare(b.ctx, b.target(Create))
				if got := b.shown("out"); !errors.Is(err, fs.ErrExist) || got != want && (got != old || seen != old) {
					t.Errorf("%q became %q, and the run got %v", seen, got, err)
				}
				b.ok(b.run(Overwrite, "part-r-00000=next").Publish(b.ctx))
				b.wantOnly("_SUCCESS= part-r-00000=next")
			})
		}
		if t.Failed() {
			return
		}
	}
}

func TestLostUploadsDoNotCostTheOldOutput(t *testing.T) {
	b := newBucketTest(t)
	b.seed("_SUCCESS= part-r-00000=old")
	destination := b.run(Overwrite, "part-r-00000=new")
	b.AbortUploads()
	b.fails(destination.Publish(b.ctx), "its upload was aborted")
	b.wantOnly("_SUCCESS= part-r-00000=old")

	destination = b.run(Overwrite, "part-r-00000=new")
	b.Inject(s3test.When(s3test.IsCompletion, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		b.AbortUploads()
		server.ServeHTTP(w, r)
	}))
	b.fails(destination.Publish(b.ctx), "the output is incomplete, and has no _SUCCESS: run that job again with --overwrite")
	if got := b.shown("out"); got != "part-r-00000=old" {
		t.Errorf("the output is %q", got)
	}
	b.Inject(nil)
	b.ok(b.run(Overwrite, "part-r-00000=again").Publish(b.ctx))
	b.wantOnly("_SUCCESS= part-r-00000=again")
}

func TestAHalfReplacedFolderIsNeverMarkedAsWhole(t *testing.T) {
	b := newBucketTest(t)
	b.seed("_SUCCESS= d=1/part-r-00000=old d=1/part-r-00001=old d=2/part-r-00000=old")
	destination := b.run(ReplaceFolders, "d=1/part-r-00000=new d=1/part-r-00001=new")
	var first sync.Once
	b.Inject(s3test.When(s3test.IsCompletion, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		serve := server.ServeHTTP
		first.Do(func() {
			server.ServeHTTP(w, r)
			b.AbortUploads()
			serve = func(http.ResponseWriter, *http.Request) {}
		})
		serve(w, r)
	}))
	b.fails(destination.Publish(b.ctx), "run that job again with --replace-folders")
	b.Inject(nil)
	b.fails(b.run(ReplaceFolders, "d=2/part-r-00000=other").Publish(b.ctx), `out/d=1" incomplete`)
	if got := b.shown("out"); strings.Contains(got, SuccessFile) || strings.Count(got, "=old") != 2 {
		t.Errorf("the output is %q", got)
	}
	b.ok(b.run(ReplaceFolders, "d=1/part-r-00000=again").Publish(b.ctx))
	b.wantOnly("_SUCCESS= d=1/part-r-00000=again d=2/part-r-00000=old")
}

func TestAnOutputBelowAnObjectIsRefused(t *testing.T) {
	b := newBucketTest(t)
	b.Put("file", "mine")
	for _, mode := range []Mode{Create, Overwrite, ReplaceFolders} {
		for _, below := range []string{"/file/out", "/file/a/out"} {
			_, err := ByUpload{}.Prepare(b.ctx, Target{FS: b.files, Path: b.URL + below, Mode: mode})
			b.fails(err, b.URL+"/file is a file")
		}
	}
	if got := b.Names(""); len(got) != 1 || b.Get("file") != "mine" {
		t.Errorf("the bucket holds %q", got)
	}
}

func TestRunsOnOneBucketFolder(t *testing.T) {
	setJournalPatience(t, 5*time.Second)
	b := newBucketTest(t)
	first := b.run(Create, "part-r-00000=first")
	_, err := ByUpload{}.Prepare(b.ctx, b.target(Create))
	b.fails(err, "another job is writing there")
	b.ok(b.run(Overwrite, "part-r-00000=second").Publish(b.ctx))
	b.fails(first.Publish(b.ctx), "a later --overwrite has taken this run's place")
	b.wantOnly("_SUCCESS= part-r-00000=second")

	b = newBucketTest(t)
	first = b.run(Create, "part-r-00000=first")
	b.seed("part-r-00001=another")
	b.fails(first.Publish(b.ctx), "another job has written there")
	b.wantOnly("part-r-00001=another")

	b = newBucketTest(t)
	var publishing sync.WaitGroup
	want := "_SUCCESS="
	for day := range 4 {
		file := fmt.Sprintf("d=%d/part-r-00000=new", day)
		destination := b.run(ReplaceFolders, file)
		want += " " + file
		publishing.Go(func() {
			if err := destination.Publish(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	publishing.Wait()
	b.wantOnly(want)
}

// behindTheTimes is the reply of a store whose clock is slow.
type behindTheTimes struct{ http.ResponseWriter }

func (w behindTheTimes) WriteHeader(status int) {
	w.Header().Set("Last-Modified", time.Now().Add(-14*time.Minute).UTC().Format(http.TimeFormat))
	w.ResponseWriter.WriteHeader(status)
}

func TestASlowPublisherStopsOnceItIsTakenForDead(t *testing.T) {
	setJournalPatience(t, 600*time.Millisecond)
	b := newBucketTest(t)
	b.seed("_SUCCESS= part-r-00001=old")
	slow := b.run(Overwrite, "part-r-00000=slow")
	overtake := s3test.When(s3test.IsCompletion, s3test.Times(1, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		server.ServeHTTP(w, r) // The reply waits in a buffer.
		b.ok(b.run(Overwrite, "part-r-00001=later").Publish(b.ctx))
	}))
	b.Inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method == http.MethodHead {
			w = behindTheTimes{w}
		}
		overtake(w, r, server)
	})
	if err := slow.Publish(t.Context()); err == nil && !b.IsReal {
		t.Error("both have published last")
	}
	b.wantOnly("_SUCCESS= part-r-00001=later")
}

func TestAnEarlierStepShowsAsItCommits(t *testing.T) {
	b := newBucketTest(t)
	b.Inject(s3test.Flaky)
	step := ByUpload{}.Committer(Job{FS: b.files, Output: b.URL + "/step"})
	b.ok(b.write(step, 0, 0, "part-r-00000=a _named/n-r-00000=n _bad_records/b=bad").Commit(b.ctx, atOnce))
	b.ok(errors.Join(step.CommitJob(b.ctx), step.CommitJob(b.ctx)))
	if got := b.shown("step"); got != "_SUCCESS= _bad_records/b=bad _named/n-r-00000=n part-r-00000=a" {
		t.Errorf("the step is %q", got)
	}
	b.fails(b.write(step, 1, 0, "part-r-00001=stray").Commit(b.ctx, func(context.Context) error { return io.EOF }), "EOF")

	destination, committer := b.begin(Create)
	b.ok(destination.Include(b.ctx, map[string]string{"n-r-00000": b.URL + "/step/_named/n-r-00000"}))
	b.ok(errors.Join(b.write(committer, 0, 0, "part-r-00000=empty d/part-r-00000=b _profiles/p=p").Commit(b.ctx, atOnce), committer.CommitJob(b.ctx)))
	held, err := FilesOf(b.ctx, destination, b.files)
	b.ok(err)
	part, profiles := store.Join(destination.Dir(), "part-r-00000"), store.Join(destination.Dir(), ProfilesDir)
	children, listErr := held.List(b.ctx, destination.Dir())
	profile, readErr := store.ReadFile(b.ctx, held, profiles+"/p")
	same, sameErr := HasContent(b.ctx, held, part, []byte("empty"))
	other, otherErr := HasContent(b.ctx, held, part, []byte("other"))
	b.ok(errors.Join(listErr, readErr, sameErr, otherErr, held.RemoveAll(b.ctx, part), held.RemoveAll(b.ctx, profiles)))
	if len(children) != 3 || !children[1].IsDir || children[2].Size != 5 || string(profile) != "p" || !same || other {
		t.Errorf("the job has committed %+v, with the profile %q; its part is empty: %v, or not: %v", children, profile, same, other)
	}
	b.ok(errors.Join(destination.Publish(b.ctx), RemoveWork(b.ctx, b.files, b.URL+"/step")))
	b.wantOnly("_SUCCESS= d/part-r-00000=b n-r-00000=n")
}

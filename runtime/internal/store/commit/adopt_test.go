package commit

import (
	"io"
	"maps"
	"os"
	"testing"
	"time"

	"github.com/howdah/howdah/internal/warn"
	"github.com/howdah/howdah/runtime/internal/store"
	"github.com/howdah/howdah/runtime/internal/store/faultfs"
)

// An orphan is a run whose job has committed jobOutput.
type orphan struct {
	*destination
	job    Job
	ticket Ticket
}

func newOrphan(t *testing.T, output string, mode Mode) orphan {
	oldOutput.write(t, output)
	d := prepare(t, output, mode)
	g := newGatherer(t, d.Dir(), 1)
	must(t, g.runTask(t.Context(), true, 0, 0, jobOutput))
	g.masterExits(t)
	return orphan{d, Job(g), d.Ticket()}
}

func (o orphan) adopt(t *testing.T, fsys store.FileSystem) (Destination, error) {
	return ByRename{}.Adopt(t.Context(), o.job, Target{FS: fsys, Path: o.Path, Mode: o.Mode}, o.ticket)
}

func (o orphan) publishAsHeir(t *testing.T, fsys store.FileSystem) error {
	heir, err := o.adopt(t, fsys)
	if err != nil {
		return err
	}
	return heir.Publish(warn.To(t.Context(), io.Discard))
}

func TestAnHeirPublishesWhereverItsForebearDied(t *testing.T) {
	for mode, want := range newOutput {
		for _, forebearIsHeir := range []bool{false, true} {
			for n, tripped := 1, true; tripped; n++ {
				dir, faulty := t.TempDir(), faultfs.New(store.Local{}, faultfs.Crash, n)
				o := newOrphan(t, dir+"/out", mode)
				if forebearIsHeir {
					o.die()
					_ = o.publishAsHeir(t, faulty)
				} else {
					o.run.fs = faulty
					_ = o.Publish(warn.To(t.Context(), io.Discard))
				}
				tripped = faulty.Tripped() != ""
				wantWholeOrUnmarked(t, o.Path, mode)
				if err := o.publishAsHeir(t, store.Local{}); err != nil {
					t.Fatalf("after a death in %s: %v", faulty.Tripped(), err)
				}
				wantTree(t, o.Path, want)
			}
		}
	}
}

func TestAnHeirDiscardsWhereverItsForebearDied(t *testing.T) {
	for n, tripped := 1, true; tripped; n++ {
		faulty := faultfs.New(store.Local{}, faultfs.Crash, n)
		o := newOrphan(t, t.TempDir()+"/out", ReplaceFolders)
		o.run.fs = faulty
		_ = o.Publish(warn.To(t.Context(), io.Discard))
		tripped = faulty.Tripped() != ""
		heir, err := o.adopt(t, store.Local{})
		must(t, err)
		must(t, heir.Discard(t.Context()))
		if !maps.Equal(readTree(t, o.Path), newOutput[ReplaceFolders]) {
			wantTree(t, o.Path, oldOutput)
		}
	}
}

func TestARunThatWasAdoptedChangesNothingMore(t *testing.T) {
	dir := t.TempDir()
	o := newOrphan(t, dir+"/out", Overwrite)
	must(t, o.publishAsHeir(t, store.Local{}))
	wantError(t, o.Publish(t.Context()), "took this one for dead")
	wantTree(t, dir, jobOutput.under("out"))
}

func TestASweptRunIsNotTakenForPublished(t *testing.T) {
	dir := t.TempDir()
	o := newOrphan(t, dir+"/out", Overwrite)
	o.die()
	must(t, prepare(t, o.Path, Overwrite).Discard(t.Context()))
	wantError(t, o.publishAsHeir(t, store.Local{}), "run the job again")
	wantTree(t, dir, oldOutput.under("out"))
}

func TestOnlyAClaimOlderThanAJobIsThatJobs(t *testing.T) {
	ctx, output := t.Context(), t.TempDir()+"/out"
	prepare(t, output, Create).die()
	for _, age := range []time.Duration{time.Hour, -time.Hour} {
		ticket, err := TicketOfClaim(ctx, store.Local{}, output, time.Now().Add(-age))
		must(t, err)
		heir, err := ByRename{}.Adopt(ctx, Job{}, Target{FS: store.Local{}, Path: output}, ticket)
		must(t, err)
		must(t, heir.Discard(ctx))
		if _, err := os.Stat(output); (err == nil) != (age > 0) {
			t.Errorf("after a job of age %v, the output: %v", age, err)
		}
	}
}

func TestAnHeirLeavesTheNewOutputIfItsForebearDiedKeepingTheOld(t *testing.T) {
	for mode, want := range newOutput {
		for n, tripped := 1, true; tripped; n++ {
			faulty := faultfs.New(store.Local{}, faultfs.Crash, n)
			o := newOrphan(t, t.TempDir()+"/out", mode)
			tree{"d1/notes": "mine"}.write(t, o.Path)
			o.run.fs = faulty
			_ = o.Publish(warn.To(t.Context(), io.Discard))
			tripped = faulty.Tripped() != ""
			if err := o.publishAsHeir(t, store.Local{}); err != nil {
				t.Fatalf("after a death in %s: %v", faulty.Tripped(), err)
			}
			wantTree(t, o.Path, want)
			if kept := readTree(t, o.Path+".kept-1"); kept["d1/notes"] != "mine" || kept["part-r-00001"] != "old" {
				t.Fatalf("after a death in %s, what is kept is %q", faulty.Tripped(), kept)
			}
		}
	}
}

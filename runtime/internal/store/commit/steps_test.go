package commit

import (
	"errors"
	"io/fs"
	"os"
	"testing"
	"time"

	"github.com/howdah/howdah/runtime/internal/store"
)

func openSteps(t *testing.T, area StepsArea, mode Mode, resume bool) *Steps {
	t.Helper()
	s, err := area.Open(t.Context(), mode, resume)
	must(t, err)
	t.Cleanup(func() { s.Close(t.Context(), true) })
	tree{"step/part": ""}.write(t, s.Dir)
	return s
}

func TestStepsOutlastAFailureUntilTheNextRun(t *testing.T) {
	beat, patience := heartbeatInterval, swapPatience
	t.Cleanup(func() { heartbeatInterval, swapPatience = beat, patience })
	heartbeatInterval = 10 * time.Millisecond
	for _, prefix := range []string{"", remotePrefix} {
		dir := t.TempDir()
		area := StepsArea{FS: remote{}, Path: prefix + dir + "/.out.howdah/steps"}
		swapPatience = time.Minute
		live := openSteps(t, area, Create, true)
		if _, err := area.Open(t.Context(), Create, true); !errors.Is(err, fs.ErrExist) {
			t.Errorf("beside a live run: %v", err)
		}
		failed := openSteps(t, area, Overwrite, true)
		if failed.Dir == live.Dir {
			t.Error("a live run was resumed")
		}
		failed.Close(t.Context(), true)
		live.Close(t.Context(), false)
		wantTree(t, area.Path, tree{"step/part": ""}.under(store.Base(failed.Dir)))

		killed := openSteps(t, area, Create, true)
		killed.release()
		killed.release, swapPatience = nil, 20*time.Millisecond
		resumed := openSteps(t, area, Create, true)
		if killed.Dir != failed.Dir || resumed.Dir != failed.Dir {
			t.Errorf("%s was resumed in %s, and then in %s", failed.Dir, killed.Dir, resumed.Dir)
		}
		resumed.Close(t.Context(), true)
		openSteps(t, area, Create, false).Close(t.Context(), false)
		wantTree(t, dir, tree{})
	}
}

func TestSweepGoesByTheLastHeartbeat(t *testing.T) {
	dir := t.TempDir()
	tree{"run-late/lease-1": "", "run-dead/lease-1": "", "notes": ""}.write(t, dir)
	for run, age := range map[string]time.Duration{"late": sweepPatience - time.Minute, "dead": sweepPatience} {
		must(t, os.Chtimes(dir+"/run-"+run+"/lease-1", time.Time{}, time.Now().Add(-age)))
	}
	must(t, StepsArea{FS: remote{}, Path: remotePrefix + dir}.Sweep(t.Context(), Overwrite))
	wantTree(t, dir, tree{"run-late/lease-1": "", "notes": ""})
}

func TestAStagedOutputAppearsWholeOrNotAtAll(t *testing.T) {
	step := tree{"steps/a": "named", "steps/b": "bad"}
	for words, c := range map[string]struct{ steps, meanwhile, want tree }{
		"":               {step, nil, tree{"out/part-r-00000": "", "out/d/a-r-00000": "named", "out/_bad_records/b": "bad"}},
		"earlier step's": {tree{"steps/a": "named"}, nil, tree{}},
		"already exists": {step, tree{"out/part-r-00001": "another's"}, tree{"out/part-r-00001": "another's"}},
	} {
		dir, steps := t.TempDir(), t.TempDir()
		c.steps.write(t, steps)
		d, err := ByRename{}.Prepare(t.Context(), Target{FS: store.Local{}, Path: dir + "/out", Staged: true})
		must(t, err)
		must(t, d.Include(t.Context(), map[string]string{"d/a-r-00000": steps + "/steps/a", "_bad_records/b": steps + "/steps/b"}))
		tree{"part-r-00000": ""}.write(t, d.Dir())
		wantTree(t, dir+"/out", tree{})
		c.meanwhile.write(t, dir)
		if err := d.Publish(t.Context()); words == "" {
			must(t, err)
		} else {
			wantError(t, err, words)
		}
		wantTree(t, dir, c.want)
	}
}

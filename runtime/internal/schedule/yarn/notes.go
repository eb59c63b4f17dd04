package yarn

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"time"

	"github.com/howdah/howdah/runtime/internal/hadoop/ids"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc"
	"github.com/howdah/howdah/runtime/internal/schedule/eval"
	"github.com/howdah/howdah/runtime/internal/store"
	"github.com/howdah/howdah/runtime/internal/store/commit"
)

const (
	notesDir    = "howdah-jobs"
	recordFile  = "record"
	outcomeFile = "outcome"
	turnDir     = "turn"
	freeTurn    = "free"

	// Notes that nobody came for are deleted after this long, unless an output waits on them.
	notesLifetime = 14 * 24 * time.Hour
)

// turnPatience is how long the holder of a turn may be silent. It shows life ten times as often.
var turnPatience = 30 * time.Second

// A job's notes let any process of its user's finish it. They outlive its staging folder, which the
// ApplicationMaster deletes:
//
//	.staging/howdah-jobs/JOB-ID/record      written before the job is submitted
//	.staging/howdah-jobs/JOB-ID/turn/NAME/  while the job's success would leave something to do
//	.staging/howdah-jobs/JOB-ID/outcome     how that went, unless the submitter did it and all is well
//
// Whoever renames NAME has the turn to do it, and goes on renaming it to show life. The job's
// [commit.Committer] may keep more here.
type notes struct {
	fs  store.FileSystem
	dir string
}

func notesOf(files store.FileSystem, area string, id ids.Job) notes {
	return notes{files, store.Join(area, notesDir, id.String())}
}

// A record says what a job writes. Later releases read it, so it may only gain fields.
type record struct {
	// Output is where the job commits, and Ticket how that is published. A step whose output only
	// later steps read has no ticket.
	Output    string
	Ticket    commit.Ticket
	IsEarlier bool
	// MasterCommits marks a job whose task host is of release 1: see [commit.Job.Notes].
	MasterCommits, OmitSuccess bool
	Maps, Reduces              int
	ResourceManagers           []string
	Staged                     time.Time
}

func (r record) needsWaiter() bool { return r.IsEarlier || r.Ticket.Path != "" && !r.Ticket.Automatic }

// An outcome takes the place of the success that Hadoop reports.
type outcome struct {
	State   eval.State
	Failure string
}

func (n notes) write(ctx context.Context, r record) error {
	if r.needsWaiter() {
		if err := n.fs.MkdirAll(ctx, store.Join(n.dir, turnDir, freeTurn)); err != nil {
			return err
		}
	}
	return writeJSON(ctx, n.fs, store.Join(n.dir, recordFile), r)
}

func (n notes) record(ctx context.Context) (*record, error) {
	return readJSON[record](ctx, n.fs, store.Join(n.dir, recordFile))
}

// outcome counts only once there is no turn.
func (n notes) outcome(ctx context.Context) (*outcome, error) {
	return readJSON[outcome](ctx, n.fs, store.Join(n.dir, outcomeFile))
}

// conclude leaves the outcome, and no turn.
func (n notes) conclude(ctx context.Context, o outcome) error {
	path := store.Join(n.dir, outcomeFile)
	if err := n.fs.RemoveAll(ctx, path); err != nil { // An earlier holder may have died writing it.
		return err
	}
	if err := writeJSON(ctx, n.fs, path, o); err != nil {
		return err
	}
	return n.fs.RemoveAll(ctx, store.Join(n.dir, turnDir))
}

func (n notes) remove(ctx context.Context) error { return n.fs.RemoveAll(ctx, n.dir) }

func writeJSON[T record | outcome](ctx context.Context, files store.FileSystem, path string, value T) error {
	content, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return store.WriteFile(ctx, files, path, content)
}

// readJSON returns nil if there is no such file.
func readJSON[T record | outcome](ctx context.Context, files store.FileSystem, path string) (*T, error) {
	content, err := store.ReadFile(ctx, files, path)
	if isAbsent(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	value := new(T)
	if err := json.Unmarshal(content, value); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", path, err)
	}
	return value, nil
}

// isAbsent also matches a staging area that the user cannot enter, and so has staged nothing in.
func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission)
}

// holder returns the turn's present name, or "" if there is no turn.
func (n notes) holder(ctx context.Context) (string, error) {
	names, err := n.fs.List(ctx, store.Join(n.dir, turnDir))
	if len(names) > 0 {
		return store.Base(names[0].Path), nil
	} else if isAbsent(err) {
		err = nil
	}
	return "", err
}

// awaitVacancy returns the turn's name once it is free and the given time has come, or its holder
// has died. It returns "" once there is no turn.
func (n notes) awaitVacancy(ctx context.Context, notBefore time.Time) (string, error) {
	var seen string
	var since time.Time
	for {
		name, err := n.holder(ctx)
		if name != seen {
			seen, since = name, time.Now()
		}
		if name == "" || name == freeTurn && !time.Now().Before(notBefore) || name != freeTurn && time.Since(since) > turnPatience {
			return name, err
		}
		if err := ipc.Sleep(ctx, usualPoll); err != nil {
			return "", err
		}
	}
}

// A turn is the right to finish a job. Taking a slow holder for dead fails that holder, but harms no output.
type turn struct {
	notes
	stopBeating func()

	mutex sync.Mutex
	name  string
}

// takeTurn returns nil once there is no turn.
func (n notes) takeTurn(ctx context.Context, notBefore time.Time) (*turn, error) {
	for {
		name, err := n.awaitVacancy(ctx, notBefore)
		if name == "" {
			return nil, err
		}
		t := &turn{notes: n, name: name}
		if err := t.rename(ctx, rand.Text()); err == nil {
			t.startBeating(ctx)
			return t, nil
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
}

func (t *turn) rename(ctx context.Context, name string) error {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	err := t.fs.Rename(context.WithoutCancel(ctx), store.Join(t.dir, turnDir, t.name), store.Join(t.dir, turnDir, name))
	if err == nil {
		t.name = name
	}
	return err
}

// isHeld shows life, and so finds out whether the turn is still ours.
func (t *turn) isHeld(ctx context.Context) bool { return t.rename(ctx, rand.Text()) == nil }

func (t *turn) startBeating(ctx context.Context) {
	ticker, stopping, stopped := time.NewTicker(turnPatience/10), make(chan struct{}), make(chan struct{})
	t.stopBeating = func() { ticker.Stop(); close(stopping); <-stopped }
	go func() {
		defer close(stopped)
		for {
			select {
			case <-stopping:
				return
			case <-ticker.C:
				t.isHeld(ctx) // The next beat makes up for one that fails.
			}
		}
	}()
}

// end frees the turn if it is still there and ours.
func (t *turn) end(ctx context.Context) {
	t.stopBeating()
	_ = t.rename(ctx, freeTurn) // Or else it is taken over in time.
}

// pruneNotes deletes those of jobs that were detached or published long ago.
func pruneNotes(ctx context.Context, files store.FileSystem, area string) {
	entries, _ := files.List(ctx, store.Join(area, notesDir)) // The next submission tries again.
	for _, entry := range entries {
		if n := (notes{files, entry.Path}); time.Since(entry.ModTime) > notesLifetime {
			if holder, err := n.holder(ctx); holder == "" && err == nil {
				_ = n.remove(ctx)
			}
		}
	}
}

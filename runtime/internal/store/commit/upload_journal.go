package commit

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/warn"
	"github.com/howdah/howdah/runtime/internal/store"
)

// A journal is both the lock on an output and the record of its publication. Conditional writes
// give it one holder at a time, who writes it again now and then to show that it lives.
//
// The holder first plans, which changes nothing in the output. Once the plan is in the journal the
// publication only goes forward, by steps that anybody can repeat: delete _SUCCESS, complete the
// uploads, delete the old objects that those did not replace, and write _SUCCESS.
type journal struct {
	entry
	objects store.ObjectStore
	output  string
	// working holds the run's own objects, if planning has listed them.
	working []formats.FileInfo

	mutex   sync.Mutex
	version string // empty until it is first saved
	savedAt time.Time
}

// An entry is what a journal stores, as JSON.
type entry struct {
	Run          string `json:"run"`
	Mode         Mode   `json:"mode"`
	MarksSuccess bool   `json:"marksSuccess"`
	// Nonce gives each saving its own version.
	Nonce string `json:"nonce"`

	IsPlanned bool       `json:"isPlanned"`
	Files     []heldFile `json:"files,omitempty"`
	// HadSuccess says that the output had a _SUCCESS.
	HadSuccess bool `json:"hadSuccess,omitempty"`
	// Stale gives the version of each object to delete, by its path.
	Stale map[string]string `json:"stale,omitempty"`
	// Superseded holds the IDs of the runs to end.
	Superseded []string `json:"superseded,omitempty"`
}

// journalPatience is how long a journal must have lain unchanged for its holder to count as dead.
var journalPatience = 30 * time.Second

// mostClockSkew is how far a store's times may lie behind our clock: S3 refuses a request from one that is
// 15 minutes off, and gives whole seconds. A holder that is taken for dead too soon goes on deleting.
const mostClockSkew = 15*time.Minute + time.Second

var (
	errJournalTaken = errors.New("another run took this one for dead")
	errCannotFinish = errors.New("the output is incomplete, and has no " + SuccessFile)
)

func journalPath(output string) string { return store.Join(output, TemporaryDir, "journal") }

func newJournal(objects store.ObjectStore, output string, e entry) *journal {
	return &journal{entry: e, objects: objects, output: output}
}

func readJournal(ctx context.Context, objects store.ObjectStore, output string) (_ *journal, written time.Time, _ error) {
	for {
		info, err := objects.Stat(ctx, journalPath(output))
		if err != nil {
			return nil, written, err
		}
		j := &journal{objects: objects, output: output, version: info.Version}
		pinned := store.Expect(ctx, store.Expected{Path: info.Path, Version: info.Version, Size: info.Size, End: info.Size})
		if err := readJSON(pinned, objects, info.Path, &j.entry); !errors.Is(err, store.ErrReplaced) {
			return j, info.ModTime, err
		}
	}
}

// save fails with fs.ErrExist if somebody else has written the journal since.
func (j *journal) save(ctx context.Context) error {
	started := time.Now()
	j.Nonce = rand.Text()
	version, err := writeJSON(ctx, j.objects, journalPath(j.output), j.entry, store.PutOptions{IfAbsent: j.version == "", IfVersion: j.version})
	if err == nil {
		j.version, j.savedAt = version, started
	}
	return err
}

// hold makes sure that the journal stays ours for the next request.
func (j *journal) hold(ctx context.Context) error {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if time.Since(j.savedAt) < journalPatience/3 {
		return nil
	}
	err := j.save(ctx)
	if errors.Is(err, fs.ErrExist) {
		return errJournalTaken
	}
	return err
}

// holding does something to each item, for as long as the journal is ours.
func holding[T any](ctx context.Context, j *journal, items []T, do func(context.Context, T) error) error {
	return requestEach(ctx, items, func(ctx context.Context, item T) error {
		if err := j.hold(ctx); err != nil {
			return err
		}
		return do(ctx, item)
	})
}

func (j *journal) delete(ctx context.Context, paths ...string) error {
	const batch = 1000
	return holding(ctx, j, slices.Collect(slices.Chunk(paths, batch)), func(ctx context.Context, paths []string) error {
		return j.objects.Delete(ctx, paths...)
	})
}

// takeOver ends the publication of a holder that has stopped.
func (j *journal) takeOver(ctx context.Context) error {
	if !j.IsPlanned {
		return j.delete(ctx, journalPath(j.output))
	}
	if tag, err := j.objects.Tag(ctx, store.Join(j.output, SuccessFile)); ignoreMissing(err) != nil {
		return err
	} else if tag == j.Run {
		return j.release(ctx)
	}
	// What has been put in the place of a stale object since is not ours to delete.
	listed, err := j.objects.Objects(ctx, j.output)
	if err != nil {
		return err
	}
	stale := map[string]string{}
	for _, object := range listed {
		if version, planned := j.Stale[object.Path]; planned && version == object.Version {
			stale[object.Path] = version
		}
	}
	j.Stale = stale
	return j.finish(ctx)
}

func (j *journal) finish(ctx context.Context) error {
	success := store.Join(j.output, SuccessFile)
	if j.HadSuccess {
		if err := j.delete(ctx, success); err != nil {
			return err
		}
	}
	// Without its lease the run cannot be published a second time, whatever else is left of it.
	var retiring errgroup.Group
	retiring.Go(func() error { return j.delete(ctx, store.Join(j.runDir(j.Run), leaseFile)) })
	err := holding(ctx, j, j.Files, func(ctx context.Context, file heldFile) error { return file.show(ctx, j.objects, j.output) })
	err = cmp.Or(err, retiring.Wait())
	if errors.Is(err, store.ErrUploadGone) || errors.Is(err, fs.ErrNotExist) { // Trying again could not help.
		return j.giveUp(ctx, err)
	} else if err != nil {
		return err
	}
	stale := slices.Sorted(maps.Keys(j.Stale))
	for _, id := range j.Superseded {
		stale = append(stale, store.Join(j.runDir(id), leaseFile))
	}
	if err := j.delete(ctx, stale...); err != nil {
		return err
	}
	if err := j.hold(ctx); err != nil {
		return err
	}
	if j.MarksSuccess {
		_, err = j.objects.Put(ctx, success, nil, store.PutOptions{Tag: j.Run})
	} else if len(j.Files) == 0 {
		_, err = j.objects.Put(ctx, j.output+"/", nil, store.PutOptions{})
	}
	if err != nil {
		return err
	}
	return j.release(ctx)
}

func (j *journal) runDir(id string) string { return store.Join(j.output, TemporaryDir, id) }

// release gives up the lock on an output that is whole, and deletes the working objects.
func (j *journal) release(ctx context.Context) error {
	var tidying errgroup.Group
	for _, id := range append([]string{j.Run}, j.Superseded...) {
		tidying.Go(func() (err error) {
			listed := j.working
			if id != j.Run || listed == nil {
				if listed, err = j.objects.Objects(ctx, j.runDir(id)); err != nil {
					return err
				}
			}
			return clearAway(ctx, j.objects, listed, j.Files)
		})
	}
	err := j.delete(ctx, journalPath(j.output))
	if tidyErr := tidying.Wait(); tidyErr != nil {
		warn.Printf(ctx, "%s is whole, but working files are left in its %s: %v", j.output, TemporaryDir, tidyErr)
	}
	return err
}

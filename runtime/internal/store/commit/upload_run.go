package commit

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/warn"
	"github.com/howdah/howdah/runtime/internal/store"
)

// An uploadRun is the [Destination] of [ByUpload]. It works inside the output, since a user's rights
// often end there:
//
//	OUTPUT/_temporary/run-ID/lease               without which the run cannot publish
//	OUTPUT/_temporary/run-ID/included            the files of earlier steps
//	OUTPUT/_temporary/run-ID/output/_UNMARKED    if the job wants no _SUCCESS
//	OUTPUT/_temporary/run-ID/output/_temporary/  what its tasks leave: see upload_tasks.go
//	OUTPUT/_temporary/incomplete                 what a publication left half replaced: see upload_incomplete.go
//	OUTPUT/_temporary/journal                    the one publication in progress: see upload_journal.go
type uploadRun struct {
	Target
	objects store.ObjectStore
	id      string
	// held is nil until the job has committed and its files have been asked for.
	held  *heldFiles
	ended bool
}

const (
	includedList = "included"
	unmarkedFile = "_UNMARKED"
	// abandonedAfter is long because a detached job shows no sign of life, and waits to be published.
	abandonedAfter = 7 * 24 * time.Hour
)

var runOutput = regexp.MustCompile(`^(.*)/` + TemporaryDir + `/` + runPrefix + `[A-Z2-7]+/output$`)

// outputOfRun returns the folder in which the files of a job will show, given the job's Output.
func outputOfRun(dir string) (output string, isRun bool) {
	if match := runOutput.FindStringSubmatch(dir); match != nil {
		return match[1], true
	}
	return dir, false
}

func (r *uploadRun) path(names ...string) string {
	return store.Join(store.Join(r.Path, TemporaryDir, r.id), names...)
}

// Prepare implements [Protocol]. It first finishes a publication that was cut off.
func (ByUpload) Prepare(ctx context.Context, target Target) (Destination, error) {
	r := &uploadRun{Target: target, objects: objectsOf(target.FS, target.Path), id: runPrefix + rand.Text()}
	if err := r.prepare(ctx); err != nil {
		return nil, describe(err, "output", target.Path)
	}
	return r, nil
}

// StepsDir implements [Protocol].
func (ByUpload) StepsDir(_ context.Context, target Target) (string, error) {
	return store.Join(store.Dir(target.Path), "."+store.Base(target.Path)+".howdah", "steps"), nil
}

func (r *uploadRun) prepare(ctx context.Context) error {
	if store.Dir(r.Path) == r.Path {
		return errors.New("it is the root of a bucket: name a folder below it")
	}
	parents := make(chan error, 1)
	go func() { parents <- store.CheckParents(ctx, r.objects, r.Path) }()
	info, err := r.objects.Stat(ctx, r.Path)
	switch parentErr := <-parents; {
	case parentErr != nil:
		return parentErr
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case !info.IsDir:
		return errIsFile
	default:
		if err := r.tidy(ctx); err != nil {
			return err
		}
		if r.Mode != Create {
			break
		}
		if found, err := exists(ctx, r.objects, r.Path); err != nil {
			return err
		} else if found {
			return r.explainTaken(ctx)
		}
	}
	_, err = r.objects.Put(ctx, r.path(leaseFile), nil, store.PutOptions{})
	return err
}

func (r *uploadRun) explainTaken(ctx context.Context) error {
	if children, _ := r.objects.List(ctx, r.Path); len(children) == 1 && store.Base(children[0].Path) == TemporaryDir {
		return existsError("it already exists, and another job is writing there, was killed doing so, or is detached and waits for `howdah job wait`: " +
			"add --overwrite to take its place")
	}
	return r.explainExists(ctx)
}

// tidy sees to what other runs have left.
func (r *uploadRun) tidy(ctx context.Context) error {
	listed, err := r.objects.Objects(ctx, store.Join(r.Path, TemporaryDir))
	if err != nil {
		return err
	}
	if slices.ContainsFunc(listed, func(object formats.FileInfo) bool { return object.Path == journalPath(r.Path) }) {
		if _, err := r.awaitJournal(ctx); err != nil {
			return err
		}
	}
	for id, objects := range runsIn(r.Path, listed) {
		if !slices.ContainsFunc(objects, func(object formats.FileInfo) bool { return time.Since(object.ModTime) < abandonedAfter }) {
			_ = clearRun(ctx, r.objects, store.Join(r.Path, TemporaryDir, id)) // It is in nobody's way.
		}
	}
	return nil
}

// runsIn picks the objects of runs from a listing, by the runs' IDs.
func runsIn(output string, listed []formats.FileInfo) map[string][]formats.FileInfo {
	runs := map[string][]formats.FileInfo{}
	for _, object := range listed {
		rest, _ := strings.CutPrefix(object.Path, store.Join(output, TemporaryDir)+"/")
		if id, _, found := strings.Cut(rest, "/"); found && strings.HasPrefix(id, runPrefix) {
			runs[id] = append(runs[id], object)
		}
	}
	return runs
}

// clearRun takes the lease first, so that a run which has lost any file cannot publish.
func clearRun(ctx context.Context, objects store.ObjectStore, dir string) error {
	if err := objects.Delete(ctx, store.Join(dir, leaseFile)); err != nil {
		return err
	}
	listed, err := objects.Objects(ctx, dir)
	if err != nil {
		return err
	}
	return clearAway(ctx, objects, listed, nil)
}

func (r *uploadRun) Dir() string { return r.path("output") }

// Ticket's ID is the run's.
func (r *uploadRun) Ticket() Ticket { return Ticket{Path: r.Path, Mode: r.Mode, ID: r.id} }

// Adopt implements [Protocol]. All that a run knows is in the store.
func (ByUpload) Adopt(_ context.Context, _ Job, target Target, ticket Ticket) (Destination, error) {
	return &uploadRun{Target: target, objects: objectsOf(target.FS, target.Path), id: ticket.ID}, nil
}

// Include only notes the files, which the store copies as the run publishes.
func (r *uploadRun) Include(ctx context.Context, files map[string]string) error {
	if len(files) == 0 {
		return nil
	}
	var included []heldFile
	for name, source := range files {
		included = append(included, heldFile{Name: name, Source: source})
	}
	_, err := writeJSON(ctx, r.objects, r.path(includedList), included, store.PutOptions{})
	return describe(err, "output", r.Path)
}

var errNoLease = errors.New("a later --overwrite has taken this run's place, or its files in " + TemporaryDir + " were deleted")

// load reads which files the job has committed.
func (r *uploadRun) load(ctx context.Context) (*heldFiles, error) {
	if r.held != nil {
		return r.held, nil
	}
	listed, err := r.objects.Objects(ctx, r.path())
	has := func(path string) bool {
		return slices.ContainsFunc(listed, func(object formats.FileInfo) bool { return object.Path == path })
	}
	held := &heldFiles{FileSystem: r.FS, dir: r.Dir(), marksSuccess: !has(store.Join(r.Dir(), unmarkedFile))}
	switch {
	case err != nil:
		return nil, err
	case !has(r.path(leaseFile)):
		return nil, errNoLease
	case has(r.path(includedList)):
		if err := readJSON(ctx, r.objects, r.path(includedList), &held.included); err != nil {
			return nil, err
		}
	}
	if held.files, err = readTasks(ctx, r.objects, r.Dir(), listed); err != nil {
		return nil, err
	}
	r.held = held
	return held, nil
}

// ErrUnfinished matches a failure of Publish after which an adopter can try again.
var ErrUnfinished = errors.New("what was begun is finished by the next run on this output, or for a job on YARN by `howdah job wait`")

func (r *uploadRun) Publish(ctx context.Context) error {
	if r.ended {
		return fmt.Errorf("output %s was already published or discarded", r.Path)
	}
	r.ended = true
	err := r.publish(ctx)
	if err == nil {
		return nil
	}
	ctx, cancel := cleanupContext(ctx)
	defer cancel()
	// Whoever finds a publication cut off finishes it, and a request can take effect unheard.
	tag, _ := r.objects.Tag(ctx, store.Join(r.Path, SuccessFile))
	isBegun, endErr := r.end(ctx)
	switch {
	case tag == r.id:
		return nil
	case isBegun || endErr != nil:
		err = fmt.Errorf("%w; %w", err, ErrUnfinished)
	}
	return describe(err, "publishing the output", r.Path)
}

func (r *uploadRun) publish(ctx context.Context) error {
	held, err := r.load(ctx)
	if errors.Is(err, errNoLease) { // It goes once the publication has begun.
		if wasOurs, err := r.awaitJournal(ctx); wasOurs || err != nil {
			return err
		}
	}
	if err != nil {
		return err
	}
	for {
		j := newJournal(r.objects, r.Path, entry{Run: r.id, Mode: r.Mode, MarksSuccess: held.marksSuccess})
		if err := j.save(ctx); errors.Is(err, fs.ErrExist) {
			if wasOurs, err := r.awaitJournal(ctx); wasOurs || err != nil {
				return err
			}
			continue
		} else if err != nil {
			return err
		}
		if err := j.plan(ctx, slices.Concat(held.included, held.files)); err != nil {
			return err
		}
		return j.finish(ctx)
	}
}

// awaitJournal returns once no publication is in progress. It waits for a live run's, and finishes a
// dead run's or an earlier one of its own.
func (r *uploadRun) awaitJournal(ctx context.Context) (wasOurs bool, err error) {
	var seenVersion string
	var seenSince time.Time
	for {
		j, written, err := readJournal(ctx, r.objects, r.Path)
		if err != nil {
			return false, ignoreMissing(err)
		}
		if j.version != seenVersion {
			seenVersion, seenSince = j.version, time.Now()
		}
		if j.Run == r.id || max(time.Since(written)-mostClockSkew, time.Since(seenSince)) >= journalPatience {
			err := j.takeOver(ctx)
			switch {
			case errors.Is(err, errJournalTaken):
			case j.Run == r.id:
				return j.IsPlanned, err
			case errors.Is(err, errCannotFinish):
				warn.Printf(ctx, "an earlier run was cut off as it published %s: %v", r.Path, err)
				return false, nil
			case err == nil && j.IsPlanned:
				warn.Printf(ctx, "an earlier run was cut off as it published %s, and that has now been finished", r.Path)
				return false, nil
			default:
				return false, describe(err, "finishing the interrupted publication in", journalPath(r.Path))
			}
		}
		select {
		case <-ctx.Done():
			return false, context.Cause(ctx)
		case <-time.After(journalPatience / 100):
		}
	}
}

// end deletes what the run made, unless that is needed to finish a publication that has begun.
func (r *uploadRun) end(ctx context.Context) (isBegun bool, err error) {
	switch j, _, err := readJournal(ctx, r.objects, r.Path); {
	case ignoreMissing(err) != nil:
		return false, err
	case err != nil || j.Run != r.id:
	case j.IsPlanned:
		return true, nil
	default:
		if err := r.objects.Delete(ctx, journalPath(r.Path)); err != nil {
			return false, err
		}
	}
	return false, clearRun(ctx, r.objects, r.path())
}

func (r *uploadRun) Discard(ctx context.Context) error {
	if r.ended {
		return nil
	}
	r.ended = true
	ctx, cancel := cleanupContext(ctx)
	defer cancel()
	isBegun, err := r.end(ctx)
	if isBegun {
		err = fmt.Errorf("it is partly published; %w", ErrUnfinished)
	}
	return describe(err, "cleaning up the output", r.Path)
}

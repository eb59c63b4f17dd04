package commit

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"syscall"
	"time"

	"github.com/howdah/howdah/runtime/internal/store"
)

// A Ticket lets another process take over a [Destination]. It is stored as JSON.
type Ticket struct {
	Path string
	Mode Mode
	// ID means something only to the store's [Protocol].
	ID string
	// Automatic says that the job's success on a cluster shows the output, with nobody waiting.
	Automatic bool
}

// Ticket's ID is the claim's token, or the run's folder.
func (d *destination) Ticket() Ticket {
	if d.claim != nil {
		return Ticket{Path: d.Path, Mode: d.Mode, ID: d.claim.token, Automatic: true}
	}
	return Ticket{Path: d.Path, Mode: d.Mode, ID: d.run.path()}
}

// TicketOfClaim returns the ticket of whoever claimed a new output no later than the given time, for
// a job whose submitter left none. If nobody did, the ticket matches no claim.
func TicketOfClaim(ctx context.Context, fsys store.FileSystem, output string, by time.Time) (Ticket, error) {
	ticket := Ticket{Path: output, ID: rand.Text(), Automatic: true}
	info, err := fsys.Stat(ctx, claimPath(output))
	if err != nil || info.ModTime.After(by) {
		return ticket, ignoreMissing(err)
	}
	token, err := store.ReadFile(ctx, fsys, claimPath(output))
	if err == nil {
		ticket.ID = string(token)
	}
	return ticket, ignoreMissing(err)
}

// Adopt implements [Protocol].
func (ByRename) Adopt(ctx context.Context, job Job, target Target, ticket Ticket) (Destination, error) {
	d := &destination{Target: target}
	if ticket.Automatic {
		d.claim = &claim{fs: d.FS, output: d.Path, token: ticket.ID}
		return d, nil
	}
	// Heirs are named after the first run, so that each can find the one before.
	first := store.Base(ticket.ID)
	d.run = &run{fs: d.FS, output: d.Path, area: store.Dir(ticket.ID), id: first + "." + rand.Text(), stopBeating: func() {}}
	if err := d.run.inherit(ctx, first); err != nil {
		return nil, describe(err, "taking over", ticket.ID)
	}
	var err error
	if d.run.lease, err = lockFile(d.run.path(leaseFile), syscall.LOCK_EX); err != nil {
		d.run.startBeating(ctx)
	}
	return &adopted{destination: d, notes: job.Notes}, nil
}

// inherit gives our name to an earlier run's folder and journal. If its owner was only slow, it can
// then change nothing more.
func (r *run) inherit(ctx context.Context, first string) error {
	for _, dir := range []string{r.area, r.swapDir()} {
		children, err := listIfPresent(ctx, r.fs, dir)
		if err != nil {
			return err
		}
		for _, child := range children {
			isOurs := strings.HasPrefix(store.Base(child.Path), first)
			if isOurs && dir == r.area { // A late heartbeat makes a folder again, but no lease.
				isOurs, err = exists(ctx, r.fs, store.Join(child.Path, leaseFile))
			}
			if isOurs {
				err = r.fs.Rename(ctx, child.Path, store.Join(dir, r.id))
			}
			if err != nil {
				return err
			}
		}
	}
	return r.fs.MkdirAll(ctx, r.path(r.id)) // a first heartbeat
}

// An adopted destination was left at any point of its publishing, or before.
type adopted struct {
	*destination
	notes string
}

func (a *adopted) Publish(ctx context.Context) error {
	ready, err := a.resume(ctx)
	if ready {
		return a.destination.Publish(ctx)
	}
	_ = a.destination.Discard(ctx) // What cannot be deleted now is swept by a later run.
	return describe(err, "replacing the output", a.Path)
}

// resume either makes the run ready to publish from the start, or ends the publishing that was begun.
func (a *adopted) resume(ctx context.Context) (ready bool, _ error) {
	r := a.run
	moves, err := loadPlan(ctx, r.fs, r.journal(planFile))
	if err == nil {
		return false, r.finishSwap(ctx, moves)
	} else if ignoreMissing(err) != nil {
		return false, err
	}
	if err := r.fs.RemoveAll(ctx, r.path(planFile)); err != nil {
		return false, err
	}
	for _, dir := range []string{r.path("staged"), r.swapDir()} {
		if err := r.takeBack(ctx, dir, a.Dir()); err != nil {
			return false, err
		}
	}
	if present, err := exists(ctx, r.fs, a.Dir()); present || err != nil {
		return present, err
	}
	// The run may have died just after its swap.
	files, err := loadManifest(ctx, r.fs, a.notes)
	if ignoreMissing(err) != nil {
		return false, err
	}
	if published, err := files.anyIn(ctx, r.fs, a.Path); published || err != nil {
		return false, err
	}
	return false, fmt.Errorf("what the job wrote is gone from %s, as after a later run on this output: run the job again", r.area)
}

// takeBack undoes what [run.lock] did, up to the point where the journal lay in dir.
func (r *run) takeBack(ctx context.Context, dir, committed string) error {
	journals, err := listIfPresent(ctx, r.fs, dir)
	for _, journal := range journals {
		if dir == r.swapDir() && journal.Path != r.journal() {
			continue
		}
		if err := ignoreMissing(r.fs.Rename(ctx, store.Join(journal.Path, newDir), committed)); err != nil {
			return err
		}
		if err := r.discard(ctx, journal.Path); err != nil {
			return err
		}
	}
	return err
}

// finishSwap makes the renames of the journal's plan that follow the last one made. Those before it
// can look unmade, since what they took out may have left the journal to be kept.
func (r *run) finishSwap(ctx context.Context, moves plan) error {
	next := len(moves)
	for ; next > 0; next-- {
		inJournal, err := exists(ctx, r.fs, r.journal(moves[next-1].InJournal))
		if err != nil {
			return err
		} else if inJournal != moves[next-1].Inward {
			break
		}
	}
	var err error
	for ; next < len(moves) && err == nil; next++ {
		from, to := r.ends(moves[next])
		err = r.fs.Rename(ctx, from, to)
	}
	happened, settleErr := r.settle(ctx, r.undoLater)
	if happened || err == nil && len(moves) == 0 {
		return nil // If the journal is left, the next run sees to it.
	}
	return errors.Join(errors.New("a replacement that was cut short cannot be finished"), err, settleErr)
}

// Discard first undoes a swap that is half done.
func (a *adopted) Discard(ctx context.Context) error {
	ctx, cancel := cleanupContext(ctx)
	defer cancel()
	begun, err := exists(ctx, a.FS, a.run.journal())
	if begun {
		_, err = a.run.settle(ctx, a.run.undoLater)
	}
	return errors.Join(describe(err, "restoring the output", a.Path), a.destination.Discard(ctx))
}

package yarn

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/howdah/howdah/internal/warn"
	"github.com/howdah/howdah/runtime/internal/schedule/eval"
	"github.com/howdah/howdah/runtime/internal/store/commit"
)

// submitterGrace is how long after a job's end others leave it to its submitter, which does more:
// it gathers profiles, and starts later steps.
var submitterGrace = 5 * time.Second

var abandonedStep = outcome{eval.Failed, "this step has succeeded, but nothing is published, for its submitter has not gone on to the next: run the job again with --resume"}

func (o *outcome) applyTo(status Status) Status {
	if o != nil {
		status.State, status.Failure = o.State, o.Failure
	}
	return status
}

// graceEnd says when others stop leaving a job that ended at the given time to its submitter. That
// of a graph may be busy with another step.
func (t *traces) graceEnd(finish time.Time) time.Time {
	grace := submitterGrace
	if t.IsEarlier {
		grace *= 6
	}
	return time.Now().Add(min(time.Until(finish.Add(grace)), grace))
}

// claimEnding gets the submitter its turn, unless another waiter has had it. Status.Published then
// says that the other has succeeded.
func (t *traces) claimEnding(ctx context.Context, status Status) (_ Status, err error) {
	if !t.needsWaiter() || t.turn != nil {
		return status, nil
	}
	if t.turn, err = t.notes.takeTurn(ctx, time.Time{}); t.turn != nil || err != nil {
		return status, err
	}
	o, err := t.notes.outcome(ctx)
	t.endedElsewhere = o != nil
	status.Published = o != nil && o.State == eval.Succeeded
	return o.applyTo(status), err
}

// commitAsSubmitter leaves the publishing to the caller, which then calls [Job.Release].
func (t *traces) commitAsSubmitter(ctx context.Context, status Status) Status {
	if t.endedElsewhere {
		return status
	}
	ctx = context.WithoutCancel(ctx)
	err := t.commit(ctx)
	if err != nil {
		status.State, status.Failure = eval.Failed, errors.Join(err, t.abort(ctx, true)).Error()
	}
	if err != nil || t.Ticket.Path == "" {
		t.release(ctx, err)
	}
	return status
}

// release tells other waiters how the submitter's publishing went.
func (t *traces) release(ctx context.Context, failure error) {
	if t.released {
		return
	}
	t.released = true
	var err error
	switch {
	case t.endedElsewhere, errors.Is(failure, commit.ErrUnfinished):
	case failure == nil:
		err = t.notes.remove(ctx)
	case t.turn == nil || t.turn.isHeld(ctx):
		err = t.notes.conclude(ctx, outcome{eval.Failed, failure.Error()})
	}
	if t.turn != nil {
		t.turn.end(ctx)
	}
	if err != nil {
		warn.Printf(ctx, "cannot note the end of %s for others who wait for it: %v", t.id, err)
	}
}

// finish returns once the output of a job that has succeeded is published, by this process if no
// other does it. After an error, another waiter may try.
func (t *traces) finish(ctx context.Context, status Status, justEnded bool) (Status, error) {
	notBefore := t.graceEnd(status.Finish)
	if justEnded { // Our clock may be ahead of the cluster's.
		notBefore = t.graceEnd(time.Now())
	}
	if t.IsEarlier {
		if holder, err := t.notes.awaitVacancy(ctx, notBefore); holder != "" || err != nil {
			return abandonedStep.applyTo(status), err
		}
	}
	return t.inTurn(ctx, status, notBefore, func(ctx context.Context) (outcome, error) {
		if err := t.commit(ctx); err != nil {
			return outcome{}, err
		}
		destination, err := t.adopt(ctx)
		if err != nil {
			return outcome{}, err
		}
		if err := destination.Publish(ctx); errors.Is(err, commit.ErrUnfinished) {
			return outcome{}, err
		} else if err != nil {
			return outcome{eval.Failed, errors.Join(err, destination.Discard(ctx)).Error()}, nil
		}
		warn.Printf(ctx, "%s had no submitter to publish %s, so that was done now", t.id, t.Ticket.Path)
		return outcome{State: eval.Succeeded}, nil
	})
}

// withhold kills a job that has succeeded, if its output is yet to be published and nobody is doing that.
func (t *traces) withhold(ctx context.Context, status Status) (Status, error) {
	if t.IsEarlier {
		return t.finish(ctx, status, false)
	}
	return t.inTurn(ctx, status, t.graceEnd(status.Finish), func(ctx context.Context) (outcome, error) {
		return outcome{eval.Killed, "Killed with howdah before its output was published."}, errors.Join(t.abort(ctx, true), t.discard(ctx))
	})
}

// inTurn ends the job in the given way, unless it needs none or another process does it first.
func (t *traces) inTurn(ctx context.Context, status Status, notBefore time.Time, end func(context.Context) (outcome, error)) (Status, error) {
	held, err := t.notes.takeTurn(ctx, notBefore)
	if err != nil {
		return status, err
	} else if held == nil {
		o, err := t.notes.outcome(ctx)
		if o == nil && err == nil && !t.needsWaiter() {
			if err = t.commit(ctx); err == nil {
				_ = t.notes.remove(ctx) // Or else they go when they are old.
			}
		}
		return o.applyTo(status), err
	}
	defer held.end(ctx)
	ctx = context.WithoutCancel(ctx)
	o, err := end(ctx)
	if err == nil && !held.isHeld(ctx) && o.State != eval.Succeeded {
		err = errors.New("another process took this one for dead, and has taken over")
	}
	if err == nil {
		err = t.notes.conclude(ctx, o)
	}
	if err != nil {
		return status, fmt.Errorf("finishing %s, whose tasks have succeeded: %w", t.id, err)
	}
	return o.applyTo(status), nil
}

// describe corrects the status of a job that Hadoop says has succeeded, and changes nothing.
func (t *traces) describe(ctx context.Context, status Status) (Status, error) {
	switch holder, err := t.notes.holder(ctx); {
	case err != nil:
		return status, err
	case holder == "":
		o, err := t.notes.outcome(ctx)
		return o.applyTo(status), err
	case holder == freeTurn && time.Now().After(t.graceEnd(status.Finish)):
		if t.IsEarlier {
			return abandonedStep.applyTo(status), nil
		}
		warn.Printf(ctx, "the tasks of %s have succeeded, and \"howdah job wait %[1]s\" will publish %s", t.id, t.Ticket.Path)
	}
	status.State, status.Finish = eval.Running, time.Time{}
	return status, nil
}

package umbilical

import (
	"context"
	"fmt"

	"github.com/howdah/howdah/runtime/internal/hadoop/ids"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc"
)

// A Client speaks for one attempt. It is safe for concurrent use.
type Client struct {
	dialect dialect
	attempt ids.Attempt
	id      []byte
}

// Open fetches the task that the ApplicationMaster launched this container for. It hands out each
// task only once.
func Open(ctx context.Context, server WritableCaller, attempt ids.Attempt, jvm int64) (*Client, Task, error) {
	c := &Client{dialect: writable21{server}, attempt: attempt, id: appendAttempt(nil, attempt)}
	var task *Task
	err := ipc.Poll(ctx, func() (bool, error) {
		data, err := c.dialect.getTask(ctx, encodeJVMContext(attempt, jvm))
		if err == nil && data != nil {
			task, err = decodeTask(data)
		}
		return task != nil, err
	})
	if err != nil {
		return nil, Task{}, err
	}
	if task.Attempt != attempt {
		return nil, Task{}, fmt.Errorf("the container of %s was handed %s", attempt, task.Attempt)
	}
	return c, *task, nil
}

// Update sends a status, which counts as progress. It may return [ErrDismissed].
func (c *Client) Update(ctx context.Context, status Status) error {
	return c.update(ctx, encodeStatus(c.attempt, status))
}

// Ping is like Update, but leaves the ApplicationMaster's timeout running.
func (c *Client) Ping(ctx context.Context) error { return c.update(ctx, nil) }

func (c *Client) update(ctx context.Context, status []byte) error {
	wanted, err := c.dialect.statusUpdate(ctx, c.id, status, c.attempt.Task.IsMap)
	if err == nil && !wanted {
		return ErrDismissed
	}
	return err
}

// AwaitCommit returns nil once this attempt may commit. If another was first, this one is killed.
func (c *Client) AwaitCommit(ctx context.Context) error {
	unread := encodeStatus(c.attempt, Status{Phase: "CLEANUP"})
	if err := c.dialect.commitPending(ctx, c.id, unread, c.attempt.Task.IsMap); err != nil {
		return err
	}
	return ipc.Poll(ctx, func() (bool, error) { return c.dialect.canCommit(ctx, c.id) })
}

// Done says that the attempt has succeeded.
func (c *Client) Done(ctx context.Context) error { return c.dialect.done(ctx, c.id) }

// Fail says why the attempt has failed. A permanent failure asks that the task not be tried again.
func (c *Client) Fail(ctx context.Context, report string, permanent bool) error {
	return c.dialect.fatalError(ctx, c.id, report, permanent)
}

// MapEvents returns the job's map events, from the given one on.
func (c *Client) MapEvents(ctx context.Context, from int) ([]Event, error) {
	update, err := c.dialect.getMapCompletionEvents(ctx, appendJob(nil, c.attempt.Task.Job), c.id, int32(from), 10_000)
	if err != nil {
		return nil, err
	}
	return decodeEvents(update)
}

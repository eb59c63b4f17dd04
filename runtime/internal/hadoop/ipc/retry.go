package ipc

import (
	"context"
	"errors"
	"time"

	"github.com/sethvargo/go-retry"
)

// Retry is retry.Do, except that the error after ctx has ended is only its cause.
func Retry(ctx context.Context, backoff retry.Backoff, try func() error) error {
	err := retry.Do(ctx, backoff, func(context.Context) error { return try() })
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

var errNotYet = retry.RetryableError(errors.New("not yet"))

// Poll asks until the answer is yes, at first often, since a server usually needs only milliseconds.
func Poll(ctx context.Context, ask func() (bool, error)) error {
	return Retry(ctx, retry.WithCappedDuration(time.Second, retry.NewFibonacci(2*time.Millisecond)), func() error {
		if yes, err := ask(); yes || err != nil {
			return err
		}
		return errNotYet
	})
}

// Sleep waits for d, or until ctx ends.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

package container

import (
	"context"
	"errors"
	"fmt"

	"github.com/howdah/howdah/runtime/internal/engine/task"
	"github.com/howdah/howdah/runtime/internal/store"
	"github.com/howdah/howdah/runtime/storage"
)

// runUnlessFailedForGood makes a permanent failure end the job quickly. The umbilical has a flag for that,
// but the ApplicationMaster disregards it once an attempt is running, and starts the others anyway.
// So the attempt leaves its report in the job's staging folder, and they repeat it without working.
// Those of a later ApplicationMaster start afresh.
func runUnlessFailedForGood(ctx context.Context, attempt task.Attempt) error {
	note := storage.Join(attempt.Staging, fmt.Sprintf("%s.%d.failed", attempt.ID.Task, attempt.AppAttempt))
	if attempt.ID.Number > 0 {
		if report, err := store.ReadFile(ctx, attempt.FS, note); err == nil && len(report) > 0 {
			return task.Permanent(errors.New(string(report)))
		}
	}
	err := task.Run(ctx, attempt)
	if errors.Is(err, task.ErrPermanent) {
		// Without the note, the next attempt finds the same fault for itself.
		_ = store.WriteFile(ctx, attempt.FS, note, []byte(err.Error()))
	}
	return err
}

package container

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/howdah/howdah/runtime/internal/engine/task"
	"github.com/howdah/howdah/runtime/storage"
)

// runUnlessFailedForGood makes a permanent failure end the job quickly. The umbilical has a flag for that,
// but the ApplicationMaster disregards it once an attempt is running, and starts the others anyway.
// So the attempt leaves its report in the job's staging folder, and they repeat it without working.
// Those of a later ApplicationMaster start afresh.
func runUnlessFailedForGood(ctx context.Context, attempt task.Attempt) error {
	note := storage.Join(attempt.Staging, fmt.Sprintf("%s.%d.failed", attempt.ID.Task, attempt.AppAttempt))
	if attempt.ID.Number > 0 {
		if report := readNote(ctx, attempt.FS, note); report != "" {
			return task.Permanent(errors.New(report))
		}
	}
	err := task.Run(ctx, attempt)
	if errors.Is(err, task.ErrPermanent) {
		// Without the note, the next attempt finds the same fault for itself.
		if file, createErr := attempt.FS.Create(ctx, note); createErr == nil {
			_, _ = io.WriteString(file, err.Error())
			_ = file.Close()
		}
	}
	return err
}

func readNote(ctx context.Context, fs storage.FileSystem, path string) string {
	file, err := fs.Open(ctx, path, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	report, err := io.ReadAll(file)
	if err != nil {
		return ""
	}
	return string(report)
}

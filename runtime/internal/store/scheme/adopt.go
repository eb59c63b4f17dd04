package scheme

import (
	"context"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/runtime/internal/store"
	"github.com/howdah/howdah/runtime/internal/store/commit"
)

// Adopt takes over an output from the submitter of job, in the way of its store.
func Adopt(ctx context.Context, settings formats.Settings, job commit.Job, ticket commit.Ticket) (commit.Destination, error) {
	s, err := Named(store.SchemeOf(ticket.Path))
	if err != nil {
		return nil, err
	}
	target := commit.Target{FS: job.FS, Path: ticket.Path, Mode: ticket.Mode, Staged: !ticket.Automatic}
	return s.Commit.Adopt(ctx, job, s.withFolders(settings, target), ticket)
}

// Package warn is the one way to tell the user of something that does not stop the work.
package warn

import (
	"context"
	"io"
	"log/slog"

	"github.com/howdah/howdah/internal/warn/lightwarn"
)

func init() {
	lightwarn.Unlogged = func(ctx context.Context, message string) { slog.WarnContext(ctx, message) }
}

// To returns a context whose warnings go to log, which must be safe for concurrent use. With a nil
// log it returns ctx.
func To(ctx context.Context, log io.Writer) context.Context {
	if log == nil {
		return ctx
	}
	return context.WithValue(ctx, lightwarn.LogKey{}, log)
}

// Printf writes a warning, as one line, to the log that [To] put in ctx, or else to slog.
func Printf(ctx context.Context, format string, args ...any) {
	lightwarn.Printf(ctx, format, args...)
}

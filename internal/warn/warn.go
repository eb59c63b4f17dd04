// Package warn is the one way to tell the user of something that does not stop the work.
package warn

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"strings"
)

type logKey struct{}

// To returns a context whose warnings go to log, which must be safe for concurrent use. With a nil
// log it returns ctx.
func To(ctx context.Context, log io.Writer) context.Context {
	if log == nil {
		return ctx
	}
	return context.WithValue(ctx, logKey{}, log)
}

// Printf writes a warning, as one line, to the log that [To] put in ctx, or else to slog.
func Printf(ctx context.Context, format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	if log, ok := ctx.Value(logKey{}).(io.Writer); ok {
		fmt.Fprintf(log, "warning: %s\n", strings.ReplaceAll(message, "\n", `\n`))
		return
	}
	slog.WarnContext(ctx, message)
}

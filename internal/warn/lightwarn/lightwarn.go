// Package lightwarn is package warn for the code that job binaries link, to which slog would add
// most of a percent.
package lightwarn

import (
	"context"
	"fmt"
	"io"
	"log"
	"strings"
)

// LogKey is the key of a context's log.
type LogKey struct{}

// Unlogged takes the warnings of a context without a log. Package warn sets it to use slog.
var Unlogged = func(_ context.Context, message string) { log.Print("WARN ", message) }

// Printf writes a warning, as one line.
func Printf(ctx context.Context, format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	if to, ok := ctx.Value(LogKey{}).(io.Writer); ok {
		fmt.Fprintf(to, "warning: %s\n", strings.ReplaceAll(message, "\n", `\n`))
		return
	}
	Unlogged(ctx, message)
}

package gobuild

import "context"

// A Watcher hears of each build that [Cached] starts, and returns what to call at its end.
type Watcher func(packageDir string, platform Platform) (ended func())

type watcherKey struct{}

// WithWatcher returns a context whose builds the watcher hears of, however deep in a job they start.
func WithWatcher(ctx context.Context, watcher Watcher) context.Context {
	return context.WithValue(ctx, watcherKey{}, watcher)
}

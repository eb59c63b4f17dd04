package plan

import (
	"context"

	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/engine/streaming"
)

func (s *step) isStreaming() bool { return s.Settings[setting.IsStreaming.Key] != "" }

// configureStreaming refuses a Streaming job that needs a JVM.
func (s *step) configureStreaming() error {
	if !s.isStreaming() {
		return nil
	}
	if err := streaming.Configure(s.conf); err != nil {
		return WrongUsage("%w", err)
	}
	return nil
}

// recutForStreaming gives such a job the splits that it has on Hadoop.
func (s *step) recutForStreaming(ctx context.Context) error {
	if !s.isStreaming() {
		return nil
	}
	return streaming.Recut(ctx, s.conf, s.files[0])
}

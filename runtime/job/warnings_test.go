package job_test

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/howdah/howdah/sdk"
)

func TestAWarningGoesOnceToTheLogOrElseToSlog(t *testing.T) {
	defer slog.SetDefault(slog.Default())
	for _, hasLog := range []bool{true, false} {
		var log, structured strings.Builder
		slog.SetDefault(slog.New(slog.NewTextHandler(&structured, nil)))
		spec := mapperSpec(t, func(*sdk.Task[string, string], sdk.Ignored, string) error { return nil })
		spec.Settings["howdah.output.lazzy"] = "true"
		wanted, other := &structured, &log
		if hasLog {
			spec.Log, wanted, other = &log, &log, &structured
		}
		mustRun(t, spec)
		if strings.Count(wanted.String(), "the nearest is howdah.output.lazy") != 1 || other.Len() > 0 {
			t.Errorf("the log has %q, and slog %q", &log, &structured)
		}
	}
}

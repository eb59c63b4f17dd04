package yarn_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/howdah/howdah/internal/warn"
	"github.com/howdah/howdah/runtime/internal/schedule/yarn"
)

func TestOnlyAnAttemptThatRanMustHaveALog(t *testing.T) {
	s := newSite(t)
	app := s.Add("ann", "job")
	app.Launch("")
	winner, speculative := app.StartAttempt(true, 0, 0, "of the winner"), app.StartAttempt(true, 0, 1, "")
	app.EndAttempt(winner, nil, "")
	app.KillAttempt(speculative)
	app.DropLog(speculative)
	var out strings.Builder
	if err := s.client().Job(app.ID).WriteLogs(t.Context(), &out, yarn.LogChoice{}); err != nil || out.String() != "==> "+winner.String()+" stderr <==\nof the winner\n" {
		t.Errorf("got %q, %v", &out, err)
	}
	app.DropLog(winner)
	wantText(t, s.client().Job(app.ID).WriteLogs(t.Context(), &out, yarn.LogChoice{}), winner.String(), "not found")
}

func TestLogsOfAMasterThatNeverAnswered(t *testing.T) {
	s := newSite(t)
	app := s.Add("ann", "job")
	app.Launch("of the master")
	app.Fail("Could not find or load main class org.apache.hadoop.mapreduce.v2.app.MRAppMaster")
	logs := func() (string, string) {
		var out, warnings strings.Builder
		if err := s.client().Job(app.ID).WriteLogs(warn.To(t.Context(), &warnings), &out, yarn.LogChoice{Master: true}); err != nil {
			t.Error(err)
		}
		wantText(t, &out, "diagnostics <==\nCould not find", "HADOOP_MAPRED_HOME")
		return out.String(), warnings.String()
	}
	if out, warnings := logs(); !strings.HasSuffix(out, "==> ApplicationMaster 1 syslog <==\nof the master\n") || warnings != "" {
		t.Errorf("got %q and %q", out, warnings)
	}
	blank := httptest.NewServer(http.NotFoundHandler())
	defer blank.Close()
	s.settings["yarn.resourcemanager.webapp.address"] = blank.Listener.Addr().String()
	_, warnings := logs()
	wantText(t, warnings, "yarn logs -applicationId")
}

package yarn_test

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/howdah/howdah/runtime/internal/engine/sidefile"
	"github.com/howdah/howdah/runtime/internal/hadoop/hdfsrpc"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc/ipctest"
	"github.com/howdah/howdah/runtime/internal/hadoop/yarnrpc"
	"github.com/howdah/howdah/runtime/internal/schedule/eval"
)

func TestSubmitStagesWhatTheMasterNeeds(t *testing.T) {
	s := newSite(t, "mapreduce.job.queuename", "nightly", "mapreduce.job.priority", "HIGH", "db.password", "hunter2",
		"mapreduce.application.framework.path", "/apps/mr.tar.gz#mr", "mapreduce.application.classpath", "mr/*")
	s.put("/apps/mr.tar.gz")
	side := filepath.Join(t.TempDir(), "stop words.txt")
	if err := os.WriteFile(side, []byte("the"), 0o600); err != nil {
		t.Fatal(err)
	}
	job := must(s.try(t.Context(), eval.Submission{Files: []sidefile.File{{Path: side, Name: "stop"}}}))
	app := <-s.Submitted
	if job.ID() != app.ID.String() || app.Queue != "nightly" || app.Priority.Value != 4 || app.Size.MemoryMB != 2048 {
		t.Errorf("%s was submitted as %+v", job.ID(), app.Submission)
	}
	dir, files := stagingArea+"/"+job.ID(), app.Submission.Launch.Files
	xml := string(s.hdfs.Content(dir + "/job.xml"))
	if len(files) != 2 || files[0].Key != "mr" || files[1].Value.URL.Path != dir+"/job.xml" || files[1].Value.Size != int64(len(xml)) {
		t.Errorf("the master's files are %+v", files)
	}
	wantText(t, xml, dir+"/side-0", stagingArea+"/howdah-cache/")
	if strings.Contains(xml, "hunter2") || !strings.Contains(string(app.Submission.Launch.Tokens), "hunter2") {
		t.Error("a password must travel with the tokens, and not in job.xml")
	}
	if got := s.hdfs.Names(dir); len(got) != 4 || string(s.hdfs.Content(dir+"/side-0")) != "the" {
		t.Errorf("staged %q", got)
	}
}

func TestBinaryIsUploadedAgainOnlyIfOthersCouldHaveWrittenIt(t *testing.T) {
	s := newSite(t)
	uploads := func(want int) {
		t.Helper()
		if s.submit(); s.hdfs.NameNode.Calls("rename2") != want {
			t.Errorf("%d uploads, want %d", s.hdfs.NameNode.Calls("rename2"), want)
		}
	}
	uploads(1)
	uploads(1)
	cached := s.hdfs.Names(stagingArea + "/howdah-cache")[1]
	for i, name := range []string{cached, path.Dir(cached), stagingArea + "/howdah-cache"} {
		s.hdfs.Edit(name, func(status *hdfsrpc.Status) { status.Permission.Value |= 0o020 })
		uploads(2 + i)
	}
	if !slices.Equal(s.hdfs.Content(cached), must(os.ReadFile(firstHost))) {
		t.Error("the cached binary differs")
	}
}

func TestRefusedSubmissionLeavesNothing(t *testing.T) {
	for want, spoil := range map[string]func(*site){
		"unknown queue: none":        func(s *site) { s.settings["mapreduce.job.queuename"] = "none" },
		"mapreduce.reduce.memory.mb": func(s *site) { s.settings["mapreduce.reduce.memory.mb"] = "8193" },
		"howdah.host.binary":         func(s *site) { s.settings["howdah.host.binary"] += ".missing" },
		"cannot reach a DataNode":    func(s *site) { s.hdfs.DataNodes[0].Stop() },
		"refused the job: not allowed": func(s *site) {
			s.RM.Answer(string(yarnrpc.SubmitApplication), 1, ipctest.Reply{Class: "YarnException", Message: "not allowed"})
		},
		"belongs to eve": func(s *site) {
			s.put(stagingArea + "/x")
			s.hdfs.Edit(stagingArea, func(status *hdfsrpc.Status) { status.Owner = "eve" })
		},
	} {
		t.Run(want, func(t *testing.T) {
			s := newSite(t)
			spoil(s)
			_, err := s.try(t.Context(), eval.Submission{})
			wantText(t, err, want)
			s.wantNoTrace()
		})
	}
}

func TestSubmissionLostInAFailoverIsSentAgain(t *testing.T) {
	s := newSite(t)
	s.RM.Answer(string(yarnrpc.SubmitApplication), 1, ipctest.Reply{}) // Acknowledged, but never stored.
	s.RM.LoseReply(string(yarnrpc.SubmitApplication))
	if s.submit(); s.RM.Calls(string(yarnrpc.SubmitApplication)) != 3 || len(s.Submitted) > 0 {
		t.Errorf("%d calls made %d applications", s.RM.Calls(string(yarnrpc.SubmitApplication)), 1+len(s.Submitted))
	}
}

func TestInterruptedSubmissionIsWithdrawn(t *testing.T) {
	s := newSite(t)
	ctx, interrupt := context.WithCancel(t.Context())
	s.RM.Intercept(string(yarnrpc.SubmitApplication), 1, func(_ ipctest.Call, serve func() ipctest.Reply) ipctest.Reply {
		defer interrupt()
		return serve()
	})
	if _, err := s.try(ctx, eval.Submission{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if all := must(s.client().List(t.Context(), true)); len(all) != 1 || all[0].State != eval.Killed {
		t.Errorf("the ResourceManager has %+v", all)
	}
	s.wantNoTrace()
}

package scheme_test

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/warn"
	"github.com/howdah/howdah/runtime/internal/hadoop/hdfstest"
	"github.com/howdah/howdah/runtime/internal/hadoop/ids"
	"github.com/howdah/howdah/runtime/internal/store/commit"
	"github.com/howdah/howdah/runtime/internal/store/scheme"
	"github.com/howdah/howdah/runtime/storage"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestOverwriteOnHDFS(t *testing.T) {
	t.Setenv("HADOOP_USER_NAME", "ann")
	ctx, cluster := warn.To(t.Context(), io.Discard), hdfstest.Start(t, 1)
	settings := cluster.Settings()
	settings[setting.HomePrefix.Key] = "/made-up/homes/"
	files, homes := must(storage.New(settings)), cluster.URL+"/made-up/homes"
	t.Cleanup(func() { must(0, files.Close()) })
	for _, output := range []string{homes, homes + "/bob", cluster.URL + "/made-up"} {
		if _, err := scheme.Prepare(ctx, settings, commit.Target{FS: files, Path: output, Mode: commit.Overwrite}); err == nil || !strings.Contains(err.Error(), "home folder") {
			t.Errorf("%s: got %v", output, err)
		}
	}

	must(0, must(files.Create(ctx, homes+"/ann/out/notes")).Close())
	for range 2 {
		destination := must(scheme.Prepare(ctx, settings, commit.Target{FS: files, Path: homes + "/ann/out", Mode: commit.Overwrite}))
		committer := must(scheme.Committer(commit.Job{FS: files, Output: destination.Dir()}))
		must(0, committer.SetupJob(ctx))
		attempt := committer.Attempt(ids.Attempt{})
		must(0, must(attempt.Create(ctx, "part-r-00000")).Close())
		must(0, errors.Join(attempt.Commit(ctx, func(context.Context) error { return nil }), committer.CommitJob(ctx), destination.Publish(ctx)))
	}
	got := strings.ReplaceAll(strings.Join(cluster.Names("/made-up/homes/ann"), " "), "/made-up/homes/ann/", "")
	if want := "out out.kept-1 out.kept-1/notes out/_SUCCESS out/part-r-00000"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnUnknownSchemeIsNotTakenForLocal(t *testing.T) {
	const path = "gs://bucket/out"
	files := must(storage.New(nil))
	t.Cleanup(func() { must(0, files.Close()) })
	_, prepareErr := scheme.Prepare(t.Context(), nil, commit.Target{FS: files, Path: path})
	for _, err := range []error{prepareErr, files.MkdirAll(t.Context(), path)} {
		if err == nil || !strings.Contains(err.Error(), "the gs file system is not supported") {
			t.Errorf("got %v", err)
		}
	}
	if storage.IsLocal(path) || storage.Dir(path) != "gs://bucket/" {
		t.Errorf("%s is local, or in %s", path, storage.Dir(path))
	}
}

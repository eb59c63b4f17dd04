package yarn

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"slices"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/runtime/internal/store"
	"github.com/howdah/howdah/runtime/internal/store/scheme"
	"github.com/howdah/howdah/runtime/internal/store/viewfs"
	"github.com/howdah/howdah/runtime/storage"
)

// DiagnosePath checks the store that holds a path, as a user types it. It asks nothing of YARN.
func DiagnosePath(ctx context.Context, settings formats.Settings, path string) iter.Seq[Finding] {
	return func(yield func(Finding) bool) {
		all, err := storage.New(settings)
		if err == nil {
			defer func() { _ = all.Close() }()
			path, err = storage.Qualify(path, settings)
		}
		if err != nil {
			yield(Finding{Subject: "path", Detail: err.Error(), Verdict: Fault})
			return
		}
		mounts := viewfs.NewMounts(settings, all)
		checks := []store.Check{mountTableCheck(mounts, path)}
		target, _ := mounts.Resolve(ctx, path) // If this fails, so does one of the other two checks.
		if known, err := scheme.Named(store.SchemeOf(target)); err == nil {
			files := known.Open(settings)
			if connected, ok := files.(io.Closer); ok {
				defer connected.Close()
			}
			checks = append(checks, checksOf(files, target)...)
		}
		access := store.Check{Subject: "access", Run: func(ctx context.Context) (string, error) { return checkAccess(ctx, all, path) }}
		runChecks(ctx, yield, inTurn(append(checks, access))[0])
	}
}

func mountTableCheck(mounts *viewfs.Mounts, path string) store.Check {
	return store.Check{Subject: "mount table", Run: func(ctx context.Context) (string, error) {
		if !viewfs.Has(path) {
			return "", nil
		}
		targets, err := mounts.Targets(ctx, path)
		if err != nil {
			return "", err
		}
		err = mounts.CheckLinks(ctx, path, func(target string) error {
			_, err := scheme.Named(store.SchemeOf(target))
			return err
		})
		if len(targets) == 1 {
			return path + " leads to " + targets[0], err
		}
		return fmt.Sprintf("%s leads to %d folders", path, len(targets)), err
	}}
}

func (d *doctor) mountTable(ctx context.Context) (string, error) {
	root, _ := storage.Qualify("/", d.session.settings) // The configuration has been checked.
	return mountTableCheck(viewfs.NewMounts(d.session.settings, d.fs), root).Run(ctx)
}

func checksOf(files store.FileSystem, path string) []store.Check {
	if checker, ok := files.(store.Checker); ok {
		return checker.Checks(path)
	}
	return nil
}

// inTurn makes each check depend on the one before it.
func inTurn(checks []store.Check) []check {
	if len(checks) == 0 {
		return nil
	}
	return []check{{subject: checks[0].Subject, run: bounded(checks[0].Run), then: inTurn(checks[1:])}}
}

// checkAccess reads the first byte of a file, or of a folder's first file.
func checkAccess(ctx context.Context, files store.FileSystem, path string) (string, error) {
	file, err := files.Stat(ctx, path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", store.Doubt{Err: fmt.Errorf("%s does not exist, so it can only be an output", path)}
	} else if err != nil {
		return "", err
	}
	if file.IsDir {
		children, err := files.List(ctx, path)
		first := slices.IndexFunc(children, func(child formats.FileInfo) bool { return !child.IsDir && child.Size > 0 })
		if first < 0 {
			return "listed " + path, err
		}
		file = children[first]
	}
	content, err := files.Open(ctx, file.Path, 0)
	if err != nil {
		return "", err
	}
	defer content.Close()
	_, err = io.CopyN(io.Discard, content, min(file.Size, 1))
	return "read from " + file.Path, err
}

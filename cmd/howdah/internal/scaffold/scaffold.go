// Package scaffold starts the module of a new job.
package scaffold

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"github.com/howdah/howdah/internal/gobuild"
)

var (
	//go:embed templates/main.go.txt
	mainFile []byte
	//go:embed templates/main_test.go.txt
	testFile []byte
)

// New writes a module with a mapper, a reducer and a test into dir, which is missing or holds no Go
// module or package yet. The module uses the Howdah that this program was built from. After an
// error, dir is as it was.
func New(ctx context.Context, dir string) error {
	return start(ctx, dir, wordCount())
}

func wordCount() map[string][]byte {
	return map[string][]byte{"main.go": mainFile, "main_test.go": testFile}
}

func start(ctx context.Context, dir string, files map[string][]byte) error {
	err := checkVacant(dir)
	if err == nil {
		var source gobuild.Source
		if source, err = gobuild.FindSource(ctx); err == nil {
			err = create(ctx, dir, source, files)
		}
	}
	if err != nil {
		return fmt.Errorf("cannot start a job in %s: %w", dir, err)
	}
	return nil
}

func checkVacant(dir string) error {
	if dir == "" {
		return errors.New("the folder's name is empty")
	}
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, entry := range entries {
		if name := entry.Name(); name == "go.mod" || name == "go.sum" || filepath.Ext(name) == ".go" {
			return fmt.Errorf("it holds %s already: name a new folder", name)
		}
	}
	return nil
}

func create(ctx context.Context, dir string, source gobuild.Source, files map[string][]byte) (err error) {
	if dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	if files["go.mod"], err = goMod(moduleName(filepath.Base(dir)), source); err != nil {
		return err
	}
	if files["go.sum"], err = os.ReadFile(filepath.Join(source.Dir, "go.sum")); err != nil {
		return err
	}

	var made []string // Innermost first.
	for folder := dir; isMissing(folder); folder = filepath.Dir(folder) {
		made = append(made, folder)
	}
	defer func() {
		if err != nil {
			for _, path := range made {
				_ = os.Remove(path)
			}
		}
	}()
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		made = slices.Insert(made, 0, filepath.Join(dir, name))
		if err := os.WriteFile(made[0], files[name], 0o666); err != nil {
			return err
		}
	}
	if source.Version == "" {
		return nil
	}
	if _, err := gobuild.Go(ctx, dir, []string{"GOWORK=off"}, "mod", "download", gobuild.Module); err != nil {
		return fmt.Errorf("adding %s@%s to go.sum: %w", gobuild.Module, source.Version, err)
	}
	return nil
}

func isMissing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// moduleName has a prefix so that a folder called "sort" or "log" is not taken for a standard package.
func moduleName(folder string) string {
	name := "jobs/" + strings.Trim(regexp.MustCompile(`[^A-Za-z0-9_]+`).ReplaceAllString(folder, "-"), "-")
	if _, major, _ := module.SplitPathVersion(name); module.CheckImportPath(name) != nil || major != "" || name == "jobs/vendor" {
		return "jobs/job"
	}
	return name
}

// goMod lists all of Howdah's requirements. With those and Howdah's go.sum, the go command has no
// version to resolve, and needs nothing that building Howdah did not already download.
func goMod(name string, source gobuild.Source) ([]byte, error) {
	path := filepath.Join(source.Dir, "go.mod")
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	howdah, err := modfile.Parse(path, content, nil)
	if err != nil {
		return nil, err
	}
	var job modfile.File
	if err := errors.Join(job.AddModuleStmt(name), job.AddGoStmt(howdah.Go.Version)); err != nil {
		return nil, err
	}
	requirements := []*modfile.Require{{Mod: module.Version{Path: gobuild.Module, Version: cmp.Or(source.Version, "v0.0.0")}}}
	for _, requirement := range howdah.Require {
		requirements = append(requirements, &modfile.Require{Mod: requirement.Mod, Indirect: true})
	}
	job.SetRequireSeparateIndirect(requirements)
	if source.Version == "" {
		if err := job.AddReplace(gobuild.Module, "", source.Dir, ""); err != nil {
			return nil, err
		}
	}
	job.Cleanup()
	return job.Format()
}

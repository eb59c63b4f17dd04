package releasetest

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/howdah/howdah/internal/gobuild"
)

const release1 = "f8a8353e7ce7269090076de75577b5bbc72ba9f7"

// run returns the standard output of a command that must succeed.
func run(t *testing.T, dir string, command ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	var messages strings.Builder
	cmd.Dir, cmd.Stderr = dir, &messages
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%q: %v\n%s%s", command, err, output, &messages)
	}
	return string(output)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func build(t *testing.T, dir, bin string, packages ...string) {
	t.Helper()
	run(t, dir, append([]string{"go", "build", "-buildvcs=false", "-ldflags=-w", "-o", bin + "/"}, packages...)...)
}

func TestRelease1(t *testing.T) {
	root, err := filepath.Abs("../../../..")
	check(t, err)
	if err := exec.Command("git", "-C", root, "cat-file", "-e", release1).Run(); err != nil {
		stop := t.Skipf
		if os.Getenv("HOWDAH_TEST_CI") != "" {
			stop = t.Fatalf
		}
		stop("release 1 is built from commit %s, which needs git and the project's whole history: %v", release1, err)
	}
	t.Setenv("CGO_ENABLED", "0")
	t.Setenv("HADOOP_CONF_DIR", "")
	source, old, today := t.TempDir(), t.TempDir(), t.TempDir()
	run(t, root, "git", "archive", "-o", source+"/source.tar", release1)
	run(t, source, "tar", "-xf", "source.tar")
	const examples = "./sdk/examples/"
	const diamond = "/internal/test/clustertest/testdata/diamond" // Today's job, on the old SDK.
	for _, dir := range []string{"/internal/test/diamond", diamond} {
		check(t, os.CopyFS(source+dir, os.DirFS(root+dir)))
	}
	build(t, source, old, "./cmd/howdah", "./cmd/howdah/testdata/jobs", "."+diamond,
		examples+"wordcount", examples+"topwords", examples+"orders", examples+"fixedlength", examples+"jsonlines")
	check(t, os.Rename(old+"/jobs", old+"/faulty")) // It serves the job that it is named after.
	build(t, root, today, "./cmd/howdah")

	t.Run("examples build", func(t *testing.T) { buildExamples(t, filepath.Join(source, examples), root) })
	t.Run("staging", func(t *testing.T) { testStaging(t, old, today) })
	testscript.Run(t, testscript.Params{Dir: "testdata", Setup: func(env *testscript.Env) error {
		env.Setenv("PATH", today+":"+env.Getenv("PATH"))
		env.Setenv("OLD", old)
		env.Setenv("SAMPLES", source+"/testdata/samples")
		return nil
	}})
}

// buildExamples makes the examples a user's module, which has today's Howdah.
func buildExamples(t *testing.T, dir, howdah string) {
	const module = "example.com/examples"
	check(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" {
			return err
		}
		code, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if strings.HasSuffix(path, "_test.go") && bytes.Contains(code, []byte(gobuild.Module+"/internal/")) {
			return os.Remove(path) // No user could have written it.
		}
		return os.WriteFile(path, bytes.ReplaceAll(code, []byte(gobuild.Module+"/sdk/examples"), []byte(module)), 0o666)
	}))
	t.Setenv("GOWORK", filepath.Join(dir, "go.work"))
	run(t, dir, "go", "mod", "init", module)
	run(t, dir, "go", "work", "init", ".", howdah)
	run(t, dir, "go", "build", "-buildvcs=false", "./...")
	if os.Getenv("HOWDAH_TEST_LONG") != "" {
		run(t, dir, "go", "test", "-vet=off", "./...")
	}
}

package scratch

import (
	"bufio"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// TestMain makes the test binary a run that waits to be killed.
func TestMain(m *testing.M) {
	root := os.Getenv("SCRATCH_TEST_ROOT")
	if root == "" {
		os.Exit(m.Run())
	}
	dir, err := New(root, "victim")
	if err == nil {
		err = dir.Watch(filepath.Join(root, "out"))
	}
	fmt.Println(err)
	_, _ = io.Copy(io.Discard, os.Stdin)
	_ = dir.Remove()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func touch(t *testing.T, dir string, names ...string) {
	t.Helper()
	for _, name := range names {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777))
		must(t, os.WriteFile(filepath.Join(dir, name), nil, 0o666))
	}
}

// wantEntries compares all that is below dir, apart from the user's folder itself.
func wantEntries(t *testing.T, dir string, want ...string) {
	t.Helper()
	var got []string
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		if name != "." && name != fmt.Sprint("howdah-", os.Geteuid()) {
			got = append(got, name)
		}
		return err
	}))
	if !slices.Equal(got, want) {
		t.Fatalf("%s holds %q, want %q", dir, got, want)
	}
}

func TestNewAndRemove(t *testing.T) {
	root := t.TempDir() + "/not/yet"
	must(t, Sweep(root))
	dir, err := New(root, "job")
	must(t, err)
	if info, err := os.Stat(dir.Path()); err != nil || info.Mode().Perm() != 0o700 {
		t.Fatalf("the folder is not private: %v, %v", info, err)
	}
	touch(t, dir.Path(), "read-only/file")
	must(t, os.Chmod(dir.Path()+"/read-only", 0o500))
	must(t, dir.Remove())
	must(t, dir.Remove())
	wantEntries(t, root)
}

func TestSweepAfterSIGKILL(t *testing.T) {
	root := t.TempDir()
	victim := exec.Command(os.Args[0])
	victim.Env = append(os.Environ(), "SCRATCH_TEST_ROOT="+root)
	stdin, err := victim.StdinPipe()
	must(t, err)
	defer stdin.Close() //nolint:errcheck // Wait has closed it, unless the test failed first.
	stdout, err := victim.StdoutPipe()
	must(t, err)
	must(t, victim.Start())
	if line, _ := bufio.NewReader(stdout).ReadString('\n'); line != "<nil>\n" {
		t.Fatalf("the run said %q", line)
	}
	touch(t, root, "out/_temporary/1/part")
	must(t, Sweep(root))
	_, err = os.Stat(root + "/out/_temporary/1/part")
	must(t, err)

	must(t, victim.Process.Kill())
	_ = victim.Wait()
	must(t, Sweep(root))
	wantEntries(t, root)
}

func TestSweepTakesOnlyWhatIsTheDeadRuns(t *testing.T) {
	for name, c := range map[string]struct {
		replaced    bool
		files, want []string
	}{
		"killed in commit":   {false, []string{"part-r-00000.gz", "day=1/errors-m-00001", "_temporary/1/x"}, nil},
		"a file added since": {false, []string{"notes", "part-r-00000", "_temporary/1/x"}, []string{"out", "out/notes"}},
		"committed":          {true, []string{"part-r-00000"}, []string{"out", "out/part-r-00000"}},
		"another run's now":  {true, []string{"_temporary/x"}, []string{"out", "out/_temporary", "out/_temporary/x"}},
	} {
		t.Run(name, func(t *testing.T) {
			root := t.TempDir()
			dir, err := New(root, "job")
			must(t, err)
			must(t, dir.Watch(root+"/out"))
			if c.replaced {
				must(t, os.RemoveAll(root+"/out"))
			}
			touch(t, root+"/out", c.files...)
			must(t, dir.lock.Close())
			must(t, Sweep(root))
			wantEntries(t, root, c.want...)
		})
	}
}

func TestSweepsBesideLiveRuns(t *testing.T) {
	root := t.TempDir()
	var runs sync.WaitGroup
	for range 4 {
		runs.Go(func() {
			for range 100 {
				dir, err := New(root, "job")
				if err == nil {
					err = Sweep(root)
				}
				if err == nil {
					_, err = os.Stat(dir.Path())
				}
				if err == nil {
					err = dir.Remove()
				}
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	runs.Wait()
	wantEntries(t, root)
}

func TestAPreparedUserFolderIsRefused(t *testing.T) {
	for words, plant := range map[string]func(home string) error{
		"is a link":     func(home string) error { return os.Symlink(t.TempDir(), home) },
		"open to other": func(home string) error { _ = os.Mkdir(home, 0o700); return os.Chmod(home, 0o777) },
		"another user":  func(home string) error { _ = os.Mkdir(home, 0o700); return os.Chown(home, os.Geteuid()+1, -1) },
	} {
		t.Run(words, func(t *testing.T) {
			root := t.TempDir()
			home, err := userFolder(root)
			must(t, err)
			if err := plant(home); os.IsPermission(err) {
				t.Skip("only root can give a folder away")
			}
			_, err = New(root, "job")
			for _, err := range []error{err, Sweep(root)} {
				if err == nil || !strings.Contains(err.Error(), words) {
					t.Errorf("got %v, want an error with %q", err, words)
				}
			}
		})
	}
}

package process_test

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/howdah/howdah/internal/wire/channel"
	"github.com/howdah/howdah/plugins"
	"github.com/howdah/howdah/plugins/internal/process"
	"github.com/howdah/howdah/sdk"
)

// TestMain lets this binary be a job's too.
func TestMain(m *testing.M) {
	if plugins.Hosted() {
		sdk.Serve(sdk.Map(func(*sdk.Task[string, string], sdk.Ignored, string) error { return nil }))
	}
	os.Exit(m.Run())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestOtherUsersCannotReachAJob(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0))
	temporary, err := os.MkdirTemp("/tmp", "") // t.TempDir can be too long for a socket's address.
	must(t, err)
	defer func() { must(t, os.RemoveAll(temporary)) }()
	t.Setenv("TMPDIR", temporary)
	t.Setenv("PLUGIN_UNIX_SOCKET_DIR", temporary) // as if howdah were itself some program's plugin

	link, files, err := channel.New()
	must(t, err)
	defer link.Close()
	defer channel.CloseAll(files)
	self, err := os.Executable()
	must(t, err)
	job, err := process.Start(t.Context(), self, process.Options{LinkFiles: files, Log: io.Discard})
	must(t, err)
	defer job.Stop()

	for _, file := range files {
		if name := nameOf(t, file); name != "" {
			t.Errorf("the %s has %s", file.Name(), name)
		}
	}
	made, err := filepath.Glob(temporary + "/*")
	must(t, err)
	sockets, err := filepath.Glob(temporary + "/*/*")
	must(t, err)
	if len(made) != 1 || len(sockets) != 1 || modeOf(t, made[0]) != fs.ModeDir|0o700 || modeOf(t, sockets[0]).Type() != fs.ModeSocket {
		t.Errorf("want one socket in one private folder, got %q and %q", made, sockets)
	}
	job.RemoveSocket()
	if left, err := os.ReadDir(temporary); err != nil || len(left) > 0 {
		t.Errorf("%v is left: %v", left, err)
	}
}

func modeOf(t *testing.T, path string) fs.FileMode {
	info, err := os.Lstat(path)
	must(t, err)
	return info.Mode()
}

// nameOf says by what another process could open a file or socket, or returns "".
func nameOf(t *testing.T, file *os.File) string {
	info, err := file.Stat()
	must(t, err)
	if info.Mode().IsRegular() {
		if info.Sys().(*syscall.Stat_t).Nlink > 0 {
			return "a path"
		}
		return ""
	}
	address, err := syscall.Getsockname(int(file.Fd()))
	must(t, err)
	// On Linux, Go gives a socket without a name as "@".
	if unix, ok := address.(*syscall.SockaddrUnix); !ok || unix.Name != "" && unix.Name != "@" {
		return "an address"
	}
	return ""
}

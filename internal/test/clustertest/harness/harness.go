//go:build cluster

// Package harness runs the howdah command against a real cluster that a package's tests share.
package harness

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/howdah/howdah/internal/test/testcluster"
	"github.com/howdah/howdah/runtime/storage"
)

// What [Main] sets up for every test. This process's environment points at the cluster too.
var (
	Hadoop *testcluster.Cluster
	FS     *storage.Storage
	binDir string
)

// Main builds howdah and the jobs in some package folders, and runs the tests with a cluster.
func Main(m *testing.M, options testcluster.Options, jobs ...string) {
	code, err := runWithCluster(m, options, jobs)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func runWithCluster(m *testing.M, options testcluster.Options, jobs []string) (code int, err error) {
	if binDir, err = os.MkdirTemp("", "howdah-clustertest-"); err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(binDir)) }()
	build := exec.Command("go", append([]string{"build", "-o", binDir + "/", "github.com/howdah/howdah/cmd/howdah"}, jobs...)...)
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return 0, fmt.Errorf("go build: %w\n%s", err, output)
	}
	if Hadoop, err = testcluster.New(options); err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, Hadoop.Stop()) }()
	for _, pair := range Hadoop.Env() {
		key, value, _ := strings.Cut(pair, "=")
		if err := os.Setenv(key, value); err != nil {
			return 0, err
		}
	}
	if FS, err = storage.New(Hadoop.Settings()); err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, FS.Close()) }()
	if code = m.Run(); code != 0 {
		err = keepLogs()
	}
	return code, err
}

// keepLogs saves the daemons' and containers' logs from the cluster's end.
func keepLogs() error {
	dir, err := os.MkdirTemp("", "howdah-cluster-logs-")
	if err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, "The cluster's logs are kept in", dir)
	return os.Rename(filepath.Join(Hadoop.Dir, "logs"), filepath.Join(dir, "logs"))
}

// Binary returns the path of a program that [Main] built.
func Binary(name string) string { return filepath.Join(binDir, name) }

// Must ends the test on an error.
func Must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// WantText checks that text holds each of parts.
func WantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}

// Eventually waits until something has come about.
func Eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !happened(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for " + what)
		}
	}
}

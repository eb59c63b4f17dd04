//go:build cluster

package harness

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// A Process is a howdah command that has been started.
type Process struct {
	*exec.Cmd
	// Ended is closed once the process has.
	Ended          chan struct{}
	stdout, stderr bytes.Buffer
}

// Start starts howdah. It is killed if it takes minutes, or outlasts the test.
func Start(t *testing.T, args ...string) *Process {
	t.Helper()
	return StartWith(t, nil, args...)
}

// StartWith is Start with more variables, each as KEY=value.
func StartWith(t *testing.T, env []string, args ...string) *Process {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	t.Cleanup(cancel)
	p := &Process{Cmd: exec.CommandContext(ctx, Binary("howdah"), args...), Ended: make(chan struct{})}
	p.Env, p.Stdout, p.Stderr = append(os.Environ(), env...), &p.stdout, &p.stderr
	Must(t, p.Start())
	go func() {
		_ = p.Wait() // The status says it all.
		close(p.Ended)
	}()
	return p
}

// A Result is what a command printed.
type Result struct{ Stdout, Stderr string }

// Finish waits for the process, which must end with the given status.
func (p *Process) Finish(t *testing.T, status int) Result {
	t.Helper()
	<-p.Ended
	if got := p.ProcessState.ExitCode(); got != status {
		t.Fatalf("howdah %q ended with status %d, not %d\n%s%s", p.Args[1:], got, status, &p.stdout, &p.stderr)
	}
	return Result{p.stdout.String(), p.stderr.String()}
}

// Howdah runs a command, which must end with the given status.
func Howdah(t *testing.T, status int, args ...string) Result {
	t.Helper()
	return Start(t, args...).Finish(t, status)
}

// A Report is what --json prints of a job.
type Report struct {
	ID, State, Error, Name, User string
	Counters                     map[string]map[string]int64
}

// Report decodes the output of a command that was given --json.
func (r Result) Report(t *testing.T) (job Report) {
	t.Helper()
	if err := json.Unmarshal([]byte(r.Stdout), &job); err != nil {
		t.Fatalf("%v in %q", err, r.Stdout)
	}
	return job
}

// Counter returns the counter of that name, from whichever group has it.
func (r Report) Counter(name string) (n int64) {
	for _, group := range r.Counters {
		n += group[name]
	}
	return n
}

// OnNodes returns the files that match a pattern below a job's folders on the NodeManagers.
func OnNodes(t *testing.T, id, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(Hadoop.Dir, "data/nodemanager?/usercache/*/appcache", applicationOf(id), pattern))
	Must(t, err)
	return paths
}

func applicationOf(id string) string { return strings.Replace(id, "job", "application", 1) }

// IsOfJob reports whether a process is alive, and works in one of a job's containers.
func IsOfJob(pid int, id string) bool {
	dir, _ := os.Readlink("/proc/" + strconv.Itoa(pid) + "/cwd")
	return strings.Contains(dir, "/appcache/"+applicationOf(id)+"/")
}

// KillMaster ends the process group of a job's ApplicationMaster, which its NodeManager has noted.
// It reports whether there was one.
func KillMaster(t *testing.T, id string) (killed bool) {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(Hadoop.Dir, "data/nodemanager?/nmPrivate", applicationOf(id), "*_000001/*.pid"))
	Must(t, err)
	for _, path := range paths {
		text, _ := os.ReadFile(path) // It goes when its container does.
		if group, err := strconv.Atoi(strings.TrimSpace(string(text))); err == nil && IsOfJob(group, id) {
			killed = syscall.Kill(-group, syscall.SIGKILL) == nil || killed
		}
	}
	return killed
}

// StopMaster sends SIGTERM to the JVM of a job's ApplicationMaster, which then runs its shutdown
// hook. It reports whether there was one.
func StopMaster(t *testing.T, id string) (stopped bool) {
	t.Helper()
	processes, err := filepath.Glob("/proc/[0-9]*")
	Must(t, err)
	for _, process := range processes {
		commandLine, _ := os.ReadFile(process + "/cmdline") // It goes when the process does.
		if pid, _ := strconv.Atoi(filepath.Base(process)); IsOfJob(pid, id) && bytes.HasSuffix(commandLine, []byte(".MRAppMaster\x00")) {
			stopped = syscall.Kill(pid, syscall.SIGTERM) == nil || stopped
		}
	}
	return stopped
}

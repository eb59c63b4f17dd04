// Package container runs one task attempt in a YARN container, in the place of Hadoop's YarnChild.
//
// The ApplicationMaster starts each task as "$JAVA_HOME/bin/java OPTIONS YarnChild HOST PORT ATTEMPT
// JVM". The submitter points JAVA_HOME at a folder in which bin/java is howdah.
package container

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/wire/boundary"
	"github.com/howdah/howdah/runtime/internal/engine/identity"
	"github.com/howdah/howdah/runtime/internal/engine/streaming"
	"github.com/howdah/howdah/runtime/internal/engine/task"
	"github.com/howdah/howdah/runtime/internal/hadoop/counters"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc"
	"github.com/howdah/howdah/runtime/internal/hadoop/security"
	"github.com/howdah/howdah/runtime/internal/hadoop/umbilical"
	"github.com/howdah/howdah/runtime/internal/hadoop/yarnrpc"
	"github.com/howdah/howdah/runtime/internal/store/viewfs"
	"github.com/howdah/howdah/runtime/storage"
)

const childClass = "org.apache.hadoop.mapred.YarnChild"

// masterPatience is how long a task goes on without an answer from its ApplicationMaster.
const masterPatience = time.Minute

// IsLaunch reports whether a command line is the one with which an ApplicationMaster starts a task.
func IsLaunch(args []string) bool {
	return len(args) > 0 && strings.HasSuffix(args[0], "/bin/java") && slices.Contains(args, childClass)
}

// Run runs the task of a command line that satisfies [IsLaunch]. It returns an error only if it
// could not tell the ApplicationMaster how the attempt ended. The caller then prints it and exits
// with a failure, and the NodeManager passes the end of that output on.
func Run(ctx context.Context, args []string) error {
	_ = os.WriteFile("/proc/self/comm", []byte("howdah"), 0) // Or top would show it as java.
	// The NodeManager reads map output through its group. Folders must get that right as they are
	// made, for a chmod would cost them the setgid bit that hands the group down.
	syscall.Umask(0o027)

	args = args[slices.Index(args, childClass)+1:]
	if len(args) != 4 {
		return fmt.Errorf("%w: it started a task with the arguments %q", umbilical.ErrUnknownDialect, args)
	}
	attempt, err := yarnrpc.ParseAttempt(args[2])
	if err != nil {
		return err
	}
	jvm, err := strconv.ParseInt(args[3], 10, 64)
	if err != nil {
		return err
	}
	env, err := loadEnvironment()
	if err != nil {
		return err
	}
	user, err := security.Login(env.settings)
	if err != nil {
		return err
	}
	server, err := ipc.NewClient(ipc.Server{
		Name: "the ApplicationMaster", Addresses: []string{net.JoinHostPort(args[0], args[1])},
		Protocol: umbilical.Protocol, Token: env.jobToken, Patience: masterPatience, Known: true,
	}, user, env.settings)
	if err != nil {
		return err
	}
	defer func() { _ = server.Close() }()

	master, assigned, err := umbilical.Open(ctx, server, attempt, jvm)
	if err != nil {
		return err
	}
	failure := runAttempt(ctx, env, master, assigned)
	switch {
	case failure == nil:
		return master.Done(ctx)
	case errors.Is(failure, umbilical.ErrDismissed):
		return failure
	}
	report := failure.Error()
	if !strings.Contains(report, attempt.String()) {
		report = attempt.String() + " failed: " + report
	}
	fmt.Fprintln(os.Stderr, report)
	return master.Fail(ctx, report, errors.Is(failure, task.ErrPermanent))
}

// runAttempt does the work while it keeps the ApplicationMaster informed.
func runAttempt(ctx context.Context, env environment, master *umbilical.Client, assigned umbilical.Task) error {
	r, err := newReporter(master, assigned.Attempt.Task.IsMap, env.site.limitCounters(env.settings))
	if err != nil {
		return task.Permanent(err)
	}
	workCtx, abandon := context.WithCancel(ctx)
	defer abandon()
	stop, heartbeatEnded := make(chan struct{}), make(chan error)
	go func() {
		err := r.heartbeat(ctx, stop)
		abandon()
		heartbeatEnded <- err
	}()
	err = work(workCtx, env, r, assigned)
	close(stop)
	if heartbeatErr := <-heartbeatEnded; heartbeatErr != nil {
		return heartbeatErr
	} else if err != nil {
		return err
	}
	return r.finish(ctx, usage())
}

func work(ctx context.Context, env environment, r *reporter, assigned umbilical.Task) error {
	attempt := task.Attempt{
		ID: assigned.Attempt, AppAttempt: env.appAttempt, Settings: env.settings, Staging: viewfs.FromHadoop(env.settings[setting.JobDir.Key], env.settings),
		SplitOffset: assigned.SplitOffset, Maps: assigned.Maps, Umbilical: r,
	}
	source, err := pluginSource(env)
	if err != nil {
		return err
	}
	if assigned.Attempt.Task.IsMap {
		if attempt.SplitFile, err = storage.Qualify(assigned.SplitFile, env.settings); err != nil {
			return err
		}
	}
	if attempt.SpillKey, err = spillKey(assigned.SpillKey, env.settings); err != nil {
		return task.Permanent(err)
	}
	if attempt.WorkDir, err = env.enterWorkDir(); err != nil {
		return err
	}
	if attempt.SpillDirs, err = env.makeSpillDirs(); err != nil {
		return err
	}
	if err := limitMemory(env.settings, assigned.Attempt.Task.IsMap); err != nil {
		return task.Permanent(err)
	}
	attempt.Shuffle = nodeShuffle{
		attempt: assigned.Attempt, maps: assigned.Maps, settings: env.settings, secret: env.shuffleSecret,
		master: r, localDirs: env.localDirs, spillDirs: attempt.SpillDirs,
	}
	fs, err := storage.New(env.settings)
	if err != nil {
		return err
	}
	defer func() { _ = fs.Close() }()
	attempt.FS, attempt.Worker = fs, task.NewWorker(source, os.Stderr)
	defer attempt.Worker.Close()
	return runUnlessFailedForGood(ctx, attempt)
}

func pluginSource(env environment) (boundary.Source, error) {
	if runsApart, err := setting.RunsApart.Get(env.settings); err != nil || runsApart {
		return boundary.Binary(env.path(HostLink)), err
	}
	if isIdentity, err := setting.IsIdentity.Get(env.settings); err != nil || isIdentity {
		return identity.Source(), err
	}
	if isStreaming, err := setting.IsStreaming.Get(env.settings); err != nil || isStreaming {
		// A program that ran java, as "hadoop fs" does, would otherwise find howdah there.
		return streaming.Source(os.Stderr), errors.Join(err, os.Unsetenv("JAVA_HOME"))
	}
	return boundary.Binary(env.path(JobLink)), nil
}

// usage measures this process and the job's, which has ended, as Hadoop measures a task's JVM.
func usage() counters.Set {
	set := counters.Set{}
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var used syscall.Rusage
		if syscall.Getrusage(who, &used) == nil {
			set.Add(counters.TaskGroup, "CPU_MILLISECONDS", time.Duration(used.Utime.Nano()+used.Stime.Nano()).Milliseconds())
			set.Add(counters.TaskGroup, "PHYSICAL_MEMORY_BYTES", used.Maxrss<<10)
		}
	}
	return set
}

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/howdah/howdah/runtime/job"
)

var (
	errInterrupted = errors.New("interrupted")
	errHungUp      = errors.New("hung up")
)

// publishPatience is how long a hang-up waits for a job that has only its publishing left.
const publishPatience = 10 * time.Second

// interruptible returns a context that the first Ctrl-C, SIGTERM or SIGHUP ends. A second of the
// first two ends the process, for a user who will not wait for the clean-up. A closed terminal is no
// wish to kill a job, so one that can do without this process is left running.
func interruptible(last *lastStep) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		for received := range signals {
			switch {
			case received == syscall.SIGHUP:
				signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // Whatever read our messages may be gone too.
				if ctx.Err() == nil {
					last.leave()
					cancel(errHungUp)
				}
			case ctx.Err() != nil:
				os.Exit(exitInterrupted)
			default:
				cancel(errInterrupted)
			}
		}
	}()
	return ctx, func() { signal.Stop(signals) }
}

// A lastStep follows a run's last step on a cluster, which "howdah job wait" can finish.
type lastStep struct {
	progress atomic.Pointer[job.Progress]
	// farewell is set before the first call of follow.
	farewell func(id string, reason error)
}

func (l *lastStep) follow(p job.Progress) {
	if p.Step == p.Steps && !strings.HasPrefix(p.ID, "job_local") {
		l.progress.Store(&p)
	}
}

// leave ends the process if there is such a step.
func (l *lastStep) leave() {
	p := l.progress.Load()
	if p == nil {
		return
	}
	if p.Map == 1 && (p.Reduce == 1 || p.Reduces == 0) {
		time.Sleep(publishPatience)
	}
	l.farewell(p.ID, fmt.Errorf("%w; %s goes on, and \"howdah job wait %[2]s\" finishes it", errHungUp, p.ID))
	os.Exit(exitHungUp)
}

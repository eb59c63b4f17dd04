package container

import (
	"context"
	"errors"
	"maps"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/runtime/internal/engine/task"
	"github.com/howdah/howdah/runtime/internal/hadoop/counters"
	"github.com/howdah/howdah/runtime/internal/hadoop/ids"
	"github.com/howdah/howdah/runtime/internal/hadoop/umbilical"
)

// A fakeLine notes what an ApplicationMaster would be told.
type fakeLine struct {
	masterClient
	mu         sync.Mutex
	statuses   []umbilical.Status
	lastUpdate time.Time
	pings      int
}

func (l *fakeLine) Update(_ context.Context, status umbilical.Status) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.statuses, l.lastUpdate = append(l.statuses, status), time.Now()
	return nil
}

func (l *fakeLine) Ping(context.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.pings++
	return nil
}

// beating runs a reduce's reporter, on a fake clock, while act runs.
func beating(t *testing.T, settings formats.Settings, act func(*reporter)) (l *fakeLine, took time.Duration, err error) {
	l = &fakeLine{}
	synctest.Test(t, func(t *testing.T) {
		r, settingsErr := newReporter(l, false, settings)
		if settingsErr != nil {
			t.Fatal(settingsErr)
		}
		start, stop, ended := time.Now(), make(chan struct{}), make(chan error)
		go func() { ended <- r.heartbeat(t.Context(), stop) }()
		act(r)
		synctest.Wait()
		close(stop)
		err = <-ended
		took = l.lastUpdate.Sub(start)
	})
	return l, took, err
}

func TestTheTasksHangCheckComesBeforeTheMasters(t *testing.T) {
	l, lastUpdate, err := beating(t, formats.Settings{"mapreduce.task.timeout": "2000"}, func(*reporter) { time.Sleep(time.Hour) })
	if err != nil || lastUpdate < hangGrace || lastUpdate > hangGrace+2*time.Second || l.pings == 0 {
		t.Errorf("statuses went on for %s, then came %d pings and %v", lastUpdate, l.pings, err)
	}
	if l, _, _ = beating(t, formats.Settings{"mapreduce.task.timeout": "0"}, func(*reporter) { time.Sleep(time.Hour) }); l.pings > 0 {
		t.Error("statuses stopped though there is no timeout")
	}
}

func TestFailedFetchesAreSentAtOnceAndOnlyOnce(t *testing.T) {
	l, _, err := beating(t, nil, func(r *reporter) {
		for range 3 {
			synctest.Wait()
			r.FetchFailed(ids.Attempt{})
		}
		synctest.Wait()
		r.Report(task.Status{Phase: task.PhaseReduce})
	})
	failures := 0
	for _, status := range l.statuses {
		failures += len(status.FailedFetches)
	}
	if last := l.statuses[len(l.statuses)-1]; err != nil || failures != 3 || last.Phase != "REDUCE" || last.ShuffleEnd.IsZero() || last.SortEnd.IsZero() {
		t.Errorf("got %+v, %v", l.statuses, err)
	}
}

func TestTooManyCountersFailForGood(t *testing.T) {
	_, _, err := beating(t, nil, func(r *reporter) {
		set := counters.Set{}
		for i := range 121 {
			set.Add("mine", strconv.Itoa(i), 1)
		}
		r.Report(task.Status{Phase: task.PhaseReduce, Counters: set})
	})
	if !errors.Is(err, task.ErrPermanent) {
		t.Errorf("got %v", err)
	}
}

func TestSecretSettingsSurviveTheTrip(t *testing.T) {
	want := formats.Settings{"a.password": "\xff\x00${x}", "": ""}
	packed := EncodeSettings(want)
	if got, err := decodeSettings(packed); err != nil || !maps.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := decodeSettings(packed[:len(packed)-1]); err == nil {
		t.Error("settings that are cut short were taken")
	}
}

package task

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

type countingUmbilical struct {
	Umbilical
	reports atomic.Int64
}

func (u *countingUmbilical) Report(Status) { u.reports.Add(1) }

func TestAStuckHostFallsSilentUnlessItWaitsForMaps(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		status, master := newTracker(false), &countingUmbilical{}
		defer status.reportTo(master)()
		reportsAfter := func(act func()) int64 {
			act()
			time.Sleep(time.Minute + reportInterval/7)
			return master.reports.Swap(0)
		}
		if n := reportsAfter(func() {}); n < 60 {
			t.Errorf("a minute of shuffle gave %d reports", n)
		}
		if n := reportsAfter(func() { status.begin(PhaseSort, 0, 1, 1) }); n != 1 {
			t.Errorf("a new phase and a minute of nothing gave %d reports, want 1", n)
		}
		if n := reportsAfter(status.advance); n != 1 {
			t.Errorf("a sign of life gave %d reports, want 1", n)
		}
	})
}

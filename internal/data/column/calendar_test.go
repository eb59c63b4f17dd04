package column_test

import (
	"testing"
	"time"

	"github.com/howdah/howdah/internal/data/column"
)

// The days are those that java.sql.Date counts.
func TestRebaseDays(t *testing.T) {
	for days, want := range map[int64]string{
		-719164: "0001-01-01", -354280: "1000-01-01", -354222: "1000-02-28", -354221: "1000-03-01", -354220: "1000-03-01",
		-141428: "1582-10-04", -141427: "1582-10-15", 0: "1970-01-01",
	} {
		if got := time.Unix(column.RebaseDays(days)*column.SecondsPerDay, 0).UTC().Format(time.DateOnly); got != want {
			t.Errorf("day %d is %s, want %s", days, got, want)
		}
	}
}

func TestRebaseSecondsKeepsTheClock(t *testing.T) {
	const written = -354280*column.SecondsPerDay + 3723
	if got := time.Unix(column.RebaseSeconds(written, nil), 0).UTC().Format(time.DateTime); got != "1000-01-01 01:02:03" {
		t.Errorf("in UTC it is %s", got)
	}
	zone, err := time.LoadLocation("America/Los_Angeles")
	if err != nil {
		t.Skip(err)
	}
	if got := time.Unix(column.RebaseSeconds(written+8*3600, zone), 0).In(zone).Format(time.DateTime); got != "1000-01-01 01:02:03" {
		t.Errorf("in %s it is %s", zone, got)
	}
}

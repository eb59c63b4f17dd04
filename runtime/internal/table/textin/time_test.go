package textin

import (
	"testing"
	"time"
)

func TestTheQuickReadingOfTimesAgreesWithPackageTime(t *testing.T) {
	for at := time.Date(100, 1, 1, 0, 0, 0, 0, time.UTC); at.Year() < 10000; at = at.Add(1013*time.Hour + 61*time.Second + 1237) {
		seconds, nanos, ok := isoTime(at.AppendFormat(nil, time.RFC3339Nano))
		if isLeapDay := at.Month() == time.February && at.Day() == 29; ok == isLeapDay || ok && !time.Unix(seconds, int64(nanos)).Equal(at) {
			t.Fatalf("%v: got %v, %v", at, time.Unix(seconds, int64(nanos)).UTC(), ok)
		}
	}
	for _, text := range []string{"2026-00-10", "2026-13-01", "2026-04-31", "2026-01-00", "2026-01-01 24:00:00", "2026-01-01 10:00:00.", "2026-01-0x"} {
		if _, _, ok := isoTime([]byte(text)); ok {
			t.Errorf("%s was read", text)
		}
	}
}

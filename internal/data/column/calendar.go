package column

import "time"

// SecondsPerDay turns a Date into a Timestamp.
const SecondsPerDay = 24 * 60 * 60

const (
	// firstGregorianDay is 1582-10-15. Java's hybrid calendar is Julian before it.
	firstGregorianDay = -141427
	// firstZonedSecond is the start of 1900, before which java.util.TimeZone knows no changes of offset.
	firstZonedSecond = -2208988800
)

// FloorDivide divides by a positive number, and rounds down.
func FloorDivide(a, b int64) int64 {
	if a%b < 0 {
		return a/b - 1
	}
	return a / b
}

// RebaseDays turns a day that was counted in the hybrid calendar of Hive and Spark 2 into the
// Gregorian day with the same year, month and day. A leap day that only the Julian calendar has
// becomes the first of March, as in Spark.
func RebaseDays(days int64) int64 {
	if days >= firstGregorianDay {
		return days
	}
	const fromMarchOfYear0, daysIn4Years = 719470, 4*365 + 1
	days += fromMarchOfYear0
	year := FloorDivide(4*days+3, daysIn4Years)
	sinceMarch := days - FloorDivide(year*daysIn4Years, 4)
	return time.Date(int(year), time.March, 1, 0, 0, 0, 0, time.UTC).Unix()/SecondsPerDay + sinceMarch
}

// RebaseSeconds is [RebaseDays] for an instant: it keeps what a clock in the writer's zone showed.
// A nil zone is UTC, which also suits a wall-clock reading.
func RebaseSeconds(seconds int64, zone *time.Location) int64 {
	if seconds >= firstZonedSecond {
		return seconds
	}
	if zone == nil {
		zone = time.UTC
	}
	// For such times the writer took the zone's present standard offset.
	_, winter := time.Date(2030, time.January, 1, 0, 0, 0, 0, zone).Zone()
	_, summer := time.Date(2030, time.July, 1, 0, 0, 0, 0, zone).Zone()
	wall := seconds + int64(min(winter, summer))
	days := FloorDivide(wall, SecondsPerDay)
	return time.Date(1970, time.January, 1+int(RebaseDays(days)), 0, 0, int(wall-days*SecondsPerDay), 0, zone).Unix()
}

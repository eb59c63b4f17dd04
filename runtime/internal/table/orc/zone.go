package orc

import (
	"cmp"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // A node may have no zone files.

	"github.com/howdah/howdah/internal/data/column"
)

const (
	startOf1900 = -2208988800
	startOf2015 = 1420070400
)

// javaZones are the names that Java has besides those of the zone database.
var javaZones = map[string]string{
	"ACT": "Australia/Darwin", "AET": "Australia/Sydney", "AGT": "America/Argentina/Buenos_Aires", "ART": "Africa/Cairo",
	"AST": "America/Anchorage", "BET": "America/Sao_Paulo", "BST": "Asia/Dhaka", "CAT": "Africa/Harare",
	"CNT": "America/St_Johns", "CST": "America/Chicago", "CTT": "Asia/Shanghai", "EAT": "Africa/Addis_Ababa",
	"ECT": "Europe/Paris", "IET": "America/Indiana/Indianapolis", "IST": "Asia/Kolkata", "JST": "Asia/Tokyo", //nolint:misspell // It is Java's name.
	"MIT": "Pacific/Apia", "NET": "Asia/Yerevan", "NST": "Pacific/Auckland", "PLT": "Asia/Karachi",
	"PNT": "America/Phoenix", "PRT": "America/Puerto_Rico", "PST": "America/Los_Angeles", "SST": "Pacific/Guadalcanal",
	"VST": "Asia/Ho_Chi_Minh", "US/Pacific-New": "America/Los_Angeles",
}

// A zone turns instants into the readings of a writer's clock.
type zone struct {
	location *time.Location
	// epoch is the instant at which 2015 began there.
	epoch int64
	// Before 1900, Java's TimeZone gives today's standard offset, and not local mean time.
	isJava         bool
	standardOffset int64
	// days remembers the offsets of days in which the clock was not changed.
	days []dayOffset
}

type dayOffset struct {
	day     int64
	offset  int32
	isKnown bool
}

var utc = &zone{epoch: startOf2015}

// isUTC is also true of a stripe that names no zone. Java takes the reader's own for that, which
// would make the answer depend on the machine.
func isUTC(name string) bool {
	return slices.Contains([]string{"", "UTC", "GMT", "Z", "Etc/UTC", "Etc/GMT"}, name)
}

// loadZone returns nil for an unknown name.
func loadZone(name string, isJava bool) *zone {
	if isUTC(name) {
		return utc
	}
	location, err := time.LoadLocation(cmp.Or(javaZones[name], name))
	if fixed, fixedErr := time.Parse("-07:00", strings.TrimPrefix(strings.TrimPrefix(name, "GMT"), "UTC")); fixedErr == nil {
		_, offset := fixed.Zone()
		location = time.FixedZone(name, offset)
	} else if err != nil || location == time.Local {
		return nil
	}
	const rememberedDays = 4096
	z := &zone{location: location, isJava: isJava, days: make([]dayOffset, rememberedDays)}
	z.epoch = time.Date(2015, time.January, 1, 0, 0, 0, 0, location).Unix()
	winter := time.Date(2037, time.January, 1, 0, 0, 0, 0, time.UTC)
	z.standardOffset = min(z.lookUp(winter.Unix()), z.lookUp(winter.AddDate(0, 6, 0).Unix()))
	return z
}

func (z *zone) lookUp(second int64) int64 {
	_, offset := time.Unix(second, 0).In(z.location).Zone()
	return int64(offset)
}

func (z *zone) offsetAt(second int64) int64 {
	if z.isJava && second < startOf1900 {
		return z.standardOffset
	}
	day := column.FloorDivide(second, column.SecondsPerDay)
	entry := &z.days[int(day)&(len(z.days)-1)]
	if !entry.isKnown || entry.day != day {
		offset := z.lookUp(day * column.SecondsPerDay)
		if offset != z.lookUp((day+1)*column.SecondsPerDay-1) {
			return z.lookUp(second)
		}
		*entry = dayOffset{day, int32(offset), true}
	}
	return int64(entry.offset)
}

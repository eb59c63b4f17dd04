package parquet

import (
	"regexp"
	"slices"
	"strconv"
	"time"
)

// A writerVersion names the program that wrote a file.
type writerVersion struct {
	name    string
	version []int
}

var writerPattern = regexp.MustCompile(`^(\S*)(?: version (\d+)\.(\d+)(?:\.(\d+))?)?`)

func parseWriter(createdBy []byte) writerVersion {
	match := writerPattern.FindStringSubmatch(string(createdBy[:min(len(createdBy), 200)]))
	w := writerVersion{name: match[1]}
	for _, digits := range match[2:] {
		number, _ := strconv.Atoi(digits) // A part that is missing counts as 0.
		w.version = append(w.version, number)
	}
	return w
}

func (w writerVersion) before(name string, version ...int) bool {
	return w.name == name && slices.Compare(w.version, version) < 0
}

// chunkSlack returns by how much a chunk may outrun its stated size: parquet-mr once left out the
// header of the dictionary page.
func (w writerVersion) chunkSlack() int64 {
	if w.before("parquet-mr", 1, 2, 9) {
		return 100
	}
	return 0
}

// ordersUnsigned reports whether the writer compares strings and unsigned numbers without a sign.
func (w writerVersion) ordersUnsigned() bool {
	return w.name != "" && !w.before("parquet-mr", 1, 10) && !w.before("parquet-cpp", 1, 3)
}

// ordersDecimalBytes reports whether it compares decimals that are stored as bytes by their values.
func (w writerVersion) ordersDecimalBytes() bool {
	return w.ordersUnsigned() && w.name != "parquet-cpp" && !w.before("parquet-cpp-arrow", 4)
}

// calendarMarks say which of a file's times count days in Java's hybrid of the Julian and the
// Gregorian calendar.
type calendarMarks struct {
	oldDates, oldInstants, oldInt96 bool
	// zone is Spark's at the time of writing, or nil for UTC.
	zone     *time.Location
	zoneName string
}

// findZone leaves it nil if it is unknown here, so that times before 1900 may be off by minutes.
func (c *calendarMarks) findZone() {
	if (c.oldInstants || c.oldInt96) && c.zoneName != "Local" {
		c.zone, _ = time.LoadLocation(c.zoneName)
	}
}

func (c *calendarMarks) note(key, value []byte) {
	switch string(key) {
	case "org.apache.spark.version":
		spark := parseWriter(append([]byte("spark version "), value...))
		if spark.before("spark", 3) {
			c.oldDates, c.oldInstants = true, true
		}
		c.oldInt96 = c.oldInt96 || spark.before("spark", 3, 1)
	case "org.apache.spark.legacyDateTime":
		c.oldDates, c.oldInstants = true, true
	case "org.apache.spark.legacyINT96":
		c.oldInt96 = true
	case "org.apache.spark.timeZone":
		c.zoneName = string(value)
	case "writer.date.proleptic": // Hive
		if string(value) == "false" {
			c.oldDates, c.oldInt96 = true, true
		}
	}
}

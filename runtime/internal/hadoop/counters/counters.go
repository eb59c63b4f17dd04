// Package counters holds job counters under Hadoop's own names.
package counters

// Hadoop's groups, and our own.
const (
	TaskGroup       = "org.apache.hadoop.mapreduce.TaskCounter"
	JobGroup        = "org.apache.hadoop.mapreduce.JobCounter"
	FileSystemGroup = "org.apache.hadoop.mapreduce.FileSystemCounter" // names such as HDFS_BYTES_READ
	InputGroup      = "org.apache.hadoop.mapreduce.lib.input.FileInputFormatCounter"
	OutputGroup     = "org.apache.hadoop.mapreduce.lib.output.FileOutputFormatCounter"
)

// A Set maps group to name to value.
type Set map[string]map[string]int64

// Add increases one counter, making it if need be.
func (s Set) Add(group, name string, n int64) {
	if s[group] == nil {
		s[group] = map[string]int64{}
	}
	s[group][name] += n
}

// AddAll increases every counter that other has.
func (s Set) AddAll(other map[string]map[string]int64) {
	for group, values := range other {
		for name, n := range values {
			s.Add(group, name, n)
		}
	}
}

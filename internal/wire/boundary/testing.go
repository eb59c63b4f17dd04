package boundary

// A Probe is how package jobtest changes and watches a job's map side. The zero value does nothing.
type Probe struct {
	// Fold says in which grouping a merge function gets each key's values. Their order stays.
	Fold Fold
	// Twice repeats each record that is bound for a merge function.
	Twice bool
	// Emitted, if set, is shown each key and value that a mapper emits.
	Emitted func(key, value any)
}

// A Fold is a way to group the calls of a merge function.
type Fold int

// FromLeft is (a+b)+c, and FromRight is a+(b+c).
const (
	AsUsual Fold = iota
	FromLeft
	FromRight
)

// TestCallVariable is set in a test binary that is to serve a job only once it has reached a
// certain call of jobtest.Check.
const TestCallVariable = "HOWDAH_JOBTEST_CALL"

// A TestRun says how to start a test binary as a plugin. Env adds to the environment.
type TestRun struct {
	Dir       string
	Args, Env []string
}

// TestBinary returns the source that runs the test binary at path, anew for each task.
func TestBinary(path string, run *TestRun) Source { return Source{path: path, test: run} }

// Test is nil unless the source is a [TestBinary].
func (s Source) Test() *TestRun { return s.test }

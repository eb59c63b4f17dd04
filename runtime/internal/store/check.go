package store

import "context"

// A Check is one question that `howdah doctor` asks of a store.
type Check struct {
	Subject string
	// Run says what it found. Its error says what is wrong, and how to mend it. A check that does not
	// apply returns neither, and is not shown.
	Run func(context.Context) (detail string, err error)
}

// A Doubt is a check's error that need not stop jobs.
type Doubt struct{ Err error }

func (d Doubt) Error() string { return d.Err.Error() }

// A Checker is a [FileSystem] on which more can be wrong than that a path cannot be listed.
type Checker interface {
	// Checks returns those of a qualified path, which need not exist. They run in order, up to the first
	// fault, and leave nothing behind.
	Checks(path string) []Check
}

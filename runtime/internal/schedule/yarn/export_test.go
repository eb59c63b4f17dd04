package yarn

import (
	"testing"
	"time"
)

// Shorten sets the times for which one waiter leaves a job to another.
func Shorten(t *testing.T, grace, patience time.Duration) {
	oldGrace, oldPatience := submitterGrace, turnPatience
	submitterGrace, turnPatience = grace, patience
	t.Cleanup(func() { submitterGrace, turnPatience = oldGrace, oldPatience })
}

// CommitWindow is how long a master that YARN has ended may yet commit.
var CommitWindow = &commitWindow

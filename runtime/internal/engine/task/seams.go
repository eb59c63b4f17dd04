package task

import (
	"context"
	"errors"

	"github.com/howdah/howdah/runtime/internal/engine/ifile"
	"github.com/howdah/howdah/runtime/internal/engine/sorter"
	"github.com/howdah/howdah/runtime/internal/hadoop/counters"
)

// A Phase is the stage that an attempt has reached, under Hadoop's name for it.
type Phase string

// The phases in the order in which they come.
const (
	PhaseMap     Phase = "MAP"
	PhaseShuffle Phase = "SHUFFLE"
	PhaseSort    Phase = "SORT"
	PhaseReduce  Phase = "REDUCE"
)

// Status is an attempt's state. Each one replaces the last.
type Status struct {
	Phase Phase
	// Progress runs from 0 to 1 over the whole attempt.
	Progress float32
	// Message is what user code last passed to SetStatus.
	Message  string
	Counters counters.Set
}

// An Umbilical connects an attempt to whoever scheduled it.
type Umbilical interface {
	// Report passes on the latest status, and must not block. It is called several times a
	// second while the attempt advances, and a last time before Run returns nil.
	Report(status Status)
	// AwaitCommit returns nil once this attempt, and no other of its task, may commit.
	AwaitCommit(ctx context.Context) error
}

// A Shuffle carries map output to the reduces.
type Shuffle interface {
	// Publish takes over a finished map's spills: at least one, oldest first. It may merge
	// them, with the options that they were made with.
	Publish(ctx context.Context, spills []ifile.File, options sorter.Options) error
	// Fetch waits for this reduce's partition of every map. The result is indexed by map
	// number, and each map's segments are oldest first. It calls progress, from one goroutine
	// at a time, with the number of maps fetched and of fetches failed so far.
	Fetch(ctx context.Context, progress func(fetched, failed int)) ([][]ifile.Segment, error)
}

// ErrPermanent matches the failures that no retry can mend, such as damaged input.
var ErrPermanent = errors.New("no retry can mend this")

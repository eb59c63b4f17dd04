// Command paced is a word count whose tasks take their time, and ask a test's leave at each stage.
package main

import (
	"strings"
	"time"

	"github.com/howdah/howdah/runtime/internal/test/securetest/testdata/gate"
	"github.com/howdah/howdah/sdk"
)

const recordsBeforeGate = 300

func main() {
	words := sdk.MapWith(func() *mapper { return &mapper{} })
	sdk.Serve(sdk.ReduceWith(words, func() *reducer { return &reducer{} }).Uses(gate.Address))
}

type task = sdk.Task[string, int64]

type mapper struct{ pace }

func (m *mapper) Map(t *task, _ int64, line string) error {
	for word := range strings.FieldsSeq(line) {
		t.Emit(word, 1)
	}
	return m.step(t, "mapping")
}

func (*mapper) Cleanup(t *task) error { return gate.Reach(t.Context, "mapped") }

type reducer struct{ pace }

func (r *reducer) Reduce(t *task, word string, counts *sdk.Values[int64]) error {
	var sum int64
	for n := range counts.All() {
		sum += n
	}
	t.Emit(word, sum)
	return r.step(t, "reducing")
}

func (*reducer) Cleanup(t *task) error { return gate.Reach(t.Context, "reduced") }

// A pace stops once in the middle of a task's records.
type pace struct{ records int }

func (p *pace) step(t *task, stage string) error {
	if p.records++; p.records != recordsBeforeGate {
		return nil
	}
	defer time.Sleep(gate.IdleTime)
	return gate.Reach(t.Context, stage)
}

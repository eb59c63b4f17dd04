// Command paced is a word count whose tasks take their time, and ask a test's leave at each stage.
package main

import (
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"time"

	"github.com/howdah/howdah/sdk"
)

var gate = sdk.NewParam("gate", "", "the test's address")

const (
	recordsBeforeGate = 300
	idleTime          = 600 * time.Millisecond
)

func main() {
	words := sdk.MapWith(func() *mapper { return &mapper{} })
	sdk.Serve(sdk.ReduceWith(words, func() *reducer { return &reducer{} }).Uses(gate))
}

type task = sdk.Task[string, int64]

type mapper struct{ pace }

func (m *mapper) Map(t *task, _ int64, line string) error {
	for word := range strings.FieldsSeq(line) {
		t.Emit(word, 1)
	}
	return m.step(t, "mapping")
}

func (*mapper) Cleanup(t *task) error { return reach(t, "mapped") }

type reducer struct{ pace }

func (r *reducer) Reduce(t *task, word string, counts *sdk.Values[int64]) error {
	var sum int64
	for n := range counts.All() {
		sum += n
	}
	t.Emit(word, sum)
	return r.step(t, "reducing")
}

func (*reducer) Cleanup(t *task) error { return reach(t, "reduced") }

// A pace stops once in the middle of a task's records.
type pace struct{ records int }

func (p *pace) step(t *task, stage string) error {
	if p.records++; p.records != recordsBeforeGate {
		return nil
	}
	defer time.Sleep(idleTime)
	return reach(t, stage)
}

// reach says where the task is and which processes run it, and waits until the test hangs up.
func reach(t *task, stage string) error {
	conn, err := net.Dial("tcp", gate.Get(t))
	if err != nil {
		return err
	}
	defer conn.Close()
	_, err = fmt.Fprintln(conn, stage, t.Attempt(), os.Getpid(), os.Getppid())
	for waiting := err == nil; waiting; t.Progress() {
		_ = conn.SetReadDeadline(time.Now().Add(time.Second))
		_, readErr := conn.Read(make([]byte, 1))
		waiting = errors.Is(readErr, os.ErrDeadlineExceeded)
	}
	return err
}

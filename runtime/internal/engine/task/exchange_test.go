package task

import (
	"errors"
	"testing"

	"github.com/howdah/howdah/internal/wire/channel"
)

func TestDrainRefusesGarbledBatches(t *testing.T) {
	for name, batch := range map[string]string{
		"record past the end": "\x00\x05\x05abc",
		"negative size":       "\x00\xff\x01abc",
		"no sizes":            "\x00",
		"mark past the end":   "\xfd\x09abc",
		"unknown target":      "\x07\x01\x01kv",
	} {
		t.Run(name, func(t *testing.T) {
			ours, files, err := channel.New()
			if err != nil {
				t.Fatal(err)
			}
			defer ours.Close()
			theirs, err := channel.Join(files)
			if err != nil {
				t.Fatal(err)
			}
			defer theirs.Close()
			theirs.Turn.Lock()
			if err := errors.Join(theirs.Out.Send([]byte(batch)), theirs.Out.End()); err != nil {
				t.Fatal(err)
			}
			h := &host{status: newTracker(true)}
			x := exchange{partitions: 1, outputs: h.newOutputs(t.Context()), collect: func(int, []byte, []byte) error { return nil }}
			if err := h.drain(ours.In, x); !errors.Is(err, errGarbled) {
				t.Errorf("got %v, want %v", err, errGarbled)
			}
		})
	}
}

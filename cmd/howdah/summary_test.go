package main

import (
	"strings"
	"testing"

	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/runtime/job"
)

func TestSummarySuggestsAutoForASlowReducer(t *testing.T) {
	for _, suggested := range []int{0, 6} {
		var text strings.Builder
		printStep(&text, job.StepResult{Counters: job.Counters{protocol.TaskCounterGroup: {}}, SuggestedReducers: suggested}, "")
		if strings.Contains(text.String(), "-r auto") != (suggested > 0) || strings.Contains(text.String(), "would use 6") != (suggested > 0) {
			t.Errorf("with %d suggested, the summary is:\n%s", suggested, &text)
		}
	}
}

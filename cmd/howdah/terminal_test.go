package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/howdah/howdah/runtime/job"
)

func TestTerminalMixesProgressWithText(t *testing.T) {
	const first = "Running job_1: 2 maps, 0 reduces\n"
	bar := "map " + strings.Repeat("█", 14) + strings.Repeat("░", 14) + "  50%"
	for interactive, want := range map[bool]string{
		true:  first + bar + "\r\x1b[K" + `\x1b[2Jé\u009b` + "\n" + bar + "\r\x1b[K",
		false: first + "\x1b[2Jé\u009b\nmap 50%\n",
	} {
		file, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
		if err != nil {
			t.Fatal(err)
		}
		terminal, progress := &terminal{file: file, interactive: interactive}, job.Progress{ID: "job_1", Maps: 2, Map: 0.5}
		terminal.showProgress(progress)
		fmt.Fprint(terminal, "\x1b[2Jé\u009b")
		terminal.lastTime = time.Time{}
		terminal.showProgress(progress)
		terminal.clear()
		if got, _ := os.ReadFile(file.Name()); file.Close() != nil || string(got) != want {
			t.Errorf("interactive=%v:\ngot  %q\nwant %q", interactive, got, want)
		}
	}
}

func TestTerminalShowsStepsThatRunTogether(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
	if err != nil {
		t.Fatal(err)
	}
	terminal := &terminal{file: file}
	first, second := job.Progress{ID: "job_1", Step: 1, Steps: 3, Maps: 1, Reduces: 1}, job.Progress{ID: "job_2", Step: 2, Steps: 3, Maps: 1}
	terminal.showProgress(first)
	terminal.showProgress(second)
	first.Map, first.Reduce, second.Map = 1, 1, 0.5
	for _, progress := range []job.Progress{first, second} {
		terminal.lastTime = time.Time{}
		terminal.showProgress(progress)
	}
	const want = "Running job_1, step 1 of 3: 1 map, 1 reduce\nRunning job_2, step 2 of 3: 1 map, 0 reduces\n" +
		"map 100%  reduce 100% (step 1), map 0% (step 2)\nmap 50%\n"
	if got, _ := os.ReadFile(file.Name()); file.Close() != nil || string(got) != want {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

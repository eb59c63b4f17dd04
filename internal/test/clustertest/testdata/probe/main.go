// Command probe is a word count that looks around its container, and misbehaves on request.
package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/howdah/howdah/sdk"
)

var (
	// Each of these is a pattern for the IDs of the attempts that are to do it.
	panics  = sdk.NewParam("panic", "", "attempts that panic")
	crashes = sdk.NewParam("crash", "", "attempts whose host is killed")
	hangs   = sdk.NewParam("hang", "", "attempts that stop without a sign of life")
	dawdles = sdk.NewParam("dawdle", "", "attempts that stay alive and never finish")
	waits   = sdk.NewParam("wait", "", "attempts that make the file GATE/waiting, and wait for GATE/open")

	gate      = sdk.NewParam("gate", "", "a local folder")
	printKeys = sdk.NewParam("print", "", "settings to print, with spaces between")
	sideFiles = sdk.NewParam("read", "", "side files to print, with | between")
)

func main() {
	words := sdk.MapWith(func() mapper { return mapper{} }).Merge(func(a, b int64) int64 { return a + b })
	sdk.Serve(sdk.ReduceWith(words, func() reducer { return reducer{} }).Uses(panics, crashes, hangs, dawdles, waits, gate, printKeys, sideFiles))
}

type task = sdk.Task[string, int64]

type mapper struct{}

func (mapper) Setup(t *task) error { return lookAround(t) }

func (mapper) Map(t *task, _ int64, line string) error {
	if strings.HasPrefix(line, "trouble") {
		misbehave(t)
	}
	for word := range strings.FieldsSeq(line) {
		t.Emit(word, 1)
	}
	return nil
}

type reducer struct{}

func (reducer) Setup(t *task) error { return lookAround(t) }

func (reducer) Reduce(t *task, word string, counts *sdk.Values[int64]) error {
	var sum int64
	for n := range counts.All() {
		sum += n
	}
	t.Emit(word, sum)
	return nil
}

func (reducer) Cleanup(t *task) error {
	misbehave(t)
	return nil
}

func lookAround(t *task) error {
	t.Counter("probe", "tasks").Add(1)
	t.Counter("probe", "JVMs").Add(javaProcesses())
	for key := range strings.FieldsSeq(printKeys.Get(t)) {
		fmt.Printf("%s is %q\n", key, t.Settings()[key])
	}
	for name := range strings.FieldsFuncSeq(sideFiles.Get(t), func(r rune) bool { return r == '|' }) {
		first, rest, _ := strings.Cut(name, "/")
		content, err := os.ReadFile(filepath.Join(t.SideFile(first), rest))
		if err != nil {
			return err
		}
		fmt.Printf("%s holds %q\n", name, content)
	}
	return nil
}

// javaProcesses counts the JVMs in this process group, which is the container.
func javaProcesses() (n int64) {
	links, _ := filepath.Glob("/proc/[0-9]*/exe")
	for _, link := range links {
		pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(link)))
		if group, err := syscall.Getpgid(pid); err == nil && group == syscall.Getpgrp() {
			if program, _ := os.Readlink(link); filepath.Base(program) == "java" {
				n++
			}
		}
	}
	return n
}

func misbehave(t *task) {
	chosen := func(attempts *sdk.Param[string]) bool {
		return attempts.Get(t) != "" && regexp.MustCompile(attempts.Get(t)).MatchString(t.Attempt())
	}
	switch {
	case chosen(panics):
		panic("the probe panics on request")
	case chosen(crashes):
		_ = syscall.Kill(os.Getppid(), syscall.SIGKILL)
		time.Sleep(time.Minute)
	case chosen(hangs):
		time.Sleep(time.Hour)
	case chosen(dawdles):
		await(t, "")
	case chosen(waits):
		_ = os.WriteFile(filepath.Join(gate.Get(t), "waiting"), nil, 0o600)
		await(t, filepath.Join(gate.Get(t), "open"))
	}
}

func await(t *task, path string) {
	for _, err := os.Stat(path); err != nil; _, err = os.Stat(path) {
		t.Progress()
		time.Sleep(50 * time.Millisecond)
	}
}

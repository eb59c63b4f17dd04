package plugins

import (
	"fmt"
	"regexp"
	"strings"
	"syscall"

	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/internal/wire/userstack"
)

var crashLine = regexp.MustCompile(`(?m)(panic: |fatal error: |^SIG[A-Z]+: ).*$`)

func (p *handle) Postmortem(hung bool) *protocol.Failure {
	if p.process == nil {
		failure := &protocol.Failure{Message: "the job stopped answering"}
		if p.supervisor != nil {
			failure.Stack = p.supervisor.Awaited()
		}
		return failure
	}
	state, printed := p.process.Postmortem(hung)
	failure := &protocol.Failure{Message: fmt.Sprintf("the job's process exited with status %d", state.ExitCode())}
	status, _ := state.Sys().(syscall.WaitStatus)
	if status.Signaled() {
		failure.Message = fmt.Sprintf("the job's process was ended by a signal (%s)", status.Signal())
		if status.Signal() == syscall.SIGKILL {
			failure.Message += "; the system does that when memory runs out"
		}
	}
	if line, dump := lastCrash(printed); line != "" && (state.ExitCode() == 2 || status.Signaled()) {
		failure.Message, failure.Stack = line, userstack.FromDump(dump, hung && !p.process.Overdue())
	} else if last := lastLines(printed, 5); last != "" {
		failure.Message += ", after printing:\n" + last
	}
	return failure
}

// lastCrash finds the Go runtime's report among all that the process printed.
func lastCrash(printed string) (line, dump string) {
	matches := crashLine.FindAllStringIndex(printed, -1)
	for i := len(matches) - 1; i >= 0; i-- {
		if start, end := matches[i][0], matches[i][1]; strings.Contains(printed[end:], "\ngoroutine ") {
			return printed[start:end], printed[end:]
		}
	}
	return "", ""
}

func lastLines(text string, count int) string {
	const longest = 2000
	lines := strings.Split(strings.TrimSpace(text[max(0, len(text)-longest):]), "\n")
	return strings.Join(lines[max(0, len(lines)-count):], "\n")
}

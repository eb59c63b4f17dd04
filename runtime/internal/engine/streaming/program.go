package streaming

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"github.com/howdah/howdah/internal/wire/channel"
	"github.com/howdah/howdah/internal/wire/protocol"
)

const (
	// blockSize is how much is written to a program, or read from it, at a time.
	blockSize = 256 << 10
	// childPatience is how long the output of a program that has exited is kept open for idle children.
	childPatience = 10 * time.Second
)

// A program is a [stage] that runs a command.
type program struct {
	role
	task *task
	next collector

	process        *exec.Cmd
	stdin          pipe
	stdout, stderr outlet
	messages       messages
	// pending holds the lines that are still to be written. After a refusal they are dropped.
	pending []byte
	refused bool

	// caller is the program, if any, whose output this one is combining.
	caller *program
	// err is set before done is closed.
	err  error
	done chan struct{}
}

// startProgram runs a role's command, and passes what that writes to next, from another goroutine.
func (t *task) startProgram(r role, next collector) (*program, error) {
	p := &program{role: r, task: t, next: next, done: make(chan struct{}), pending: make([]byte, 0, blockSize+blockSize/8)}
	p.messages = messages{task: t, prefix: []byte(t.reporterPrefix)}
	if err := p.start(); err != nil {
		p.closePipes()
		return nil, p.failure("the program cannot be started: " + err.Error())
	}
	p.caller = t.awaited.Swap(p)
	go p.supervise(t.reaper.watch(p.process.Process.Pid))
	return p, nil
}

func (p *program) start() error {
	var theirs [3]*os.File
	var errs [3]error
	p.stdin, theirs[0], errs[0] = newPipe(dataPipeSize, true)
	p.stdout.pipe, theirs[1], errs[1] = newPipe(dataPipeSize, false)
	p.stderr.pipe, theirs[2], errs[2] = newPipe(errorPipeSize, false)
	defer channel.CloseAll(theirs[:])
	words, dir := splitWords(p.command), p.task.folder.work()
	path, err := findProgram(words[0], dir)
	if err := errors.Join(append(errs[:], err)...); err != nil {
		return err
	}
	run := func(path string, args []string) error {
		p.process = exec.CommandContext(p.task.ctx, path, args...)
		p.process.Dir, p.process.Env = dir, p.task.variables
		p.process.Stdin, p.process.Stdout, p.process.Stderr = theirs[0], theirs[1], theirs[2]
		p.process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		return p.process.Start()
	}
	switch err = run(path, words[1:]); {
	case errors.Is(err, syscall.ENOEXEC):
		// As for Java and execvp, a file with no #! line is a shell script. Its words stay as they are.
		return run("/bin/sh", slices.Concat([]string{path}, words[1:]))
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s is missing, or else the interpreter that its #! line names, as when that line ends in CRLF", words[0])
	}
	return err
}

func (p *program) closePipes() {
	channel.CloseAll([]*os.File{p.stdin.file, p.stdout.file, p.stderr.file})
}

// kill ends the program and all in its group.
func (p *program) kill() { _ = syscall.Kill(-p.process.Process.Pid, syscall.SIGKILL) }

func (p *program) supervise(forget func()) {
	defer close(p.done)
	defer p.closePipes()
	p.stdout.childrenWork = func() bool { return p.task.ctx.Err() == nil && tendGroup(p.process.Process.Pid) }
	outputRead, messagesRead := make(chan error), make(chan struct{})
	go func() {
		err := readBlocks(&p.stdout, blockSize, p.task.maxRecord, p.takeLines, func(line []byte) error { return p.task.refuseSize(len(line)) })
		if err != nil {
			p.kill()
		}
		outputRead <- err
	}()
	go func() {
		defer close(messagesRead)
		_ = readBlocks(&p.stderr, errorPipeSize, errorPipeSize, p.messages.take, p.messages.takePart) // Only a stray child's are lost.
	}()

	_ = p.process.Wait() // ProcessState has the outcome.
	failed := !p.process.ProcessState.Success() && p.task.exitFails
	patience := childPatience
	if failed || p.task.ctx.Err() != nil {
		p.kill()
		patience = 0
	}
	_ = p.stdin.file.Close() // A child may hold the other end, and never read.
	p.stdout.noteExit(patience)
	err := <-outputRead
	p.kill()
	forget()
	p.stderr.noteExit(0)
	<-messagesRead

	switch _, isExplained := errors.AsType[*protocol.Failure](err); {
	case p.task.ctx.Err() != nil:
		p.err = context.Cause(p.task.ctx)
	case isExplained:
		p.err = err
	case err != nil:
		p.err = p.failure(err.Error())
	case failed:
		p.err = p.failure(describeExit(p.process.ProcessState))
	case p.stdout.abandoned:
		// It might yet have written records, which Hadoop would have waited for.
		p.err = p.failure("the program exited, and left an idle process that holds its output open; " +
			"make it wait for its children, or send their output to /dev/null")
	default:
		p.task.awaited.Store(p.caller)
	}
}

func (p *program) takeLines(block []byte) error {
	p.task.beat()
	for len(block) > 0 {
		end := bytes.IndexByte(block, '\n')
		if end > p.task.maxRecord {
			return p.task.refuseSize(end)
		}
		if err := p.next.collect(p.output.cut(block[:end])); err != nil {
			return err
		}
		block = block[end+1:]
	}
	return nil
}

func (p *program) collect(key, value []byte) error {
	lines := p.pending
	if p.input.key {
		lines = append(lines, key...)
		if len(p.input.separator) == 1 {
			lines = append(lines, p.input.separator[0])
		} else {
			lines = append(lines, p.input.separator...)
		}
	}
	if p.input.value {
		lines = append(lines, value...)
	}
	if p.pending = append(lines, '\n'); len(p.pending) < blockSize {
		return nil
	}
	return p.flush()
}

// flush lets a program stop reading, as head does, so long as it then succeeds.
func (p *program) flush() error {
	lines := p.pending
	if p.pending = lines[:0]; !p.refused && p.stdin.write(lines, p.task.beat) == nil {
		return nil
	}
	p.refused = true
	<-p.done
	return p.err
}

func (p *program) finish() error {
	refusedEarly := p.refused
	if err := p.flush(); err != nil {
		return err
	}
	_ = p.stdin.file.Close()
	<-p.done
	if refusedEarly && p.err == nil {
		p.warn("ended before it had read all of its input")
	}
	return p.err
}

func (p *program) abort() {
	select {
	case <-p.done:
	default:
		p.kill()
		<-p.done
	}
}

func (p *program) warn(what string) {
	fmt.Fprintf(p.task.log, "warning: in %s, %q %s\n", p.task.request.Attempt, p.command, what)
}

func (p *program) failure(message string) error {
	return &protocol.Failure{Message: message, Stack: p.evidence()}
}

// evidence shows the command, and the end of its standard error.
func (p *program) evidence() string {
	return fmt.Sprintf("command: %s\n%s", p.command, cmp.Or(p.messages.tail(), "It printed nothing on standard error."))
}

func describeExit(state *os.ProcessState) string {
	status, _ := state.Sys().(syscall.WaitStatus)
	if !status.Signaled() {
		return fmt.Sprintf("the program exited with status %d", state.ExitCode())
	}
	text := fmt.Sprintf("the program was ended by signal %d (%s)", status.Signal(), status.Signal())
	if status.Signal() == syscall.SIGKILL {
		text += "; the system does that when memory runs out"
	}
	return text
}

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/hashicorp/go-plugin"

	"github.com/howdah/howdah/sdk"
)

// The job "scale" emits each line's length with the line, which it first repeats -p times.
var _ = program("scale", func() {
	times := sdk.NewParam("times", 1, "how often to repeat each line")
	sdk.Serve(sdk.Collect(sdk.Map(func(task *sdk.Task[int64, string], _ sdk.Ignored, line string) error {
		task.Emit(int64(len(line)), strings.Repeat(line, times.Get(task)))
		return nil
	})).Uses(times))
})

// The job "filed" writes each line to a named output.
var _ = program("filed", func() {
	lines := sdk.NewOutput[int64, string]("lines")
	sdk.Serve(sdk.MapOnly(sdk.Map(func(task *sdk.Task[int64, string], offset int64, line string) error {
		lines.Emit(task, offset, line)
		return nil
	})).Uses(lines))
})

// The job "hasty" waits for its goroutine's first emit, but not for the second.
var _ = program("hasty", func() {
	sdk.Serve(sdk.MapOnly(sdk.Map(func(task *sdk.Task[int64, string], offset int64, line string) error {
		first := make(chan struct{})
		go func() {
			task.Emit(offset, line)
			close(first)
			time.Sleep(100 * time.Millisecond)
			task.Emit(offset, line)
		}()
		<-first
		return nil
	})))
})

// The job "unfit" emits a type that no serialization accepts.
var _ = program("unfit", func() {
	sdk.Serve(sdk.Map(func(*sdk.Task[string, chan int], sdk.Ignored, string) error { panic("a task has started") }))
})

// The program "idle" never serves.
var _ = program("idle", func() { fmt.Println("nothing to do") })

// The job "future" speaks only a protocol that has yet to be written.
var _ = program("future", func() {
	os.Stdout = os.NewFile(3, "handshake")
	plugin.Serve(&plugin.ServeConfig{
		HandshakeConfig:  plugin.HandshakeConfig{MagicCookieKey: "WORK", MagicCookieValue: os.Getenv("WORK")},
		VersionedPlugins: map[int]plugin.PluginSet{999: {}},
	})
})

// "limited BYTES PROGRAM ARG..." runs a program on a disk where no file can grow past a size.
var _ = program("limited", func() {
	size, err := strconv.ParseUint(os.Args[1], 10, 64)
	if err == nil {
		err = syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: size, Max: size})
	}
	if err == nil {
		err = syscall.Exec(filepath.Join(os.Getenv("BIN"), os.Args[2]), os.Args[2:], os.Environ())
	}
	panic(err)
})

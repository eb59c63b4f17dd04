package cluster

import (
	"context"
	"fmt"
	"os"

	"github.com/howdah/howdah/internal/wire/entry"
	"github.com/howdah/howdah/plugins"
	"github.com/howdah/howdah/runtime/internal/engine/identity"
	"github.com/howdah/howdah/runtime/internal/schedule/yarn/container"
)

// ServeTask is for the howdah command alone. It runs a task and exits if YARN started this process
// in a task's container, and otherwise returns at once.
func ServeTask(process entry.Process) {
	if plugins.Hosted() { // The job of [DiagnoseRun] has the host start itself.
		identity.Serve()
	}
	if !container.IsLaunch(process.Args) {
		return
	}
	if err := container.Run(context.Background(), process.Args); err != nil {
		fmt.Fprintln(os.Stderr, "howdah:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

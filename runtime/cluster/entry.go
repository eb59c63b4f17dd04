package cluster

import (
	"context"
	"fmt"
	"os"

	"github.com/howdah/howdah/internal/entry"
	"github.com/howdah/howdah/runtime/internal/schedule/yarn/container"
)

func init() { entry.ServeTask = serveTask }

func serveTask() {
	if !container.IsLaunch(os.Args) {
		return
	}
	if err := container.Run(context.Background(), os.Args); err != nil {
		fmt.Fprintln(os.Stderr, "howdah:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

// Command graph is the diamond. Each task asks a test's leave at its first record, at a stage such as "mapping-2".
package main

import (
	"fmt"
	"time"

	"github.com/howdah/howdah/internal/test/diamond"
	"github.com/howdah/howdah/runtime/internal/test/securetest/testdata/gate"
	"github.com/howdah/howdah/sdk"
)

func main() {
	asked := false // On a cluster, each attempt is a process.
	sdk.Serve(diamond.Job(func(c *sdk.Context, step int, isMap bool) error {
		if asked {
			return nil
		}
		asked = true
		defer time.Sleep(gate.IdleTime)
		return gate.Reach(c, fmt.Sprint(map[bool]string{true: "mapping-", false: "reducing-"}[isMap], step))
	}).Uses(gate.Address))
}

// Package gate has a job's tasks ask a test's leave at each stage.
package gate

import (
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"github.com/howdah/howdah/sdk"
)

// Address is the parameter that the job must use.
var Address = sdk.NewParam("gate", "", "the test's address")

// IdleTime is how long a task should stay at work after a stage in its middle, for a late kill to find it.
const IdleTime = 600 * time.Millisecond

// Reach says where the task is and which processes run it, and waits until the test hangs up.
func Reach(c *sdk.Context, stage string) error {
	conn, err := net.Dial("tcp", Address.Get(c))
	if err != nil {
		return err
	}
	defer conn.Close()
	_, err = fmt.Fprintln(conn, stage, c.Attempt(), os.Getpid(), os.Getppid())
	for waiting := err == nil; waiting; c.Progress() {
		_ = conn.SetReadDeadline(time.Now().Add(time.Second))
		_, readErr := conn.Read(make([]byte, 1))
		waiting = errors.Is(readErr, os.ErrDeadlineExceeded)
	}
	return err
}

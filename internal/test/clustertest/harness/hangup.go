//go:build cluster

package harness

import (
	"os"
	"os/signal"
	"syscall"
)

// Programs that a test starts would inherit an ignored SIGHUP, as under nohup, but not a handled one.
func init() {
	if signal.Ignored(syscall.SIGHUP) {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
}

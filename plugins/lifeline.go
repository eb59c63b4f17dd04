package plugins

import (
	"io"
	"os"
	"syscall"

	"github.com/hashicorp/go-plugin"

	"github.com/howdah/howdah/internal/wire/boundary"
	"github.com/howdah/howdah/internal/wire/channel"
	"github.com/howdah/howdah/plugins/internal/rpc"
)

var hosted = os.Getenv(rpc.Handshake.MagicCookieKey) == rpc.Handshake.MagicCookieValue

// servesLater says that package jobtest started this process, and will serve from within a test.
var servesLater = os.Getenv(boundary.TestCallVariable) != ""

// Hosted reports whether a host started this process as its plugin. A driver or a test binary that
// is also its own job calls sdk.Serve if so.
func Hosted() bool { return hosted && !servesLater }

// This cannot wait for Serve: the job's own init functions may run for long, or start programs.
func init() {
	if !hosted {
		return
	}
	hideHost()
	for fd := rpc.HandshakeFD; fd < rpc.FirstLinkFD+channel.FileCount; fd++ {
		syscall.CloseOnExec(fd)
	}
	go dieWithHost(os.Getenv(plugin.EnvUnixSocketDir))
}

// hideHost keeps the programs that user code starts from taking themselves for plugins.
func hideHost() { _ = os.Unsetenv(rpc.Handshake.MagicCookieKey) }

// dieWithHost does what a host that was killed could not: it ends the job and all that it started.
func dieWithHost(socketDir string) {
	_, _ = io.Copy(io.Discard, inherit(rpc.LifelineFD))
	_ = os.RemoveAll(socketDir)
	_ = syscall.Kill(-os.Getpid(), syscall.SIGKILL) // The host made this process a group's leader.
	os.Exit(1)
}

func inherit(fd int) *os.File { return os.NewFile(uintptr(fd), "inherited from the host") }

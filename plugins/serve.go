package plugins

import (
	"context"
	"os"
	"sync"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"

	"github.com/howdah/howdah/internal/wire/boundary"
	"github.com/howdah/howdah/internal/wire/channel"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/plugins/internal/remote"
	"github.com/howdah/howdah/plugins/internal/rpc"
)

// Serve serves the host that started this process, until the host ends it or goes away.
func Serve(program boundary.Program) error {
	files := make([]*os.File, channel.FileCount)
	for i := range files {
		files[i] = inherit(rpc.FirstLinkFD + i)
	}
	link, err := channel.Join(files)
	if err != nil {
		return err
	}
	users := new(sync.WaitGroup)
	serveFormats(link, program, users)

	stdout, stderr := os.Stdout, os.Stderr
	os.Stdout = inherit(rpc.HandshakeFD)
	restore := sync.OnceFunc(func() {
		os.Stdout, os.Stderr = stdout, stderr
		hideHost()
	})
	if err := os.Setenv(rpc.Handshake.MagicCookieKey, rpc.Handshake.MagicCookieValue); err != nil {
		return err
	}
	plugin.Serve(&plugin.ServeConfig{
		HandshakeConfig:  rpc.Handshake,
		VersionedPlugins: rpc.Plugins(restoring{detached{program.Connect(link, boundary.Probe{}), users}, restore}),
		GRPCServer:       rpc.NewServer,
		Logger:           hclog.New(&hclog.LoggerOptions{Level: hclog.Error, Output: stderr}),
	})
	return nil
}

func serveFormats(link *channel.Link, program boundary.Program, servers *sync.WaitGroup) {
	servers.Go(func() { remote.Serve(link, link.InputFormats, channel.StageInputFormat, program) })
	servers.Go(func() { remote.Serve(link, link.OutputFormats, channel.StageOutputFormat, program) })
}

// restoring gives user code its real standard streams back at the host's first call. go-plugin
// relays them through gRPC, where the last lines before a crash would be lost.
type restoring struct {
	protocol.Control
	restore func()
}

func (r restoring) Describe(ctx context.Context, request protocol.DescribeRequest) (protocol.Description, error) {
	r.restore()
	return r.Control.Describe(ctx, request)
}

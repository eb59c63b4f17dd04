// Package rpc carries [protocol.Control] over go-plugin's gRPC connection.
//
// Both ends are Go, so the messages are gob. Unlike JSON or protobuf strings, gob keeps file names
// and settings that are not valid UTF-8.
package rpc

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"math"

	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
	"google.golang.org/grpc/encoding"

	"github.com/howdah/howdah/internal/wire/channel"
	"github.com/howdah/howdah/internal/wire/protocol"
)

const (
	// PluginName is the one plugin that a job binary serves.
	PluginName  = "job"
	serviceName = "howdah.v1.Job"
)

// Handshake tells a job binary that a host started it.
var Handshake = plugin.HandshakeConfig{MagicCookieKey: "HOWDAH_PLUGIN", MagicCookieValue: "job"}

// The descriptors that a plugin inherits. The link's files follow.
const (
	// HandshakeFD takes go-plugin's first line, so that standard output is free for user code.
	HandshakeFD = 3 + iota
	// LifelineFD reaches its end when the host has gone.
	LifelineFD
	FirstLinkFD
)

// Plugins returns the protocol versions that this build speaks. A host passes a nil control.
func Plugins(control protocol.Control) map[int]plugin.PluginSet {
	return map[int]plugin.PluginSet{protocol.Version: {PluginName: &jobPlugin{control: control}}}
}

// NewServer makes the plugin's gRPC server.
func NewServer(options []grpc.ServerOption) *grpc.Server {
	return grpc.NewServer(append(options, grpc.MaxRecvMsgSize(math.MaxInt32))...)
}

type jobPlugin struct {
	plugin.NetRPCUnsupportedPlugin
	control protocol.Control
}

func (p *jobPlugin) GRPCServer(_ *plugin.GRPCBroker, server *grpc.Server) error {
	server.RegisterService(&grpc.ServiceDesc{ServiceName: serviceName, Methods: []grpc.MethodDesc{
		method("Describe", p.control.Describe),
		method("Check", p.control.Check),
		method("RunTask", p.control.RunTask),
		method("Render", p.control.Render),
	}}, nil)
	return nil
}

func (*jobPlugin) GRPCClient(_ context.Context, _ *plugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return client{conn}, nil
}

// A reply keeps the plugin's errors apart from gRPC's, which all mean that the plugin has gone.
type reply[Result any] struct {
	Result Result
	Error  string
}

func method[Request, Result any](name string, serve func(context.Context, Request) (Result, error)) grpc.MethodDesc {
	handler := func(_ any, ctx context.Context, decode func(any) error, _ grpc.UnaryServerInterceptor) (any, error) { //nolint:revive // gRPC's signature.
		var request Request
		if err := decode(&request); err != nil {
			return nil, err
		}
		result, err := serve(ctx, request)
		answer := reply[Result]{Result: result}
		if err != nil {
			answer.Error = err.Error()
		}
		return &answer, nil
	}
	return grpc.MethodDesc{MethodName: name, Handler: handler}
}

func call[Result, Request any](ctx context.Context, c client, name string, request Request) (Result, error) {
	var answer reply[Result]
	err := c.conn.Invoke(ctx, "/"+serviceName+"/"+name, &request, &answer, grpc.CallContentSubtype(gobCodec{}.Name()))
	switch {
	case ctx.Err() != nil:
		return answer.Result, context.Cause(ctx)
	case err != nil:
		return answer.Result, errors.Join(channel.ErrClosed, err)
	case answer.Error != "":
		return answer.Result, errors.New(answer.Error)
	}
	return answer.Result, nil
}

type client struct{ conn *grpc.ClientConn }

func (c client) Describe(ctx context.Context, r protocol.DescribeRequest) (protocol.Description, error) {
	return call[protocol.Description](ctx, c, "Describe", r)
}

func (c client) Check(ctx context.Context, r protocol.CheckRequest) (protocol.CheckResult, error) {
	return call[protocol.CheckResult](ctx, c, "Check", r)
}

func (c client) RunTask(ctx context.Context, r protocol.TaskRequest) (protocol.TaskResult, error) {
	return call[protocol.TaskResult](ctx, c, "RunTask", r)
}

func (c client) Render(ctx context.Context, r protocol.RenderRequest) (protocol.RenderResult, error) {
	return call[protocol.RenderResult](ctx, c, "Render", r)
}

func init() { encoding.RegisterCodec(gobCodec{}) }

type gobCodec struct{}

func (gobCodec) Name() string { return "howdah-gob" }

func (gobCodec) Marshal(message any) ([]byte, error) {
	var buffer bytes.Buffer
	err := gob.NewEncoder(&buffer).Encode(message)
	return buffer.Bytes(), err
}

func (gobCodec) Unmarshal(data []byte, message any) error {
	return gob.NewDecoder(bytes.NewReader(data)).Decode(message)
}

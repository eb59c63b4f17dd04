package ipctest

import (
	"encoding/binary"
	"io"
	"net"
	"sync"
	"testing"

	"github.com/howdah/howdah/runtime/internal/hadoop/pb"
	"github.com/howdah/howdah/runtime/internal/hadoop/rpcwire"
)

// A Call is a request to the protobuf engine.
type Call struct {
	rpcwire.Request
	Method string
	Body   []byte
	// User is the effective user of the connection.
	User string
}

// A Reply is what a fake server does about a call.
type Reply struct {
	Body []byte
	// Class and Message, if set, make the reply an exception.
	Class, Message string
	HangUp         bool
}

// Serve runs an RPC server without security until the test ends, and returns its address. Calls
// are handled concurrently.
func Serve(t testing.TB, handle func(Call) Reply) string {
	return Listen(t, func(conn net.Conn) { serve(conn, handle) })
}

func serve(conn net.Conn, handle func(Call) Reply) {
	var handlers sync.WaitGroup
	defer handlers.Wait()
	_, err := io.ReadFull(conn, make([]byte, len("hrpc")+3))
	var caller rpcwire.Context
	for err == nil {
		call := Call{User: caller.User.Effective}
		var body []byte
		if body, err = readRequest(conn, &call.Request); err != nil {
			return
		}
		switch call.CallID {
		case rpcwire.SASLCallID:
			_, err = conn.Write(Frame(call.CallID, Reply{Body: pb.Marshal(rpcwire.SASL{State: rpcwire.SASLSuccess})}))
		case rpcwire.ContextCallID:
			_, err = pb.CutInto(body, &caller)
		default:
			var header rpcwire.Call
			body, _ = pb.CutInto(body, &header)
			if call.Body, _, err = pb.Cut(body); err != nil {
				return
			}
			call.Method = header.Method
			handlers.Go(func() {
				if reply := handle(call); reply.HangUp {
					conn.Close()
				} else {
					_, _ = conn.Write(Frame(call.CallID, reply))
				}
			})
		}
	}
}

func readRequest(r io.Reader, header *rpcwire.Request) (body []byte, err error) {
	var size uint32
	if err := binary.Read(r, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	frame := make([]byte, size)
	if _, err := io.ReadFull(r, frame); err != nil {
		return nil, err
	}
	return pb.CutInto(frame, header)
}

// Frame encodes the response to a call.
func Frame(callID int32, reply Reply) []byte {
	header := rpcwire.Response{CallID: int64(uint32(callID))}
	if reply.Class == "" {
		return rpcwire.Frame(header, pb.Delimit(reply.Body))
	}
	const applicationError = 1
	header.Status, header.Class, header.Message, header.Detail = rpcwire.StatusError, reply.Class, reply.Message, applicationError
	return rpcwire.Frame(header, nil)
}

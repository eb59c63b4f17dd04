package ipctest

import (
	"encoding/binary"
	"io"
	"net"
	"sync"
	"testing"

	"github.com/howdah/howdah/runtime/internal/hadoop/pb"
)

// A Call is a request to the protobuf engine.
type Call struct {
	Method      string
	Request     pb.Message
	ID, Retries int64
	// User is the effective user of the connection.
	User string
}

// A Reply is what a fake server does about a call.
type Reply struct {
	Body pb.Builder
	// Class and Message, if set, make the reply an exception.
	Class, Message string
	HangUp         bool
}

// Serve runs an RPC server without security until the test ends, and returns its address. Calls
// are handled concurrently.
func Serve(t testing.TB, handle func(Call) Reply) string {
	return Listen(t, func(conn net.Conn) {
		var handlers sync.WaitGroup
		defer handlers.Wait()
		if _, err := io.ReadFull(conn, make([]byte, len("hrpc")+3)); err != nil {
			return
		}
		user := ""
		for {
			var size uint32
			if binary.Read(conn, binary.BigEndian, &size) != nil {
				return
			}
			frame := make([]byte, size)
			if _, err := io.ReadFull(conn, frame); err != nil {
				return
			}
			header, rest := pb.CutDelimited(frame)
			first, rest := pb.CutDelimited(rest)
			request, _ := pb.CutDelimited(rest)
			const saslCallID, contextCallID = -33, -3
			switch id := header.Sint(3); id {
			case saslCallID:
				_, _ = conn.Write(Frame(id, Reply{Body: pb.Builder{}.Int(2, 0)})) // Success, with no SASL.
			case contextCallID:
				user = first.Message(2).String(1)
			default:
				call := Call{Method: first.String(1), Request: request, ID: id, Retries: header.Sint(5), User: user}
				handlers.Go(func() {
					if reply := handle(call); reply.HangUp {
						conn.Close()
					} else {
						_, _ = conn.Write(Frame(id, reply))
					}
				})
			}
		}
	})
}

// Frame encodes the response to a call.
func Frame(callID int64, reply Reply) []byte {
	header := pb.Builder{}.Uint(1, uint64(uint32(callID)))
	var frame []byte
	if reply.Class == "" {
		frame = pb.AppendDelimited(nil, header.Int(2, 0), reply.Body)
	} else {
		frame = pb.AppendDelimited(nil, header.Int(2, 1).String(4, reply.Class).String(5, reply.Message).Int(6, 1))
	}
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(frame))), frame...)
}

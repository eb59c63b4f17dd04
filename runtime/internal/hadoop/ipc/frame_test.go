package ipc

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"github.com/howdah/howdah/runtime/internal/hadoop/ipc/ipctest"
	"github.com/howdah/howdah/runtime/internal/hadoop/pb"
	"github.com/howdah/howdah/runtime/internal/hadoop/rpcwire"
)

type clearLayer struct{}

func (clearLayer) Wrap(message []byte) ([]byte, error) { return message, nil }
func (clearLayer) Unwrap(token []byte) ([]byte, error) { return token, nil }

func wrapped(data []byte) []byte {
	return ipctest.Frame(rpcwire.SASLCallID, ipctest.Reply{Body: pb.Marshal(rpcwire.SASL{State: rpcwire.SASLWrap, Token: data})})
}

func TestWrappedStream(t *testing.T) {
	frame := ipctest.Frame(7, ipctest.Reply{Body: pb.Marshal(pb.Wrap(42))})
	stream := &wrappedStream{r: bytes.NewReader(append(wrapped(frame[:3]), wrapped(frame[3:])...)), layer: clearLayer{}}
	if reply, err := readResponse(stream); err != nil || reply.callID != 7 {
		t.Errorf("a response in two wraps read as %+v, %v", reply, err)
	}
	for _, bare := range [][]byte{frame, ipctest.Frame(7, ipctest.Reply{Class: "java.io.FileNotFoundException"})} {
		_, err := readResponse(&wrappedStream{r: bytes.NewReader(bare), layer: clearLayer{}})
		if err == nil || IsClass(err, "FileNotFoundException") {
			t.Errorf("an unprotected response gave %v", err)
		}
	}
}

func TestWritableStrings(t *testing.T) {
	for text, want := range map[string]string{
		"aé":                        "\x00\x03aé",
		"\xff":                      "\x00\x03\ufffd",
		"😀":                         "\x00\x06\xed\xa0\xbd\xed\xb8\x80",
		strings.Repeat("€", 30_000): "\xff\xff" + strings.Repeat("€", 21845),
	} {
		if got := string(appendString(nil, text)); got != want {
			t.Errorf("%.9q is %.20x", text, got)
		}
	}
}

func TestWritableResults(t *testing.T) {
	if r := parseResult(append(appendString(nil, "long"), 0, 0, 0, 0, 0, 0, 0, 21)); r.Class != "long" || r.Int64() != 21 {
		t.Errorf("a long read as %+v", r)
	}
	if r := parseResult(WritableObject("a.Base", "a.Derived", []byte{1})); r.Class != "a.Derived" || !r.Bool() {
		t.Errorf("a Writable read as %+v", r)
	}
	if r := parseResult(NullObject("void")); r.Class != "" || r.Err() != nil {
		t.Errorf("void read as %+v", r)
	}
}

func FuzzResponses(f *testing.F) {
	offers := pb.Marshal(rpcwire.SASL{State: rpcwire.SASLNegotiate, Offers: []rpcwire.Offer{{Method: methodToken, Protocol: []byte{}}}})
	for _, reply := range []ipctest.Reply{{Body: offers}, {Class: "a.B$C", Message: "x\n\tat y"}, {Body: NullObject("void")}} {
		frame := ipctest.Frame(rpcwire.SASLCallID, reply)
		f.Add(frame)
		f.Add(wrapped(frame))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, r := range []io.Reader{bytes.NewReader(data), &wrappedStream{r: bytes.NewReader(data), layer: clearLayer{}}} {
			reply, err := readResponse(r)
			if err != nil {
				continue
			}
			if len(reply.body) >= len(data) || reply.err != nil && strings.ContainsAny(reply.err.Error(), "\n\x1b") {
				t.Errorf("read %+v from %d bytes", reply, len(data))
			}
			parseResult(reply.body)
		}
		message, _ := readSASL(bytes.NewReader(data))
		for _, o := range message.Offers {
			var echo rpcwire.SASL
			if err := pb.Unmarshal(pb.Marshal(initiate(o)), &echo); err != nil || (echo.Offers[0].Protocol == nil) != (o.Protocol == nil) {
				t.Errorf("the offer %+v is echoed wrongly", o)
			}
		}
	})
}

// Package rpcwire has the messages of Hadoop's RPC layer, from RpcHeader.proto,
// IpcConnectionContext.proto and ProtobufRpcEngine.proto.
//
//	connection: "hrpc" 09 00 df, a SASL exchange, the Context, then calls
//	request:    i32 length, delimited Request, body: for protobuf a delimited Call and a delimited message
//	response:   i32 length, delimited Response, body
package rpcwire

import (
	"encoding/binary"

	"github.com/howdah/howdah/runtime/internal/hadoop/pb"
)

// The engines, the IDs of what is not a call, and the statuses of a response.
const (
	KindWritable, KindProtobuf              = 1, 2
	ContextCallID, SASLCallID               = -3, -33
	StatusSuccess, StatusError, StatusFatal = 0, 1, 2
)

// A Request heads all that a client sends.
type Request struct {
	Kind      int    `pb:"1"`
	Operation int    `pb:"2"`
	CallID    int32  `pb:"3,zigzag"`
	ClientID  []byte `pb:"4"`
	Retries   int32  `pb:"5,zigzag"`
}

// A Call names a method of the protobuf engine.
type Call struct {
	Method   string `pb:"1"`
	Protocol string `pb:"2"`
	Version  int    `pb:"3"`
}

// A Response heads all that a server sends. Its CallID is the request's as a uint32.
type Response struct {
	CallID  int64  `pb:"1"`
	Status  int    `pb:"2"`
	Class   string `pb:"4,optional"`
	Message string `pb:"5,optional"`
	Detail  int    `pb:"6,optional"`
}

// A Context says who is calling.
type Context struct {
	User struct {
		Effective string `pb:"1,optional"`
		Real      string `pb:"2,optional"`
	} `pb:"2"`
	Protocol string `pb:"3"`
}

// The states of a SASL message.
const (
	SASLSuccess = iota
	SASLNegotiate
	SASLInitiate
	SASLChallenge
	SASLResponse
	SASLWrap
)

// A SASL is a step of a login, or a piece of a protected stream.
type SASL struct {
	State  int     `pb:"2"`
	Token  []byte  `pb:"3,optional"`
	Offers []Offer `pb:"4"`
}

// An Offer is one way to log in. A client chooses it by sending it back without its challenge. The
// server compares whole messages, so an empty field differs from an absent one.
type Offer struct {
	Method    string `pb:"1"`
	Mechanism string `pb:"2"`
	Protocol  []byte `pb:"3,optional"`
	ServerID  []byte `pb:"4,optional"`
	Challenge []byte `pb:"5,optional"`
}

// Frame encodes a request or a response.
func Frame[Header Request | Response](header Header, body []byte) []byte {
	head := pb.Delimit(pb.Marshal(header))
	return append(append(binary.BigEndian.AppendUint32(nil, uint32(len(head)+len(body))), head...), body...)
}

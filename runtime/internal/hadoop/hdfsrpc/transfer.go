package hdfsrpc

import "github.com/howdah/howdah/runtime/internal/hadoop/security"

// The messages in this file are those of datatransfer.proto, which travel to a DataNode's data port.

// TransferVersion starts every request, in two bytes. One for the operation follows.
const TransferVersion = 28

// The operations.
const OpWrite, OpRead, OpCopy = 80, 81, 86

// The statuses of an OpReply or an Ack.
const (
	StatusSuccess    = 0
	StatusError      = 1
	StatusBadToken   = 5
	StatusChecksumOK = 6
	StatusRestarting = 8
)

// The stages at which a WriteOp can open a pipeline.
const StageResume, StageClose, StageCreate = 3, 5, 6

// The types of a Checksum.
const ChecksumNone, ChecksumCRC32, ChecksumCRC32C = 0, 1, 2

// An OpHeader says who wants which block.
type OpHeader struct {
	Access `pb:"1"`
	Client string `pb:"2"`
}

// An Access is a block and the right to use it.
type Access struct {
	Block BlockID        `pb:"1"`
	Token security.Token `pb:"2"`
}

// A ReadOp asks for a range of a block.
type ReadOp struct {
	OpHeader `pb:"1"`
	Offset   int64 `pb:"2"`
	Length   int64 `pb:"3"`
}

// A WriteOp opens a pipeline from the DataNode that gets it through Targets. Unless it creates the
// block, the replicas must have between Acked and Sent bytes, and take the new Generation.
type WriteOp struct {
	OpHeader           `pb:"1"`
	Targets            []DataNode `pb:"2"`
	Stage              int        `pb:"4"`
	PipelineSize       int        `pb:"5"`
	Acked              int64      `pb:"6"`
	Sent               int64      `pb:"7"`
	Generation         uint64     `pb:"8"`
	Checksum           Checksum   `pb:"9"`
	StorageType        int        `pb:"11"`
	TargetStorageTypes []int      `pb:"12"`
	StorageID          string     `pb:"16,optional"`
	TargetStorageIDs   []string   `pb:"17"`
}

// A CopyOp has a DataNode copy its replica of an unfinished block to another.
type CopyOp struct {
	OpHeader           `pb:"1"`
	Targets            []DataNode `pb:"2"`
	TargetStorageTypes []int      `pb:"3"`
	TargetStorageIDs   []string   `pb:"4"`
}

// A Checksum covers each chunk of so many bytes.
type Checksum struct {
	Type       int `pb:"1"`
	ChunkBytes int `pb:"2"`
}

// An OpReply answers an operation.
type OpReply struct {
	Status int `pb:"1"`
	// BadLink is the IP address and port of a DataNode further down a pipeline that failed.
	BadLink string     `pb:"2,optional"`
	Read    *ReadStart `pb:"4"`
	Message string     `pb:"5,optional"`
}

// A ReadStart says that packets follow from Offset, which is the start of a chunk.
type ReadStart struct {
	Checksum Checksum `pb:"1"`
	Offset   int64    `pb:"2"`
}

// An Ack answers a packet, with a status from each DataNode of a pipeline up to the first that failed.
type Ack struct {
	Sequence int64 `pb:"1,zigzag"`
	Statuses []int `pb:"2"`
}

// A Handshake is one message of the SASL exchange that may come before an operation.
type Handshake struct {
	Status  int      `pb:"1"`
	Payload []byte   `pb:"2,optional"`
	Message string   `pb:"3,optional"`
	Ciphers []Cipher `pb:"4"`
}

// The statuses of a Handshake.
const HandshakeOK, HandshakeUnknownKey = 0, 1

// A Cipher is offered without keys, and granted with them. In and Out are as the DataNode sees them.
type Cipher struct {
	Suite  int    `pb:"1"`
	InKey  []byte `pb:"2,optional"`
	InIV   []byte `pb:"3,optional"`
	OutKey []byte `pb:"4,optional"`
	OutIV  []byte `pb:"5,optional"`
}

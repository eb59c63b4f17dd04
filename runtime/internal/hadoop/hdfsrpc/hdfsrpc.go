// Package hdfsrpc declares the calls that a client makes to HDFS. Field numbers are those of Hadoop`s
// hdfs.proto, ClientNamenodeProtocol.proto and ClientDatanodeProtocol.proto.
package hdfsrpc

import (
	"github.com/howdah/howdah/runtime/internal/hadoop/pb"
	"github.com/howdah/howdah/runtime/internal/hadoop/security"
)

// The calls to a NameNode. A nil reply says that there is no such thing.
const (
	GetServerDefaults  pb.Method[pb.Empty, pb.Only[Defaults]]               = "getServerDefaults"
	GetFileInfo        pb.Method[pb.Only[string], pb.Only[*Status]]         = "getFileInfo"
	GetListing         pb.Method[ListRequest, pb.Only[*Listing]]            = "getListing"
	GetBlockLocations  pb.Method[LocateRequest, pb.Only[*Locations]]        = "getBlockLocations"
	Mkdirs             pb.Method[MkdirsRequest, pb.Only[bool]]              = "mkdirs"
	SetPermission      pb.Method[ChmodRequest, pb.Empty]                    = "setPermission"
	Rename             pb.Method[RenameRequest, pb.Empty]                   = "rename2"
	Delete             pb.Method[DeleteRequest, pb.Only[bool]]              = "delete"
	Create             pb.Method[CreateRequest, pb.Only[*Status]]           = "create"
	AddBlock           pb.Method[AddBlockRequest, pb.Only[Block]]           = "addBlock"
	Complete           pb.Method[CompleteRequest, pb.Only[bool]]            = "complete"
	GetDelegationToken pb.Method[pb.Only[string], pb.Only[*security.Token]] = "getDelegationToken"
)

// GetReplicaVisibleLength is a call to a DataNode.
const GetReplicaVisibleLength pb.Method[pb.Only[BlockID], pb.Only[int64]] = "getReplicaVisibleLength"

// Defaults are the NameNode's settings for clients.
type Defaults struct {
	BlockSize        int64  `pb:"1"`
	Replication      int64  `pb:"4"`
	EncryptsTransfer bool   `pb:"6"`
	KeyProvider      string `pb:"9,optional"`
	Rest             []byte `pb:"rest"`
}

// A Permission holds the bits of a mode, as in Unix.
type Permission = pb.Only[uint32]

// The types and flags of a Status.
const (
	TypeFolder, TypeFile           = 1, 2
	FlagACL, FlagEncrypted, FlagEC = 1, 2, 4
)

// A Status describes a file or folder. It has a Name only in the listing of its parent.
type Status struct {
	Type          int        `pb:"1"`
	Name          string     `pb:"2"`
	Size          int64      `pb:"3"`
	Permission    Permission `pb:"4"`
	Owner         string     `pb:"5"`
	Group         string     `pb:"6"`
	ModMillis     int64      `pb:"7"`
	AccessMillis  int64      `pb:"8"`
	Replication   int        `pb:"10,optional"`
	BlockSize     int64      `pb:"11,optional"`
	FileID        uint64     `pb:"13,optional"`
	Encryption    []byte     `pb:"15,optional"`
	StoragePolicy int        `pb:"16,optional"`
	Coding        *Coding    `pb:"17"`
	Flags         uint32     `pb:"18,optional"`
	Rest          []byte     `pb:"rest"`
}

// A Coding is an erasure coding policy. Those built into Hadoop have only an ID.
type Coding struct {
	Name      string  `pb:"1,optional"`
	Schema    *Schema `pb:"2"`
	CellBytes int64   `pb:"3,optional"`
	ID        int     `pb:"4"`
}

// A Schema is a code, and how many blocks of each kind it has.
type Schema struct {
	Codec  string `pb:"1"`
	Data   int    `pb:"2"`
	Parity int    `pb:"3"`
}

// A ListRequest asks for the page of children that follows the name After.
type ListRequest struct {
	Path          string `pb:"1"`
	After         string `pb:"2"`
	NeedLocations bool   `pb:"3"`
}

// A Listing is a page of children.
type Listing struct {
	Entries   []Status `pb:"1"`
	Remaining int      `pb:"2"`
}

// A LocateRequest asks for the blocks that hold a range of a file.
type LocateRequest struct {
	Path   string `pb:"1"`
	Offset int64  `pb:"2"`
	Length int64  `pb:"3"`
}

// Locations are some blocks of a file, and its last.
type Locations struct {
	FileSize     int64   `pb:"1"`
	Blocks       []Block `pb:"2"`
	Open         bool    `pb:"3"`
	Last         *Block  `pb:"4"`
	LastComplete bool    `pb:"5"`
	Encryption   []byte  `pb:"6,optional"`
	Coding       *Coding `pb:"7"`
}

// A Block is a part of a file, and the DataNodes that hold it.
type Block struct {
	BlockID `pb:"1"`
	Offset  int64          `pb:"2"`
	Nodes   []DataNode     `pb:"3"`
	Corrupt bool           `pb:"4"`
	Token   security.Token `pb:"5"`
	// Each of these lists has an item for each of Nodes. Only a block group has the last two.
	StorageTypes []int            `pb:"7"`
	StorageIDs   []string         `pb:"8"`
	Indices      []byte           `pb:"9,optional"`
	Tokens       []security.Token `pb:"10"`
	Rest         []byte           `pb:"rest"`
}

// End returns the offset in the file at which the block ends.
func (b Block) End() int64 { return b.Offset + b.Length }

// A BlockID names a block, and gives its length.
type BlockID struct {
	Pool       string `pb:"1"`
	ID         uint64 `pb:"2"`
	Generation uint64 `pb:"3"`
	Length     int64  `pb:"4"`
}

// A DataNode describes a server of blocks.
type DataNode struct {
	NodeID `pb:"1"`
	Rest   []byte `pb:"rest"`
}

// A NodeID says where a DataNode is.
type NodeID struct {
	IP           string `pb:"1"`
	Host         string `pb:"2"`
	UUID         string `pb:"3"`
	TransferPort int    `pb:"4"`
	WebPort      int    `pb:"5"`
	RPCPort      int    `pb:"6"`
	Rest         []byte `pb:"rest"`
}

// A MkdirsRequest makes a folder. The default ACL of its parent applies to Unmasked.
type MkdirsRequest struct {
	Path     string     `pb:"1"`
	Masked   Permission `pb:"2"`
	Parents  bool       `pb:"3"`
	Unmasked Permission `pb:"4"`
}

// A ChmodRequest sets permissions.
type ChmodRequest struct {
	Path       string     `pb:"1"`
	Permission Permission `pb:"2"`
}

// A RenameRequest moves a file or folder.
type RenameRequest struct {
	From    string `pb:"1"`
	To      string `pb:"2"`
	Replace bool   `pb:"3"`
}

// A DeleteRequest removes a file or folder.
type DeleteRequest struct {
	Path      string `pb:"1"`
	Recursive bool   `pb:"2"`
}

// A CreateRequest makes a file, and gives its lease to Client.
type CreateRequest struct {
	Path           string     `pb:"1"`
	Masked         Permission `pb:"2"`
	Client         string     `pb:"3"`
	Flags          int        `pb:"4"`
	Parents        bool       `pb:"5"`
	Replication    int64      `pb:"6"`
	BlockSize      int64      `pb:"7"`
	CryptoVersions []int      `pb:"8"`
	Unmasked       Permission `pb:"9"`
}

// An AddBlockRequest ends the previous block of a file, and begins another.
type AddBlockRequest struct {
	Path     string     `pb:"1"`
	Client   string     `pb:"2"`
	Previous *BlockID   `pb:"3"`
	Excluded []DataNode `pb:"4"`
	FileID   uint64     `pb:"5,optional"`
}

// A CompleteRequest closes a file. The reply is false until the last block is replicated.
type CompleteRequest struct {
	Path   string   `pb:"1"`
	Client string   `pb:"2"`
	Last   *BlockID `pb:"3"`
	FileID uint64   `pb:"4,optional"`
}

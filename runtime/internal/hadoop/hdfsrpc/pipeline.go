package hdfsrpc

import "github.com/howdah/howdah/runtime/internal/hadoop/pb"

// The calls by which a client keeps a file open, mends its blocks, and reaches DataNodes.
const (
	RenewLease             pb.Method[pb.Only[string], pb.Empty]      = "renewLease"
	AbandonBlock           pb.Method[AbandonRequest, pb.Empty]       = "abandonBlock"
	GetAdditionalDatanode  pb.Method[AddNodeRequest, pb.Only[Block]] = "getAdditionalDatanode"
	UpdateBlockForPipeline pb.Method[RestampRequest, pb.Only[Block]] = "updateBlockForPipeline"
	UpdatePipeline         pb.Method[PipelineRequest, pb.Empty]      = "updatePipeline"
	ReportBadBlocks        pb.Method[pb.Only[[]Block], pb.Empty]     = "reportBadBlocks"
	GetDataEncryptionKey   pb.Method[pb.Empty, pb.Only[*WireKey]]    = "getDataEncryptionKey"
	SetErasureCodingPolicy pb.Method[PolicyRequest, pb.Empty]        = "setErasureCodingPolicy"
)

// An AbandonRequest takes back the last block of a file.
type AbandonRequest struct {
	Block  BlockID `pb:"1"`
	Path   string  `pb:"2"`
	Client string  `pb:"3"`
	FileID uint64  `pb:"4,optional"`
}

// An AddNodeRequest asks for more DataNodes for a block. The reply has them and the existing ones, in a new order.
type AddNodeRequest struct {
	Path       string     `pb:"1"`
	Block      BlockID    `pb:"2"`
	Existing   []DataNode `pb:"3"`
	Excluded   []DataNode `pb:"4"`
	Count      int        `pb:"5"`
	Client     string     `pb:"6"`
	StorageIDs []string   `pb:"7"`
	FileID     uint64     `pb:"8,optional"`
}

// A RestampRequest asks for a new generation of a block, and tokens. Replicas that do not get it are stale.
type RestampRequest struct {
	Block  BlockID `pb:"1"`
	Client string  `pb:"2"`
}

// A PipelineRequest says which DataNodes have the new generation of a block.
type PipelineRequest struct {
	Client     string   `pb:"1"`
	Old        BlockID  `pb:"2"`
	New        BlockID  `pb:"3"`
	Nodes      []NodeID `pb:"4"`
	StorageIDs []string `pb:"5"`
}

// NoNode holds the place, in a PipelineRequest, of a block of a group that no DataNode has.
var NoNode = NodeID{IP: "null", Host: "null", UUID: "null"}

// A WireKey opens DataNodes that encrypt their connections.
type WireKey struct {
	ID     uint32 `pb:"1"`
	Pool   string `pb:"2"`
	Nonce  []byte `pb:"3"`
	Key    []byte `pb:"4"`
	Expiry int64  `pb:"5"`
}

// A PolicyRequest gives a folder an erasure coding policy.
type PolicyRequest struct {
	Path string `pb:"1"`
	Name string `pb:"2"`
}

// A Place is where a replica is: a DataNode, and one of its disks.
type Place struct {
	DataNode
	StorageType int
	StorageID   string
}

// StorageDisk is the usual type of storage.
const StorageDisk = 1

// Places returns where the replicas of a block are.
func (b Block) Places() []Place {
	places := make([]Place, len(b.Nodes))
	for i, node := range b.Nodes {
		places[i] = Place{DataNode: node, StorageType: StorageDisk}
		if i < len(b.StorageTypes) {
			places[i].StorageType = b.StorageTypes[i]
		}
		if i < len(b.StorageIDs) {
			places[i].StorageID = b.StorageIDs[i]
		}
	}
	return places
}

// Unzip returns the parts of some places as messages list them.
func Unzip(places []Place) (nodes []DataNode, storageTypes []int, storageIDs []string) {
	for _, p := range places {
		nodes, storageTypes, storageIDs = append(nodes, p.DataNode), append(storageTypes, p.StorageType), append(storageIDs, p.StorageID)
	}
	return nodes, storageTypes, storageIDs
}

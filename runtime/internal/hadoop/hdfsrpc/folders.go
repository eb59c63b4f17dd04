package hdfsrpc

import "github.com/howdah/howdah/runtime/internal/hadoop/pb"

// The calls that ask a NameNode what was set on a folder. Field numbers are also those of
// encryption.proto, acl.proto and xattr.proto.
const (
	GetZone     pb.Method[pb.Only[string], pb.Only[*Zone]]               = "getEZForPath"
	GetQuota    pb.Method[pb.Only[string], pb.Only[Quota]]               = "getQuotaUsage"
	GetACL      pb.Method[pb.Only[string], pb.Only[ACL]]                 = "getAclStatus"
	ListXAttrs  pb.Method[pb.Only[string], pb.Only[[]ExtendedAttribute]] = "listXAttrs"
	CheckAccess pb.Method[AccessRequest, pb.Empty]                       = "checkAccess"
)

// FlagSnapshots is in the Status of a folder that allows snapshots.
const FlagSnapshots = 8

// A Zone is a folder below which files are encrypted under one key.
type Zone struct {
	ID      int64  `pb:"1"`
	Path    string `pb:"2"`
	Suite   int    `pb:"3"`
	Version int    `pb:"4"`
	KeyName string `pb:"5"`
}

// The one cipher suite and the one way of using it that Howdah knows.
const SuiteAESCTR, VersionZones = 2, 2

// FileEncryption is what the Encryption of a Status or of Locations holds.
type FileEncryption struct {
	Suite   int `pb:"1"`
	Version int `pb:"2"`
	// SealedKey is the file's own key, encrypted under that version of the zone's.
	SealedKey  []byte `pb:"3"`
	IV         []byte `pb:"4"`
	KeyName    string `pb:"5"`
	KeyVersion string `pb:"6"`
}

// A Quota has a folder's limits, each of which is negative if it is not set.
type Quota struct {
	Names  int64                `pb:"2"`
	Bytes  int64                `pb:"4"`
	ByType pb.Only[[]TypeQuota] `pb:"5"`
}

// A TypeQuota limits one type of storage.
type TypeQuota struct {
	Bytes int64 `pb:"2"`
}

// An ACL has the entries that a mode cannot express.
type ACL struct {
	Entries []ACLEntry `pb:"4"`
}

// An ACLEntry grants access. A Default one is handed down to what is made in the folder.
type ACLEntry struct {
	Type    int    `pb:"1"`
	Default bool   `pb:"2"`
	Access  int    `pb:"3"`
	Name    string `pb:"4,optional"`
}

// An ExtendedAttribute is a user's note on a file or folder.
type ExtendedAttribute struct {
	Name string `pb:"2"`
}

// An AccessRequest fails unless the user has the Access, in the three bits of a mode.
type AccessRequest struct {
	Path   string `pb:"1"`
	Access int    `pb:"2"`
}

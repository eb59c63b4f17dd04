package hdfs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc"
	"github.com/howdah/howdah/runtime/internal/hadoop/pb"
	"github.com/howdah/howdah/runtime/internal/hadoop/security"
)

const defaultPort = "8020"

// A namenode is the client of one NameNode or name service.
type namenode struct {
	*ipc.Client
	identity *security.Identity
	settings formats.Settings
	site     site
	closed   context.Context

	defaults atomic.Pointer[serverDefaults]
	// unreachable maps the address of a DataNode to its shunned.
	unreachable sync.Map
}

func findServer(authority string, settings formats.Settings) (ipc.Server, error) {
	server := ipc.Server{
		Name:         "the NameNode",
		Protocol:     "org.apache.hadoop.hdfs.protocol.ClientProtocol",
		TokenKind:    security.HDFSTokenKind,
		PrincipalKey: "dfs.namenode.kerberos.principal",
		// The submitter has used the address already, and a task that gave up on a restarting
		// NameNode would spend all its attempts in seconds.
		Known: os.Getenv("CONTAINER_ID") != "",
	}
	addressKey, membersKey := "dfs.namenode.rpc-address."+authority, "dfs.ha.namenodes."+authority
	if members := settings.Strings(membersKey); len(members) > 0 {
		server.AddressKey, server.TokenService = addressKey+".*", "ha-hdfs:"+authority
		for _, member := range members {
			address := settings.String(addressKey+"."+member, "")
			if address == "" {
				return ipc.Server{}, fmt.Errorf("%s names %s, but %s.%[2]s is not set", membersKey, member, addressKey)
			}
			server.Addresses = append(server.Addresses, withPort(address))
		}
		return server, nil
	}
	address := settings.String(addressKey, authority)
	if address != authority {
		server.AddressKey = addressKey
	} else if base, _ := Split(settings.String("fs.defaultFS", "")); base == authority {
		server.AddressKey = "fs.defaultFS"
	}
	if withPort(address) != address && !strings.Contains(address, ".") {
		server.Name = fmt.Sprintf("the NameNode (not a name service, as %s is unset)", membersKey)
	}
	server.Addresses = []string{withPort(address)}
	return server, nil
}

func withPort(address string) string { return ipc.WithPort(address, defaultPort) }

func newNamenode(closed context.Context, server ipc.Server, identity *security.Identity, settings formats.Settings) (*namenode, error) {
	site, err := readSite(settings)
	if err != nil {
		return nil, err
	}
	client, err := ipc.NewClient(server, identity, settings)
	if err != nil {
		return nil, err
	}
	return &namenode{Client: client, identity: identity, settings: settings, site: site, closed: closed}, nil
}

type serverDefaults struct {
	reply                  []byte
	blockSize, replication int64
	encryptsTransfer       bool
}

func (nn *namenode) serverDefaults(ctx context.Context) (*serverDefaults, error) {
	if known := nn.defaults.Load(); known != nil {
		return known, nil
	}
	reply, err := nn.Call(ctx, "getServerDefaults", nil)
	if err != nil {
		return nil, err
	}
	m := reply.Message(1)
	defaults := &serverDefaults{reply: reply.Raw(), blockSize: m.Int(1), replication: m.Int(4), encryptsTransfer: m.Bool(6)}
	if err := reply.Err(); err != nil {
		return nil, err
	}
	nn.defaults.Store(defaults)
	return defaults, nil
}

// status returns a path's HdfsFileStatusProto.
func (nn *namenode) status(ctx context.Context, name string) (pb.Message, error) {
	reply, err := nn.Call(ctx, "getFileInfo", pb.Builder{}.String(1, name))
	if isThroughFile(err) || err == nil && !reply.Has(1) {
		err = fs.ErrNotExist
	}
	return reply.Message(1), err
}

func (nn *namenode) delete(ctx context.Context, name string, recursive bool) error {
	if name == "/" {
		return errors.New("the root cannot be removed")
	}
	reply, err := nn.Call(ctx, "delete", pb.Builder{}.String(1, name).Bool(2, recursive))
	if err == nil && !reply.Bool(1) {
		return fs.ErrNotExist
	}
	return err
}

// Status describes a file or folder.
type Status struct {
	formats.FileInfo
	Owner, Group string
	// Perm has the nine permission bits, and fs.ModeSticky.
	Perm fs.FileMode
	// HasACL says that others than Perm shows may have access.
	HasACL      bool
	Replication int
}

// The types, flags and sticky bit of an HdfsFileStatusProto.
const (
	typeFolder, typeFile           = 1, 2
	flagACL, flagEncrypted, flagEC = 1, 2, 4
	stickyBit                      = 0o1000
)

func parseStatus(path string, m pb.Message) Status {
	bits := m.Message(4).Uint(1)
	status := Status{
		FileInfo: formats.FileInfo{Path: path, IsDir: m.Int(1) == typeFolder, Size: m.Int(3), BlockSize: m.Int(11), ModTime: time.UnixMilli(m.Int(7))},
		Owner:    m.String(5), Group: m.String(6), Perm: fs.FileMode(bits).Perm(),
		HasACL: m.Uint(18)&flagACL != 0, Replication: int(m.Int(10)),
	}
	if bits&stickyBit != 0 {
		status.Perm |= fs.ModeSticky
	}
	return status
}

func permissionProto(perm fs.FileMode) pb.Builder {
	bits := uint64(perm.Perm())
	if perm&fs.ModeSticky != 0 {
		bits |= stickyBit
	}
	return pb.Builder{}.Uint(1, bits)
}

var errEncrypted = fmt.Errorf("it is in an HDFS encryption zone: %w", errors.ErrUnsupported)

func erasureCoded(policy pb.Message) error {
	name := policy.String(1) // Hadoop's own policies are sent by number.
	if name == "" {
		name = fmt.Sprint("number ", policy.Uint(4))
	}
	return fmt.Errorf("it is erasure-coded (policy %s), so use a replicated folder (see `hdfs ec -setPolicy -replicate`): %w", name, errors.ErrUnsupported)
}

// checkPlain refuses the status of a file or folder whose blocks we would misread or miswrite.
func checkPlain(status pb.Message) error {
	switch flags := status.Uint(18); {
	case status.Has(15) || flags&flagEncrypted != 0:
		return errEncrypted
	case status.Has(17) || flags&flagEC != 0:
		return erasureCoded(status.Message(17))
	}
	return status.Err()
}

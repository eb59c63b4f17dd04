package hdfs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/hadoop/hdfsrpc"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc"
	"github.com/howdah/howdah/runtime/internal/hadoop/kms"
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

	defaults  atomic.Pointer[hdfsrpc.Defaults]
	kms       atomic.Pointer[kms.Client]
	transfers transfers
}

func findServer(authority string, settings formats.Settings) (ipc.Server, error) {
	server := ipc.Server{
		Name:         "the NameNode",
		Protocol:     "org.apache.hadoop.hdfs.protocol.ClientProtocol",
		TokenKind:    security.HDFSTokenKind,
		PrincipalKey: setting.NameNodePrincipal.Key,
		// The submitter has used the address already, and a task that gave up on a restarting
		// NameNode would spend all its attempts in seconds.
		Known: os.Getenv("CONTAINER_ID") != "",
	}
	addressKey, membersKey := setting.NameNodeAddress.For(authority), setting.NameNodeIDs.For(authority)
	if members := membersKey.Items(settings); len(members) > 0 {
		server.AddressKey, server.TokenService = addressKey.For("*").Key, "ha-hdfs:"+authority
		for _, member := range members {
			address := addressKey.For(member).Get(settings)
			if address == "" {
				return ipc.Server{}, fmt.Errorf("%s names %s, but %s.%[2]s is not set", membersKey, member, addressKey)
			}
			server.Addresses = append(server.Addresses, withPort(address))
		}
		return server, nil
	}
	address := addressKey.Or(authority).Get(settings)
	if address != authority {
		server.AddressKey = addressKey.Key
	} else if base, _ := Split(setting.DefaultFS.Get(settings)); base == authority {
		server.AddressKey = setting.DefaultFS.Key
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

func (nn *namenode) serverDefaults(ctx context.Context) (*hdfsrpc.Defaults, error) {
	if known := nn.defaults.Load(); known != nil {
		return known, nil
	}
	reply, err := hdfsrpc.GetServerDefaults.Call(ctx, nn, pb.Empty{})
	if err != nil {
		return nil, err
	}
	nn.defaults.Store(&reply.Value)
	return &reply.Value, nil
}

func (nn *namenode) status(ctx context.Context, name string) (hdfsrpc.Status, error) {
	reply, err := hdfsrpc.GetFileInfo.Call(ctx, nn, pb.Wrap(name))
	if err != nil && !isThroughFile(err) {
		return hdfsrpc.Status{}, err
	} else if reply.Value == nil {
		return hdfsrpc.Status{}, fs.ErrNotExist
	}
	return *reply.Value, nil
}

func (nn *namenode) delete(ctx context.Context, name string, recursive bool) error {
	if name == "/" {
		return errors.New("the root cannot be removed")
	}
	reply, err := hdfsrpc.Delete.Call(ctx, nn, hdfsrpc.DeleteRequest{Path: name, Recursive: recursive})
	if err == nil && !reply.Value {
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

const stickyBit = 0o1000

func parseStatus(path string, m hdfsrpc.Status) Status {
	status := Status{
		FileInfo: formats.FileInfo{Path: path, IsDir: m.Type == hdfsrpc.TypeFolder, Size: m.Size, BlockSize: m.BlockSize, ModTime: time.UnixMilli(m.ModMillis)},
		Owner:    m.Owner, Group: m.Group, Perm: fs.FileMode(m.Permission.Value).Perm(),
		HasACL: m.Flags&hdfsrpc.FlagACL != 0, Replication: m.Replication,
	}
	if m.Permission.Value&stickyBit != 0 {
		status.Perm |= fs.ModeSticky
	}
	return status
}

func permission(perm fs.FileMode) hdfsrpc.Permission {
	bits := uint32(perm.Perm())
	if perm&fs.ModeSticky != 0 {
		bits |= stickyBit
	}
	return pb.Wrap(bits)
}

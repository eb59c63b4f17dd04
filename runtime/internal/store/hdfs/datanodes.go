package hdfs

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"net"
	"sync"
	"time"

	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/warn"
	"github.com/howdah/howdah/runtime/internal/hadoop/datanode"
	"github.com/howdah/howdah/runtime/internal/hadoop/hdfsrpc"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc"
	"github.com/howdah/howdah/runtime/internal/hadoop/pb"
	"github.com/howdah/howdah/runtime/internal/hadoop/security"
)

const (
	// The NameNode lets another client take over a file whose lease is a minute old.
	leaseInterval = 20 * time.Second
	// After shunLimit the NameNode has given up on a dead DataNode itself.
	shunLimit = 10 * time.Minute
)

// A transfers is what the open files of one file system share.
type transfers struct {
	// refusers get no new blocks, and the silent are the last to be read from.
	refusers, silent shunned
	warnedOfLoss     sync.Once

	mu       sync.Mutex
	client   *datanode.Client
	writers  int
	endLease context.CancelFunc
}

// dataNodes returns the client that moves blocks.
func (nn *namenode) dataNodes(ctx context.Context) (*datanode.Client, error) {
	defaults, err := nn.serverDefaults(ctx) // After this call we know how the NameNode let us in.
	if err != nil {
		return nil, err
	}
	t, site := &nn.transfers, nn.site
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.client != nil {
		return t.client, nil
	}
	client := &datanode.Client{Name: "howdah-" + rand.Text(), UseHostnames: site.useHostnames, ReadTimeout: site.readTimeout, WriteTimeout: site.writeTimeout}
	secure := nn.identity.Secure() && !nn.LoggedInByName()
	switch hasSASL := site.transferSASL && secure; {
	case defaults.EncryptsTransfer:
		client.Keys = &datanode.Keys{NameNode: nn}
	case hasSASL && site.encryptTransfer:
		client.SASL = new(security.Privacy)
	case site.encryptTransfer:
		return nil, fmt.Errorf("%s is true here but not on the NameNode, so the data would travel in clear", setting.EncryptTransfer)
	case hasSASL:
		client.SASL = &site.transferProtection
	case nn.identity.Secure() && site.transferProtection > security.Authentication:
		warn.Printf(ctx, "%s asks for %s, but blocks travel unprotected to a file system without security (%s)",
			setting.TransferProtection, site.transferProtection, setting.AllowSimpleServers)
	}
	if secure {
		client.Hint = fmt.Sprintf("it may want another %s than %q", setting.TransferProtection, setting.TransferProtection.Get(nn.settings))
	}
	t.client = client
	return client, nil
}

// fileContext returns a context that also ends when the file system closes.
func (nn *namenode) fileContext(ctx context.Context) (context.Context, context.CancelCauseFunc) {
	ctx, end := context.WithCancelCause(ctx)
	unlink := context.AfterFunc(nn.closed, func() { end(net.ErrClosed) })
	context.AfterFunc(ctx, func() { unlink() })
	return ctx, end
}

// holdLease keeps our files open for writing at least until ctx ends.
func (nn *namenode) holdLease(ctx context.Context, client string) {
	t := &nn.transfers
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.writers++; t.writers == 1 {
		var leased context.Context
		leased, t.endLease = context.WithCancel(nn.closed)
		go nn.renewLease(leased, client)
	}
	context.AfterFunc(ctx, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.writers--; t.writers == 0 {
			t.endLease()
		}
	})
}

func (nn *namenode) renewLease(ctx context.Context, client string) {
	for ipc.Sleep(ctx, nn.site.leaseInterval) == nil {
		_, _ = hdfsrpc.RenewLease.Call(ctx, nn, pb.Wrap(client)) // If the lease is lost, a writer's next call says so.
	}
}

// shunned holds DataNodes that have failed lately, and that the NameNode may yet think alive.
type shunned struct {
	mu    sync.Mutex
	nodes map[string]shunnedNode // By UUID.
}

type shunnedNode struct {
	hdfsrpc.DataNode
	until time.Time
}

func (s *shunned) add(node hdfsrpc.DataNode) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.nodes == nil {
		s.nodes = map[string]shunnedNode{}
	}
	s.nodes[node.UUID] = shunnedNode{node, time.Now().Add(shunLimit)}
}

func (s *shunned) has(node hdfsrpc.DataNode) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	found, ok := s.nodes[node.UUID]
	return ok && time.Now().Before(found.until)
}

func (s *shunned) list() (nodes []hdfsrpc.DataNode) {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.nodes, func(_ string, node shunnedNode) bool { return time.Now().After(node.until) })
	for _, node := range s.nodes {
		nodes = append(nodes, node.DataNode)
	}
	return nodes
}

func (s *shunned) clear() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.nodes)
}

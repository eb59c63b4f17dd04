package hdfs

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/hadoop/datanode"
	"github.com/howdah/howdah/runtime/internal/hadoop/hdfsrpc"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc"
)

const (
	// replicaWindow is how many packets may be on their way down a pipeline, as in Java.
	replicaWindow = 80
	// spareRecoveries is how often a pipeline is mended without progress, beyond once for each replica.
	spareRecoveries = 5
	copyTries       = 3
	restartLimit    = 30 * time.Second
)

// A replicaWriter writes a replicated block. If a DataNode fails before any byte is acknowledged, it
// begins again elsewhere. After that it goes on with the others, and with a new one if the site wants that.
type replicaWriter struct {
	*writer
	out    *datanode.Writer
	target datanode.Target // It has no Places until the NameNode has given a block.
	packet *datanode.Packet

	failed    []hdfsrpc.DataNode
	setbacks  int // Since more bytes were last acknowledged.
	restartBy time.Time
}

func (b *replicaWriter) write(p []byte) error {
	for len(p) > 0 {
		if b.packet == nil {
			b.packet = datanode.NewPacket()
		}
		if p = p[b.packet.Fill(p, datanode.PacketBytes):]; len(b.packet.Data) == datanode.PacketBytes {
			if err := b.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *replicaWriter) flush() error {
	packet := b.packet
	if b.packet = nil; packet == nil {
		return nil
	}
	if b.out == nil {
		b.out = b.client.NewWriter(replicaWindow)
		if err := b.mend(b.begin()); err != nil {
			return err
		}
	}
	return b.mend(b.out.Send(packet))
}

func (b *replicaWriter) finish() (hdfsrpc.BlockID, error) {
	err := b.flush()
	for err == nil {
		if err = b.out.Finish(); err == nil {
			b.target.Block.Length = b.out.Disconnect()
			break
		}
		err = b.mend(err)
	}
	return b.target.Block, err
}

func (b *replicaWriter) begin() error {
	if b.target.Places != nil {
		if err := b.abandon(b.target.Block); err != nil {
			return err
		}
	}
	block, err := b.addBlock()
	if err != nil {
		return err
	}
	b.target = datanode.Target{Access: hdfsrpc.Access{Block: block.BlockID, Token: block.Token}, Places: block.Places(), MaxBytes: b.status.BlockSize}
	return b.out.Create(b.ctx, b.target)
}

// mend makes up for err if it is the failure of a DataNode.
func (b *replicaWriter) mend(err error) error {
	for {
		failure, ok := errors.AsType[*datanode.Failure](err)
		if !ok {
			return err
		}
		b.nn.transfers.refusers.add(failure.Node)
		acked := b.out.Disconnect()
		if acked > b.target.Block.Length {
			b.target.Block.Length, b.setbacks, b.restartBy = acked, 0, time.Time{}
		}
		b.setbacks++
		if failure.Restarting && len(b.target.Places) == 1 && b.restartBy.IsZero() {
			b.restartBy = time.Now().Add(restartLimit)
		}
		switch {
		case acked == 0 && b.setbacks <= b.nn.site.writeRetries:
			err = b.begin()
		case acked > 0 && time.Now().Before(b.restartBy): // The only replica is worth waiting for.
			if err = ipc.Sleep(b.ctx, b.nn.site.retryPause); err == nil {
				err = b.reopen()
			}
		case acked > 0 && len(b.target.Places) > 1 && b.setbacks <= spareRecoveries+b.status.Replication:
			if err := b.drop(failure.Node); err != nil {
				return fmt.Errorf("%w, and %w", failure, err)
			}
			err = b.reopen()
		default:
			return err
		}
		if err == nil {
			err = b.out.Resend()
		}
	}
}

// reopen gives the replicas that are left a new generation, so that the others never count again.
func (b *replicaWriter) reopen() error {
	next, err := b.restamp(b.target.Block)
	if err != nil {
		return err
	}
	b.target.Token = next.Token
	if err := b.out.Reopen(b.ctx, b.target, next.Generation); err != nil {
		return err
	}
	return b.updatePipeline(&b.target.Block, next.Generation, b.target.Places)
}

func (b *replicaWriter) drop(node hdfsrpc.DataNode) error {
	b.failed = append(b.failed, node)
	b.target.Places = slices.DeleteFunc(b.target.Places, func(p hdfsrpc.Place) bool { return p.UUID == node.UUID })
	rule := b.nn.site.replacement
	if !rule.wants(len(b.target.Places), b.status.Replication) {
		return nil
	}
	err := b.addReplica()
	if err == nil || rule.bestEffort || rule.enough > 0 && len(b.target.Places) >= rule.enough {
		return nil
	}
	return fmt.Errorf("no other took its place (to go on with %d of %d replicas, set %s=true): %w",
		len(b.target.Places), b.status.Replication, setting.ReplaceBestEffort, err)
}

// addReplica has the acknowledged bytes copied to one more DataNode.
func (b *replicaWriter) addReplica() (err error) {
	old := b.target.Places
	request := hdfsrpc.AddNodeRequest{Path: b.name, FileID: b.status.FileID, Client: b.client.Name, Block: b.target.Block, Count: 1, Excluded: slices.Clone(b.failed)}
	request.Existing, _, request.StorageIDs = hdfsrpc.Unzip(old)
	for try := range copyTries {
		reply, callErr := hdfsrpc.GetAdditionalDatanode.Call(b.ctx, b.nn, request)
		if callErr != nil {
			return callErr
		}
		places := reply.Value.Places()
		added := slices.IndexFunc(places, func(p hdfsrpc.Place) bool {
			return !slices.ContainsFunc(old, func(o hdfsrpc.Place) bool { return o.UUID == p.UUID })
		})
		if added < 0 {
			return errors.Join(errors.New("the NameNode has none to spare"), err)
		}
		if err = b.client.Copy(b.ctx, hdfsrpc.Access{Block: b.target.Block, Token: reply.Value.Token}, old[try%len(old)], places[added]); err == nil {
			b.target.Places = places
			return nil
		}
		request.Excluded = append(request.Excluded, places[added].DataNode)
	}
	return err
}

// A replacement says when a pipeline that has lost a DataNode gets another.
type replacement struct {
	policy     string
	bestEffort bool
	enough     int // If not 0, so many replicas will do when no DataNode can be added.
}

func readReplacement(read *setting.Reader) replacement {
	r := replacement{setting.ReplacePolicy.From(read), setting.ReplaceBestEffort.From(read), int(setting.ReplaceMinReplicas.From(read))}
	if !setting.ReplaceDataNodes.From(read) {
		r.policy = "NEVER"
	}
	return r
}

func (r replacement) wants(left, replication int) bool {
	return left < replication && (r.policy == "ALWAYS" || r.policy == "DEFAULT" && replication >= 3 && left <= replication/2)
}

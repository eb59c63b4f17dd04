package hdfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/klauspost/reedsolomon"

	"github.com/howdah/howdah/runtime/internal/hadoop/datanode"
	"github.com/howdah/howdah/runtime/internal/hadoop/erasure"
	"github.com/howdah/howdah/runtime/internal/hadoop/hdfsrpc"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc"
)

const completeLimit = 2 * time.Minute

// A writer cuts a file into blocks, or block groups, and keeps the NameNode informed.
type writer struct {
	ctx        context.Context
	end        context.CancelCauseFunc // It closes the connections to DataNodes.
	nn         *namenode
	client     *datanode.Client
	path, name string
	status     hdfsrpc.Status
	policy     *erasure.Policy // Nil for a replicated file.
	coder      reedsolomon.Encoder

	previous *hdfsrpc.BlockID // The last finished block.
	current  blockWriter      // Nil between blocks.
	room     int64            // In current.
	err      error
}

// A blockWriter writes one block or block group, of at least one byte.
type blockWriter interface {
	write(p []byte) error
	finish() (hdfsrpc.BlockID, error)
}

// create makes a file, and stores what is written as it is. It also returns the file's
// FileEncryptionInfoProto, or nil. Errors of later writes name path.
func (nn *namenode) create(ctx context.Context, path, name string, options CreateOptions) (_ *writer, encryption []byte, err error) {
	w := &writer{nn: nn, path: path, name: name}
	w.ctx, w.end = nn.fileContext(ctx)
	if err := w.create(options); err != nil {
		w.end(err)
		return nil, nil, err
	}
	nn.holdLease(w.ctx, w.client.Name)
	return w, w.status.Encryption, nil
}

func (w *writer) create(options CreateOptions) error {
	const createFlag, encryptionZonesVersion = 1, 2
	defaults, err := w.nn.serverDefaults(w.ctx)
	if err != nil {
		return err
	}
	if w.client, err = w.nn.dataNodes(w.ctx); err != nil {
		return err
	}
	site := w.nn.site
	masked, unmasked := site.permissions(options.Perm, 0o666)
	reply, err := hdfsrpc.Create.Call(w.ctx, w.nn, hdfsrpc.CreateRequest{
		Path: w.name, Masked: masked, Unmasked: unmasked, Client: w.client.Name, Flags: createFlag,
		Replication: cmp.Or(int64(options.Replication), site.replication, defaults.Replication),
		BlockSize:   cmp.Or(site.blockSize, defaults.BlockSize), CryptoVersions: []int{encryptionZonesVersion},
	})
	if err != nil {
		return err
	}
	if reply.Value == nil || reply.Value.BlockSize <= 0 {
		return errors.New("the NameNode did not describe the new file")
	}
	if w.status = *reply.Value; w.status.Coding == nil {
		return nil
	}
	policy, err := erasure.PolicyOf(*w.status.Coding)
	if err == nil && w.status.BlockSize < policy.CellBytes {
		err = fmt.Errorf("a block of %d bytes cannot hold a cell of %s: raise dfs.blocksize", w.status.BlockSize, policy.Name)
	}
	if err == nil {
		w.policy = &policy
		w.coder, err = policy.NewCoder()
	}
	if err != nil {
		return w.discard(err)
	}
	return nil
}

// discard removes a file to which nothing was written, and returns why.
func (w *writer) discard(why error) error {
	err := w.nn.delete(w.ctx, w.name, false)
	w.end(why)
	return errors.Join(why, err)
}

func (w *writer) Write(p []byte) (written int, _ error) {
	for written < len(p) && w.err == nil {
		if w.current == nil {
			w.current, w.room = w.newBlock()
		}
		size := int(min(int64(len(p)-written), w.room))
		err := w.current.write(p[written : written+size])
		if w.room -= int64(size); err == nil && w.room == 0 {
			err = w.finishBlock()
		}
		if err != nil {
			w.fail("write", err)
			break
		}
		written += size
	}
	return written, w.err
}

func (w *writer) newBlock() (_ blockWriter, room int64) {
	if w.policy == nil {
		return &replicaWriter{writer: w}, w.status.BlockSize
	}
	return &groupWriter{writer: w}, w.status.BlockSize / w.policy.CellBytes * w.policy.StripeBytes()
}

func (w *writer) finishBlock() error {
	if w.current == nil {
		return nil
	}
	block, err := w.current.finish()
	w.previous, w.current = &block, nil
	return err
}

// addBlock returns the next block or group, on DataNodes that have not failed lately if there are enough.
func (w *writer) addBlock() (hdfsrpc.Block, error) {
	refusers := &w.nn.transfers.refusers
	request := hdfsrpc.AddBlockRequest{Path: w.name, FileID: w.status.FileID, Client: w.client.Name, Previous: w.previous, Excluded: refusers.list()}
	reply, err := hdfsrpc.AddBlock.Call(w.ctx, w.nn, request)
	if ipc.IsClass(err, "IOException") && len(request.Excluded) > 0 {
		refusers.clear()
		request.Excluded = nil
		reply, err = hdfsrpc.AddBlock.Call(w.ctx, w.nn, request)
	}
	switch {
	case ipc.IsClass(err, "IOException") && w.policy != nil && strings.Contains(err.Error(), "required nodes"):
		err = fmt.Errorf("%s needs at least %d DataNodes with room for a block: %s: %w", w.policy.Name, w.policy.Data, fewerNodesRemedy, err)
	case err == nil && len(reply.Value.Nodes) == 0:
		err = errors.New("the NameNode chose no DataNode")
	}
	return reply.Value, err
}

func (w *writer) abandon(block hdfsrpc.BlockID) error {
	_, err := hdfsrpc.AbandonBlock.Call(w.ctx, w.nn, hdfsrpc.AbandonRequest{Block: block, Path: w.name, FileID: w.status.FileID, Client: w.client.Name})
	return err
}

// restamp returns a new generation for a block, and tokens.
func (w *writer) restamp(block hdfsrpc.BlockID) (hdfsrpc.Block, error) {
	reply, err := hdfsrpc.UpdateBlockForPipeline.Call(w.ctx, w.nn, hdfsrpc.RestampRequest{Block: block, Client: w.client.Name})
	return reply.Value, err
}

// updatePipeline gives a block the generation that its replicas at some places now have.
func (w *writer) updatePipeline(block *hdfsrpc.BlockID, generation uint64, places []hdfsrpc.Place) error {
	request := hdfsrpc.PipelineRequest{Client: w.client.Name, Old: *block}
	block.Generation = generation
	request.New = *block
	for _, place := range places {
		request.Nodes, request.StorageIDs = append(request.Nodes, place.NodeID), append(request.StorageIDs, place.StorageID)
	}
	_, err := hdfsrpc.UpdatePipeline.Call(w.ctx, w.nn, request)
	return err
}

// complete asks until the NameNode has heard from the DataNodes of the last block.
func (w *writer) complete() error {
	request := hdfsrpc.CompleteRequest{Path: w.name, FileID: w.status.FileID, Client: w.client.Name, Last: w.previous}
	start := time.Now()
	return ipc.Poll(w.ctx, func() (bool, error) {
		if time.Since(start) > completeLimit {
			return false, fmt.Errorf("the last block was not replicated within %s", completeLimit)
		}
		done, err := hdfsrpc.Complete.Call(w.ctx, w.nn, request)
		return done.Value, err
	})
}

// fail gives up on the file and leaves it unfinished.
func (w *writer) fail(op string, err error) {
	w.err, w.current = w.nn.pathError(op, w.path, cmp.Or(context.Cause(w.ctx), err)), nil
	w.end(w.err)
}

func (w *writer) Close() error {
	if w.err != nil {
		return w.err
	}
	err := w.finishBlock()
	if err == nil {
		err = w.complete()
	}
	if err != nil {
		w.fail("close", err)
		return w.err
	}
	w.end(fs.ErrClosed)
	w.err = w.nn.pathError("write", w.path, fs.ErrClosed)
	return nil
}

package hdfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"sync"
	"time"

	library "github.com/colinmarc/hdfs/v2"

	"github.com/howdah/howdah/runtime/internal/hadoop/hdfsrpc"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc"
	"github.com/howdah/howdah/runtime/internal/hadoop/pb"
)

const (
	// The NameNode lets another client take over a file whose lease is a minute old.
	leaseInterval = 20 * time.Second
	completeLimit = 2 * time.Minute
	// After shunLimit the NameNode has given up on a dead DataNode itself.
	shunLimit    = 10 * time.Minute
	probeTimeout = 5 * time.Second
	// maxWriteBytes bounds the copy that the library makes of what it is given.
	maxWriteBytes = 1 << 20
)

// create makes a file and any missing parents, and stores what is written as it is. It also returns
// the file's FileEncryptionInfoProto, or nil. Errors of later writes name path.
func (nn *namenode) create(ctx context.Context, path, name string, options CreateOptions) (_ *writer, encryption []byte, err error) {
	w := &writer{path: path, name: name, renewed: time.Now()}
	if w.session, err = nn.newSession(ctx, w.answer); err != nil {
		return nil, nil, err
	}
	if err := w.create(options); err != nil {
		w.end(err)
		return nil, nil, err
	}
	return w, w.encryption, nil
}

// discard removes a file to which nothing was written, and returns why.
func (w *writer) discard(why error) error {
	err := w.nn.delete(w.ctx, w.name, false)
	w.end(why)
	return errors.Join(why, err)
}

type writer struct {
	*session
	path, name        string
	blockSize, offset int64
	created           []byte // The NameNode's reply to create.
	encryption        []byte
	file              *library.FileWriter
	err               error

	previous  *hdfsrpc.BlockID // The last finished block.
	allocated *hdfsrpc.Block   // The block that the Write in progress began, if it began one.
	renewed   time.Time
}

func (w *writer) create(options CreateOptions) error {
	const createFlag, encryptionZonesVersion = 1, 2
	site := w.nn.site
	w.blockSize = cmp.Or(site.blockSize, w.defaults.BlockSize)
	masked, unmasked := site.permissions(options.Perm, 0o666)
	reply, err := hdfsrpc.Create.Call(w.ctx, w.nn, hdfsrpc.CreateRequest{
		Path: w.name, Masked: masked, Unmasked: unmasked, Client: w.client.Name(), Flags: createFlag,
		Replication: cmp.Or(int64(options.Replication), site.replication, w.defaults.Replication),
		BlockSize:   w.blockSize, CryptoVersions: []int{encryptionZonesVersion},
	})
	if err != nil {
		return err
	}
	if reply.Value == nil || w.blockSize <= 0 {
		return errors.New("the NameNode did not describe the new file")
	}
	if reply.Value.Coding != nil {
		return w.discard(erasureCoded(*reply.Value.Coding))
	}
	w.encryption, reply.Value.Encryption = reply.Value.Encryption, nil // Or the library would encrypt.
	w.created = pb.Marshal(reply)
	return w.attach()
}

// attach gives the library the file, to write from the start of a block.
func (w *writer) attach() (err error) {
	w.file, err = w.client.CreateFile(w.name, 0, w.blockSize, 0)
	return err
}

func (w *writer) answer(method string, request []byte) ([]byte, error) {
	switch method {
	case "create":
		return w.created, nil
	case "addBlock":
		return w.addBlock(request)
	case "updateBlockForPipeline":
		// The library calls this after each block and ignores the reply. It would cost the
		// NameNode a write to its edit log, for a generation stamp that is never used.
		var block pb.Only[hdfsrpc.BlockID]
		err := pb.Unmarshal(request, &block)
		return pb.Marshal(pb.Wrap(hdfsrpc.Block{BlockID: block.Value})), err
	case "complete":
		return w.complete(request)
	case "renewLease": // The library asks every second.
		if time.Since(w.renewed) > leaseInterval {
			w.renewed = time.Now()
			_, _ = w.nn.Call(w.ctx, method, request) // If the lease is lost, the next call says so.
		}
		return nil, nil
	}
	return w.nn.Call(w.ctx, method, request)
}

// A shunned is a DataNode that refused a connection, and that the NameNode may yet think alive.
type shunned struct {
	hdfsrpc.DataNode
	until time.Time
}

func (w *writer) addBlock(encoded []byte) ([]byte, error) {
	var request hdfsrpc.AddBlockRequest
	if err := pb.Unmarshal(encoded, &request); err != nil {
		return nil, err
	}
	w.previous = cmp.Or(request.Previous, w.previous) // If the library was attached anew, it thinks the file empty.
	request.Previous = w.previous
	choosy := request
	for _, value := range w.nn.unreachable.Range {
		if node := value.(shunned); time.Now().Before(node.until) {
			choosy.Excluded = append(choosy.Excluded, node.DataNode)
		}
	}
	reply, err := hdfsrpc.AddBlock.Call(w.ctx, w.nn, choosy)
	if ipc.IsClass(err, "IOException") && len(choosy.Excluded) > len(request.Excluded) {
		w.nn.unreachable.Clear() // Too few are left, so give the others another chance.
		reply, err = hdfsrpc.AddBlock.Call(w.ctx, w.nn, request)
	}
	if err != nil {
		return nil, err
	}
	w.allocated = &reply.Value
	if len(w.allocated.Nodes) == 0 {
		return nil, errors.New("the NameNode chose no DataNode")
	}
	return pb.Marshal(reply), nil
}

// complete asks until the NameNode has heard from the DataNodes of the last block.
func (w *writer) complete(encoded []byte) ([]byte, error) {
	var request hdfsrpc.CompleteRequest
	if err := pb.Unmarshal(encoded, &request); err != nil {
		return nil, err
	}
	start := time.Now()
	return pb.Marshal(pb.Wrap(true)), ipc.Poll(w.ctx, func() (bool, error) {
		if time.Since(start) > completeLimit {
			return false, fmt.Errorf("the last block was not replicated within %s", completeLimit)
		}
		done, err := hdfsrpc.Complete.Call(w.ctx, w.nn, request)
		return done.Value, err
	})
}

func (w *writer) Write(p []byte) (written int, err error) {
	for written < len(p) && w.err == nil {
		size := int(min(int64(len(p)-written), maxWriteBytes, w.blockSize-w.offset%w.blockSize))
		if err := w.writeInBlock(p[written : written+size]); err != nil {
			w.fail("write", err)
			break
		}
		written += size
		w.offset += int64(size)
	}
	return written, w.err
}

// writeInBlock writes bytes that lie in one block. If they are its first and the DataNodes fail,
// nothing is lost yet, and the block is begun again elsewhere.
func (w *writer) writeInBlock(p []byte) error {
	for retries := 0; ; retries++ {
		w.allocated, w.dials = nil, 0
		_, err := w.file.Write(p)
		if err == nil || w.allocated == nil || w.cause != nil || retries == w.nn.site.writeRetries {
			return err
		}
		w.shunUnreachable(w.allocated.Nodes)
		if err := w.file.Abandon(); err != nil {
			return err
		}
		if err := w.attach(); err != nil {
			return err
		}
	}
}

// shunUnreachable finds the dead among a failed pipeline's DataNodes. The library does not say which it was.
func (w *writer) shunUnreachable(nodes []hdfsrpc.DataNode) {
	var probes sync.WaitGroup
	for _, node := range nodes {
		address := w.nn.site.nodeAddress(node, node.TransferPort)
		probes.Go(func() {
			if socket, err := (&net.Dialer{Timeout: probeTimeout}).DialContext(w.ctx, "tcp", address); err == nil {
				socket.Close()
			} else if w.ctx.Err() == nil {
				w.nn.unreachable.Store(address, shunned{node, time.Now().Add(shunLimit)})
			}
		})
	}
	probes.Wait()
}

// fail gives up on the file and leaves it unfinished. The library's Close would complete it short.
func (w *writer) fail(op string, err error) {
	w.err = w.nn.pathError(op, w.path, w.explain(err))
	w.end(w.err)
	if w.file != nil {
		_ = w.file.Abandon() // Only to stop its goroutines: no call gets through now.
	}
}

func (w *writer) Close() error {
	if w.err != nil {
		return w.err
	}
	if err := w.file.Close(); err != nil {
		w.fail("close", err)
		return w.err
	}
	w.end(fs.ErrClosed)
	w.err = w.nn.pathError("write", w.path, fs.ErrClosed)
	return nil
}

package hdfs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/howdah/howdah/runtime/internal/hadoop/datanode"
	"github.com/howdah/howdah/runtime/internal/hadoop/hdfsrpc"
	"github.com/howdah/howdah/runtime/internal/hadoop/security"
)

// A reading is what the sources of one block, or of one block group, share.
type reading struct {
	ctx    context.Context
	client *datanode.Client
	silent *shunned
	// damaged holds the replicas that failed their checksums.
	damaged []hdfsrpc.Block
}

// A replica is one copy of a block, and the right to read it.
type replica struct {
	hdfsrpc.Place
	token security.Token
}

// A source reads a stored block from whichever of its replicas works.
type source struct {
	*reading
	block    hdfsrpc.BlockID
	replicas []replica // Those that have not failed, nearest first.
	failures []error

	stream        *datanode.Reader // From replicas[0], or nil.
	start, offset int64            // Where the stream began, and where it is.
}

func newSource(r *reading, b hdfsrpc.Block) *source {
	s := &source{reading: r, block: b.BlockID}
	for _, place := range b.Places() {
		s.replicas = append(s.replicas, replica{place, b.Token})
	}
	return s
}

// promising returns the index of the first replica that there is no reason to doubt, or -1.
func (s *source) promising() int {
	if s.stream != nil {
		return 0
	}
	return slices.IndexFunc(s.replicas, func(r replica) bool { return !s.silent.has(r.DataNode) })
}

// readAt gives at least one verified byte, or an error once every replica has failed. It is quick if
// offset is where the last read ended.
func (s *source) readAt(p []byte, offset int64) (int, error) {
	if offset != s.offset {
		s.close()
	}
	for len(s.replicas) > 0 {
		n, err := s.try(p, offset)
		if err == nil {
			return n, nil
		}
		s.close()
		failure, ok := errors.AsType[*datanode.Failure](err)
		if !ok {
			return 0, err
		}
		s.note(failure)
	}
	if len(s.failures) == 0 {
		return 0, fmt.Errorf("no DataNode has block %d", int64(s.block.ID))
	}
	return 0, fmt.Errorf("block %d: %w", int64(s.block.ID), errors.Join(s.failures...))
}

func (s *source) try(p []byte, offset int64) (n int, err error) {
	if s.stream == nil {
		best := max(s.promising(), 0)
		s.replicas[0], s.replicas[best] = s.replicas[best], s.replicas[0]
		s.start, s.offset = offset, offset
		if s.stream, err = s.client.Read(s.ctx, s.replicas[0].Place, hdfsrpc.Access{Block: s.block, Token: s.replicas[0].token}, offset); err != nil {
			return 0, err
		}
	}
	n, err = s.stream.Read(p)
	s.offset += int64(n)
	return n, err
}

// note gives up on the replica in use, unless only its connection broke, after it had given bytes: a DataNode
// hangs up on a reader that pauses for long.
func (s *source) note(failure *datanode.Failure) {
	switch place := s.replicas[0].Place; {
	case errors.Is(failure, datanode.ErrChecksum):
		nodes, types, ids := hdfsrpc.Unzip([]hdfsrpc.Place{place})
		s.damaged = append(s.damaged, hdfsrpc.Block{BlockID: s.block, Nodes: nodes, StorageTypes: types, StorageIDs: ids})
	case s.offset > s.start && !errors.Is(failure, os.ErrDeadlineExceeded):
		return
	case !failure.Answered:
		s.silent.add(place.DataNode)
	}
	s.replicas, s.failures = s.replicas[1:], append(s.failures, failure)
}

func (s *source) close() {
	if s.stream != nil {
		s.stream.Close()
		s.stream = nil
	}
}

package hdfs

import (
	"errors"
	"fmt"
	"slices"

	"github.com/klauspost/reedsolomon"

	"github.com/howdah/howdah/runtime/internal/hadoop/erasure"
	"github.com/howdah/howdah/runtime/internal/hadoop/hdfsrpc"
	"github.com/howdah/howdah/runtime/internal/hadoop/security"
)

// A groupReader reads a block group. While the data blocks work, it copies each cell straight from
// its DataNode, and holds nothing. Otherwise it holds one stripe, and rebuilds the cells that it lacks.
type groupReader struct {
	*reading
	policy erasure.Policy
	length int64
	blocks []*source

	coder  reedsolomon.Encoder // Nil until it is needed.
	cells  [][]byte
	stripe int64 // The one that is in cells, or -1.
}

// tokenAt returns the token for the block of a group that is on its i'th DataNode.
func tokenAt(group hdfsrpc.Block, i int) security.Token {
	if i < 0 || i >= len(group.Tokens) {
		return security.Token{}
	}
	return group.Tokens[i]
}

// memberID names one block of a group.
func memberID(group hdfsrpc.BlockID, policy erasure.Policy, index int) hdfsrpc.BlockID {
	group.ID, group.Length = group.ID+uint64(index), policy.BlockBytes(group.Length, index)
	return group
}

func newGroupReader(r *reading, group hdfsrpc.Block, policy erasure.Policy) *groupReader {
	g := &groupReader{reading: r, policy: policy, length: group.Length, cells: make([][]byte, policy.Blocks()), stripe: -1}
	for index := range policy.Blocks() {
		s := &source{reading: r, block: memberID(group.BlockID, policy, index)}
		for i, place := range group.Places() {
			if i < len(group.Indices) && int(group.Indices[i]) == index {
				s.replicas = append(s.replicas, replica{place, tokenAt(group, i)})
			}
		}
		g.blocks = append(g.blocks, s)
	}
	return g
}

func doubtful(s *source) bool { return s.block.Length > 0 && s.promising() < 0 }

func (g *groupReader) readAt(p []byte, offset int64) (int, error) {
	index, inBlock := g.policy.Locate(offset)
	stripe, inCell := inBlock/g.policy.CellBytes, inBlock%g.policy.CellBytes
	p = p[:min(int64(len(p)), g.policy.CellBytes-inCell, g.length-offset)]
	if stripe != g.stripe {
		// To load a stripe at its start spares reading its first cells twice.
		lacking := doubtful(g.blocks[index]) || offset%g.policy.StripeBytes() == 0 && slices.ContainsFunc(g.blocks[:g.policy.Data], doubtful)
		if !lacking {
			if n, err := g.blocks[index].readAt(p, inBlock); err == nil {
				return n, nil
			}
		}
		if err := g.load(stripe); err != nil {
			return 0, err
		}
	}
	return copy(p, g.cells[index][inCell:]), nil
}

// load fills the data cells of a stripe.
func (g *groupReader) load(stripe int64) (err error) {
	start := stripe * g.policy.CellBytes
	width := min(g.policy.CellBytes, g.blocks[0].block.Length-start)
	var likely, unlikely []int
	for index, s := range g.blocks {
		if g.cells[index] = g.cells[index][:0]; s.block.Length > start && doubtful(s) {
			unlikely = append(unlikely, index)
		} else {
			likely = append(likely, index)
		}
	}
	g.stripe = -1
	var failures []error
	needed := g.policy.Data
	for _, index := range append(likely, unlikely...) {
		if err := g.readCell(index, start, width); err != nil {
			failures = append(failures, err)
		} else if needed--; needed == 0 {
			break
		}
	}
	if needed > 0 {
		return fmt.Errorf("%d blocks of a group are lost, and %s can make up for %d: %w", len(failures), g.policy.Name, g.policy.Parity, errors.Join(failures...))
	}
	if g.coder == nil {
		if g.coder, err = g.policy.NewCoder(); err != nil {
			return err
		}
	}
	if err = g.coder.ReconstructData(g.cells); err == nil {
		g.stripe = stripe
	}
	return err
}

// readCell pads a cell with zeros to width.
func (g *groupReader) readCell(index int, start, width int64) error {
	s, cell := g.blocks[index], slices.Grow(g.cells[index], int(width))[:width]
	stored := min(max(s.block.Length-start, 0), width)
	for done := int64(0); done < stored; {
		n, err := s.readAt(cell[done:stored], start+done)
		if err != nil {
			return err
		}
		done += int64(n)
	}
	clear(cell[stored:])
	g.cells[index] = cell
	return nil
}

func (g *groupReader) close() {
	for _, s := range g.blocks {
		s.close()
	}
}

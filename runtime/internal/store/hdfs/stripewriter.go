package hdfs

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/howdah/howdah/internal/warn"
	"github.com/howdah/howdah/runtime/internal/hadoop/datanode"
	"github.com/howdah/howdah/runtime/internal/hadoop/hdfsrpc"
)

// memberWindow is how many packets may be on their way to each DataNode of a group.
const memberWindow = 8

// A groupWriter writes a block group. Data leaves a packet at a time, after it was added to the
// parity. So all that it holds is the parity cells of one stripe, as far as the first cell reaches.
//
// As in Java, a DataNode that fails is not replaced: the group is finished without it, and the
// NameNode has its block rebuilt.
type groupWriter struct {
	*writer
	group   hdfsrpc.BlockID // Its Length is what was sent.
	members []member        // Nil until the NameNode has given a group.
	packet  *datanode.Packet
	// columns holds the parity that is not yet whole: for each packet of a cell, one packet for each parity block.
	columns [][]*datanode.Packet
}

// A member is one block of a group.
type member struct {
	datanode.Target
	out  *datanode.Writer // Nil while it has no bytes.
	lost error
}

var errNoNode = errors.New("the NameNode had no DataNode for it")

func (g *groupWriter) write(p []byte) error {
	for len(p) > 0 {
		if g.packet == nil {
			g.packet = datanode.NewPacket()
		}
		limit := int(min(datanode.PacketBytes, g.policy.CellBytes-g.group.Length%g.policy.CellBytes))
		if p = p[g.packet.Fill(p, limit):]; len(g.packet.Data) == limit {
			if err := g.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (g *groupWriter) begin() error {
	group, err := g.addBlock()
	if err != nil {
		return err
	}
	g.group, g.members = group.BlockID, make([]member, g.policy.Blocks())
	places := group.Places()
	for index := range g.members {
		m := &g.members[index]
		if i := slices.Index(group.Indices, byte(index)); i >= 0 && i < len(places) {
			m.Block, m.Token, m.Places, m.MaxBytes = memberID(g.group, *g.policy, index), tokenAt(group, i), places[i:i+1], g.status.BlockSize
		} else {
			m.lost = errNoNode
		}
	}
	return nil
}

func (g *groupWriter) flush() error {
	packet := g.packet
	if g.packet = nil; packet == nil {
		return nil
	}
	if g.members == nil {
		if err := g.begin(); err != nil {
			return err
		}
	}
	index, inBlock := g.policy.Locate(g.group.Length)
	size, at := len(packet.Data), int(inBlock%g.policy.CellBytes/datanode.PacketBytes)
	switch index {
	case 0:
		g.columns = append(g.columns, zeroPackets(g.policy.Parity, size))
		at = len(g.columns) - 1
	case g.policy.Data - 1:
		at = 0 // Those before it were sent.
	}
	parity := make([][]byte, g.policy.Parity)
	for i, p := range g.columns[at] {
		parity[i] = p.Data[:size]
	}
	if err := g.coder.EncodeIdx(packet.Data, index, parity); err != nil {
		return err
	}
	g.group.Length += int64(size)
	g.send(index, packet)
	if index == g.policy.Data-1 {
		g.sendColumn()
	}
	return g.check()
}

func zeroPackets(count, size int) []*datanode.Packet {
	packets := make([]*datanode.Packet, count)
	for i := range packets {
		packets[i] = datanode.NewPacket()
		packets[i].Data = packets[i].Data[:size]
		clear(packets[i].Data)
	}
	return packets
}

func (g *groupWriter) sendColumn() {
	for i, packet := range g.columns[0] {
		g.send(g.policy.Data+i, packet)
	}
	g.columns[0], g.columns = nil, g.columns[1:]
}

func (g *groupWriter) send(index int, packet *datanode.Packet) {
	m := &g.members[index]
	if m.lost == nil && m.out == nil {
		m.out = g.client.NewWriter(memberWindow)
		g.note(m, m.out.Create(g.ctx, m.Target))
	}
	if m.lost != nil {
		packet.Release()
		return
	}
	g.note(m, m.out.Send(packet))
}

func (g *groupWriter) note(m *member, err error) {
	if failure, ok := errors.AsType[*datanode.Failure](err); ok {
		g.nn.transfers.refusers.add(failure.Node)
	}
	m.lost = err
}

func (g *groupWriter) losses() (errs []error) {
	for index, m := range g.members {
		if m.lost != nil {
			errs = append(errs, fmt.Errorf("block %d: %w", index, m.lost))
		}
	}
	return errs
}

func (g *groupWriter) check() error {
	lost := 0
	for i := range g.members {
		if g.members[i].lost != nil {
			lost++
		}
	}
	if lost <= g.policy.Parity {
		return nil
	}
	return fmt.Errorf("%d blocks of a group are lost, and %s can make up for %d: %w", lost, g.policy.Name, g.policy.Parity, errors.Join(g.losses()...))
}

// each does something with all blocks that are being written, at once.
func (g *groupWriter) each(do func(index int, m *member) error) error {
	var all sync.WaitGroup
	for index := range g.members {
		if m := &g.members[index]; m.out != nil && m.lost == nil {
			all.Go(func() { g.note(m, do(index, m)) })
		}
	}
	all.Wait()
	return g.check()
}

func (g *groupWriter) finish() (hdfsrpc.BlockID, error) {
	if err := g.flush(); err != nil {
		return g.group, err
	}
	for len(g.columns) > 0 {
		g.sendColumn()
	}
	err := g.each(func(_ int, m *member) error { return m.out.Drain() })
	if err == nil {
		err = g.outdateLost()
	}
	if err == nil { // A DataNode that fails from here on has its whole block.
		err = g.each(func(_ int, m *member) error { return m.out.Finish() })
	}
	if losses := g.losses(); err == nil && len(losses) > 0 {
		g.nn.transfers.warnedOfLoss.Do(func() {
			warn.Printf(g.ctx, "%s has only %d of the %d blocks of a group under %s, until HDFS rebuilds the rest: %v",
				g.path, len(g.members)-len(losses), len(g.members), g.policy.Name, losses[0])
		})
	}
	return g.group, err
}

// outdateLost gives the whole blocks a new generation, so that the part of one on a DataNode that failed never counts.
func (g *groupWriter) outdateLost() error {
	broken := func() (count int) {
		for _, m := range g.members {
			if m.out != nil && m.lost != nil {
				count++
			}
		}
		return count
	}
	var next hdfsrpc.Block
	for outdated := 0; outdated < broken(); {
		outdated = broken()
		var err error
		if next, err = g.restamp(g.group); err != nil {
			return err
		}
		err = g.each(func(index int, m *member) error {
			m.Token = tokenAt(next, slices.Index(next.Indices, byte(index)))
			return m.out.Reopen(g.ctx, m.Target, next.Generation)
		})
		if err != nil {
			return err
		}
	}
	if broken() == 0 {
		return nil
	}
	places := make([]hdfsrpc.Place, len(g.members))
	for index, m := range g.members {
		if places[index].NodeID = hdfsrpc.NoNode; m.out != nil && m.lost == nil {
			places[index] = m.Places[0]
		}
	}
	return g.updatePipeline(&g.group, next.Generation, places)
}

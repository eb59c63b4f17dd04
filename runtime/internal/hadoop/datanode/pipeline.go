package datanode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/hadoop/hdfsrpc"
	"github.com/howdah/howdah/runtime/internal/hadoop/pb"
)

// A Target is a block to write, and where.
type Target struct {
	hdfsrpc.Access
	Places []hdfsrpc.Place
	// MaxBytes is the space that the DataNodes set aside.
	MaxBytes int64
}

// A Writer sends one block down a pipeline of DataNodes, and keeps each packet until all have
// acknowledged it. So after a [Failure] it can go on with another pipeline. One goroutine may use it at a time.
type Writer struct {
	client *Client
	window int

	mu      sync.Mutex
	changed sync.Cond
	unacked []*Packet
	acked   int64 // In bytes, as is queued.
	queued  int64
	ending  bool // Whether the empty packet may have reached a DataNode.
	ended   bool // Whether all have finished their replicas.

	pipeline *pipeline // Nil until one was opened.
}

// A pipeline is one connection of a Writer.
type pipeline struct {
	*conn
	places []hdfsrpc.Place
	err    error // Why it ended. It is under the Writer's lock.
	done   chan struct{}

	sequence int64 // Of the next packet.

	sending sync.Mutex
	busy    bool // Whether anything was sent since the last tick.
	closing bool // Whether the block's last packet was sent.
}

// NewWriter returns a Writer that waits while window packets are unacknowledged. It has no pipeline yet.
func (c *Client) NewWriter(window int) *Writer {
	w := &Writer{client: c, window: window}
	w.changed.L = &w.mu
	return w
}

// Create opens a pipeline that makes new replicas. No byte may have been acknowledged yet.
func (w *Writer) Create(ctx context.Context, target Target) error {
	w.Disconnect()
	return w.open(ctx, target, hdfsrpc.WriteOp{Stage: hdfsrpc.StageCreate})
}

// Reopen opens a pipeline to replicas that have the acknowledged bytes, and gives them a new generation.
func (w *Writer) Reopen(ctx context.Context, target Target, generation uint64) error {
	w.Disconnect()
	request := hdfsrpc.WriteOp{Stage: hdfsrpc.StageResume, Acked: w.acked, Sent: w.queued, Generation: generation}
	if w.ending {
		request.Stage = hdfsrpc.StageClose
	}
	return w.open(ctx, target, request)
}

func (w *Writer) open(ctx context.Context, target Target, request hdfsrpc.WriteOp) error {
	first := target.Places[0]
	target.Block.Length = target.MaxBytes
	request.OpHeader = hdfsrpc.OpHeader{Access: target.Access, Client: w.client.Name}
	request.PipelineSize, request.Checksum = len(target.Places), hdfsrpc.Checksum{Type: hdfsrpc.ChecksumCRC32C, ChunkBytes: ChunkBytes}
	request.StorageType, request.StorageID = first.StorageType, first.StorageID
	request.Targets, request.TargetStorageTypes, request.TargetStorageIDs = hdfsrpc.Unzip(target.Places[1:])
	timeout := patience(w.client.ReadTimeout, len(target.Places))
	conn, _, err := w.client.begin(ctx, operation{hdfsrpc.OpWrite, pb.Marshal(request), target.Token, target.Places, timeout})
	if err != nil {
		return err
	}
	p := &pipeline{conn: conn, places: target.Places, done: make(chan struct{})}
	if w.pipeline = p; request.Stage == hdfsrpc.StageClose { // The DataNodes need nothing more.
		w.ended = true
		conn.close()
		close(p.done)
		return nil
	}
	go w.listen(p)
	usual := setting.DataNodeReadTimeout.Default // DataNodes may have that, whatever we have.
	go p.beat(min(cmp.Or(w.client.ReadTimeout, usual), usual) / 4)
	return nil
}

// Resend sends what earlier pipelines left unacknowledged. It must follow each Create or Reopen that leaves any.
func (w *Writer) Resend() error {
	w.mu.Lock()
	again, offset := append([]*Packet(nil), w.unacked...), w.acked
	w.mu.Unlock()
	for _, packet := range again {
		size := len(packet.Data)
		if err := w.transmit(packet, offset); err != nil {
			return err
		}
		offset += int64(size)
	}
	return nil
}

// Send takes over a packet that is not empty, even if it fails.
func (w *Writer) Send(packet *Packet) error {
	w.mu.Lock()
	offset := w.queued
	w.unacked, w.queued = append(w.unacked, packet), offset+int64(len(packet.Data))
	w.mu.Unlock()
	if err := w.transmit(packet, offset); err != nil {
		return err
	}
	return w.await(func() bool { return len(w.unacked) < w.window })
}

// Drain waits until all that was sent is acknowledged.
func (w *Writer) Drain() error { return w.await(func() bool { return len(w.unacked) == 0 }) }

// Finish drains the block and ends it, after which the DataNodes report it to the NameNode.
func (w *Writer) Finish() error {
	if err := w.Drain(); err != nil || w.ended {
		return err
	}
	w.mu.Lock()
	w.ending = true
	w.mu.Unlock()
	p := w.pipeline
	p.send(packetHeader{offset: w.queued, sequence: p.next(), last: true}.append(nil), true)
	<-p.done
	return w.await(func() bool { return true })
}

// Disconnect ends the pipeline, if there is one, and returns how many bytes all its DataNodes have.
func (w *Writer) Disconnect() (acked int64) {
	if p := w.pipeline; p != nil {
		p.close()
		<-p.done
	}
	return w.acked
}

func (w *Writer) await(enough func() bool) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	for !w.ended && w.pipeline.err == nil && !enough() {
		w.changed.Wait()
	}
	if w.ended {
		return nil
	}
	return w.pipeline.err
}

func (w *Writer) transmit(packet *Packet, offset int64) error {
	p := w.pipeline
	if p.send(packet.frame(offset, p.next()), false) {
		return nil
	}
	<-p.done // The last acknowledgement may say that the fault lies further down.
	return p.err
}

// listen takes acknowledgements until the pipeline ends.
func (w *Writer) listen(p *pipeline) {
	defer close(p.done)
	defer p.close()
	for sequence, over := int64(0), false; !over; sequence++ {
		err := p.awaitAck(sequence)
		w.mu.Lock()
		switch {
		case err != nil:
			p.err = err
		case len(w.unacked) > 0:
			w.acked += int64(len(w.unacked[0].Data))
			w.unacked[0].Release()
			w.unacked[0], w.unacked = nil, w.unacked[1:]
		case w.ending:
			w.ended = true
		default:
			p.err = p.blame(errors.New("it acknowledged a packet that was not sent"))
		}
		over = w.ended || p.err != nil
		w.changed.Signal()
		w.mu.Unlock()
	}
}

func (p *pipeline) awaitAck(sequence int64) error {
	for {
		var ack hdfsrpc.Ack
		if err := readMessage(p.in, &ack); err != nil {
			return p.blame(err)
		}
		for i := min(len(ack.Statuses), len(p.places)) - 1; i >= 0; i-- {
			if ack.Statuses[i] != hdfsrpc.StatusSuccess {
				return statusFailure(p.places[i].DataNode, ack.Statuses[i])
			}
		}
		if ack.Sequence == heartbeatSequence {
			continue
		}
		if ack.Sequence != sequence || len(ack.Statuses) != len(p.places) {
			return p.blame(fmt.Errorf("it answered packet %d with %+v", sequence, ack))
		}
		return nil
	}
}

func (p *pipeline) next() int64 {
	p.sequence++
	return p.sequence - 1
}

// send writes a frame. If that fails, the pipeline will end.
func (p *pipeline) send(frame []byte, last bool) (sent bool) {
	p.sending.Lock()
	defer p.sending.Unlock()
	_, err := p.out.Write(frame)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		p.close()
	}
	p.busy, p.closing = true, last
	return err == nil
}

// beat sends empty packets while there is no data, since DataNodes drop an idle pipeline.
func (p *pipeline) beat(interval time.Duration) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-p.done:
			return
		case <-ticker.C:
		}
		p.sending.Lock()
		if !p.busy && !p.closing {
			_, _ = p.out.Write(packetHeader{sequence: heartbeatSequence}.append(nil)) // A failure shows in the acknowledgements.
		}
		p.busy = false
		p.sending.Unlock()
	}
}

// Copy has the DataNode at from give another the first Length bytes of an unfinished block.
func (c *Client) Copy(ctx context.Context, access hdfsrpc.Access, from, to hdfsrpc.Place) error {
	const bytesPerExtension = 200 * PacketBytes // The reply comes only when the copy is done.
	request := hdfsrpc.CopyOp{OpHeader: hdfsrpc.OpHeader{Access: access, Client: c.Name}}
	request.Targets, request.TargetStorageTypes, request.TargetStorageIDs = hdfsrpc.Unzip([]hdfsrpc.Place{to})
	timeout := patience(c.ReadTimeout, 2+int(access.Block.Length/bytesPerExtension))
	conn, _, err := c.begin(ctx, operation{hdfsrpc.OpCopy, pb.Marshal(request), access.Token, []hdfsrpc.Place{from, to}, timeout})
	if err == nil {
		conn.close()
	}
	return err
}

package shuffle

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/engine/ifile"
	"github.com/howdah/howdah/runtime/internal/hadoop/ids"
	"github.com/howdah/howdah/runtime/internal/hadoop/umbilical"
)

const (
	// mapsPerRequest keeps the request line within what the ShuffleHandler accepts.
	mapsPerRequest = 20
	// The ApplicationMaster runs a map again after three reports, so a reduce that gets this far
	// on one output is more likely at fault itself.
	maxFailuresPerOutput = 12
	// The ApplicationMaster is asked for news often at first, and less often the longer this takes.
	slowestPoll = time.Second
	// slowestRetry bounds the wait between tries for which no map is blamed.
	slowestRetry = 5 * time.Second
)

// A Master knows where the maps ran.
type Master interface {
	// MapEvents returns the events since the last call.
	MapEvents(ctx context.Context) ([]umbilical.Event, error)
	// FetchFailed counts against a map attempt. Enough reports make the master run the map again.
	FetchFailed(attempt ids.Attempt)
}

// Fetch returns one reduce's partition of every map, indexed by map number, each with a verified
// checksum. It calls progress whenever it has news or has asked for some.
func Fetch(ctx context.Context, master Master, options Options, progress func(fetched, failed int)) ([][]ifile.Segment, error) {
	f := &fetcher{
		Options:  options,
		master:   master,
		store:    &store{dirs: options.SpillDirs},
		segments: make([][]ifile.Segment, options.Maps),
		outputs:  map[ids.Attempt]*output{},
		nodes:    map[string]*node{},
		active:   map[*node]*transfer{},
		finished: make(chan *transfer, options.Parallel),
	}
	f.store.free.Store(options.Memory)
	ctx, cancel := context.WithCancel(ctx)
	defer f.transfers.Wait()
	defer cancel()

	poll, start := time.NewTimer(0), time.Now()
	defer poll.Stop()
	for f.fetched < f.Maps {
		var err error
		select {
		case <-ctx.Done():
			err = context.Cause(ctx)
		case t := <-f.finished:
			err = f.settle(t)
		case <-poll.C:
			var events []umbilical.Event
			if events, err = master.MapEvents(ctx); len(events) > 0 {
				err = f.apply(events)
			}
			poll.Reset(min(f.QuickestPoll+time.Since(start)/50, slowestPoll))
		}
		if err != nil {
			return nil, err
		}
		progress(f.fetched, f.failed)
		f.dispatch(ctx)
	}
	return f.segments, nil
}

// A fetcher's state belongs to the goroutine that runs Fetch. Transfers use only its options
// and store.
type fetcher struct {
	Options
	master Master
	store  *store

	segments        [][]ifile.Segment
	fetched, failed int
	outputs         map[ids.Attempt]*output
	nodes           map[string]*node
	active          map[*node]*transfer
	finished        chan *transfer
	transfers       sync.WaitGroup
}

// An output is the result of one successful map attempt.
type output struct {
	attempt   ids.Attempt
	withdrawn bool
	// alone is set once a request for it has failed: one bad output fails a whole request.
	alone     bool
	failures  int
	notBefore time.Time
	// since says when each kind of fault began.
	since [faultKinds]time.Time
}

type node struct {
	url       string
	waiting   []*output
	notBefore time.Time
}

// A transfer is one request to one node.
type transfer struct {
	node    *node
	outputs []*output
	cancel  context.CancelFunc
	start   time.Time
	// cancelled says that err is of our own making.
	cancelled bool
	segments  []ifile.Segment // of the first outputs
	err       error           // of the next one
}

func (f *fetcher) apply(events []umbilical.Event) error {
	for _, event := range events {
		switch task := event.Attempt.Task; {
		case !task.IsMap || task.Number < 0 || task.Number >= f.Maps:
			return fmt.Errorf("the ApplicationMaster reports %s, which is not one of the job's %d maps", event.Attempt, f.Maps)
		case event.Outcome == umbilical.Abandoned:
			return fmt.Errorf("%s has failed, so part of this reduce's input is missing", task)
		case event.Outcome == umbilical.Withdrawn:
			if known := f.outputs[event.Attempt]; known != nil {
				known.withdrawn = true
			}
		case f.TLS != nil && !strings.HasPrefix(event.Node, "https://"):
			return fmt.Errorf("%s is true, but the output of %s is offered at %s", setting.ShuffleTLS, event.Attempt, event.Node)
		case f.outputs[event.Attempt] == nil:
			if f.nodes[event.Node] == nil {
				f.nodes[event.Node] = &node{url: event.Node}
			}
			f.outputs[event.Attempt] = &output{attempt: event.Attempt}
			f.nodes[event.Node].waiting = append(f.nodes[event.Node].waiting, f.outputs[event.Attempt])
		}
	}
	for _, t := range f.active {
		if !slices.ContainsFunc(t.outputs, f.wanted) {
			t.cancel() // A dead node would hold it until the timeout.
		}
	}
	return nil
}

func (f *fetcher) wanted(o *output) bool {
	return !o.withdrawn && f.segments[o.attempt.Task.Number] == nil
}

// dispatch starts transfers on idle nodes. The map's random order spreads reduces over the nodes.
func (f *fetcher) dispatch(ctx context.Context) {
	now := time.Now()
	for _, n := range f.nodes {
		if len(f.active) == f.Parallel {
			return
		}
		if f.active[n] != nil || now.Before(n.notBefore) {
			continue
		}
		if outputs := f.takeBatch(n, now); len(outputs) > 0 {
			ctx, cancel := context.WithCancel(ctx)
			t := &transfer{node: n, outputs: outputs, cancel: cancel, start: now}
			f.active[n] = t
			f.transfers.Go(func() {
				defer cancel()
				f.run(ctx, t)
				t.cancelled = ctx.Err() != nil
				f.finished <- t
			})
		}
	}
}

func (f *fetcher) takeBatch(n *node, now time.Time) []*output {
	var batch []*output
	n.waiting = slices.DeleteFunc(n.waiting, func(o *output) bool {
		if !f.wanted(o) {
			return true
		}
		if now.Before(o.notBefore) || len(batch) == mapsPerRequest || len(batch) > 0 && (o.alone || batch[0].alone) {
			return false
		}
		batch = append(batch, o)
		return true
	})
	return batch
}

func (f *fetcher) run(ctx context.Context, t *transfer) {
	var remote []ids.Attempt
	for _, o := range t.outputs {
		if len(remote) == 0 {
			if segment, ok := f.findLocal(t.node.url, o.attempt); ok {
				t.segments = append(t.segments, segment)
				continue
			}
		}
		remote = append(remote, o.attempt)
	}
	if len(remote) > 0 {
		segments, err := f.download(ctx, t.node.url, remote)
		t.segments, t.err = append(t.segments, segments...), err
	}
}

// findLocal returns a sound segment that is on this node's disks. Whatever is wrong with any other
// comes to light when the shuffle service is asked for it.
func (f *fetcher) findLocal(nodeURL string, attempt ids.Attempt) (ifile.Segment, bool) {
	if parsed, err := url.Parse(nodeURL); err != nil || parsed.Hostname() != f.LocalHost {
		return ifile.Segment{}, false
	}
	for _, dir := range f.LocalDirs {
		if segment, err := servedSegment(OutputPath(dir, attempt), f.Reduce.Number); err == nil {
			return segment, verifyInPlace(segment) == nil
		}
	}
	return ifile.Segment{}, false
}

// settle takes a transfer's segments, and queues again what it did not get.
func (f *fetcher) settle(t *transfer) error {
	delete(f.active, t.node)
	for i, segment := range t.segments {
		if number := t.outputs[i].attempt.Task.Number; f.segments[number] == nil {
			f.segments[number] = []ifile.Segment{segment}
			f.fetched++
		} else {
			f.store.free.Add(int64(len(segment.Data)))
		}
	}
	rest := t.outputs[len(t.segments):]
	t.node.waiting = append(t.node.waiting, rest...)
	if _, ok := errors.AsType[diskError](t.err); ok {
		return fmt.Errorf("keeping fetched map output: %w", t.err)
	}
	if t.cancelled {
		return nil
	}
	if failed, ok := errors.AsType[nodeError](t.err); ok {
		return f.settleNode(t, failed.fault)
	}
	for _, o := range t.node.waiting {
		o.since[refusal], o.since[outage] = time.Time{}, time.Time{}
	}
	if busy, ok := errors.AsType[busyError](t.err); ok {
		t.node.notBefore = time.Now().Add(min(max(busy.wait, f.FirstDelay), f.MaxDelay))
		return nil
	}
	if len(rest) == 1 {
		return f.suspect(rest[0], t, badOutput)
	}
	for _, o := range rest {
		o.alone = true
	}
	return nil
}

func (f *fetcher) settleNode(t *transfer, kind fault) error {
	now := time.Now()
	for _, o := range t.node.waiting {
		if now.Before(o.notBefore) {
			continue
		}
		if err := f.suspect(o, t, kind); err != nil {
			return err
		}
	}
	return nil
}

// suspect puts an output off after a failed transfer, and blames its map once the fault has lasted.
// Three reports cost the job that map, so a passing fault must cause none.
func (f *fetcher) suspect(o *output, t *transfer, kind fault) error {
	if !f.wanted(o) {
		return nil
	}
	patience := f.Grace
	if kind == outage {
		patience = max(patience, f.ConnectTimeout)
	}
	now := time.Now()
	if o.since[kind].IsZero() {
		o.since[kind] = now
		if failed, ok := errors.AsType[net.Error](t.err); ok && failed.Timeout() {
			o.since[kind] = t.start
		}
		fmt.Fprintf(f.Log, "howdah: fetching the output of %s from %s: %v\n", o.attempt, t.node.url, t.err)
	}
	if lasted := now.Sub(o.since[kind]); lasted < patience {
		o.notBefore = now.Add(min(max(f.FirstDelay, lasted/4), slowestRetry, f.MaxDelay))
		return nil
	}
	o.notBefore = now.Add(min(f.FirstDelay<<o.failures, f.MaxDelay))
	o.failures++
	f.failed++
	f.master.FetchFailed(o.attempt)
	err := fmt.Errorf("fetching the output of %s from %s (report %d): %w", o.attempt, t.node.url, o.failures, t.err)
	if o.failures >= maxFailuresPerOutput {
		return err
	}
	fmt.Fprintln(f.Log, "howdah:", err)
	return nil
}

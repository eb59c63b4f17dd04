package channel

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"testing"
	"unsafe"
)

func newPair(t *testing.T) (host, plugin *Link) {
	host, files, err := New()
	if err == nil {
		plugin, err = Join(files)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(host.Close)
	t.Cleanup(plugin.Close)
	plugin.Turn.Lock()
	return host, plugin
}

func send(out *Sender, content []byte) error {
	batch, err := out.Buffer()
	if err != nil {
		return err
	}
	return out.Send(append(batch, content...))
}

// Job binaries that are already built rely on each of these numbers.
func TestVersion1Layout(t *testing.T) {
	var c Cursor
	for name, pair := range map[string][2]uintptr{
		"Record": {unsafe.Offsetof(c.Record), 0}, "Beats": {unsafe.Offsetof(c.Beats), 8},
		"Split": {unsafe.Offsetof(c.Split), 16}, "Stage": {unsafe.Offsetof(c.Stage), 20},
		"KeySize": {unsafe.Offsetof(c.KeySize), 24}, "Key": {unsafe.Offsetof(c.Key), 32}, "len(Key)": {unsafe.Sizeof(c.Key), 2048},
		"cursorSize": {cursorSize, 4096}, "slots": {slots, 4}, "slotSize": {slotSize, 327680}, "memorySize": {memorySize, 2625536},
	} {
		if pair[0] != pair[1] {
			t.Errorf("%s is %d, want %d", name, pair[0], pair[1])
		}
	}
	for want, stage := range []Stage{StageIdle, StageSetup, StageMap, StageCombine, StageReduce, StageCleanup, StageInputFormat, StageOutputFormat, StageCombineKey} {
		if int(stage) != want {
			t.Errorf("stage %d has become %d", want, stage)
		}
	}
	for want, file := range []int{memoryFile, toPluginSocket, toHostSocket, inputFormatSocket, outputFormatSocket, FileCount} {
		if file != want {
			t.Errorf("file %d has become %d", want, file)
		}
	}
}

func TestVersion1Bytes(t *testing.T) {
	host, plugin := newPair(t)
	if err := errors.Join(send(host.Out, []byte("one")), send(host.Out, []byte("two")), host.Out.Send([]byte("far")), host.Out.End()); err != nil {
		t.Fatal(err)
	}
	const want = "\x06\x00\x00\x00" + "\x06\x00\x00\x00" + "\x07\x00\x00\x00far" + "\x00\x00\x00\x00"
	got := make([]byte, len(want))
	if _, err := io.ReadFull(plugin.sockets[0], got); err != nil || string(got) != want {
		t.Errorf("the socket holds %q (%v), want %q", got, err, want)
	}
	if first, second := plugin.memory[4096:][:3], plugin.memory[4096+327680:][:3]; string(first) != "one" || string(second) != "two" {
		t.Errorf("the first slots hold %q and %q", first, second)
	}
}

func TestBatchesOfEverySizeComeBack(t *testing.T) {
	host, plugin := newPair(t)
	noise := make([]byte, 3*slotSize)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	var batches [][]byte
	for i := range 40 {
		batches = append(batches, noise[i:][:[]int{1, BatchSize, slotSize, slotSize + 1, 2 * slotSize, 100, 100}[i%7]])
	}
	sent := make(chan error, 2)
	go func() {
		var err error
		for _, batch := range batches {
			err = errors.Join(err, send(host.Out, batch))
		}
		sent <- errors.Join(err, host.Out.End())
	}()
	go func() {
		batch, err := plugin.In.NextOwned()
		for ; err == nil && send(plugin.Out, batch) == nil; batch, err = plugin.In.NextOwned() {
		}
		sent <- plugin.Out.End()
	}()
	for i, want := range batches {
		if got, err := host.In.Next(); err != nil || !bytes.Equal(got, want) {
			t.Errorf("batch %d has %d bytes (%v), and differs from the %d sent", i, len(got), err, len(want))
		}
	}
	if _, err := host.In.Next(); !errors.Is(err, io.EOF) {
		t.Errorf("the stream ended with %v", err)
	}
	if err := errors.Join(<-sent, <-sent); err != nil {
		t.Error(err)
	}
}

func TestHangupEndsEveryWait(t *testing.T) {
	host, plugin := newPair(t)
	errs := make(chan error)
	go func() {
		_, err := host.In.Next()
		errs <- err
	}()
	go func() {
		var err error
		for err == nil {
			err = send(host.Out, []byte("never read"))
		}
		errs <- err
	}()
	plugin.Hangup()
	for range 2 {
		if err := <-errs; !errors.Is(err, ErrClosed) {
			t.Errorf("got %v, want %v", err, ErrClosed)
		}
	}
}

package frame_test

import (
	"strings"
	"testing"

	"github.com/howdah/howdah/internal/data/frame"
)

func TestItemsOnBothSidesOfTheShortLimit(t *testing.T) {
	sizes := []int{0, frame.ShortLimit - 1, frame.ShortLimit, 300}
	for _, target := range sizes {
		for _, keySize := range sizes {
			for _, valueSize := range sizes {
				key, value := strings.Repeat("k", keySize), strings.Repeat("v", valueSize)
				batch := frame.Begin(nil, target)
				start := len(batch)
				batch = frame.Finish(append(batch, key+value...), start, start+keySize)
				if _, _, _, short := frame.Short(batch); short != (max(target, keySize, valueSize) < frame.ShortLimit) {
					t.Errorf("target %d, sizes %d and %d: short is %v", target, keySize, valueSize, short)
				}
				var item frame.Item
				for cut := range batch {
					if _, ok := item.Cut(batch[:cut]); ok {
						t.Fatalf("%d of %d bytes passed for an item", cut, len(batch))
					}
				}
				rest, ok := item.Cut(frame.AppendMark(batch, -2, []byte(value)))
				if !ok || item.Target != target || string(item.Key) != key || string(item.Record) != string(frame.Append(nil, key, value)) {
					t.Fatalf("target %d, sizes %d and %d: got %+v", target, keySize, valueSize, item)
				}
				if rest, ok = item.Cut(rest); !ok || len(rest) > 0 || item.Target != -2 || string(item.Value) != value {
					t.Fatalf("a mark of %d bytes: got %+v", valueSize, item)
				}
			}
		}
	}
}

func TestAppendWholeStaysWithinCapacities(t *testing.T) {
	source := []byte("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789")
	for size := range 51 {
		for _, slack := range []int{size, max(size, 47), max(size, 48), len(source)} {
			for _, room := range []int{0, 47, 48, 60} {
				memory := make([]byte, 2+room)
				got := frame.AppendWhole(memory[:1:1+room], source[:size:slack])
				if string(got) != "\x00"+string(source[:size]) || memory[1+room] != 0 {
					t.Errorf("%d of %d bytes, with room for %d: got %q in %q", size, slack, room, got, memory)
				}
			}
		}
	}
}

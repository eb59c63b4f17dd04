package jobsplit

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/runtime/storage"
)

func TestPlanKeepsEverySplitInOrder(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		splits := make([]Split, 1+random.IntN(40))
		for i := range splits {
			splits[i].Start, splits[i].Length = int64(i), random.Int64N(50_000)
		}
		packTo := 30_000 * random.Int64N(4)
		maps := Plan(splits, Packing{Bytes: packTo, Workers: 1 + random.IntN(8)})
		ranked := make([][]Split, len(maps))
		for i, m := range maps {
			ranked[m.Rank] = m.Splits
			if i > 0 && m.Length() > maps[i-1].Length() || len(m.Splits) > 1 && m.Length() > packTo {
				t.Errorf("seed %d: map %d has %d splits and %d bytes, when packing to %d", seed, i, len(m.Splits), m.Length(), packTo)
			}
		}
		if !reflect.DeepEqual(slices.Concat(ranked...), splits) {
			t.Errorf("seed %d: the maps hold %v, want %v", seed, ranked, splits)
		}
	}
}

func TestPlanLeavesNoWorkerIdle(t *testing.T) {
	splits := slices.Repeat([]Split{{Split: formats.Split{Length: 1000}}}, 1000)
	maps := Plan(splits, Packing{Bytes: 128 << 20, Workers: 4})
	if len(maps) != 4 || maps[0].Length() != maps[3].Length() {
		t.Errorf("got %d maps, the first of %d bytes; want 4 even ones", len(maps), maps[0].Length())
	}
}

func TestPlanFillsTheLastWave(t *testing.T) {
	const block = 128 << 20
	for blocks, want := range map[int]int{4: 2, 8: 2, 12: 4, 16: 4} {
		maps := Plan(slices.Repeat([]Split{{Split: formats.Split{Length: block}}}, blocks), Packing{Bytes: 4 * block, Workers: 2})
		if len(maps) != want || maps[0].Length() != maps[want-1].Length() {
			t.Errorf("%d blocks made %d maps; want %d even ones", blocks, len(maps), want)
		}
	}
}

func TestPlanLeavesNoTaskOver(t *testing.T) {
	for workers := 1; workers < 10; workers++ {
		for count := workers; count < 60; count++ {
			maps := Plan(slices.Repeat([]Split{{Split: formats.Split{Length: 1 << 20}}}, count), Packing{Bytes: 1 << 30, Workers: workers})
			if len(maps) != workers {
				t.Errorf("%d splits make %d maps for %d workers", count, len(maps), workers)
			}
		}
	}
}

func TestPlanLengthensOnlyTasksThatOneHostHas(t *testing.T) {
	var splits []Split
	for _, hosts := range []string{"a b c", "b c d", "c e f", "a b d", "e f g", "f g h"} {
		splits = append(splits, Split{Split: formats.Split{Length: 1 << 20, Hosts: strings.Fields(hosts)}})
	}
	var got []string
	for _, m := range Plan(splits, Packing{Bytes: 1 << 20, NearBytes: 8 << 20, Workers: 1}) {
		got = append(got, fmt.Sprint(len(m.Splits), m.Splits[0].Hosts))
	}
	if want := []string{"3 [c]", "2 [f g]", "1 [a b d]"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestReadGivesBackWhatWasEncoded(t *testing.T) {
	odd := Split{Input: 2, Format: "kv", Limit: 7, Split: formats.Split{Path: "/a b,\xff", Start: 1 << 40, Length: 5, FileSize: 1 << 41, Extra: []byte{0, 1}}}
	pinned := odd
	pinned.Version = "etag-2"
	maps := []Map{{Splits: []Split{odd, odd}}, {Splits: []Split{odd, pinned, odd}}}
	content, _, offsets := Encode(maps, 3)
	path := filepath.Join(t.TempDir(), "job.split")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	for i, m := range maps {
		if got, _, err := Read(t.Context(), storage.Local{}, path, offsets[i]); err != nil || !reflect.DeepEqual(got, m.Splits) {
			t.Errorf("map %d is %v (%v), want %v", i, got, err, m.Splits)
		}
	}
	if err := os.Truncate(path, int64(len(content)-1)); err != nil {
		t.Fatal(err)
	}
	if _, _, err := Read(t.Context(), storage.Local{}, path, offsets[1]); err == nil {
		t.Error("a file that ends early was read")
	}
}

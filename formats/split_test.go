package formats_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/howdah/howdah/formats"
)

const (
	minSize = "mapreduce.input.fileinputformat.split.minsize"
	maxSize = "mapreduce.input.fileinputformat.split.maxsize"
)

// twoBlocks stores the first 200 bytes of every file on the hosts a and b.
type twoBlocks struct{ formats.FileSystem }

func (twoBlocks) Blocks(context.Context, formats.FileInfo) ([]formats.Block, error) {
	return []formats.Block{{Offset: 0, Length: 100, Hosts: []string{"a"}}, {Offset: 100, Length: 100, Hosts: []string{"b"}}}, nil
}

func describe(splits []formats.Split, err error) string {
	if err != nil {
		return err.Error()
	}
	var parts []string
	for _, s := range splits {
		parts = append(parts, fmt.Sprintf("%d+%d%v", s.Start, s.Length, s.Hosts))
	}
	return strings.Join(parts, " ")
}

func TestCut(t *testing.T) {
	for _, c := range []struct {
		size, floor int64
		settings    formats.Settings
		want        string
	}{
		{0, 1, nil, "0+0[]"},
		{110, 1, nil, "0+110[a]"},
		{111, 1, nil, "0+100[a] 100+11[b]"},
		{250, 1, nil, "0+100[a] 100+100[b] 200+50[]"},
		{200, 1, formats.Settings{maxSize: "99"}, "0+99[a] 99+101[a]"},
		{200, 1, formats.Settings{maxSize: "500"}, "0+100[a] 100+100[b]"},
		{200, 1, formats.Settings{maxSize: "10", minSize: "150"}, "0+150[a] 150+50[b]"},
		{200, 120, formats.Settings{maxSize: "10"}, "0+120[a] 120+80[b]"},
		{200, 1, formats.Settings{maxSize: "0"}, "setting " + maxSize + ` is "0": want a whole number of at least 1`},
		{200, 1, formats.Settings{minSize: "64m"}, "setting " + minSize + ` is "64m": want a whole number`},
		{200, 1, formats.Settings{minSize: "-1"}, "0+100[a] 100+100[b]"},
		{1 << 40, 1, nil, "/f would make over 1000000 splits of 100 bytes: raise " + maxSize + " or " + minSize},
	} {
		in, file := formats.Input{FS: twoBlocks{}, Settings: c.settings}, formats.FileInfo{Path: "/f", Size: c.size, BlockSize: 100}
		if got := describe(formats.Cut(t.Context(), in, file, c.floor)); got != c.want {
			t.Errorf("%d bytes with %v: got %s, want %s", c.size, c.settings, got, c.want)
		}
	}
}

func TestWhole(t *testing.T) {
	splits, err := formats.Whole(t.Context(), formats.Input{FS: twoBlocks{}}, formats.FileInfo{Path: "/f", Size: 500, BlockSize: 100})
	if got := describe(splits, err); got != "0+500[a]" || splits[0].Path != "/f" || splits[0].FileSize != 500 {
		t.Errorf("got %v, %v", splits, err)
	}
}

func TestSplitSizeWithoutABlockSize(t *testing.T) {
	if size, err := formats.SplitSize(nil, 0); err != nil || size != 128<<20 {
		t.Errorf("got %d, %v", size, err)
	}
}

package orc

import (
	"encoding/binary"
	"encoding/hex"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
)

func streamOf(data []byte) *stream {
	return &stream{source: &source{file: fileOf(data)}, end: int64(len(data)), window: 7}
}

func TestTheSpecificationsRuns(t *testing.T) {
	for _, c := range []struct {
		encoded    string
		isVersion2 bool
		want       []int64
	}{
		{"610007", false, slices.Repeat([]int64{7}, 100)},
		{"fb020306070b", false, []int64{2, 3, 6, 7, 11}},
		{"0a2710", true, slices.Repeat([]int64{10000}, 5)},
		{"5e035ca1ab1edeadbeef", true, []int64{23713, 43806, 57005, 48879}},
		{"8e092b2107d01e00147028323c46505afce8", true, []int64{2030, 2000, 2020, 1000000, 2040, 2050, 2060, 2070, 2080, 2090}},
		{"c609020222424246", true, []int64{2, 3, 5, 7, 11, 13, 17, 19, 23, 29}},
	} {
		data, _ := hex.DecodeString(c.encoded)
		for size := len(data); size >= 0; size-- {
			d, got := integerDecoder{stream: streamOf(data[:size]), isVersion2: c.isVersion2}, make([]int64, len(c.want))
			d.read(got)
			if isWhole := size == len(data); isWhole != (d.stream.source.err == nil) || isWhole && !slices.Equal(got, c.want) {
				t.Errorf("%x: got %v, %v", data[:size], got, d.stream.source.err)
			}
		}
	}
}

func TestUnpackEveryWidth(t *testing.T) {
	for _, width := range widths {
		want, packed := make([]int64, 21), new(big.Int)
		for i := range want {
			value := rand.Uint64() >> (64 - width)
			want[i] = int64(value)
			packed.Or(packed.Lsh(packed, width), new(big.Int).SetUint64(value))
		}
		size := packedSize(len(want), width)
		data := packed.Lsh(packed, uint(8*size)-uint(len(want))*width).FillBytes(make([]byte, size, size+slackBytes))
		got := make([]int64, len(want), runRoom)
		if unpack(got, data, width); !slices.Equal(got, want) {
			t.Errorf("width %d: got %v, want %v", width, got, want)
		}
	}
}

func TestShortDecimalsOfEveryLengthAndScale(t *testing.T) {
	var data, scales []byte
	var want []int64
	for i := range 3000 {
		scale := int64(i % 13)
		value := rand.Int64() >> (i % 64) % powersOfTen[min(18, 8+scale)] * int64(1-i%2*2)
		data, scales = binary.AppendVarint(data, value), append(scales, repeated(uint64(2*scale), 1)...)
		want = append(want, value*powersOfTen[max(0, 10-scale)]/powersOfTen[max(0, scale-10)])
	}
	d, got := decimalReader{data: streamOf(data), scale: 10, scales: &integerDecoder{stream: streamOf(scales), signed: true, isVersion2: true}}, make([]int64, len(want))
	d.data.window = 1000
	if d.readShort(got); !slices.Equal(got, want) {
		t.Errorf("got other values, and %v", d.data.source.err)
	}
}

func TestShortVarintsInRunsOfOneLength(t *testing.T) {
	var data []byte
	want := make([]int64, 8*300)
	for i := range want {
		least := uint64(1) << (7 * (i / 300))
		want[i] = unzigzag(least + rand.Uint64N(127*least))
		data = binary.AppendVarint(data, want[i])
	}
	for _, count := range []int{1, 63, 64, 65, 500, len(want)} {
		got := make([]int64, count)
		if n, _ := shortVarints(got, append(data, make([]byte, 2*blockBytes)...)); n != count || !slices.Equal(got, want[:count]) {
			t.Errorf("%d values: got %d, or others", count, n)
		}
	}
}

package text

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/formats/internal/formattest"
	"github.com/howdah/howdah/internal/content"
)

// modelLines cuts text in the plainest way. It also returns, for each line, the offset of the byte
// that decides its split.
func modelLines(text, delimiter string, maxLength int) (lines []line, owners []int64) {
	endings := []string{delimiter}
	if delimiter == "" {
		endings = []string{"\r\n", "\n", "\r"}
	}
	for start, owner := 0, 0; start < len(text); {
		end, after := start, len(text)
		for ; end < len(text); end++ {
			if i := slices.IndexFunc(endings, func(e string) bool { return strings.HasPrefix(text[end:], e) }); i >= 0 {
				after = end + len(endings[i])
				break
			}
		}
		content := text[start:end]
		if start == 0 {
			content = strings.TrimPrefix(content, utf8Mark)
		}
		if size := len(content) + after - end; size > 0 && size < maxLength {
			lines, owners = append(lines, line{int64(start), content}), append(owners, int64(owner))
		}
		if start, owner = after, end; delimiter == "" {
			owner = after - 1
		}
	}
	return lines, owners
}

// checkSplits checks that each split of a plain file holds exactly the model's lines for it.
func checkSplits(t testing.TB, text, delimiter string, maxLength int, size smallBuffer, cuts ...int64) {
	lines, owners := modelLines(text, delimiter, maxLength)
	settings := formats.Settings{delimiterKey: delimiter, maxLengthKey: strconv.Itoa(maxLength)}
	in := formats.Input{FS: formattest.Files{"/f": []byte(text)}, Settings: settings}
	for _, split := range formattest.SplitsAt("/f", int64(len(text)), cuts...) {
		records, err := formattest.ReadSplit(t.Context(), size, in, split)
		var got []line
		for _, record := range records {
			got = append(got, line{record.Offset, textOf(t, record.Value)})
		}
		first, _ := slices.BinarySearch(owners, split.Start)
		last, _ := slices.BinarySearch(owners, split.Start+split.Length)
		if split.Start == 0 && len(lines) > 0 && lines[0].offset == 0 {
			last = max(last, 1)
		}
		if want := lines[first:last]; err != nil || !slices.Equal(got, want) {
			t.Fatalf("%q by %q under %d, buffer of %d, split %d+%d: got %#v, %v, want %#v",
				text, delimiter, maxLength, size, split.Start, split.Length, got, err, want)
		}
	}
}

var delimiters = []string{"", "", "|", "ab", "aab", "++", "+++", "aba", "abab", "\n\n", "\r\n\r\n"}

// randomText is rich in whole and partial endings.
func randomText(random *rand.Rand, delimiter string, size int) string {
	if delimiter == "" {
		delimiter = "\r\n"
	}
	var text []byte
	for len(text) < size {
		pieces := []string{"x", delimiter, delimiter[:random.IntN(len(delimiter))], delimiter[random.IntN(len(delimiter)):]}
		text = append(text, pieces[random.IntN(len(pieces))]...)
	}
	return string(text)
}

func cutsEvery(step, size int) (cuts []int64) {
	for cut := step; cut < size; cut += step {
		cuts = append(cuts, int64(cut))
	}
	return cuts
}

func TestEverySplitHoldsItsOwnLines(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, delimiter := range delimiters {
		for _, maxLength := range []int{1000, 1000, 1000, 1000, 1000, 6, 3} {
			text := randomText(random, delimiter, 40)
			for _, size := range []smallBuffer{1, 2, 3, 7, 16, readBufferSize} {
				for cut := 1; cut < len(text); cut++ {
					checkSplits(t, text, delimiter, maxLength, size, int64(cut))
				}
				for step := 1; step < 6; step++ {
					checkSplits(t, text, delimiter, maxLength, size, cutsEvery(step, len(text))...)
				}
			}
		}
	}
}

func sameText(a, b line) bool { return a.text == b.text }

// tinyBlocks compresses text so that a bzip2 block ends every few bytes, inside endings too.
func tinyBlocks(t testing.TB, random *rand.Rand, text string) []byte {
	var pieces []string
	for text != "" {
		n := min(len(text), random.IntN(5))
		pieces, text = append(pieces, text[:n]), text[n:]
	}
	return compress(t, "/f.bz2", pieces...)
}

func TestBzip2SplitsGiveTheUnsplitLines(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, delimiter := range delimiters {
		text := randomText(random, delimiter, 16)
		want, _ := modelLines(text, delimiter, 1000)
		data := tinyBlocks(t, random, text)
		check := func(size smallBuffer, cuts ...int64) {
			got, err := readLines(t, size, formats.Settings{delimiterKey: delimiter}, "/f.bz2", data, cuts...)
			if err != nil || !slices.EqualFunc(got, want, sameText) {
				t.Fatalf("%q by %q, buffer of %d, cut at %v: got %#v, %v, want %#v", text, delimiter, size, cuts, got, err, want)
			}
		}
		for _, size := range []smallBuffer{1, 3, readBufferSize} {
			for cut := 1; cut < len(data); cut++ {
				check(size, int64(cut))
			}
			for _, step := range []int{1, 7, 50, 90} {
				check(size, cutsEvery(step, len(data))...)
			}
		}
	}
}

// The figures are those of Hadoop 3.4.2.
func TestBzip2SplitsAsHadoopDoes(t *testing.T) {
	in := formats.Input{FS: formattest.Files{"/f.bz2": formattest.Sample(t, "text/lines.txt.bz2")}}
	var counts []int
	for _, split := range formattest.SplitsAt("/f.bz2", 104282, cutsEvery(20000, 104282)...) {
		records, err := formattest.ReadSplit(t.Context(), Input{}, in, split)
		if err != nil {
			t.Fatal(err)
		}
		counts = append(counts, len(records))
	}
	if want := []int{4646, 1355, 1347, 2368, 2285, 0}; !slices.Equal(counts, want) {
		t.Errorf("got %v lines, want %v", counts, want)
	}
}

func TestBzip2KeysCountFromTheSplitsStart(t *testing.T) {
	data := compress(t, "/f.bz2", "a\nb", "b\nc\nd")
	got, err := readLines(t, Input{}, nil, "/f.bz2", data, 20)
	if want := []line{{0, "a"}, {2, "bb"}, {22, "c"}, {24, "d"}}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v, want %v", got, err, want)
	}
}

func TestDamagedBzip2NeverLosesLinesQuietly(t *testing.T) {
	pieces := []string{"one\ntw", "o\n", "three\n", "four"}
	data := compress(t, "/f.bz2", pieces...)
	want, _ := modelLines(strings.Join(pieces, ""), "", 1000)
	for bit := range 8 * len(data) {
		damaged := bytes.Clone(data)
		damaged[bit/8] ^= 1 << (bit % 8)
		for _, step := range []int{len(data), 50, 13} {
			got, err := readLines(t, Input{}, nil, "/f.bz2", damaged, cutsEvery(step, len(data))...)
			if err != nil {
				_ = wantDataError(t, err, "/f.bz2", "bzip2")
			} else if !slices.EqualFunc(got, want, sameText) {
				t.Fatalf("bit %d, splits of %d: got %v", bit, step, got)
			}
		}
	}
}

func FuzzSplits(f *testing.F) {
	f.Add("1234567890\r\n12\r\n345", "", uint8(200), uint8(3), uint8(10))
	f.Add(utf8Mark+"a+++++b++", "++", uint8(4), uint8(0), uint8(1))
	f.Fuzz(func(t *testing.T, text, delimiter string, maxLength, size, step uint8) {
		r, err := content.OpenText(t.Context(), formats.Input{FS: formattest.Files{"/f": []byte(text)}}, "/f", int64(len(text)))
		if err != nil || !r.IsVerbatim() {
			t.Skip("it starts as a compressed or encoded file does")
		}
		checkSplits(t, text, delimiter, int(maxLength)+1, smallBuffer(size)+1, cutsEvery(int(step)+1, len(text))...)
	})
}

// FuzzCompressedFile reads any bytes under every suffix. Only a DataError may come of it, and a file
// that can be read whole must give the same lines in splits.
func FuzzCompressedFile(f *testing.F) {
	for i, path := range everyCodec {
		f.Add(compress(f, path, "k\tv\r", "\nlast+", "++line"), uint8(i), uint8(20), "++")
	}
	f.Fuzz(func(t *testing.T, data []byte, suffix, step uint8, delimiter string) {
		path := everyCodec[int(suffix)%len(everyCodec)]
		in := formats.Input{FS: formattest.Files{path: data}, Settings: formats.Settings{delimiterKey: delimiter, maxRecordKey: "100000"}}
		whole, wholeErr := formattest.ReadFile(t.Context(), KeyValueInput{}, in, path)
		in.Settings["mapreduce.input.fileinputformat.split.maxsize"] = strconv.Itoa(int(step) + 1)
		parts, partsErr := formattest.ReadFile(t.Context(), KeyValueInput{}, in, path)
		for _, err := range []error{wholeErr, partsErr} {
			if err != nil && !errors.As(err, new(*formats.DataError)) {
				t.Fatal(err)
			}
		}
		same := func(a, b formattest.Record) bool { return a.Key == b.Key && a.Value == b.Value }
		if wholeErr == nil && (partsErr != nil || !slices.EqualFunc(whole, parts, same)) {
			t.Fatalf("whole: %#v; in splits: %#v, %v", whole, parts, partsErr)
		}
	})
}

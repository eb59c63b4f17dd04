package sequencefile_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/formats/sequencefile"
	"github.com/howdah/howdah/internal/data/frame"
)

func recordsOfEverySize() (records []record) {
	sizes := []int{0, 1, 15, 16, 17, 127, 128, 3}
	for i := range len(sizes) * len(sizes) {
		letters := strings.Repeat(fmt.Sprint(i, "abc"), 40)
		records = append(records, record{Key: letters[:sizes[i%len(sizes)]], Value: letters[1:][:sizes[i/len(sizes)]]})
	}
	return records
}

// readAsHost returns a file's records as one batch, with the offset and error that ended it.
func readAsHost(data []byte, limit string, inBulk bool) (result string, bulked int) {
	in := input(data)
	in.Settings = formats.Settings{"howdah.record.max.bytes": limit}
	r, err := sequencefile.Input{}.Open(ctx, in, splits(data)[0])
	if err != nil {
		return err.Error(), 0
	}
	defer r.Close()
	var batch []byte
	for {
		if inBulk {
			var count int
			batch, count = r.(interface {
				AppendRecords([]byte, int) ([]byte, int)
			}).AppendRecords(batch, len(batch)+200)
			bulked += count
		}
		key, value, err := r.NextKeyValue()
		if err != nil {
			return fmt.Sprintf("%q %d %v", batch, r.Offset(), err), bulked
		}
		batch = frame.Append(batch, key, value)
	}
}

func TestReadingInBulkChangesNothing(t *testing.T) {
	agree := func(data []byte, limit string) int {
		want, _ := readAsHost(data, limit, false)
		got, bulked := readAsHost(data, limit, true)
		if got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
		return bulked
	}
	data := writeText(compression("BLOCK", "snappy", 1500), recordsOfEverySize())
	if agree(data, "") == 0 {
		t.Error("nothing was read in bulk")
	}
	agree(data, "126")
	agree(data, "127")
	agree(writeText(nil, recordsOfEverySize()), "")
	for at := range data {
		agree(slices.Concat(data[:at], []byte{data[at] ^ 1<<(at%8)}, data[at+1:]), "")
	}
}

func TestWritingInBulkChangesNothing(t *testing.T) {
	var batch []byte
	for i, r := range recordsOfEverySize() {
		batch = frame.Append(append(batch, byte(i%11/10)), r.Key, r.Value)
	}
	for _, limit := range []string{"", "126", "127"} {
		for blockSize := 1; blockSize < 600; blockSize += 1 + blockSize/40 {
			written := func(inBulk bool) (result string, bulked int) {
				var file bytes.Buffer
				settings := compression("BLOCK", "snappy", blockSize)
				settings["howdah.record.max.bytes"] = limit
				w := must(sequencefile.Output{}.Create(&file, formats.Output{Settings: settings, Key: text, Value: text}))
				marker := string(file.Bytes()[file.Len()-16:])
				var item frame.Item
				for rest, more := batch, true; more; {
					if inBulk {
						bulked += len(rest)
						rest = w.(interface{ WriteRecords([]byte, byte) []byte }).WriteRecords(rest, 0)
						bulked -= len(rest)
					}
					if rest, more = item.Cut(rest); more && item.Target == 0 {
						if err := w.Write(item.Key, item.Value); err != nil {
							result += err.Error()
						}
					}
				}
				must(0, w.Close())
				return result + strings.ReplaceAll(file.String(), marker, ""), bulked
			}
			want, _ := written(false)
			if got, bulked := written(true); got != want || blockSize > 100 && bulked == 0 {
				t.Fatalf("blocks of %d bytes, with %d bytes in bulk: got %q, want %q", blockSize, bulked, got, want)
			}
		}
	}
}

package text

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/formats/internal/formattest"
	"github.com/howdah/howdah/internal/data/frame"
	"github.com/howdah/howdah/serde/writable"
)

// readBatch reads a split as the task host does. With a step of 0 it uses NextKeyValue alone.
func readBatch(t *testing.T, format formats.InputFormat, in formats.Input, split formats.Split, step int) (batch []byte, inBulk int, end string) {
	reader, err := format.Open(t.Context(), in, split)
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	bulk := reader.(interface {
		AppendRecords([]byte, int) ([]byte, int)
	})
	for records := 0; ; records++ {
		var appended int
		batch, appended = bulk.AppendRecords(batch, len(batch)+step)
		records, inBulk = records+appended, inBulk+appended
		key, value, err := reader.NextKeyValue()
		if err != nil {
			return batch, inBulk, fmt.Sprint(records, " records, then at ", reader.Offset(), ": ", err)
		}
		batch = frame.Append(batch, key, value)
	}
}

func TestBulkReadingGivesTheSameRecords(t *testing.T) {
	random, inBulk := rand.New(rand.NewPCG(1, 2)), 0
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	for range 400 {
		text := pick("", utf8Mark)
		for range 60 {
			line := []byte(strings.Repeat("x", []int{0, 1, 9, 125, 126, 127, 128, 300}[random.IntN(8)]))
			for tabs := random.IntN(3); tabs > 0 && len(line) > 0; tabs-- {
				line[[]int{0, len(line) - 1, random.IntN(len(line))}[random.IntN(3)]] = '\t'
			}
			text += string(line) + pick("\n", "\n", "\n", "\n", "\n", "\n", "\r", "\r\n", "")
		}
		path, data := "/f", []byte(text)
		if random.IntN(20) == 0 {
			path, data = "/f.bz2", compress(t, "/f.bz2", text[:700], text[700:1400], text[1400:])
		}
		in := formats.Input{FS: formattest.Files{path: data}, Settings: formats.Settings{
			delimiterKey: pick("", "", "", "x\n"), maxLengthKey: pick("", "", "", "100", "260"), maxRecordKey: pick("", "", "", "100", "280"),
		}}
		for _, split := range formattest.SplitsAt(path, int64(len(data)), cutsEvery(1+random.IntN(len(data)), len(data))...) {
			for _, format := range []formats.InputFormat{Input{}, KeyValueInput{}, smallBuffer(200)} {
				want, _, wantEnd := readBatch(t, format, in, split, 0)
				got, some, end := readBatch(t, format, in, split, 1+random.IntN(2000))
				if inBulk += some; !bytes.Equal(got, want) || end != wantEnd {
					t.Fatalf("%T, %v, split %d+%d of %q: got %s, want %s", format, in.Settings, split.Start, split.Length, text, end, wantEnd)
				}
			}
		}
	}
	if inBulk < 1000 {
		t.Errorf("only %d records were read in bulk", inBulk)
	}
}

func TestBulkWritingGivesTheSameLines(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var batch []byte
	var want, got bytes.Buffer
	for range 10_000 {
		key, value := strings.Repeat("k", random.IntN(131)), strings.Repeat("v", random.IntN(131))
		target := byte(random.IntN(20) / 19)
		batch = frame.Append(append(batch, target), writable.AppendText(nil, key), writable.AppendText(nil, value))
		if target == 0 {
			fmt.Fprintf(&want, "%s\t%s\n", key, value)
		}
	}
	writer, err := Output{}.Create(&got, formats.Output{})
	inBulk := 0
	for err == nil && len(batch) > 0 {
		rest := writer.(*lineWriter).WriteRecords(batch, 0)
		if inBulk, batch = inBulk+len(batch)-len(rest), rest; len(batch) > 0 {
			key, value, rest := frame.Cut(batch[1:])
			if batch[0] == 0 {
				err = writer.Write(key, value)
			}
			batch = rest
		}
	}
	if err != nil || writer.Close() != nil || !bytes.Equal(got.Bytes(), want.Bytes()) || inBulk < want.Len()/2 {
		t.Errorf("wrote %d bytes, %d of them in bulk, then %v; want %d", got.Len(), inBulk, err, want.Len())
	}
}

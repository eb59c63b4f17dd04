package formatstest

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/howdah/howdah/formats"
	avrofile "github.com/howdah/howdah/formats/avro"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/data/avro/datum"
	"github.com/howdah/howdah/internal/wire/channel"
	"github.com/howdah/howdah/runtime/job"
	"github.com/howdah/howdah/sdk"
	"github.com/howdah/howdah/serde"
	"github.com/howdah/howdah/serde/writable"
)

type note struct {
	Number int64
	Text   string
}

// notes returns an Avro file with blocks of about the given size.
func notes(count, textSize, blockSize int) []byte {
	const schema = `{"type":"record","name":"N","fields":[{"name":"number","type":"long"},{"name":"text","type":["null","string"]},
		{"name":"unread","type":{"type":"array","items":"int"}}]}`
	var file bytes.Buffer
	writer := must(avrofile.Output{}.Create(&file, formats.Output{
		Settings: formats.Settings{"avro.mapred.sync.interval": fmt.Sprint(blockSize)},
		Key:      serde.Encoding{Class: serde.AvroClass, Schema: schema}, Value: serde.Encoding{Class: writable.NullClass},
	}))
	for i := range count {
		value := datum.AppendBytes(append(datum.AppendLong(nil, int64(i)), 2), strings.Repeat("n", textSize))
		must(0, writer.Write(append(value, 2, 8, 0), nil))
	}
	must(0, writer.Close())
	return file.Bytes()
}

// checkBlocksAgree runs a mapper that gets whole blocks beside one that does not, as it takes the
// datum as its key. It returns how they failed.
func checkBlocksAgree(t *testing.T, file []byte, settings map[string]string) error {
	t.Helper()
	show := func(task *sdk.Task[int64, string], n note) error {
		if n.Number == 40_000 {
			return fmt.Errorf("note %d is unwelcome", n.Number)
		}
		task.Emit(n.Number, n.Text[:min(len(n.Text), 9)])
		return nil
	}
	path, varying := fileOf(t, "notes.avro", file), regexp.MustCompile(`task_\w+|(?s)\n  record:.*`)
	result := func(mapped *sdk.Mapped[int64, string]) (string, error) {
		o := try(t, job.Spec{Program: inProcess(sdk.MapOnly(mapped)), Inputs: []string{path}, Settings: settings})
		if o.err != nil {
			return varying.ReplaceAllString(o.err.Error(), ""), o.err
		}
		return fmt.Sprint(o.Counters["org.apache.hadoop.mapreduce.TaskCounter"]["MAP_INPUT_RECORDS"], cat(t, o.output)), nil
	}
	want, _ := result(sdk.Map(func(task *sdk.Task[int64, string], n note, _ sdk.Ignored) error { return show(task, n) }))
	got, err := result(sdk.Map(func(task *sdk.Task[int64, string], _ sdk.Ignored, n note) error { return show(task, n) }))
	wantSame(t, "the result", got, want)
	return err
}

func TestWholeAvroBlocksGiveWhatRecordsDo(t *testing.T) {
	for _, blockSize := range []int{32, 64_000, 100_000, channel.BatchSize - 300, channel.BatchSize + 300, 1 << 20} {
		must(0, checkBlocksAgree(t, notes(6000, 100, blockSize), nil))
	}
	must(0, checkBlocksAgree(t, notes(20, 1<<20, 18<<20), nil))
	must(0, checkBlocksAgree(t, notes(6000, 10, 1000), map[string]string{splitSizeKey: "30000"}))

	must(0, checkBlocksAgree(t, notes(50, 10, 1000), map[string]string{setting.MaxRecordBytes.Key: "16"}))
	wantError(t, checkBlocksAgree(t, notes(50, 10, 1000), map[string]string{setting.MaxRecordBytes.Key: "15"}), "howdah.record.max.bytes")

	unwelcome := notes(41_000, 1, 5000)
	wantError(t, checkBlocksAgree(t, unwelcome, nil), "is unwelcome", "notes.avro at offset")
	must(0, checkBlocksAgree(t, unwelcome, map[string]string{setting.MaxBadRecords.Key: "1"}))
}

func TestDamageInWholeAvroBlocksIsReportedAsInRecords(t *testing.T) {
	file, failures := notes(9, 5, 32), 0
	const blockSize = 2 + 3*11 + 16
	for at := len(file) - 2*blockSize; at < len(file)-blockSize-14; at++ {
		damaged, settings := bytes.Clone(file), map[string]string{setting.MaxBadRecords.Key: fmt.Sprint(at % 3 / 2)}
		if damaged[at] ^= 2 << (at % 2); at%4 == 0 {
			damaged[len(file)-1]++ // The host alone would see only this.
		}
		if checkBlocksAgree(t, damaged, settings) != nil {
			failures++
		}
	}
	if failures < 15 {
		t.Errorf("only %d damaged files were refused", failures)
	}
}

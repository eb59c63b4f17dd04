package umbilical

import (
	"context"
	"encoding/hex"
	"errors"
	"reflect"
	"testing"

	"github.com/howdah/howdah/runtime/internal/hadoop/counters"
	"github.com/howdah/howdah/runtime/internal/hadoop/ids"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc"
	"github.com/howdah/howdah/serde/writable"
)

// Hadoop 3.4.2's own classes wrote these.
var (
	javaMapTask    = unhex("00010100000000030000000200000001023137034d41500000000200000001000000030000000200000001023137034d415000000000000000010a554e41535349474e45440000034d41500000000000000000000000000000000001ffffffffffffffff01010000030e0010001100000000000000000000000000000000000000000000000000000000000000000000000000000000000100017500000001000000000012686466733a2f2f6e2f6a6f622e73706c69748e012c")
	javaReduceTask = unhex("000100000000000000000001000000010231370652454455434500000001000000010000000000000001000000010231370652454455434500000000000000010a554e41535349474e454400000753485546464c450000000000000000000000000000000001ffffffffffffffff010100000a06000700080009000a000b000e000f0010001100013e6f72672e6170616368652e6861646f6f702e6d61707265647563652e6c69622e6f75747075742e46696c654f7574707574466f726d6174436f756e7465721c46696c65204f757470757420466f726d617420436f756e7465727320010d42595445535f5752495454454e010d4279746573205772697474656e000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000100017500000010000000000000000000000000000000000000000000000005")
	javaEvents     = unhex("0000000002000000030000000200000001023137034d41500001095355434345454445440000000a687474703a2f2f6e3a310000000000030000000200000001023137034d41500001084f42534f4c455445ffffffff0001")
	javaCounters   = unhex("010201010000000448444653010107000001038e012c010167016701016e00ff")
)

var (
	job           = ids.Job{Cluster: "17", Number: 1}
	mapAttempt    = ids.Attempt{Task: ids.Task{Job: job, IsMap: true, Number: 2}, Number: 3}
	reduceAttempt = ids.Attempt{Task: ids.Task{Job: job, Number: 1}}
)

func unhex(text string) []byte {
	data, err := hex.DecodeString(text)
	if err != nil {
		panic(err)
	}
	return data
}

func TestTasksAndEventsFromJava(t *testing.T) {
	for data, want := range map[string]Task{
		string(javaMapTask):    {Attempt: mapAttempt, SplitFile: "hdfs://n/job.split", SplitOffset: 300},
		string(javaReduceTask): {Attempt: reduceAttempt, Maps: 5, SpillKey: make([]byte, 16)},
	} {
		if got, err := decodeTask([]byte(data)); err != nil || !reflect.DeepEqual(*got, want) {
			t.Errorf("got %+v, %v; want %+v", got, err, want)
		}
		for _, damaged := range []string{data[:len(data)-1], data + "x"} {
			if _, err := decodeTask([]byte(damaged)); !errors.Is(err, ErrUnknownDialect) {
				t.Errorf("another layout: %v", err)
			}
		}
	}
	want := []Event{{Attempt: mapAttempt, Node: "http://n:1"}, {Attempt: mapAttempt, Outcome: Withdrawn}}
	if got, err := decodeEvents(javaEvents); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestCountersAreJavas(t *testing.T) {
	set := counters.Set{counters.TaskGroup: {"MAP_OUTPUT_BYTES": 300}, counters.FileSystemGroup: {"HDFS_BYTES_WRITTEN": 7}, "g": {"n": -1}}
	if got := readCounters(writable.NewDecoder(javaCounters)); !reflect.DeepEqual(got, set) {
		t.Errorf("read %v", got)
	}
	set.Add(counters.TaskGroup, "UNKNOWN_TO_HADOOP", 1)
	if got := appendCounters(nil, set); !reflect.DeepEqual(got, javaCounters) {
		t.Errorf("wrote %x, want %x", got, javaCounters)
	}
}

// A script answers each call with its next entry: an error, a result's fields, or nil for null.
type script []struct {
	fields []byte
	err    error
}

func (s *script) CallWritable(context.Context, string, int64, string, ...ipc.Object) (ipc.Result, error) {
	next := (*s)[0]
	if *s = (*s)[1:]; next.fields == nil {
		return ipc.Result{}, next.err
	}
	return ipc.Result{Class: "some.Class", Decoder: writable.NewDecoder(next.fields)}, nil
}

func TestOpenWaitsForItsTaskAndLearnsOfItsDismissal(t *testing.T) {
	client, task, err := Open(t.Context(), &script{{}, {}, {fields: javaMapTask}, {fields: []byte{1, 0}}, {fields: []byte{0, 0}}}, mapAttempt, 1)
	if err != nil || task.Attempt != mapAttempt {
		t.Fatalf("got %+v, %v", task, err)
	}
	if first, second := client.Ping(t.Context()), client.Ping(t.Context()); first != nil || !errors.Is(second, ErrDismissed) {
		t.Errorf("got %v, then %v", first, second)
	}
	if _, _, err := Open(t.Context(), &script{{fields: []byte{1, 0}}}, mapAttempt, 1); !errors.Is(err, ErrDismissed) {
		t.Errorf("told to die: %v", err)
	}
}

func TestOtherDialectsAreNamed(t *testing.T) {
	for _, detail := range []ipc.Detail{ipc.DetailVersionMismatch, ipc.DetailNoSuchProtocol, ipc.DetailInvalidHeader} {
		if _, _, err := Open(t.Context(), &script{{err: &ipc.RemoteError{Detail: detail}}}, mapAttempt, 1); !errors.Is(err, ErrUnknownDialect) {
			t.Errorf("detail %d: %v", detail, err)
		}
	}
}

func FuzzDecoders(f *testing.F) {
	for _, seed := range [][]byte{javaMapTask, javaReduceTask, javaEvents, javaCounters} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = decodeTask(data)
		readCounters(writable.NewDecoder(data))
		if events, _ := decodeEvents(data); len(events) > len(data) {
			t.Errorf("%d events in %d bytes", len(events), len(data))
		}
	})
}

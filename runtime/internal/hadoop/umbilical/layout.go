// Package umbilical is a task's line to Hadoop's MapReduce ApplicationMaster: the
// TaskUmbilicalProtocol, which Hadoop treats as private.
//
// Its messages are Writables. An enum is the Text of its name.
//
//	JobID          i32(number) Text(cluster)
//	TaskAttemptID  i32(attempt) i32(task) JobID enum(MAP | REDUCE)
//	TaskStatus     TaskAttemptID f32(progress) i32(slots) enum(state) Text(diagnostics) Text(message) enum(phase)
//	               i64(start, finish) bool i64(output size) Counters i64(record range start, length)
//	               then, for a map, i64(map finish); for a reduce, i64(shuffle finish, sort finish) i32(n) TaskAttemptID...
//	Counters       vint(1) vint(n) built-in group... vint(n) named group...
//	Event          TaskAttemptID vint bool(is map) enum(outcome) i32(size) URL vint(run time) vint(event number)
package umbilical

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/howdah/howdah/runtime/internal/hadoop/counters"
	"github.com/howdah/howdah/runtime/internal/hadoop/ids"
	"github.com/howdah/howdah/runtime/internal/hadoop/security"
	"github.com/howdah/howdah/serde/writable"
)

// A Task is the work that the ApplicationMaster hands to a container.
type Task struct {
	Attempt ids.Attempt
	// SplitFile is the URI of job.split, and SplitOffset a map's place in it.
	SplitFile   string
	SplitOffset int64
	// Maps is the number of maps whose output a reduce needs.
	Maps int
	// SpillKey is nil unless intermediate data is to be encrypted. It is never stored, and each
	// attempt of the ApplicationMaster makes another.
	SpillKey security.Secret
}

// Status is what the ApplicationMaster is told of a running attempt.
type Status struct {
	Phase    string
	Progress float32
	Message  string
	Counters counters.Set
	// These are the times at which each phase ended, or zero.
	MapEnd, ShuffleEnd, SortEnd time.Time
	FailedFetches               []ids.Attempt
}

// An Event is news of a map attempt.
type Event struct {
	Attempt ids.Attempt
	Outcome Outcome
	// Node is the URL of the shuffle service that has an Available output.
	Node string
}

// An Outcome is what became of a map attempt.
type Outcome int

const (
	// Available output can be fetched.
	Available Outcome = iota
	// Withdrawn output is gone, or never was. Another attempt will follow.
	Withdrawn
	// Abandoned says that the map has failed for good.
	Abandoned
)

func appendInt32(dst []byte, n int) []byte   { return binary.BigEndian.AppendUint32(dst, uint32(n)) }
func appendInt64(dst []byte, n int64) []byte { return binary.BigEndian.AppendUint64(dst, uint64(n)) }

func appendBool(dst []byte, b bool) []byte {
	if b {
		return append(dst, 1)
	}
	return append(dst, 0)
}

func appendTime(dst []byte, t time.Time) []byte {
	if t.IsZero() {
		return appendInt64(dst, 0)
	}
	return appendInt64(dst, t.UnixMilli())
}

func appendJob(dst []byte, job ids.Job) []byte {
	return writable.AppendText(appendInt32(dst, job.Number), job.Cluster)
}

func appendAttempt(dst []byte, attempt ids.Attempt) []byte {
	dst = appendJob(appendInt32(appendInt32(dst, attempt.Number), attempt.Task.Number), attempt.Task.Job)
	if attempt.Task.IsMap {
		return writable.AppendText(dst, "MAP")
	}
	return writable.AppendText(dst, "REDUCE")
}

func readAttempt(d *writable.Decoder) ids.Attempt {
	attempt := ids.Attempt{Number: int(d.Int32())}
	attempt.Task.Number = int(d.Int32())
	attempt.Task.Job = ids.Job{Number: int(d.Int32()), Cluster: d.Text()}
	attempt.Task.IsMap = d.Text() == "MAP"
	return attempt
}

func encodeJVMContext(attempt ids.Attempt, jvm int64) []byte {
	const noProcessID = "-1000"
	return writable.AppendText(appendBool(appendJob(appendInt64(nil, jvm), attempt.Task.Job), attempt.Task.IsMap), noProcessID)
}

func encodeStatus(attempt ids.Attempt, status Status) []byte {
	b := binary.BigEndian.AppendUint32(appendAttempt(nil, attempt), math.Float32bits(status.Progress))
	b = appendInt32(b, 1)
	for _, text := range []string{"RUNNING", "", status.Message, status.Phase} {
		b = writable.AppendText(b, text)
	}
	b = appendInt64(appendBool(appendInt64(appendInt64(b, 0), 0), true), -1)
	b = appendInt64(appendInt64(appendCounters(b, status.Counters), 0), 0)
	if attempt.Task.IsMap {
		return appendTime(b, status.MapEnd)
	}
	b = appendInt32(appendTime(appendTime(b, status.ShuffleEnd), status.SortEnd), len(status.FailedFetches))
	for _, failed := range status.FailedFetches {
		b = appendAttempt(b, failed)
	}
	return b
}

func skipStatus(d *writable.Decoder, isMap bool) {
	readAttempt(d)
	d.Bytes(4 + 4)
	for range 4 {
		d.Text()
	}
	d.Bytes(8 + 8 + 1 + 8)
	readCounters(d)
	d.Bytes(8 + 8)
	if isMap {
		d.Int64()
		return
	}
	d.Bytes(8 + 8)
	for n := d.Int32(); n > 0 && d.Err() == nil; n-- {
		readAttempt(d)
	}
}

// ErrDismissed says that the ApplicationMaster no longer wants this attempt.
var ErrDismissed = errors.New("the ApplicationMaster no longer wants this attempt")

// decodeTask reads a JvmTask. It returns nil if there is no task yet.
func decodeTask(data []byte) (*Task, error) {
	d := writable.NewDecoder(data)
	if shouldDie := d.Bool(); shouldDie {
		return nil, ErrDismissed
	}
	if hasTask := d.Bool(); !hasTask {
		return nil, d.Err()
	}
	isMap := d.Bool()
	d.Text() // job file
	task := &Task{Attempt: readAttempt(d)}
	d.Bytes(4 + 4) // partition, slots
	skipStatus(d, isMap)
	d.Int64()
	d.Bytes(16 * int(d.Int32())) // ranges of records to skip
	d.Bool()
	if jobCleanup := d.Bool(); jobCleanup {
		d.Text()
	}
	d.Bytes(3)
	d.Text() // user
	keyLength := int(d.Int32())
	d.Bytes(int(d.Int32()))
	if key := d.Bytes(keyLength); len(key) > 1 {
		task.SpillKey = key
	}
	if isMap {
		task.SplitFile, task.SplitOffset = d.Text(), d.VLong()
	} else {
		task.Maps = int(d.Int32())
	}
	return task, finish(d, "task")
}

// decodeEvents reads a MapTaskCompletionEventsUpdate.
func decodeEvents(data []byte) ([]Event, error) {
	d := writable.NewDecoder(data)
	d.Bool()
	var events []Event
	for n := d.Int32(); n > 0 && d.Err() == nil; n-- {
		event := Event{Attempt: readAttempt(d)}
		d.VInt()
		d.Bool()
		switch outcome := d.Text(); outcome {
		case "SUCCEEDED":
			event.Outcome = Available
		case "FAILED", "KILLED", "OBSOLETE":
			event.Outcome = Withdrawn
		case "TIPFAILED":
			event.Outcome = Abandoned
		default:
			d.Fail(fmt.Errorf("unknown outcome %q", outcome))
		}
		event.Node = string(d.Bytes(max(0, int(d.Int32())))) // -1 is null.
		d.VInt()
		d.VInt()
		events = append(events, event)
	}
	if err := finish(d, "map events"); err != nil {
		return nil, err
	}
	return events, nil
}

func finish(d *writable.Decoder, what string) error {
	if d.Len() > 0 {
		d.Fail(fmt.Errorf("%d bytes are left over", d.Len()))
	}
	if d.Err() != nil {
		return fmt.Errorf("%w: reading its %s: %w", ErrUnknownDialect, what, d.Err())
	}
	return nil
}

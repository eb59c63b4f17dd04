package jobtest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/wire/boundary"
	"github.com/howdah/howdah/runtime/job"
	"github.com/howdah/howdah/runtime/storage"
	"github.com/howdah/howdah/sdk"
)

// Check is like [Run], and then looks for faults that show only on a cluster. It reruns the job
// with other combiner passes, splits and numbers of reducers, and marks the test as failed at the
// first run that writes other records, such as through a combiner that averages.
//
// Each output and folder is compared, but not the records' order, their partitions or the counters.
// Decimal numbers may differ by rounding. A number of reducers that the job fixes is left alone.
//
// Last, it gives each task a process of its own, to find state that tasks share. Each such process
// runs the calling test anew, as far as this call, and ends there without the test's clean-up. Use
// [Run] in a test that must not be started several times. State that the test has built up before the
// call, as by running the job, is in every process, and so goes unseen.
func Check[K, V any](t testing.TB, job *sdk.Job[K, V], options ...Option) *Result[K, V] {
	t.Helper()
	b, err := newBench(job, t.TempDir(), options)
	if err != nil {
		t.Fatal(err)
	}
	thisCall := nextCall(t, b.job)
	if ownErrand != nil && ownErrand.Call == thisCall {
		ownErrand.serve(b)
	}
	first, err := b.capture(variation{})
	if err != nil {
		t.Fatal(err)
	}
	result, err := newResult[K, V](first)
	if err != nil {
		t.Fatal(err)
	}
	if ownErrand != nil {
		return result // This is a copy of the test, on its way to a later call.
	}
	var obstacle error
	fault := b.vary(first)
	if fault == nil {
		fault, obstacle = b.runApart(thisCall, first)
	}
	if fault != nil {
		t.Error(fault)
	} else if obstacle != nil {
		t.Log("jobtest.Check has not tried the tasks in separate processes:", obstacle)
	}
	return result
}

func (b *bench) vary(first *outcome) error {
	b.spec.Log, b.magnitudes = io.Discard, new(magnitudes) // The first run has given the warnings.
	if len(b.job.Steps) == 1 {
		b.magnitudes.byKey = map[string]float64{}
	}
	want := first.lines()
	for _, v := range variations(first) {
		if err := b.compare(want, v); err != nil {
			return err
		}
	}
	return b.varyDoubled(first)
}

// varyDoubled tries a merge function on keys that have too few values to be grouped in two ways. A
// job is free to fail on records that come twice.
func (b *bench) varyDoubled(first *outcome) error {
	if first.combined() == 0 {
		return nil
	}
	left, leftErr := b.capture(variation{fold: boundary.FromLeft, twice: true})
	right, rightErr := b.capture(variation{fold: boundary.FromRight, twice: true})
	if leftErr == nil && rightErr == nil {
		return b.checkSame(left.lines(), right.lines(), variation{name: mergedFromRight + ", with each of them emitted twice", advice: combinerAdvice})
	}
	return nil
}

func (b *bench) compare(want []line, v variation) error {
	other, err := b.capture(v)
	if err != nil {
		return errors.New(strings.TrimSpace(fmt.Sprintf("the job fails %s: %v\n%s", v.name, err, v.advice)))
	}
	return b.checkSame(want, other.lines(), v)
}

func (b *bench) checkSame(want, got []line, v variation) error {
	if changes := b.magnitudes.describeChanges(want, got); changes != "" {
		return fmt.Errorf("the job's output changes %s:\n%s%s", v.name, changes, v.advice)
	}
	return nil
}

const (
	mergedFromRight = "when values are merged as a+(b+c) and not (a+b)+c"
	combinerAdvice  = "A combiner or merge function may be given any of a key's values, or none. To average, carry a sum and a count."
)

// A variation is another way to run a job that must not change its records.
type variation struct {
	name, advice string
	// combineEvery is the value of setting.CombineRecords, if it is not empty.
	combineEvery     string
	pieces, reducers int
	// fold and twice are those of a boundary.Probe.
	fold  boundary.Fold
	twice bool
	// source, if set, serves the job in the place of this process.
	source boundary.Source
}

// variations changes one thing at a time, so that the report can name it, and then all at once.
func variations(first *outcome) []variation {
	all := []variation{{name: "when it is only run again", advice: "Look for package variables, clocks, random numbers and loops over Go maps."}}
	if combined := first.combined(); combined > 0 {
		all = append(all, variation{name: "when nothing is combined", advice: combinerAdvice, combineEvery: "0"})
		// Some of these intervals part a key's values unevenly, however far apart they lie.
		intervals := []int64{1, max(1, combined-1)}
		for n := int64(1); n+1 < combined; n *= 2 {
			intervals = append(intervals, n+1)
		}
		slices.Sort(intervals)
		for _, n := range slices.Compact(intervals) {
			all = append(all, variation{name: fmt.Sprintf("when records are combined %d at a time", n), advice: combinerAdvice, combineEvery: fmt.Sprint(n)})
		}
		all = append(all, variation{name: mergedFromRight, advice: combinerAdvice, fold: boundary.FromRight})
	}
	for _, pieces := range []int{2, 3, 16} {
		all = append(all, variation{
			name: fmt.Sprintf("when its input is cut into about %d splits", pieces), pieces: pieces,
			advice: "Each split has a mapper and a combiner of its own. Look for state that a mapper carries from record to record.",
		})
	}
	if !first.mayHaveReducers() {
		return all
	}
	for _, reducers := range []int{1, 2, 3, 7} {
		all = append(all, variation{
			name: fmt.Sprintf("with -r %d", reducers), reducers: reducers,
			advice: "Look for state that a reducer carries from key to key. A step that needs one reducer must say so with Job.Reducers.",
		})
	}
	return append(all, variation{name: "with 5 splits, -r 4 and records combined 2 at a time", pieces: 5, reducers: 4, combineEvery: "2"})
}

func (v variation) apply(b *bench, spec *job.Spec) error {
	if v.combineEvery != "" {
		spec.Settings[setting.CombineRecords.Key] = v.combineEvery
	}
	if v.reducers > 0 {
		// As a setting, it draws no warning from a job that fixes the number.
		spec.Reducers, spec.Settings[setting.Reducers.Key] = nil, strconv.Itoa(v.reducers)
	}
	if v.pieces == 0 {
		return nil
	}
	size, err := b.inputSize()
	if size > 0 {
		spec.Settings[setting.MaxSplitSize.Key] = strconv.FormatInt((size-1)/int64(v.pieces)+1, 10)
	}
	spec.Settings[setting.MinMapTasks.Key] = strconv.Itoa(2 * v.pieces)
	return err
}

// inputSize returns the bytes in the inputs that are files.
func (b *bench) inputSize() (size int64, err error) {
	for _, pattern := range b.patterns {
		if pattern, err = storage.Qualify(pattern, nil); err != nil {
			return 0, err
		}
		files, err := formats.List(context.Background(), storage.Local{}, b.spec.Settings, []string{pattern})
		if err != nil {
			return 0, err
		}
		for _, file := range files {
			size += file.Size
		}
	}
	return size, nil
}

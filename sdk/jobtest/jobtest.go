// Package jobtest runs jobs in plain "go test":
//
//	result := jobtest.Run(t, job(), jobtest.Lines("a b", "b"))
//
// The job goes through the same splitting, serialization, partitioning, sorting, grouping and
// commit as under "howdah run", but inside the test's process, so debuggers and coverage work. A
// small job takes a few milliseconds. [Check] also looks for what would change on a cluster.
package jobtest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/howdah/howdah/internal/wire/boundary"
	"github.com/howdah/howdah/sdk"
)

// Run runs a job or a chain, and ends the test if it fails. Its output comes back as Go values,
// whatever format the job asks for.
func Run[K, V any](t testing.TB, job *sdk.Job[K, V], options ...Option) *Result[K, V] {
	t.Helper()
	result, err := Try(job, options...)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// Try is like [Run], but returns the job's error, with the text that "howdah run" would show.
func Try[K, V any](job *sdk.Job[K, V], options ...Option) (*Result[K, V], error) {
	dir, err := os.MkdirTemp("", "jobtest")
	if err != nil {
		return nil, err
	}
	defer discard(dir)
	b, err := newBench(job, dir, options)
	if err != nil {
		return nil, err
	}
	o, err := b.capture(variation{})
	if err != nil {
		return nil, err
	}
	return newResult[K, V](o)
}

// Write is like [Run], but writes files in the job's own formats, and returns their folder.
func Write[K, V any](t testing.TB, job *sdk.Job[K, V], options ...Option) (dir string) {
	t.Helper()
	b, err := newBench(job, t.TempDir(), options)
	if err == nil {
		dir = filepath.Join(b.dir, "output")
		_, err = b.run(boundary.InProcess(harness{Program: b.program, values: b.values}), b.spec, dir)
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// Mapper makes a job of a mapper alone. Its output is what the mapper emits, in that order.
func Mapper[KIn, VIn, K, V any](mapper func(task *sdk.Task[K, V], key KIn, value VIn) error) *sdk.Job[K, V] {
	return sdk.MapOnly(sdk.Map(mapper))
}

// Reducer makes a job of a reducer alone. Give it [Records], which are sorted and grouped by key.
func Reducer[K, V, KOut, VOut any](reducer func(task *sdk.Task[KOut, VOut], key K, values *sdk.Values[V]) error) *sdk.Job[KOut, VOut] {
	return sdk.Reduce(sdk.Identity[K, V](), reducer)
}

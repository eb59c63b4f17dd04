package sdk

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/serde"
)

// A Job is a whole MapReduce job that writes keys K and values V. [Serve] runs it, and [Then]
// makes it a step of a longer one. What any step registers or uses holds for all. A Job that
// feeds several steps runs once; a changed copy of it is another step.
type Job[K, V any] struct{ step *step }

// A step is a [Job] without its types.
type step struct {
	name       string
	sides      []side
	openReduce func(*Context) *openReduce
	reducer    string
	key, value reflect.Type
	// reducers is nil unless the job fixes their number.
	reducers   *int
	totalOrder bool
	settings   map[string]string

	attachments    []Attachment
	inputFormats   map[string]formats.InputFormat
	outputFormats  map[string]formats.OutputFormat
	serializations []serde.Serialization
	// err is a mistake in the job's definition, and warnings tell of likely ones in its reducer.
	err      error
	warnings []string
}

func newJob[K, V any](s *step) *Job[K, V] {
	s.key, s.value = reflect.TypeFor[K](), reflect.TypeFor[V]()
	return &Job[K, V]{step: s}
}

func (j *Job[K, V]) with(change func(*step)) *Job[K, V] {
	changed := *j.step
	change(&changed)
	return &Job[K, V]{step: &changed}
}

func withEntry[K comparable, T any](m map[K]T, key K, value T) map[K]T {
	changed := map[K]T{}
	maps.Copy(changed, m)
	changed[key] = value
	return changed
}

// Named gives the job the name that Hadoop's pages show, and by which --job-name picks it from a
// binary that serves several.
func (j *Job[K, V]) Named(name string) *Job[K, V] { return j.with(func(s *step) { s.name = name }) }

// Reducers fixes the number of reducers, for a step that is only right with that many. It beats -r.
func (j *Job[K, V]) Reducers(count int) *Job[K, V] {
	return j.with(func(s *step) {
		s.reducers = &count
		if count < 0 {
			s.err = errors.Join(s.err, fmt.Errorf("the job asks for %d reducers", count))
		}
	})
}

// Set gives one of Hadoop's or Howdah's settings a value for this step. It beats the site's
// configuration, and yields to -D.
func (j *Job[K, V]) Set(key, value string) *Job[K, V] {
	return j.with(func(s *step) { s.settings = withEntry(s.settings, key, value) })
}

// OutputFormat writes the output as "text", which is the default, "sequencefile", "avro" or a
// format that the job registers. --output-format overrides it.
func (j *Job[K, V]) OutputFormat(name string) *Job[K, V] {
	return j.Set(setting.OutputFormat.Key, name)
}

// LazyOutput leaves out part files that would be empty, as suits a job that uses [Task.EmitTo].
func (j *Job[K, V]) LazyOutput() *Job[K, V] { return j.Set(setting.LazyOutput.Key, "true") }

// An Attachment is a [Param] or an [Output].
type Attachment interface {
	describe(job *protocol.Job)
	open(c *Context) any
}

// Uses declares the job's parameters and named outputs, so that --help can show them and they
// are checked before any task starts.
func (j *Job[K, V]) Uses(attachments ...Attachment) *Job[K, V] {
	return j.with(func(s *step) { s.attachments = slices.Concat(s.attachments, attachments) })
}

// RegisterInputFormat adds a format that lives in the job's binary. The host serves it the files' bytes.
func (j *Job[K, V]) RegisterInputFormat(name string, format formats.InputFormat) *Job[K, V] {
	return j.with(func(s *step) { s.inputFormats = withEntry(s.inputFormats, name, format) })
}

// RegisterOutputFormat adds a format that lives in the job's binary. The host stores what it writes.
func (j *Job[K, V]) RegisterOutputFormat(name string, format formats.OutputFormat) *Job[K, V] {
	return j.with(func(s *step) { s.outputFormats = withEntry(s.outputFormats, name, format) })
}

// RegisterSerialization adds a serialization. It is asked before Avro, and before Writables too
// unless io.serializations names those and not it.
func (j *Job[K, V]) RegisterSerialization(serialization serde.Serialization) *Job[K, V] {
	return j.with(func(s *step) { s.serializations = append(slices.Clip(s.serializations), serialization) })
}

// A Runnable is a [Job], or a [Mapped], which stands for [Collect] of itself.
type Runnable interface{ lastStep() *step }

func (j *Job[K, V]) lastStep() *step    { return j.step }
func (m *Mapped[K, V]) lastStep() *step { return Collect(m).step }

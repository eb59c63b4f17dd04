package sdk

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/data/avro/datum"
	"github.com/howdah/howdah/internal/data/avro/schema"
	"github.com/howdah/howdah/internal/wire/channel"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/internal/wire/userstack"
	"github.com/howdah/howdah/sdk/internal/engine"
	"github.com/howdah/howdah/serde"
	"github.com/howdah/howdah/serde/writable"
)

// An input is a set of files and what is known of their mapper without its output types.
type input struct {
	name, format     string
	earlier          *step
	mapper, combiner string
	key, value       reflect.Type
	warnings         []string
	bounds           []Bound
	// preloaded is set for the earlier output that a [Lookup] reads.
	preloaded bool
	// concurrency is 0 unless [Mapped.Concurrent] has set it.
	concurrency int
}

func (in input) wants() formats.Wants {
	return formats.Wants{Key: in.key.Size() > 0, Value: in.value.Size() > 0}
}

// A source is an input with its mapper.
type source[K, V any] struct {
	input
	// bind finds the decoders for a split's encodings, and returns the function that maps such a split.
	bind func(task *Task[K, V], split protocol.Split) (mapSplit func())
}

// An instance is the user's code for one split or partition.
type instance[K, V, Work any] struct {
	work           Work
	setup, cleanup func(*Task[K, V]) error
}

func newInstance[K, V, T, Work any](object T, work Work) instance[K, V, Work] {
	i := instance[K, V, Work]{work: work}
	if hook, ok := any(object).(withSetup[K, V]); ok {
		i.setup = hook.Setup
	}
	if hook, ok := any(object).(withCleanup[K, V]); ok {
		i.cleanup = hook.Cleanup
	}
	return i
}

// runInstance makes an instance and takes it through its life.
func runInstance[K, V, Work any](task *Task[K, V], create func() instance[K, V, Work], drive func(Work)) {
	cursor := task.run.Cursor
	cursor.Stage = channel.StageSetup
	i := create()
	task.run.HasCleanup = i.cleanup != nil
	if i.setup != nil {
		engine.Fail(i.setup(task))
	}
	drive(i.work)
	cursor.Stage = channel.StageCleanup
	if i.cleanup != nil {
		engine.Fail(i.cleanup(task))
	}
}

type mapFunc[KIn, VIn, K, V any] = func(*Task[K, V], KIn, VIn) error

func functionSource[KIn, VIn, K, V any](mapper mapFunc[KIn, VIn, K, V]) source[K, V] {
	return newSource(userstack.Function(mapper), func() instance[K, V, mapFunc[KIn, VIn, K, V]] {
		return instance[K, V, mapFunc[KIn, VIn, K, V]]{work: mapper}
	})
}

func typeSource[M Mapper[KIn, VIn, K, V], KIn, VIn, K, V any](newMapper func() M) source[K, V] {
	method, _ := reflect.TypeFor[M]().MethodByName("Map")
	s := newSource(userstack.MethodOr(method, newMapper), func() instance[K, V, mapFunc[KIn, VIn, K, V]] {
		mapper := newMapper()
		return newInstance[K, V](mapper, mapper.Map)
	})
	s.warnings = misspeltHooks[M, K, V]()
	return s
}

func newSource[KIn, VIn, K, V any](function string, create func() instance[K, V, mapFunc[KIn, VIn, K, V]]) source[K, V] {
	in := input{mapper: function, key: reflect.TypeFor[KIn](), value: reflect.TypeFor[VIn]()}
	return source[K, V]{input: in, bind: func(task *Task[K, V], split protocol.Split) func() {
		decodeKey, _, keyErr := decoder[KIn](task.run.Factory, split.Key)
		decodeValue, datums, valueErr := decoder[VIn](task.run.Factory, split.Value)
		if keyErr != nil || valueErr != nil {
			engine.Abort(in.mismatch(split, keyErr, valueErr))
		}
		records := &engine.Source[KIn, VIn]{Key: decodeKey, Value: decodeValue, Datums: datums}
		return func() {
			runInstance(task, create, func(mapper mapFunc[KIn, VIn, K, V]) {
				mapper = engine.Concurrently(task.run, mapper)
				engine.MapColumns(task.run, task, mapper)
				engine.MapSplit(task.run, task, records, mapper)
				task.run.AwaitCalls()
			})
		}
	}}
}

func decoder[T any](factory *serde.Factory, encoding serde.Encoding) (func([]byte) T, datum.Decoder, error) {
	if reflect.TypeFor[T]() == reflect.TypeFor[Ignored]() || encoding == (serde.Encoding{}) {
		return func([]byte) (nothing T) { return nothing }, nil, nil
	}
	coder, err := engine.NewCoder[T](factory, encoding)
	if err != nil {
		return nil, nil, err
	}
	datums, _ := coder.Codec.(datum.Decoder)
	return coder.Decode, datums, nil
}

func (in input) mismatch(split protocol.Split, keyErr, valueErr error) error {
	half, held, cause, advice := "value", split.Value, valueErr, ""
	if keyErr != nil {
		half, held, cause, advice = "key", split.Key, keyErr, "\nA mapper that has no use for its key can take sdk.Ignored."
	}
	if parsed, err := schema.Parse(held.Schema); err == nil {
		cause = cmp.Or(errors.Unwrap(cause), cause) // The factory would show the schema again.
		if parsed.IsTable() {
			return fmt.Errorf("%s does not fit the mapper: %w", split.Path, cause)
		}
	}
	if goType, isPlain := inGoTerms(held); isPlain {
		cause = fmt.Errorf("use Go type %s for the %s", goType, half)
	}
	key, _ := inGoTerms(split.Key)
	value, _ := inGoTerms(split.Value)
	return fmt.Errorf("%s does not fit the mapper\n  the file holds:   %s, %s\n  the mapper takes: %s, %s\n  %w%s",
		split.Path, key, value, in.key, in.value, cause, advice)
}

// inGoTerms names an encoding by its usual Go type, if it has one.
func inGoTerms(encoding serde.Encoding) (name string, isPlain bool) {
	codec, err := serde.NewFactory(nil, writable.Serialization{}).Codec(serde.Type{Encoding: encoding})
	if err != nil {
		return encoding.String(), false
	}
	return strings.Replace(reflect.TypeOf(codec.New()).Elem().String(), "[]uint8", "[]byte", 1), true
}

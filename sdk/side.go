package sdk

import (
	"cmp"
	"errors"

	"github.com/howdah/howdah/internal/wire/boundary"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/internal/wire/userstack"
	"github.com/howdah/howdah/sdk/internal/engine"
	"github.com/howdah/howdah/serde"
)

// A side is a [Mapped] without its types.
type side struct {
	inputs []input
	// open prepares the side for one map task.
	open func(c *Context, probe boundary.Probe) *openSide
}

type openSide struct {
	// bind returns the function that maps the current split with one of the side's sources.
	bind func(source int, split protocol.Split) (mapSplit func())
	// flush follows the task's last split.
	flush func()
	// sink is the step's main output, if there are no reducers.
	sink describer
}

type describer interface {
	Describe() (file protocol.Sink, known bool)
}

// shuffle finds the serializations for m as the index-th of a step's sides.
func (m *Mapped[K, V]) shuffle(c *Context, keys engine.KeyPlan[K], index, sides int) *engine.Shuffle[K, V] {
	values := m.values
	if m.combine != nil {
		values.Combine = func(emit func(V), next func() (V, bool)) func(K) {
			out, held := &Combiner[V]{Context: c, emit: emit}, newLender(c, next)
			return func(key K) {
				engine.Fail(m.combine(out, key, held.lend()))
				held.expire()
			}
		}
	}
	return engine.Side[K, V]{Keys: keys, Values: values, Index: index, Others: sides - 1}.Open(c.run)
}

func (m *Mapped[K, V]) side(keys engine.KeyPlan[K], index, sides int) side {
	s := side{open: func(c *Context, probe boundary.Probe) *openSide {
		open, task := &openSide{}, &Task[K, V]{Context: c}
		if c.run.Request.Setup.Reducers == 0 {
			sink := engine.NewSink[K, V](c.run, "")
			task.emit, task.emitTo, open.flush, open.sink = sink.Emit, sink.EmitTo, sink.Close, sink
		} else {
			task.emit, open.flush = m.folding(probe.Fold).shuffle(c, keys, index, sides).Writer()
			task.emitTo = func(string, K, V) {
				c.run.Break(errors.New("EmitTo writes files, but this mapper's output goes to reducers; call it there, or use a named Output"))
			}
		}
		task.emit = m.probing(probe, task.emit)
		open.bind = m.binder(task)
		return open
	}}
	for _, source := range m.sources {
		source.combiner = cmp.Or(userstack.Function(m.combine), userstack.Function(m.values.Merge))
		s.inputs = append(s.inputs, source.input)
	}
	return s
}

// binder asks the factory once for each source and pair of encodings, however many splits share them.
func (m *Mapped[K, V]) binder(task *Task[K, V]) func(int, protocol.Split) func() {
	type binding struct {
		source     int
		key, value serde.Encoding
	}
	bound := map[binding]func(){}
	return func(source int, split protocol.Split) func() {
		id := binding{source, split.Key, split.Value}
		if bound[id] == nil {
			bound[id] = m.sources[source].bind(task, split)
		}
		task.run.Concurrency = m.sources[source].concurrency
		return bound[id]
	}
}

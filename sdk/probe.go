package sdk

import (
	"slices"

	"github.com/howdah/howdah/internal/wire/boundary"
)

// folding turns a merge function into a combiner that groups its calls as jobtest asks.
func (m *Mapped[K, V]) folding(fold boundary.Fold) *Mapped[K, V] {
	if fold == boundary.AsUsual || m.values.Merge == nil {
		return m
	}
	return m.Combine(func(out *Combiner[V], _ K, values *Values[V]) error {
		all, merge := slices.Collect(values.All()), m.values.Merge
		if fold == boundary.FromRight {
			slices.Reverse(all)
			merge = func(later, earlier V) V { return m.values.Merge(earlier, later) }
		}
		merged := all[0]
		for _, value := range all[1:] {
			merged = merge(merged, value)
		}
		out.Emit(merged)
		return nil
	})
}

// probing puts jobtest's probe, if there is one, in front of emit.
func (m *Mapped[K, V]) probing(probe boundary.Probe, emit func(K, V)) func(K, V) {
	if probe.Emitted == nil {
		return emit
	}
	return func(key K, value V) {
		probe.Emitted(key, value)
		if probe.Twice && m.values.Merge != nil {
			emit(key, value)
		}
		emit(key, value)
	}
}

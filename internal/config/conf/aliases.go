package conf

import (
	"iter"
	"maps"
)

// OldNames yields each name that Hadoop has renamed, with its current one.
func OldNames() iter.Seq2[string, string] { return maps.All(currentNames()) }

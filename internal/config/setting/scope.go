package setting

import (
	"slices"
	"strings"
	"sync"
)

// A Scope says whose business a setting is.
type Scope int

const (
	// OfMachine is a setting that may differ from node to node, or one that Howdah does not know.
	OfMachine Scope = iota
	// OfRecords is one that says how records are read or written.
	OfRecords
	// OfFiles is one that says how map output or a file is stored.
	OfFiles
	// OfSubmitter is a parameter, or an instruction to tasks.
	OfSubmitter
)

var scopes = sync.OnceValue(func() map[string]Scope {
	scopes := map[string]Scope{Params.Key: OfSubmitter}
	for _, d := range instructions.Declared {
		scopes[d.Key] = OfSubmitter
	}
	for _, d := range slices.Concat(input.Declared, output.Declared, tables.Declared) {
		scopes[d.Key] = OfRecords
	}
	for _, name := range []Name{Reducers.Name, MaxBadRecords.Name, Serializations.Name} {
		scopes[name.Key] = OfRecords
	}
	for _, name := range []Name{CompressSpills.Name, SpillCodec.Name, BlockSize.Name, Replication.Name, Umask.Name} {
		scopes[name.Key] = OfFiles
	}
	return scopes
})

// ScopeOf returns the scope of a key, or of its family.
func ScopeOf(key string) Scope {
	for declared, scope := range scopes() {
		if key == declared || strings.HasSuffix(declared, ".") && strings.HasPrefix(key, declared) {
			return scope
		}
	}
	return OfMachine
}

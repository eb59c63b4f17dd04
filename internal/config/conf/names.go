package conf

import (
	_ "embed"
	"strings"
	"sync"

	"github.com/howdah/howdah/internal/config/setting"
)

// oldNamesTable has a line for each key that Hadoop renamed and Howdah only passes on: the old name,
// a space, the current name.
//
//go:embed oldnames.txt
var oldNamesTable string

// defaultsTable has a line for each of Hadoop's defaults that site files are apt to refer to: the key,
// a space, the value. They stand in for variables only.
//
//go:embed defaults.txt
var defaultsTable string

var hadoopDefaults = sync.OnceValue(func() map[string]string { return readPairs(defaultsTable) })

func readPairs(table string) map[string]string {
	pairs := map[string]string{}
	for line := range strings.Lines(table) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		pairs[key] = value
	}
	return pairs
}

var currentNames = sync.OnceValue(func() map[string]string {
	names := readPairs(oldNamesTable)
	for _, declared := range setting.All() {
		for _, old := range declared.OldNames {
			names[old] = declared.Key
		}
	}
	return names
})

// CurrentName returns the name under which [Configuration.Settings] lists key: trimmed, and renamed
// if Hadoop has renamed it.
func CurrentName(key string) string {
	key = strings.TrimSpace(key)
	if current, ok := currentNames()[key]; ok {
		return current
	}
	return key
}

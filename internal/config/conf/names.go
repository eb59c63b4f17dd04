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

var currentNames = sync.OnceValue(func() map[string]string {
	names := map[string]string{}
	for line := range strings.Lines(oldNamesTable) {
		old, current, _ := strings.Cut(strings.TrimSpace(line), " ")
		names[old] = current
	}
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

// Package nearest finds the name that a misspelt one was meant to be.
package nearest

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Name returns the known name that is closest to word, without regard to case, and whether it is
// close enough to suggest. Of equally close ones it takes the first.
func Name(word string, known []string) (name string, isClose bool) {
	const longest = 200 // The distance costs the product of the lengths.
	word = strings.ToLower(word[:min(len(word), longest)])
	least := longest + 1
	for _, candidate := range known {
		if distance := levenshtein.ComputeDistance(word, strings.ToLower(candidate)); distance < least {
			name, least = candidate, distance
		}
	}
	return name, least <= max(2, len(word)/4)
}

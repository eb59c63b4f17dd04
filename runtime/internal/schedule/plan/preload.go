package plan

import (
	"slices"

	"github.com/howdah/howdah/runtime/internal/engine/jobsplit"
	"github.com/howdah/howdah/runtime/internal/engine/survey"
)

// sharedOut returns the files that the step's maps divide among them.
func (s *step) sharedOut() (files []survey.File) {
	for i, input := range s.Inputs {
		if !input.Preloaded {
			files = append(files, s.files[i]...)
		}
	}
	return files
}

// Each map fills its lookups anew, which takes far longer than reading as many bytes. So it is
// given sharePerPreload times as much input of its own, or more where tasks may be long.
const sharePerPreload = 16

func (s *step) preloadedBytes() (size int64) {
	for i, input := range s.Inputs {
		if input.Preloaded {
			for _, file := range s.files[i] {
				size += file.Size
			}
		}
	}
	return size
}

// withPreloads puts in front of a map's own splits all those that their mappers look things up in.
func (s *step) withPreloads(own []jobsplit.Split) []jobsplit.Split {
	var preloads []jobsplit.Split
	for i, input := range s.Inputs {
		if !input.Preloaded || !slices.ContainsFunc(own, func(split jobsplit.Split) bool { return split.Input == i+1 }) {
			continue
		}
		for _, file := range s.files[i] {
			preloads = append(preloads, file.Splits...)
		}
	}
	if len(preloads) == 0 {
		return own
	}
	preloads[0].Hosts = own[0].Hosts // A map runs near its first split.
	return append(preloads, own...)
}

package task

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"strings"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/runtime/internal/engine/catalog"
	"github.com/howdah/howdah/runtime/internal/hadoop/ids"
	"github.com/howdah/howdah/runtime/internal/table/tableout"
)

// NamedDir is the folder, in the output of a step before the last, whose files join the job's output.
const NamedDir = "_named"

// FinalSettings returns the members of [setting.Final] that turn a step's settings into the last step's.
// A value has a leading "+", and "-" alone stands for none.
func FinalSettings(own, last formats.Settings) formats.Settings {
	changes := formats.Settings{}
	for key := range own {
		if _, has := last[key]; !has {
			changes[setting.Final.Key+key] = "-"
		}
	}
	for key, value := range last {
		// No format needs a file system's keys, which under another name would not be known for secrets.
		if ours, has := own[key]; (!has || ours != value) && !strings.HasPrefix(key, "fs.") {
			changes[setting.Final.Key+key] = "+" + value
		}
	}
	return changes
}

func applyFinalSettings(own formats.Settings) formats.Settings {
	final := maps.Clone(own)
	for member, change := range own {
		if key, is := strings.CutPrefix(member, setting.Final.Key); is && change == "-" {
			delete(final, key)
		} else if is {
			final[key] = strings.TrimPrefix(change, "+")
		}
	}
	return final
}

func (s *Step) findWriters(job protocol.Job) (err error) {
	s.isLast, s.final = s.Setup.Step == len(job.Steps)-1, s.Setup.Settings
	if !s.isLast {
		s.final = applyFinalSettings(s.Setup.Settings)
	}
	if s.Writers, err = s.Catalog.Outputs(job.Steps[len(job.Steps)-1], s.final); err != nil {
		return err
	}
	s.endsInTable = s.Writers[""].IsTable()
	if !s.isLast {
		own, err := s.Catalog.Outputs(protocol.Step{}, s.Setup.Settings)
		s.Writers[""] = own[""]
		return err
	}
	return nil
}

// Describe gives what a format needs to write one of the step's files.
func (s *Step) Describe(sink protocol.Sink) formats.Output {
	settings := s.final
	if sink.Output == "" {
		settings = s.Setup.Settings
	}
	return formats.Output{Settings: settings, Key: sink.Key, Value: sink.Value, Factory: catalog.Factory(settings)}
}

// fileName returns the path of a task's file below the step's output, without its extension.
func (s *Step) fileName(sink protocol.Sink, stem string, task ids.Task) (string, error) {
	root := "/"
	switch {
	case sink.Output != "" && s.isLast:
		stem = sink.Output + "-" + task.Letter() + "-"
	case sink.Output != "":
		root, stem = "/"+NamedDir, fmt.Sprintf("%s-step%d-%s-", sink.Output, s.Setup.Step+1, task.Letter())
	case sink.Folder != "" && !s.isLast:
		return "", errors.New("only the last step can write its main output to folders, since other steps read the rest; use a named Output's EmitTo")
	}
	if sink.Output != "" && s.endsInTable {
		root = path.Join(root, tableout.NamedOutputsDir, sink.Output)
	}
	return path.Join(root, sink.Folder, fmt.Sprintf("%s%05d", stem, task.Number)), nil
}

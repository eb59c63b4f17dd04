package setting

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/howdah/howdah/internal/data/nearest"
)

// A Declaration describes a setting to people. Default and Meaning are Markdown.
type Declaration struct {
	Key, Default, Meaning string
	OldNames              []string
	// Choices are all the values that it can have, if they are few.
	Choices []string
	// IsAsInHadoop says that a cluster's owner knows it already, so that the manual only names it.
	IsAsInHadoop bool

	isNeeded, isCapped bool
	// ignores picks the values that count as unset. It may be nil.
	ignores func(text string) bool
}

// A Section holds the settings of one subject.
type Section struct {
	Title    string
	Declared []Declaration
}

var (
	jobs      = &Section{Title: "Every job"}
	input     = &Section{Title: "Input"}
	output    = &Section{Title: "Output"}
	tables    = &Section{Title: "Tables"}
	sorting   = &Section{Title: "Combining and sorting"}
	streaming = &Section{Title: "Streaming"}
	local     = &Section{Title: "Local runs"}
	hdfs      = &Section{Title: "HDFS"}
	s3        = &Section{Title: "S3"}
	yarn      = &Section{Title: "YARN"}
	master    = &Section{Title: "The ApplicationMaster"}
	shuffle   = &Section{Title: "The shuffle on YARN"}
	servers   = &Section{Title: "Servers"}
	security  = &Section{Title: "Security"}
	// instructions go from the submitter to its tasks, and are not for users.
	instructions = &Section{}
)

// Sections returns the settings that users may give.
func Sections() []*Section {
	return []*Section{jobs, input, output, tables, sorting, streaming, local, hdfs, s3, yarn, master, shuffle, servers, security}
}

// All returns every declaration, with the submitter's instructions to its tasks.
func All() []Declaration {
	all := slices.Clone(instructions.Declared)
	for _, section := range Sections() {
		all = append(all, section.Declared...)
	}
	return all
}

type detail func(*Declaration)

// was gives the names that Hadoop had for a key.
func was(names ...string) detail { return func(d *Declaration) { d.OldNames = names } }

func asInHadoop(d *Declaration) { d.IsAsInHadoop = true }

// byDefault describes a default that is not one fixed value.
func byDefault(description string) detail { return func(d *Declaration) { d.Default = description } }

func (s *Section) declare(d Declaration, details []detail) {
	for _, add := range details {
		add(&d)
	}
	s.Declared = append(s.Declared, d)
}

// Misspelt returns a warning for each key that starts as Howdah's own do, and is none of them.
func Misspelt(values Values) (warnings []string) {
	var own []string
	for _, d := range All() {
		if strings.HasPrefix(d.Key, "howdah.") {
			own = append(own, d.Key)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		isKnown := slices.ContainsFunc(own, func(known string) bool {
			return key == known || strings.HasSuffix(known, ".") && strings.HasPrefix(key, known)
		})
		first, _, _ := strings.Cut(key, ".")
		if _, looksOurs := nearest.Name(first, []string{"howdah"}); isKnown || !looksOurs {
			continue
		}
		name, isClose := nearest.Name(key, own)
		if strings.HasSuffix(name, ".") {
			name += "NAME"
		}
		if isClose || first == "howdah" {
			warnings = append(warnings, fmt.Sprintf("Howdah has no setting %q; the nearest is %s", key, name))
		}
	}
	return warnings
}

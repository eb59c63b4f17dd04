package protocol

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
)

// NamedInputs returns the names of the files that the job reads. The name for -i is empty.
func (j Job) NamedInputs() (names []string) {
	for _, step := range j.Steps {
		for _, input := range step.Inputs {
			if input.Step == 0 && !slices.Contains(names, input.Name) {
				names = append(names, input.Name)
			}
		}
	}
	return names
}

// Usage lists the flags that are particular to the binary's jobs.
func (d Description) Usage() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	for _, job := range d.Jobs {
		var rows []string
		for _, name := range job.NamedInputs() {
			if name != "" {
				rows = append(rows, fmt.Sprintf("  --named-input %s=PATH\t(required)", name))
			}
		}
		for _, param := range job.Params {
			note := fmt.Sprintf("default %q", param.Default)
			if param.Required {
				note = "required"
			}
			rows = append(rows, fmt.Sprintf("  -p %s=%s\t%s (%s)", param.Name, strings.ToUpper(param.Type), param.Usage, note))
		}
		switch {
		case len(d.Jobs) > 1:
			fmt.Fprintf(table, "\nWith --job-name %s:\n", job.Name)
		case len(rows) > 0:
			fmt.Fprint(table, "\nThis job takes:\n")
		}
		for _, row := range rows {
			fmt.Fprintln(table, row)
		}
	}
	_ = table.Flush() // A strings.Builder cannot fail.
	return text.String()
}

// Package catalog is the registry of formats: the stock ones, and those that a job brings.
package catalog

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/howdah/howdah/formats"
	avrofile "github.com/howdah/howdah/formats/avro"
	"github.com/howdah/howdah/formats/sequencefile"
	"github.com/howdah/howdah/formats/text"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/wire/boundary"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/runtime/internal/table"
	"github.com/howdah/howdah/runtime/internal/table/parquet"
	"github.com/howdah/howdah/runtime/internal/table/tableout"
	"github.com/howdah/howdah/runtime/internal/table/textout"
	"github.com/howdah/howdah/serde"
	"github.com/howdah/howdah/serde/avro"
	"github.com/howdah/howdah/serde/writable"
)

// The names of the stock formats. Auto stands for whichever [Catalog.Resolve] finds.
const (
	Auto         = "auto"
	Text         = "text"
	KeyValue     = "kv"
	SequenceFile = "sequencefile"
	Avro         = "avro"
	Parquet      = "parquet"
	ORC          = "orc"
	CSV          = "csv"
	JSON         = "json"
)

// A Catalog finds formats by name. A job's own take the place of stock ones of the same name.
type Catalog struct {
	inputs  map[string]formats.InputFormat
	outputs map[string]formats.OutputFormat
	job     protocol.Job
}

// Stock returns the formats that the host has.
func Stock() Catalog {
	c := Catalog{
		inputs: map[string]formats.InputFormat{
			Text: text.Input{}, KeyValue: text.KeyValueInput{}, SequenceFile: sequencefile.Input{}, Avro: avrofile.Input{},
		},
		outputs: map[string]formats.OutputFormat{
			Text: text.Output{}, SequenceFile: sequencefile.Output{}, Avro: avrofile.Output{},
			Parquet: tableout.Format{Table: parquet.Output{}}, CSV: tableout.Format{Table: textout.CSV{}}, JSON: tableout.Format{Table: textout.JSON{}},
		},
	}
	for name, input := range tableInputs {
		c.inputs[name] = table.Format{Input: input}
	}
	return c
}

// Of returns the stock formats and those of one of the plugin's jobs.
func Of(plugin *boundary.Plugin, job protocol.Job) Catalog {
	c := Stock()
	c.job = job
	for _, name := range job.InputFormats {
		c.inputs[name] = plugin.InputFormat(job.Name, name)
	}
	for _, name := range job.OutputFormats {
		c.outputs[name] = plugin.OutputFormat(job.Name, name)
	}
	return c
}

// Input returns the input format of that name.
func (c Catalog) Input(name string) (formats.InputFormat, error) {
	return find(c.inputs, "input", name, Auto)
}

// Output returns the output format of that name.
func (c Catalog) Output(name string) (formats.OutputFormat, error) {
	return find(c.outputs, "output", name)
}

func find[Format any](known map[string]Format, kind, name string, also ...string) (Format, error) {
	format, ok := known[name]
	if !ok {
		names := append(also, slices.Sorted(maps.Keys(known))...)
		return format, fmt.Errorf("there is no %s format %q; there are %s", kind, name, strings.Join(names, ", "))
	}
	return format, nil
}

// Factory returns the serializations that the host has.
func Factory(settings formats.Settings) *serde.Factory {
	return serde.NewFactory(setting.Serializations.Items(settings), writable.Serialization{}, avro.Serialization{})
}

// An Output is the format of one of a step's outputs.
type Output struct {
	formats.OutputFormat
	formats.Layout
}

// IsTable reports whether the format is the host's own Parquet, CSV or JSON.
func (o Output) IsTable() bool {
	_, is := o.OutputFormat.(tableout.Format)
	return is
}

// Outputs returns the formats of a step's outputs, by name. The main output's name is empty.
func (c Catalog) Outputs(step protocol.Step, settings formats.Settings) (map[string]Output, error) {
	outputs := map[string]Output{}
	for _, named := range append([]protocol.Output{{}}, step.Outputs...) {
		if named.Format == "" {
			named.Format = setting.OutputFormat.Get(settings)
		}
		format, err := c.Output(named.Format)
		if err != nil {
			return nil, err
		}
		layout, err := format.Layout(settings)
		if err != nil {
			return nil, err
		}
		outputs[named.Name] = Output{format, layout}
	}
	return outputs, nil
}

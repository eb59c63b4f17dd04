package streaming

import (
	"bytes"
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/conf"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/serde"
	"github.com/howdah/howdah/serde/writable"
)

// options are a job's settings, checked.
type options struct {
	settings                  formats.Settings
	mapper, combiner, reducer role
	reducers                  int
	// outputClass is empty if Howdah's own setting decides.
	inputClass, outputClass string
	ignoreKey               bool
	// order is nil for the order of bytes, and partitioner for a Text's hash.
	order, partitioner *keyFields

	exitFails, lazy bool
	reporterPrefix  string
	truncate        int
	maxRecord       int
	combineBytes    int
}

// A role is the mapper, the combiner or the reducer. With no command and no aggregation it copies.
type role struct {
	command    string
	aggregates bool
	input      lineForm
	output     cutter
}

func (r role) copies() bool { return r.command == "" && !r.aggregates }

// A lineForm says how a record is shown to a program.
type lineForm struct {
	key, value bool
	separator  []byte
}

// A cutter finds the key in a line that a program wrote. With no separator, that is all of it.
type cutter struct {
	separator []byte
	fields    int
}

func (c *cutter) cut(line []byte) (key, value []byte) {
	if len(c.separator) == 1 && c.fields == 1 {
		if at := bytes.IndexByte(line, c.separator[0]); at >= 0 {
			return line[:at], line[at+1:]
		}
		return line, nil
	}
	next := 0
	for range c.fields {
		at := bytes.Index(line[next:], c.separator)
		if at < 0 || c.separator == nil {
			return line, nil
		}
		next += at + len(c.separator)
	}
	return line[:next-len(c.separator)], line[next:]
}

// Configure refuses what a job asks for and no task can give, and selects its output format.
func Configure(c *conf.Configuration) error {
	o, err := readOptions(c.Settings())
	if err == nil && o.outputClass != "" {
		c.Set(setting.OutputFormat.Key, outputFormats[o.outputClass])
	}
	return err
}

func readOptions(settings formats.Settings) (*options, error) {
	read := setting.NewReader(settings)
	o := &options{
		settings:       settings,
		mapper:         readRole(read, setting.StreamMapper, setting.StreamMap),
		combiner:       readRole(read, setting.StreamCombiner, setting.StreamReduce),
		reducer:        readRole(read, setting.StreamReducer, setting.StreamReduce),
		reducers:       int(setting.Reducers.From(read)),
		inputClass:     readInputClass(read),
		outputClass:    readClass(read, setting.OutputFormatClass, "output format", classesOf(outputFormats)...),
		exitFails:      setting.StreamExitFails.From(read),
		reporterPrefix: setting.StreamReporter.Exact(settings),
		lazy:           setting.LazyOutput.From(read),
		truncate:       int(setting.StreamTruncate.From(read)),
		maxRecord:      int(setting.MaxRecordBytes.From(read)),
		combineBytes:   int(setting.CombineMB.From(read)) << 20,
	}
	o.ignoreKey = setting.StreamIgnoreKey.Or(o.inputClass == textInput).From(read) && o.mapper.input.value
	refusePlugIns(read)
	// As in Hadoop, a command goes before a class that the site or -D names.
	if o.mapper.command == "" {
		readClass(read, setting.MapperClass, "mapper", identityMapper)
	}
	if o.reducers == 0 {
		o.combiner, o.reducer = role{}, role{}
		return o, read.Err()
	}
	if o.combiner.command == "" {
		o.combiner.aggregates = readClass(read, setting.CombinerClass, "combiner", identityReducer, aggregateCombiner) == aggregateCombiner
	}
	if o.reducer.command == "" {
		o.reducer.aggregates = readClass(read, setting.ReducerClass, "reducer", identityReducer, aggregateReducer) == aggregateReducer
	}
	o.readKeyFields(read)
	return o, read.Err()
}

func readRole(read *setting.Reader, command setting.Text, side setting.Side) (r role) {
	var err error
	if r.command, err = url.QueryUnescape(command.Get(read.Values)); err != nil || r.command != "" && len(splitWords(r.command)) == 0 {
		read.Note(command.Refuse(read.Values, "a command, URL-encoded"))
	}
	r.input = lineForm{key: true}
	if side.Input.From(read) == "text" {
		r.input.value, r.input.separator = true, readSeparator(read, side.InputSeparator)
	}
	r.output.fields = int(max(1, side.KeyFields.From(read)))
	if side.Output.From(read) == "text" {
		r.output.separator = readSeparator(read, side.OutputSeparator)
	}
	return r
}

// readSeparator takes an empty value for none, as Hadoop does when it reads job.xml.
func readSeparator(read *setting.Reader, s setting.Text) []byte {
	return []byte(cmp.Or(s.Exact(read.Values), s.Default))
}

func (o *options) readKeyFields(read *setting.Reader) {
	fields := func(s setting.Text) *keyFields {
		specs, err := parseKeySpecs(s.Get(read.Values))
		if err != nil {
			read.Note(s.Refuse(read.Values, err.Error()))
		}
		return &keyFields{specs: specs, separator: readSeparator(read, setting.KeyFieldSeparator)}
	}
	// Java groups by whole keys even under this class, and a program finds its own groups.
	readClass(read, setting.GroupingClass, "grouping comparator", keyFieldComparator)
	if readClass(read, setting.ComparatorClass, "comparator", keyFieldComparator) != "" && setting.ComparatorOptions.IsSet(read.Values) {
		o.order = fields(setting.ComparatorOptions)
	}
	if readClass(read, setting.PartitionerClass, "partitioner", hashPartitioner, keyFieldPartitioner) != keyFieldPartitioner {
		return
	}
	o.partitioner = fields(setting.PartitionerOptions)
	if count := setting.PartitionFields.From(read); count > 0 {
		o.partitioner.specs = []keySpec{{startField: 1, startChar: 1, endField: int(count)}}
	} else if setting.PartitionFields.IsSet(read.Values) {
		o.partitioner.specs = nil
	}
}

// hasNullValues reports whether the values that leave the map are NullWritables.
func (o *options) hasNullValues() bool {
	return o.mapper.command != "" && o.mapper.output.separator == nil && o.combiner.copies()
}

// sink describes the part files.
func (o *options) sink() protocol.Sink {
	text := serde.Encoding{Class: writable.TextClass}
	if o.reducer.command != "" && o.reducer.output.separator == nil || o.reducer.copies() && o.hasNullValues() {
		return protocol.Sink{Key: text, Value: serde.Encoding{Class: writable.NullClass}}
	}
	return protocol.Sink{Key: text, Value: text}
}

// keepsKeyClass reports whether the keys that reach the sort may be other than Texts.
func (o *options) keepsKeyClass() bool {
	return o.mapper.copies() && o.combiner.copies() && o.order == nil &&
		o.inputClass != keyValueInput && !strings.HasSuffix(o.inputClass, "AsTextInputFormat")
}

// sortsCombinedAsMapped reports whether the combiner's lines are cut at another field than the
// mapper's. Hadoop leaves them in the order of the mapper's keys, so they are sorted by such keys.
func (o *options) sortsCombinedAsMapped() bool {
	mapped, combined := o.mapper.output, o.combiner.output
	return o.combiner.command != "" && o.mapper.command != "" && mapped.fields != combined.fields && bytes.Equal(mapped.separator, combined.separator)
}

func (o *options) refuseSize(size int) error {
	return permanent(fmt.Errorf("a line of %d bytes or more is over the limit of %d; raise %s", size, o.maxRecord, setting.MaxRecordBytes))
}

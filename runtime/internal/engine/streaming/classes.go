package streaming

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/engine/catalog"
)

// The stock classes that have an equivalent, by their simple names.
const (
	textInput           = "TextInputFormat"
	keyValueInput       = "KeyValueTextInputFormat"
	nLineInput          = "NLineInputFormat"
	sequenceInput       = "SequenceFileInputFormat"
	sequenceAsTextInput = "SequenceFileAsTextInputFormat"
	avroAsTextInput     = "AvroAsTextInputFormat"
	textOutput          = "TextOutputFormat"
	sequenceOutput      = "SequenceFileOutputFormat"
	identityMapper      = "IdentityMapper"
	identityReducer     = "IdentityReducer"
	aggregateCombiner   = "ValueAggregatorCombiner"
	aggregateReducer    = "ValueAggregatorReducer"
	hashPartitioner     = "HashPartitioner"
	keyFieldPartitioner = "KeyFieldBasedPartitioner"
	keyFieldComparator  = "KeyFieldBasedComparator"
)

// The catalog's name for each format class. The default one also reads tables.
var (
	inputFormats = map[string]string{
		textInput: catalog.Auto, keyValueInput: catalog.KeyValue, nLineInput: catalog.Text,
		sequenceInput: catalog.SequenceFile, sequenceAsTextInput: catalog.SequenceFile, avroAsTextInput: catalog.Avro,
	}
	outputFormats = map[string]string{textOutput: catalog.Text, sequenceOutput: catalog.SequenceFile}
)

// stockPackages hold the stock classes of Hadoop's two APIs, and Avro's.
var stockPackages = []string{
	"", "org.apache.avro.mapred.", "org.apache.hadoop.mapred.", "org.apache.hadoop.mapred.lib.", "org.apache.hadoop.mapred.lib.aggregate.",
	"org.apache.hadoop.mapreduce.lib.input.", "org.apache.hadoop.mapreduce.lib.output.", "org.apache.hadoop.mapreduce.lib.partition.",
}

// readClass returns the simple name of the class in a setting, which must be one of those known, or
// "" if there is none.
func readClass(read *setting.Reader, s setting.Text, role string, known ...string) string {
	class := s.Get(read.Values)
	start := strings.LastIndex(class, ".") + 1
	if class == "" || slices.Contains(stockPackages, class[:start]) && slices.Contains(known, class[start:]) {
		return class[start:]
	}
	read.Note(fmt.Errorf("the %s %s is a Java class, and no task has a JVM; there are equivalents only of %s", role, class, strings.Join(known, ", ")))
	return ""
}

// plugInKeys name classes that would change a job's result, and of which none has an equivalent.
var plugInKeys = []string{
	"mapreduce.input.pathFilter.class", "mapred.input.pathFilter.class", "stream.io.identifier.resolver.class",
	"mapreduce.job.combiner.group.comparator.class", committerKey,
}

// Sites name one of Hadoop's own committers here, whose work Howdah's commit does.
const committerKey = "mapred.output.committer.class"

func refusePlugIns(read *setting.Reader) {
	for _, key := range plugInKeys {
		if class := read.Values[key]; class != "" && (key != committerKey || !strings.HasPrefix(class, "org.apache.hadoop.")) {
			read.Note(fmt.Errorf("%s is the Java class %s, and no task has a JVM", key, class))
		}
	}
}

func readInputClass(read *setting.Reader) string {
	return readClass(read, setting.InputFormatClass.Or(textInput), "input format", classesOf(inputFormats)...)
}

func classesOf(formats map[string]string) []string { return slices.Sorted(maps.Keys(formats)) }

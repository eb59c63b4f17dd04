package setting

import "math"

// A Side holds the settings of a Streaming job's mapper or reducer. A combiner is fed and read as
// a reducer is.
type Side struct {
	Input, Output                   Parsed[string]
	InputSeparator, OutputSeparator Text
	KeyFields                       Parsed[int64]
}

func streamSide(name string) Side {
	forms := []string{"text", "keyonlytext"}
	return Side{
		Input:           streaming.choice("stream."+name+".input", forms, "What a program reads", asInHadoop),
		Output:          streaming.choice("stream."+name+".output", forms, "What it writes", asInHadoop),
		InputSeparator:  streaming.text("stream."+name+".input.field.separator", "\t", "Between the key and value that it reads", asInHadoop),
		OutputSeparator: streaming.text("stream."+name+".output.field.separator", "\t", "Between the fields that it writes", asInHadoop),
		KeyFields:       streaming.whole("stream.num."+name+".output.key.fields", 1, math.MinInt64, math.MaxInt64, "How many of them are the key", asInHadoop),
	}
}

// Streaming.
var (
	StreamMapper       = streaming.text("stream.map.streamprocessor", "", "The command of `-mapper`, URL-encoded")
	StreamCombiner     = streaming.text("stream.combine.streamprocessor", "", "The command of `-combiner`, URL-encoded")
	StreamReducer      = streaming.text("stream.reduce.streamprocessor", "", "The command of `-reducer`, URL-encoded")
	StreamEnvironment  = streaming.text("stream.addenvironment", "", "What `-cmdenv` sets: `NAME=VALUE` pairs between spaces")
	StreamMap          = streamSide("map")
	StreamReduce       = streamSide("reduce")
	StreamIgnoreKey    = streaming.flag("stream.map.input.ignoreKey", false, "The mapper reads only values", asInHadoop)
	StreamExitFails    = streaming.flag("stream.non.zero.exit.is.failure", true, "An exit status other than 0 fails the task", asInHadoop)
	StreamReporter     = streaming.text("stream.stderr.reporter.prefix", "reporter:", "Starts a line with a counter or a status", asInHadoop)
	StreamTruncate     = streaming.whole("stream.jobconf.truncate.limit", -1, math.MinInt64, math.MaxInt64, "Shortens settings in the environment", asInHadoop)
	KeyFieldSeparator  = streaming.text("mapreduce.map.output.key.field.separator", "\t", "Between the fields of a key", was("map.output.key.field.separator"), asInHadoop)
	ComparatorOptions  = streaming.text("mapreduce.partition.keycomparator.options", "", "The fields to sort by", was("mapred.text.key.comparator.options"), asInHadoop)
	PartitionerOptions = streaming.text("mapreduce.partition.keypartitioner.options", "", "The fields to partition by", was("mapred.text.key.partitioner.options"), asInHadoop)
	PartitionFields    = streaming.whole("num.key.fields.for.partition", 0, math.MinInt64, math.MaxInt32, "How many fields to partition by", asInHadoop)
	LinesPerMap        = streaming.count("mapreduce.input.lineinputformat.linespermap", 1, "For NLineInputFormat", was("mapred.line.input.format.linespermap"), asInHadoop)
	LocalBlockSize     = streaming.count("fs.local.block.size", 32<<20, "The largest split of a local file", asInHadoop)

	MapperClass       = streaming.text("mapred.mapper.class", "", "What `-mapper` sets for a class", asInHadoop)
	CombinerClass     = streaming.text("mapred.combiner.class", "", "What `-combiner` sets for a class", asInHadoop)
	ReducerClass      = streaming.text("mapred.reducer.class", "", "What `-reducer` sets for a class", asInHadoop)
	InputFormatClass  = streaming.text("mapred.input.format.class", "", "What `-inputformat` sets", asInHadoop)
	OutputFormatClass = streaming.text("mapred.output.format.class", "", "What `-outputformat` sets", asInHadoop)
	PartitionerClass  = streaming.text("mapred.partitioner.class", "", "What `-partitioner` sets", asInHadoop)
	ComparatorClass   = streaming.text("mapreduce.job.output.key.comparator.class", "", "The order of keys", was("mapred.output.key.comparator.class"), asInHadoop)
	GroupingClass     = streaming.text("mapreduce.job.output.group.comparator.class", "", "Which keys make a group", was("mapred.output.value.groupfn.class"), asInHadoop)
)

// IsStreaming is an instruction of the submitter's.
var IsStreaming = instructions.flag("howdah.job.streaming", false, "The job is the built-in one that runs programs")

package setting

import "math"

// MaxReducers is the most reducers that a step may have.
const MaxReducers = 100_000

// Every job.
var (
	Framework        = jobs.choice("mapreduce.framework.name", []string{"local", "yarn"}, "What `--local` and `--yarn` set")
	JobName          = jobs.text("mapreduce.job.name", "howdah", "The name that YARN shows", byDefault("the job's, or its program's"), was("mapred.job.name"))
	Reducers         = jobs.whole("mapreduce.job.reduces", 1, 0, MaxReducers, "What `-r` sets", was("mapred.reduce.tasks"), needed)
	Params           = jobs.text("howdah.param.", "", "What `-p NAME=VALUE` sets", byDefault("the job's"))
	SideFiles        = jobs.text("mapreduce.job.cache.files", "", "More side files, beside those of `--file`", was("mapred.cache.files"))
	SideArchives     = jobs.text("mapreduce.job.cache.archives", "", "More archives, beside those of `--archive`", was("mapred.cache.archives"))
	MaxBadRecords    = jobs.whole("howdah.skip.max.records", 0, 0, 1_000_000, "What `--skip-bad-records` sets")
	MaxRecordBytes   = jobs.whole("howdah.record.max.bytes", 128<<20, 1, 1<<30, "The largest key and value together", byDefault("128 MiB"))
	TaskTimeout      = jobs.millis("mapreduce.task.timeout", 600_000, math.MinInt64, "How long user code may give no sign of life. 0 or less is for ever", was("mapred.task.timeout"))
	MaxCounters      = jobs.whole("mapreduce.job.counters.max", 120, 0, math.MaxInt32, "How many counters a job may have. Only the nodes can raise it on YARN", was("mapreduce.job.counters.limit"))
	MaxCounterGroups = jobs.whole("mapreduce.job.counters.groups.max", 50, 0, math.MaxInt32, "How many groups of counters, on YARN")
	Serializations   = jobs.text("io.serializations", "", "The order in which serializations are asked. Those left out come last")
)

// Combining and sorting.
var (
	CombineMB      = sorting.whole("howdah.combine.table.mb", 128, 1, 2047, "A map's table for its merge function or combiner. The default is held to an eighth of the container, or of a core's share of memory")
	CombineRecords = sorting.whole("howdah.combine.max.records", math.MaxInt, 0, math.MaxInt, "The table is emptied after this many records. 0 turns combining off", byDefault("no limit"))
	SortMB         = sorting.whole("mapreduce.task.io.sort.mb", 256, 1, 2047, "A map's sort buffer. The default is held to a quarter of the container, or of a core's share of memory", was("io.sort.mb"))
	SortFactor     = sorting.whole("mapreduce.task.io.sort.factor", 100, 2, 10_000, "The most sorted runs that one merge reads, apart from a local job's in memory", was("io.sort.factor"), capped)
	CompressSpills = sorting.flag("mapreduce.map.output.compress", false, "Compresses map output", was("mapred.compress.map.output"))
	SpillCodec     = sorting.text("mapreduce.map.output.compress.codec", "deflate", "The codec of map output. LZ4 replaces an unknown class", was("mapred.map.output.compression.codec"))
	MinMapTasks    = sorting.whole("howdah.pack.min.tasks", 8, 1, 1<<30, "Small splits share a task only as far as leaves this many", byDefault("the maps that run at once, or 8 on YARN"))
)

// Local runs.
var (
	LocalMaps     = local.whole("mapreduce.local.map.tasks.maximum", 1, 1, 4096, "How many maps run at once", byDefault("the number of cores"), capped)
	LocalReduces  = local.whole("mapreduce.local.reduce.tasks.maximum", 1, 1, 4096, "How many reduces run at once", byDefault("the number of cores"), capped)
	LocalMemoryMB = local.whole("howdah.local.memory.mb", 896, 0, 1<<20, "How much uncompressed map output stays in memory, beside each task's buffers", byDefault("448 for each core, from 896 up to a quarter of the memory"))
	LocalDir      = local.text("howdah.local.dir", "", "Where spills and side files go", byDefault("`$TMPDIR`, or `/tmp`"))
)

// What the submitter tells its tasks.
var (
	JobID           = instructions.text("mapreduce.job.id", "", "Hadoop's ID for the step", was("mapred.job.id"))
	JobUser         = instructions.text("mapreduce.job.user.name", "", "Who submitted it")
	JobDir          = instructions.text("mapreduce.job.dir", "", "Its staging folder")
	Maps            = instructions.text("mapreduce.job.maps", "", "Its number of maps", was("mapred.map.tasks"))
	OutputDir       = instructions.text("mapreduce.output.fileoutputformat.outputdir", "", "Where it commits", was("mapred.output.dir"))
	PluginJob       = instructions.text("howdah.job.name", "", "Which of the binary's jobs to run")
	Step            = instructions.whole("howdah.job.step", 0, 0, math.MaxInt32, "Which of its steps, from 0")
	IsIdentity      = instructions.flag("howdah.job.identity", false, "The job is the built-in one")
	RunsApart       = instructions.flag("howdah.job.apart", false, "The built-in job gets a process of its own, as any other does")
	Required        = instructions.text("howdah.job.required", "", "The keys that a node must not override")
	MapRanks        = instructions.text("howdah.job.map.ranks", "", "The maps' numbers, in input order")
	SplitPoints     = instructions.text("howdah.job.split.points", "", "Where a total order's partitions start")
	Profile         = instructions.flag("howdah.job.profile", false, "Tasks leave profiles in the output")
	SkippedEarlier  = instructions.whole("howdah.job.skipped.earlier", 0, 0, math.MaxInt64, "The bad records of a chain's earlier steps")
	SideNames       = instructions.text("howdah.job.side.names", "", "The names of the side files, escaped")
	OutputEncodings = instructions.text("howdah.job.output.", "", "The class and schema of the identity job's key and value")
)

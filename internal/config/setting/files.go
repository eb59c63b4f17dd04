package setting

import "math"

// Input.
var (
	Recursive     = input.flag("mapreduce.input.fileinputformat.input.dir.recursive", false, "Reads the folders within a folder, as `--recursive` does", was("mapred.input.dir.recursive"))
	IgnoreSubdirs = input.flag("mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs", false, "Passes over the folders within a folder")
	MaxSplitSize  = input.whole("mapreduce.input.fileinputformat.split.maxsize", math.MaxInt64, 1, math.MaxInt64, "Makes splits smaller than a block", byDefault("no limit"), was("mapred.max.split.size"))
	MinSplitSize  = input.whole("mapreduce.input.fileinputformat.split.minsize", 0, math.MinInt64, math.MaxInt64, "Makes splits larger than a block", was("mapred.min.split.size"))
	RawTableFiles = input.flag("howdah.input.raw.table.files", false, "Reads the files of a Delta, Iceberg, Hudi or Hive ACID table, deleted rows and all")
	SkipDamaged   = input.flag("howdah.input.skip.damaged.files", false, "Leaves out the whole of each [damaged file](formats.md#damage-and-limits)")
	InputEncoding = input.text("howdah.input.encoding", "utf-8", "What `--input-encoding` sets")
	LineDelimiter = input.text("textinputformat.record.delimiter", "", "Another ending for lines")
	MaxLineLength = input.whole("mapreduce.input.linerecordreader.line.maxlength", math.MaxInt64, 1, math.MaxInt64, "Skips lines of this many bytes or more", byDefault("no limit"), was("mapred.linerecordreader.maxlength"), needed)
	KeySeparator  = input.text("mapreduce.input.keyvaluelinerecordreader.key.value.separator", "\t", "One Latin-1 character, for the format `kv`", byDefault("tab"), was("key.value.separator.in.input.line"))
)

// Output.
var (
	OutputFormat         = output.text("howdah.output.format", "text", "What `--output-format` sets")
	LazyOutput           = output.flag("howdah.output.lazy", false, "Leaves out part files that would be empty")
	OutputBaseName       = output.text("mapreduce.output.basename", "part", "How the names of part files start")
	MarkSuccess          = output.flag("mapreduce.fileoutputcommitter.marksuccessfuljobs", true, "Writes `_SUCCESS`")
	CompressOutput       = output.flag("mapreduce.output.fileoutputformat.compress", false, "Set by `--compress`, with `.codec` and `.type`", was("mapred.output.compress"))
	OutputCodec          = output.text("mapreduce.output.fileoutputformat.compress.codec", "deflate", "A codec's name or Java class", was("mapred.output.compression.codec"))
	CompressionType      = output.choice("mapreduce.output.fileoutputformat.compress.type", []string{"RECORD", "NONE", "BLOCK"}, "How a SequenceFile is compressed", byDefault("RECORD, or BLOCK under `--compress`"), was("mapred.output.compression.type"))
	SequenceFileBlock    = output.whole("io.seqfile.compress.blocksize", 1_000_000, 1, 64<<20, "Bytes in a SequenceFile's blocks before compression", capped)
	SequenceFileMetadata = output.text("howdah.sequencefile.metadata.", "", "A pair for a SequenceFile's header, which `sequencefile.ReadMetadata` reads")
	TextSeparator        = output.text("mapreduce.output.textoutputformat.separator", "\t", "Any text, or none, between key and value", byDefault("tab"), was("mapred.textoutputformat.separator"))
	AvroCodec            = output.text("avro.output.codec", "", "Overrides `--compress` for Avro files")
	AvroDeflateLevel     = output.whole("avro.mapred.deflate.level", -1, -1, 9, "The level of compression in Avro files")
	AvroBlock            = output.whole("avro.mapred.sync.interval", 64000, 32, 64<<20, "Bytes in an Avro file's blocks before compression", capped)
	IdentityDropsKeys    = output.flag("howdah.identity.drop.keys", false, "The `identity` job writes only values", byDefault("true from lines to text or a table"))
)

// HDFS.
var (
	DefaultFS            = hdfs.text("fs.defaultFS", "file:///", "Where a path without a scheme is", was("fs.default.name"))
	HomePrefix           = hdfs.text("dfs.user.home.dir.prefix", "/user", "A relative path starts in the user's folder under this", asInHadoop)
	BlockSize            = hdfs.text("dfs.blocksize", "", "For new files", byDefault("the NameNode's"), was("dfs.block.size"), dispensable)
	Replication          = hdfs.whole("dfs.replication", 0, 1, math.MaxInt32, "For new files", byDefault("the NameNode's"))
	Umask                = hdfs.text("fs.permissions.umask-mode", "022", "For new files and folders", was("dfs.umaskmode"), asInHadoop)
	UseDataNodeHostnames = hdfs.flag("dfs.client.use.datanode.hostname", false, "Reaches DataNodes by name, not by address", asInHadoop)
	DataNodeReadTimeout  = hdfs.millis("dfs.client.socket-timeout", 60_000, 0, "How long a DataNode may be silent", was("dfs.socket.timeout"), asInHadoop)
	DataNodeWriteTimeout = hdfs.millis("dfs.datanode.socket.write.timeout", 480_000, 0, "How long a write to a DataNode may block", asInHadoop)
	BlockReadRetries     = hdfs.whole("dfs.client.max.block.acquire.failures", 3, 0, math.MaxInt32, "How often a block is located anew after all its replicas failed", asInHadoop)
	BlockRetryPause      = hdfs.millis("dfs.client.retry.window.base", 3000, 0, "The step by which the pause between tries at a block grows", asInHadoop)
	BlockWriteRetries    = hdfs.whole("dfs.client.block.write.retries", 3, 0, math.MaxInt32, "How often a block is begun again on other DataNodes", asInHadoop)
)

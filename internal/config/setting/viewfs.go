package setting

// Mount tables.
var (
	MountTables       = hdfs.text("fs.viewfs.mounttable.", "", "The links of each [mount table](storage.md#viewfs)", asInHadoop)
	DefaultMountTable = hdfs.text("fs.viewfs.mounttable.default.name.key", "default", "The table of `viewfs:///`", asInHadoop)
	MountTableFiles   = hdfs.text("fs.viewfs.mounttable.path", "", "The file, or folder of numbered files, with the tables of the overload scheme", asInHadoop)
	TableIgnoresPort  = hdfs.flag("fs.viewfs.ignore.port.in.mount.table.name", false, "A table's name is only the host", asInHadoop)
	HDFSClass         = hdfs.text("fs.hdfs.impl", "", "Puts `hdfs://` paths under a mount table, if it is a class that does so", asInHadoop)
)

// HistoryHandoverDir may lie in a namespace of its own, for which the ApplicationMaster needs a token.
var HistoryHandoverDir = master.text("mapreduce.jobhistory.intermediate-done-dir", "", "Where it leaves a job's history", asInHadoop)

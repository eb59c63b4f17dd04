package setting

import "math"

// How a job outlives its ApplicationMaster and its submitter.
var (
	MasterRecovers = master.text("yarn.app.mapreduce.am.job.recovery.enable", "true", "A second master keeps the tasks that have finished", asInHadoop)
	HistoryFlush   = master.text("yarn.app.mapreduce.am.history.complete-event-flush-timeout", "1000", "The milliseconds before a finished task is noted for the next master. Hadoop waits 30000")
	JobNotes       = instructions.text("howdah.job.notes", "", "Its folder that outlasts the master")
	MapCount       = instructions.whole("howdah.job.maps", 0, 0, math.MaxInt32, "Its number of maps, under a name that no site makes final")
)

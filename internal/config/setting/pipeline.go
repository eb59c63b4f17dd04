package setting

import "math"

const replaceOnFailure = "dfs.client.block.write.replace-datanode-on-failure."

// What a writer does when it loses a DataNode in the middle of a replicated block.
var (
	ReplaceDataNodes   = hdfs.flag(replaceOnFailure+"enable", true, "A lost DataNode may be replaced", asInHadoop)
	ReplacePolicy      = hdfs.choice(replaceOnFailure+"policy", []string{"DEFAULT", "ALWAYS", "NEVER"}, "When a lost DataNode is replaced", asInHadoop)
	ReplaceBestEffort  = hdfs.flag(replaceOnFailure+"best-effort", false, "Goes on if no DataNode can replace a lost one", asInHadoop)
	ReplaceMinReplicas = hdfs.whole(replaceOnFailure+"min-replication", 0, 0, math.MaxInt16, "Goes on with this many replicas if no DataNode can replace a lost one", asInHadoop)
)

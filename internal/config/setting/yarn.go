package setting

import "math"

// ContainerMB is the usual size of a container. Two Go processes reserve about 2.5 GB of address
// space, and YARN may allow a container only 2.1 times its memory.
const ContainerMB = 2048

// Jobs and their containers.
var (
	ClusterPlatform    = yarn.text("howdah.cluster.platform", "", "[The nodes' system](yarn.md#what-goes-to-the-nodes), such as `linux/arm64`", byDefault("Linux, on this processor"))
	HostBinary         = yarn.text("howdah.host.binary", "", "A `howdah` built for the nodes")
	Queue              = yarn.text("mapreduce.job.queuename", "default", "The queue", was("mapred.job.queue.name"), asInHadoop)
	Priority           = yarn.text("mapreduce.job.priority", "", "A number, or a name such as `HIGH`", was("mapred.job.priority"), asInHadoop, dispensable)
	Tags               = yarn.text("mapreduce.job.tags", "", "The application's tags", asInHadoop)
	NodeLabel          = yarn.text("mapreduce.job.node-label-expression", "", "Where tasks may run", asInHadoop)
	ViewACL            = yarn.text("mapreduce.job.acl-view-job", "", "Who else may see the job", asInHadoop)
	ModifyACL          = yarn.text("mapreduce.job.acl-modify-job", "", "Who else may kill the job", asInHadoop)
	MapMB              = yarn.memory(yarn.count("mapreduce.map.memory.mb", ContainerMB, "A map's container", byDefault("2048, or twice the sort buffer and table if that is more"), was("mapred.job.map.memory.mb")), "mapreduce.map.resource.")
	ReduceMB           = yarn.memory(yarn.count("mapreduce.reduce.memory.mb", ContainerMB, "A reduce's container", was("mapred.job.reduce.memory.mb")), "mapreduce.reduce.resource.")
	MapCores           = yarn.cores(yarn.count("mapreduce.map.cpu.vcores", 1, "A map's cores", asInHadoop), "mapreduce.map.resource.")
	ReduceCores        = yarn.cores(yarn.count("mapreduce.reduce.cpu.vcores", 1, "A reduce's cores", asInHadoop), "mapreduce.reduce.resource.")
	MapEnv             = yarn.text("mapreduce.map.env", "", "A map's environment", was("mapred.map.child.env"), asInHadoop)
	ReduceEnv          = yarn.text("mapreduce.reduce.env", "", "A reduce's environment", was("mapred.reduce.child.env"), asInHadoop)
	TaskEnv            = yarn.text("mapred.child.env", "", "The environment of tasks that have no other", asInHadoop)
	TaskAdminEnv       = yarn.text("mapreduce.admin.user.env", "", "The site's part of a task's environment", asInHadoop)
	SlowStart          = yarn.text("mapreduce.job.reduce.slowstart.completedmaps", "0.8", "The share of maps that end before reduces start. An early reduce only holds a map's place. Under ten maps, they start before the last two end", was("mapred.reduce.slowstart.completed.maps"), dispensable)
	MaxSplitHosts      = yarn.count("mapreduce.job.max.split.locations", 15, "How many hosts a split names", asInHadoop)
	StagingDir         = yarn.text("yarn.app.mapreduce.am.staging-dir", "/tmp/hadoop-yarn/staging", "Where jobs are staged", asInHadoop)
	StagingReplication = yarn.count("mapreduce.client.submit.file.replication", 1, "Replicas of staged files. Raise it on a large cluster", byDefault("`dfs.replication`"), was("mapred.submit.replication"))
	ReportInterval     = unsetUnlessPositive(yarn.millis("mapreduce.task.progress-report.interval", 3000, 1, "How often a task reports, and at least four times in `mapreduce.task.timeout`"))
	SlowestPoll        = unsetUnlessPositive(yarn.millis("mapreduce.client.progressmonitor.pollinterval", 1000, 1, "The longest time between two looks at a job", was("jobclient.progress.monitor.poll.interval"), asInHadoop))
	MapFailures        = yarn.whole("mapreduce.map.failures.maxpercent", 0, math.MinInt32, math.MaxInt32, "A site's is ignored, and a job's refused: all tasks must succeed", was("mapred.max.map.failures.percent"))
	ReduceFailures     = yarn.whole("mapreduce.reduce.failures.maxpercent", 0, math.MinInt32, math.MaxInt32, "The same", was("mapred.max.reduce.failures.percent"))
	ChecksVirtualMB    = yarn.flag("yarn.nodemanager.vmem-check-enabled", true, "Nodes limit virtual memory", asInHadoop)
	EnforcesMB         = yarn.flag("yarn.nodemanager.resource.memory.enforced", true, "Nodes leave the limit to cgroups", asInHadoop)
	VirtualRatio       = yarn.number("yarn.nodemanager.vmem-pmem-ratio", 2.1, "Virtual memory over a container's size", asInHadoop)
)

// The ApplicationMaster.
var (
	MasterMB           = master.memory(master.count("yarn.app.mapreduce.am.resource.mb", ContainerMB, "The master's container"), "yarn.app.mapreduce.am.resource.")
	MasterCores        = master.cores(master.count("yarn.app.mapreduce.am.resource.cpu-vcores", 1, "The master's cores", asInHadoop), "yarn.app.mapreduce.am.resource.")
	MasterLabel        = master.text("mapreduce.job.am.node-label-expression", "", "Where the master may run", asInHadoop)
	MasterAttempts     = master.count("mapreduce.am.max-attempts", 2, "How often the master may start", asInHadoop)
	MasterOptions      = master.text("yarn.app.mapreduce.am.command-opts", "", "The master's JVM options", byDefault("those for a quick start"))
	MasterAdminOptions = master.text("yarn.app.mapreduce.am.admin-command-opts", "", "The site's part of the master's JVM options", asInHadoop)
	MasterEnv          = master.text("yarn.app.mapreduce.am.env", "", "The master's environment", asInHadoop)
	MasterAdminEnv     = master.text("yarn.app.mapreduce.am.admin.user.env", "LD_LIBRARY_PATH={{HADOOP_COMMON_HOME}}/lib/native", "The site's part of the master's environment", asInHadoop)
	MasterShell        = master.text("mapreduce.admin.user.shell", "/bin/bash", "The master's `SHELL`", asInHadoop)
	MasterLogLevel     = master.text("yarn.app.mapreduce.am.log.level", "INFO", "What the master logs", asInHadoop, dispensable)
	YARNClassPath      = master.text("yarn.application.classpath", "", "Where Hadoop's jars are", asInHadoop)
	MapReduceClassPath = master.text("mapreduce.application.classpath", "", "Where MapReduce's jars are", asInHadoop)
	FrameworkArchive   = master.text("mapreduce.application.framework.path", "", "An archive of Hadoop's jars", asInHadoop)
	MasterHeartbeat    = master.text("yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms", "100", "How often the master asks for containers. Hadoop's 1000 keeps short tasks waiting", dispensable)
	MasterClosePause   = master.text("dfs.client.block.write.locateFollowingBlock.initial.delay.ms", "10", "The master's first wait to close a file, which then doubles", dispensable)
	MasterCloseRetries = master.text("dfs.client.block.write.locateFollowingBlock.retries", "11", "How often the master waits to close a file", dispensable)
	KillPatience       = unsetUnlessPositive(master.millis("yarn.app.mapreduce.am.hard-kill-timeout-ms", 10_000, 1, "How long the master has to stop a job that is killed", asInHadoop))
)

// The shuffle.
var (
	ReadLocalOutput     = shuffle.flag("howdah.shuffle.read.local", true, "A reduce reads the maps of its own node from the disk")
	FetchMemoryShare    = shuffle.number("mapreduce.reduce.shuffle.input.buffer.percent", 0.7, "The share of half its container in which a reduce keeps what it has fetched", was("mapred.job.shuffle.input.buffer.percent"))
	ParallelFetches     = shuffle.whole("mapreduce.reduce.shuffle.parallelcopies", 5, 1, math.MaxInt32, "How many nodes a reduce asks at once", was("mapred.reduce.parallel.copies"), asInHadoop)
	FetchConnectTimeout = shuffle.millis("mapreduce.reduce.shuffle.connect.timeout", 180_000, 0, "How long a reduce tries to reach a node", was("mapred.shuffle.connect.timeout"), asInHadoop)
	FetchReadTimeout    = shuffle.millis("mapreduce.reduce.shuffle.read.timeout", 180_000, 0, "How long a node may be silent", was("mapred.shuffle.read.timeout"), asInHadoop)
	LongestFetchPause   = shuffle.millis("mapreduce.reduce.shuffle.retry-delay.max.ms", 60_000, 0, "The longest wait after a failure", asInHadoop)
	AwaitNodeRestart    = shuffle.flag("mapreduce.reduce.shuffle.fetch.retry.enabled", false, "Waits for a node that restarts", asInHadoop)
	NodesRecover        = shuffle.flag("yarn.nodemanager.recovery.enabled", false, "Nodes keep map output through a restart", asInHadoop)
	NodeRestartPatience = shuffle.millis("mapreduce.reduce.shuffle.fetch.retry.timeout-ms", 30_000, 0, "How long a reduce waits for a node that restarts", asInHadoop)
	NodeServices        = shuffle.text("yarn.nodemanager.aux-services", "", "For `doctor`: must name `mapreduce_shuffle`", asInHadoop)
	ShufflePort         = shuffle.text("mapreduce.shuffle.port", "13562", "Where nodes serve map output", asInHadoop)
)

package setting

import "math"

// ContainerMB is the usual size of a container. Two Go processes reserve about 2.5 GB of address
// space, and YARN may allow a container only 2.1 times its memory.
const ContainerMB = 2048

// Jobs and their containers.
var (
	ClusterPlatform    = yarn.text("howdah.cluster.platform", "", "[The nodes' system](yarn.md#what-goes-to-the-nodes), such as `linux/arm64`", byDefault("Linux, on this processor"))
	HostBinary         = yarn.text("howdah.host.binary", "", "A `howdah` built for them")
	Queue              = yarn.text("mapreduce.job.queuename", "default", "The queue", was("mapred.job.queue.name"))
	Priority           = yarn.text("mapreduce.job.priority", "", "A number, or a name such as `HIGH`", was("mapred.job.priority"))
	Tags               = yarn.text("mapreduce.job.tags", "", "The application's tags")
	NodeLabel          = yarn.text("mapreduce.job.node-label-expression", "", "Where tasks may run")
	ViewACL            = yarn.text("mapreduce.job.acl-view-job", "", "Who else may see the job")
	ModifyACL          = yarn.text("mapreduce.job.acl-modify-job", "", "Who else may kill it")
	MapMB              = yarn.count("mapreduce.map.memory.mb", ContainerMB, "A map's container", byDefault("2048, or twice the sort buffer and table if that is more"), was("mapred.job.map.memory.mb"))
	ReduceMB           = yarn.count("mapreduce.reduce.memory.mb", ContainerMB, "A reduce's", was("mapred.job.reduce.memory.mb"))
	MapCores           = yarn.count("mapreduce.map.cpu.vcores", 1, "A map's cores")
	ReduceCores        = yarn.count("mapreduce.reduce.cpu.vcores", 1, "A reduce's")
	MapEnv             = yarn.text("mapreduce.map.env", "", "A map's environment", was("mapred.map.child.env"))
	ReduceEnv          = yarn.text("mapreduce.reduce.env", "", "A reduce's", was("mapred.reduce.child.env"))
	TaskEnv            = yarn.text("mapred.child.env", "", "The default of both")
	TaskAdminEnv       = yarn.text("mapreduce.admin.user.env", "", "The site's part of both")
	SlowStart          = yarn.text("mapreduce.job.reduce.slowstart.completedmaps", "0.8", "The share of maps that end before reduces start. An early reduce only holds a map's place", was("mapred.reduce.slowstart.completed.maps"))
	MaxSplitHosts      = yarn.count("mapreduce.job.max.split.locations", 15, "How many hosts a split names")
	StagingDir         = yarn.text("yarn.app.mapreduce.am.staging-dir", "/tmp/hadoop-yarn/staging", "Where jobs are staged")
	StagingReplication = yarn.count("mapreduce.client.submit.file.replication", 1, "Replicas of staged files. Raise it on a large cluster", byDefault("`dfs.replication`"), was("mapred.submit.replication"))
	ReportInterval     = yarn.millis("mapreduce.task.progress-report.interval", 3000, 1, "How often a task reports, and at least four times in `mapreduce.task.timeout`")
	SlowestPoll        = unsetByMinusOne(yarn.millis("mapreduce.client.progressmonitor.pollinterval", 1000, 1, "The longest time between two looks at a job", was("jobclient.progress.monitor.poll.interval")))
	MapFailures        = yarn.text("mapreduce.map.failures.maxpercent", "0", "Refused unless 0: a job succeeds only if all of its tasks do", was("mapred.max.map.failures.percent"))
	ReduceFailures     = yarn.text("mapreduce.reduce.failures.maxpercent", "0", "The same", was("mapred.max.reduce.failures.percent"))
	ChecksVirtualMB    = yarn.flag("yarn.nodemanager.vmem-check-enabled", true, "With the next two, tells `doctor` whether nodes limit virtual memory")
	EnforcesMB         = yarn.flag("yarn.nodemanager.resource.memory.enforced", true, "Nodes leave the limit to cgroups")
	VirtualRatio       = yarn.number("yarn.nodemanager.vmem-pmem-ratio", 2.1, "Virtual memory over a container's size")
)

// The ApplicationMaster.
var (
	MasterMB           = master.count("yarn.app.mapreduce.am.resource.mb", ContainerMB, "Its container")
	MasterCores        = master.count("yarn.app.mapreduce.am.resource.cpu-vcores", 1, "Its cores")
	MasterLabel        = master.text("mapreduce.job.am.node-label-expression", "", "Where it may run")
	MasterAttempts     = master.count("mapreduce.am.max-attempts", 2, "How often it may start")
	MasterOptions      = master.text("yarn.app.mapreduce.am.command-opts", "", "Its JVM's options", byDefault("those for a quick start"))
	MasterAdminOptions = master.text("yarn.app.mapreduce.am.admin-command-opts", "", "The site's part of them")
	MasterEnv          = master.text("yarn.app.mapreduce.am.env", "", "Its environment")
	MasterAdminEnv     = master.text("yarn.app.mapreduce.am.admin.user.env", "LD_LIBRARY_PATH={{HADOOP_COMMON_HOME}}/lib/native", "The site's part of that", byDefault("Hadoop's"))
	MasterShell        = master.text("mapreduce.admin.user.shell", "/bin/bash", "Its `SHELL`")
	MasterLogLevel     = master.text("yarn.app.mapreduce.am.log.level", "INFO", "What it logs")
	YARNClassPath      = master.text("yarn.application.classpath", "", "Where Hadoop's jars are", byDefault("Hadoop's"))
	MapReduceClassPath = master.text("mapreduce.application.classpath", "", "Where MapReduce's are", byDefault("Hadoop's"))
	FrameworkArchive   = master.text("mapreduce.application.framework.path", "", "An archive that holds both")
	MasterHeartbeat    = master.text("yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms", "100", "How often it asks for containers. Hadoop's 1000 keeps short tasks waiting")
	MasterClosePause   = master.text("dfs.client.block.write.locateFollowingBlock.initial.delay.ms", "10", "Its first wait to close a file, which then doubles")
	MasterCloseRetries = master.text("dfs.client.block.write.locateFollowingBlock.retries", "11", "How often it waits so")
	KillPatience       = unsetByMinusOne(master.millis("yarn.app.mapreduce.am.hard-kill-timeout-ms", 10_000, 1, "How long it has to stop a job that is killed"))
)

// The shuffle.
var (
	ReadLocalOutput     = shuffle.flag("howdah.shuffle.read.local", true, "A reduce reads the maps of its own node from the disk")
	FetchMemoryShare    = shuffle.number("mapreduce.reduce.shuffle.input.buffer.percent", 0.7, "The share of half its container in which it keeps what it has fetched", was("mapred.job.shuffle.input.buffer.percent"))
	ParallelFetches     = shuffle.whole("mapreduce.reduce.shuffle.parallelcopies", 5, 1, math.MaxInt32, "How many nodes it asks at once", was("mapred.reduce.parallel.copies"))
	FetchConnectTimeout = shuffle.millis("mapreduce.reduce.shuffle.connect.timeout", 180_000, 0, "How long it tries to reach one", was("mapred.shuffle.connect.timeout"))
	FetchReadTimeout    = shuffle.millis("mapreduce.reduce.shuffle.read.timeout", 180_000, 0, "How long one may be silent", was("mapred.shuffle.read.timeout"))
	LongestFetchPause   = shuffle.millis("mapreduce.reduce.shuffle.retry-delay.max.ms", 60_000, 0, "The longest wait after a failure")
	AwaitNodeRestart    = shuffle.flag("mapreduce.reduce.shuffle.fetch.retry.enabled", false, "Waits for a node that restarts", byDefault("that of the next"))
	NodesRecover        = shuffle.flag("yarn.nodemanager.recovery.enabled", false, "Nodes keep map output through a restart")
	NodeRestartPatience = shuffle.millis("mapreduce.reduce.shuffle.fetch.retry.timeout-ms", 30_000, 0, "How long it waits for that")
	NodeServices        = shuffle.text("yarn.nodemanager.aux-services", "", "For `doctor`: must name `mapreduce_shuffle`")
	ShufflePort         = shuffle.text("mapreduce.shuffle.port", "13562", "For `doctor`: where that listens")
)

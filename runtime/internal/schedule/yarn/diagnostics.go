package yarn

import (
	"regexp"
	"slices"
	"strings"

	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/hadoop/ids"
	"github.com/howdah/howdah/runtime/internal/schedule/yarn/container"
)

const stamp = `\[\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d+\]`

var (
	// clutterPattern finds what is in the way within a line, and YARN's advice for Java tasks.
	clutterPattern = regexp.MustCompile(stamp + `|Failing this attempt\.Diagnostics: | Error file: prelaunch\.err\.|(?s:Please check whether your .*</property>)`)
	// ownReportPattern finds what a task said itself, before what YARN adds when its container ends.
	ownReportPattern       = regexp.MustCompile(`(?s)^Error: (.*?)(?:\n(?:` + stamp + `)?(?:Container (?:killed|exited|released)|Exception from container-launch).*)?$`)
	badSubstitutionPattern = regexp.MustCompile(`.*: bad substitution`)
	noisePattern           = regexp.MustCompile(`^(?:` + strings.Join([]string{
		`\s*\.?\s*$`, `\s+at \S+\(.*\)$`, `\s+\.\.\. \d+ more$`, `\s+\|- `, `Dump of the process-tree`,
		`Exception from container-launch`, `Container id: `, `Exit code: `, `Last \d+ bytes of `,
		`Container killed (?:by the ApplicationMaster|on request)`, `Container exited with a non-zero exit code 143`,
		`For more detailed output, check`,
		`\. Failing the application`, `log4j:WARN`, `Picked up JAVA_TOOL_OPTIONS`, `Job failed as tasks failed`,
	}, "|") + `)`)
)

// remedies say which setting mends a fault that Hadoop describes in its own terms. MEMORY stands for
// the setting that sizes the container in question.
var remedies = []struct {
	symptom *regexp.Regexp
	advice  string
}{
	{regexp.MustCompile(`beyond (the 'VIRTUAL'|virtual) memory limit`),
		"Raise MEMORY: YARN's virtual-memory check also counts address space that is never used, so a container needs about 2048 MB to pass it."},
	{regexp.MustCompile(`beyond (the 'PHYSICAL'|physical) memory limit|OutOfMemoryError`), "Raise MEMORY."},
	{regexp.MustCompile(`Killed by external signal`), "If the node killed it for lack of memory, raise MEMORY."},
	{regexp.MustCompile(`(?i)auxService:\s*mapreduce_shuffle does not exist|Invalid shuffle port`),
		"The NodeManagers have no shuffle service: add mapreduce_shuffle to yarn.nodemanager.aux-services on each, and restart them."},
	{regexp.MustCompile(`main class org\.apache\.hadoop\.mapreduce\.v2\.app\.MRAppMaster`),
		"The node cannot find MapReduce's jars: set " + setting.MasterEnv.Key + " to HADOOP_MAPRED_HOME=(Hadoop's folder on the nodes), or set " + setting.MapReduceClassPath.Key + "."},
	{regexp.MustCompile(regexp.QuoteMeta(missingClass) + `|main class org\.apache\.hadoop\.mapred\.YarnChild|/howdah(:\S*)?/bin/java: No such file`),
		"The cluster overrode the task's JAVA_HOME, by which Howdah takes Java's place. On the nodes, mapreduce.map.env and mapreduce.reduce.env " +
			"must not be final, and neither yarn.nodemanager.admin-env nor mapreduce.admin.user.env may name JAVA_HOME."},
	{regexp.MustCompile(`Exec format error|cannot execute binary file`), "The nodes run another system: name it in howdah.cluster.platform, such as linux/arm64."},
	{regexp.MustCompile(`MAP capability required is more`), "Lower mapreduce.map.memory.mb or mapreduce.map.cpu.vcores."},
	{regexp.MustCompile(`REDUCE capability required is more`), "Lower mapreduce.reduce.memory.mb or mapreduce.reduce.cpu.vcores."},
	{regexp.MustCompile(`Invalid resource request[^\n]*(greater than|> max)`), "Lower " + setting.MasterMB.Key + " or " + setting.MasterCores.Key + "."},
	{regexp.MustCompile(`Invalid label resource request|Invalid resource request[^\n]*label`),
		"Set " + setting.NodeLabel.Key + " and " + setting.MasterLabel.Key + " to one label that the queue may use, or to none. " +
			"The same goes for mapreduce.map.node-label-expression and mapreduce.reduce.node-label-expression. See: yarn queue -status QUEUE"},
	{regexp.MustCompile(`(/howdah/bin/java:|/launch_container\.sh(:| -)) Permission denied`),
		"The node may not run programs from its work folders: ask the cluster's administrator to mount yarn.nodemanager.local-dirs without noexec."},
	{regexp.MustCompile(`(?i)unknown queue|non-leaf queue|not a leaf queue|queue \S+ is STOPPED|(permission to submit|cannot submit).* queue|Reject application|placement rule`),
		"Choose another queue with " + setting.Queue.Key + "."},
	{regexp.MustCompile(`Failed to renew token|^java\.net\.UnknownHostException: \S+$`),
		"The ResourceManager must log in to each HDFS that the job touches. If it lacks the settings for one, have " + setting.RenewerSettings.Key +
			" match those for all of them, and " + setting.RPCProtection.Key + ". Or name that one in " + setting.UnrenewedServers.Key + "."},
	{regexp.MustCompile(`commit from a prior MRAppMaster attempt`),
		"The ApplicationMaster died while it committed the output, and Hadoop cannot take that up. Delete the output, and run the job again."},
	{regexp.MustCompile(`Timed out after \d+ secs`), "If the task needs longer, raise mapreduce.task.timeout."},
	{regexp.MustCompile(`Too many counters|LimitExceededException`), "Use fewer counters, or raise mapreduce.job.counters.max on the cluster."},
	{regexp.MustCompile(`Split metadata size exceeded`), "Use larger splits, or raise mapreduce.job.split.metainfo.maxsize."},
}

// explain takes Java's stack traces and YARN's repetitions out of diagnostics, and adds remedies.
func explain(diagnostics, memoryKey string) string {
	var lines []string
	for line := range strings.Lines(clutterPattern.ReplaceAllString(diagnostics, "")) {
		line = strings.TrimRight(line, " \r\n")
		if !noisePattern.MatchString(line) && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return strings.Join(append(lines, remediesFor(diagnostics, memoryKey)...), "\n")
}

func remediesFor(diagnostics, memoryKey string) (lines []string) {
	for _, remedy := range remedies {
		if remedy.symptom.MatchString(diagnostics) {
			lines = append(lines, strings.ReplaceAll(remedy.advice, "MEMORY", memoryKey))
		}
	}
	if failed := badSubstitutionPattern.FindString(diagnostics); failed != "" {
		if match := propertyPattern.FindStringSubmatch(failed); match != nil {
			lines = append(lines, "A setting holds ${"+match[1]+"}, which has no value: "+howToBind(match[1])+".")
		}
	}
	return lines
}

// explainAttempt returns a failed attempt's own report, or what YARN saw if it made none.
func explainAttempt(attempt ids.Attempt, diagnostics string) string {
	if match := ownReportPattern.FindStringSubmatch(diagnostics); match != nil && strings.Contains(match[1], attempt.String()) {
		return strings.TrimSpace(match[1])
	}
	return attempt.String() + " failed: " + explain(diagnostics, container.Size(attempt.Task.IsMap).Key)
}

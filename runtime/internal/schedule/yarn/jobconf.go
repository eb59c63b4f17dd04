package yarn

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/conf"
	"github.com/howdah/howdah/runtime/internal/engine/shuffle"
	"github.com/howdah/howdah/runtime/internal/hadoop/yarnrpc"
	"github.com/howdah/howdah/runtime/internal/schedule/yarn/container"
)

const (
	reducesKey      = "mapreduce.job.reduces"
	masterMemoryKey = "yarn.app.mapreduce.am.resource.mb"
	masterCoresKey  = "yarn.app.mapreduce.am.resource.cpu-vcores"
	tableMemoryKey  = "howdah.combine.table.mb"

	// Two Go processes reserve about 2.5 GB of address space, and YARN may allow a container only
	// 2.1 times its memory.
	defaultContainerMB = 2048

	// If a task is started in Java after all, the lack of this class stops it from quietly running
	// the identity job.
	missingClass = "howdah.TaskWasStartedInJava"
)

// A settingReader remembers the first bad setting, so that one check at the end is enough.
type settingReader struct {
	formats.Settings
	err error
}

// count reads a positive number. Hadoop writes -1 for one that is unset.
func (r *settingReader) count(key string, fallback int64) int64 {
	if r.String(key, "") == "-1" {
		return fallback
	}
	n, err := r.Int(key, fallback, 1, math.MaxInt32)
	r.err = cmp.Or(r.err, err)
	return n
}

func (r *settingReader) millis(key string, fallback time.Duration) time.Duration {
	return time.Duration(r.count(key, fallback.Milliseconds())) * time.Millisecond
}

func (r *settingReader) flag(key string, fallback bool) bool {
	b, err := r.Bool(key, fallback)
	r.err = cmp.Or(r.err, err)
	return b
}

// checkSupported refuses what a job asks for and Howdah's tasks cannot give.
func checkSupported(settings formats.Settings) error {
	const encryptedKey = "mapreduce.job.encrypted-intermediate-data"
	read := settingReader{Settings: settings}
	if read.flag(encryptedKey, false) {
		return fmt.Errorf("%s is true, but Howdah cannot encrypt spills and map output", encryptedKey)
	}
	for _, key := range []string{"mapreduce.map.failures.maxpercent", "mapreduce.reduce.failures.maxpercent"} {
		if value := settings.String(key, "0"); value != "0" {
			return fmt.Errorf("%s is %s, but a Howdah job succeeds only if all of its tasks do: set it to 0", key, value)
		}
	}
	if settings.String(frameworkKey, "") != "" && len(settings.Strings(classPathKey)) == 0 {
		return fmt.Errorf("%s is set, so %s must say where the jars are inside it", frameworkKey, classPathKey)
	}
	_, tlsErr := shuffle.WantsTLS(settings)
	_, tuningErr := shuffle.ReadTuning(settings)
	return cmp.Or(read.err, tlsErr, tuningErr)
}

// quickDefaults stand where the site sets nothing. Hadoop's own suit tasks that take minutes.
var quickDefaults = map[string]string{
	"yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms": "100",
	// A reduce starts in a moment and fetches quickly, so an early one only holds a map's place.
	"mapreduce.job.reduce.slowstart.completedmaps": "0.8",
	// The ApplicationMaster waits this long, and twice as long each time after, to close a file.
	"dfs.client.block.write.locateFollowingBlock.initial.delay.ms": "10",
	"dfs.client.block.write.locateFollowingBlock.retries":          "11",
}

// requiredSettings make Hadoop's ApplicationMaster run and commit a Howdah job.
var requiredSettings = map[string]string{
	"mapreduce.job.ubertask.enable":                   "false",
	"mapred.mapper.new-api":                           "true",
	"mapred.reducer.new-api":                          "true",
	"mapreduce.job.map.class":                         missingClass,
	"mapreduce.job.reduce.class":                      missingClass,
	"mapreduce.job.outputformat.class":                "org.apache.hadoop.mapreduce.lib.output.TextOutputFormat",
	"mapreduce.outputcommitter.factory.class":         "org.apache.hadoop.mapreduce.lib.output.FileOutputCommitterFactory",
	"mapreduce.fileoutputcommitter.algorithm.version": "1",
	"mapreduce.job.committer.setup.cleanup.needed":    "true",
	// From Hadoop 3.4 on, an ApplicationMaster that exits deletes what its tasks have committed, and
	// its successor would count those tasks as done.
	"yarn.app.mapreduce.am.job.recovery.enable": "false",
}

// adaptToMaster makes the settings that turn a MapReduce job into a Howdah job.
func adaptToMaster(c *conf.Configuration) error {
	for key, value := range quickDefaults {
		c.SetDefault(key, value)
	}
	c.SetDefault("mapreduce.job.name", "howdah")
	c.Set("hadoop.http.filter.initializers", "org.apache.hadoop.yarn.server.webproxy.amfilter.AmFilterInitializer")
	c.Unset("mapreduce.job.jar")

	settings, required := c.Settings(), maps.Clone(requiredSettings)
	const adminEnvKey = "mapreduce.admin.user.env"
	if value := settings.String(adminEnvKey, ""); value != withoutJavaHome(value) {
		// Java takes an empty value for none, and would fall back on the site's.
		required[adminEnvKey] = withoutJavaHome(value) + ","
	}
	c.Unset(adminEnvKey + ".JAVA_HOME")
	for _, key := range []string{"mapreduce.map.env", "mapreduce.reduce.env"} {
		site := withoutJavaHome(settings.String(key, settings.String("mapred.child.env", "")))
		required[key] = strings.TrimPrefix(site+",JAVA_HOME="+container.JavaHome, ",")
		c.Unset(key + ".JAVA_HOME")
	}
	for _, key := range slices.Sorted(maps.Keys(required)) {
		if c.IsFinal(key) && settings.String(key, "") != required[key] {
			return fmt.Errorf("the site marks %s final, but a Howdah job must set it to %q: ask the cluster's administrator to remove the mark", key, required[key])
		}
		c.Set(key, required[key])
	}
	return nil
}

func withoutJavaHome(assignments string) string {
	return strings.Join(slices.DeleteFunc(strings.Split(assignments, ","), func(assignment string) bool {
		return strings.HasPrefix(strings.TrimSpace(assignment), "JAVA_HOME=")
	}), ",")
}

// sizeContainers settles each container's size, and fits a map's buffers to it.
func sizeContainers(c *conf.Configuration, largest yarnrpc.Resource) error {
	read := settingReader{Settings: c.Settings()}
	set := func(key string, n int64) int64 {
		c.Set(key, strconv.FormatInt(n, 10))
		return n
	}
	var tooLarge error
	size := func(memoryKey, coresKey string, wantedMB int64) int64 {
		memory := set(memoryKey, read.count(memoryKey, min(wantedMB, largest.MemoryMB)))
		if memory > largest.MemoryMB {
			tooLarge = fmt.Errorf("%s is %d, but the cluster grants at most %d MB (yarn.scheduler.maximum-allocation-mb)", memoryKey, memory, largest.MemoryMB)
		} else if cores := read.count(coresKey, 1); cores > largest.Cores {
			tooLarge = fmt.Errorf("%s is %d, but the cluster grants at most %d (yarn.scheduler.maximum-allocation-vcores)", coresKey, cores, largest.Cores)
		}
		return memory
	}
	const sortMB, tableMB = 256, 128
	size(masterMemoryKey, masterCoresKey, defaultContainerMB)
	if read.String(reducesKey, "") != "0" {
		size(container.MemoryKey(false), "mapreduce.reduce.cpu.vcores", defaultContainerMB)
	}
	buffers := read.count(container.SortMemoryKey, sortMB) + read.count(tableMemoryKey, tableMB)
	mapMB := size(container.MemoryKey(true), "mapreduce.map.cpu.vcores", max(defaultContainerMB, 2*buffers))
	buffers = set(container.SortMemoryKey, read.count(container.SortMemoryKey, max(1, min(sortMB, mapMB/4)))) +
		set(tableMemoryKey, read.count(tableMemoryKey, max(1, min(tableMB, mapMB/8))))
	if buffers >= mapMB && read.String(reducesKey, "") != "0" {
		tooLarge = fmt.Errorf("%s and %s add up to %d, which leaves no room in a container of %d MB: raise %s",
			container.SortMemoryKey, tableMemoryKey, buffers, mapMB, container.MemoryKey(true))
	}
	return cmp.Or(read.err, tooLarge)
}

const sensitiveKey = "hadoop.security.sensitive-config-keys"

// sensitivePatterns cover what Hadoop hides on its own web pages.
var sensitivePatterns = []string{
	`(?i)(secret|password|credential)$`, `ssl\.keystore\.pass$`, `oauth.*(secret|password|token)`,
	`^fs\.s3a\..*(secret|session|encryption)\.(key|token)$`, `^fs\.azure\.(account\.key|oauth2)`, `^fs\.adl\.oauth2`, `^fs\.gs\.(encryption|proxy|auth)`,
}

// takeSecrets removes the sensitive settings, and returns them. The ApplicationMaster's web pages
// and the job's history show job.xml to other people.
func takeSecrets(c *conf.Configuration) (formats.Settings, error) {
	settings := c.Settings()
	pattern, err := regexp.Compile("(?:" + strings.Join(slices.Concat(sensitivePatterns, settings.Strings(sensitiveKey)), ")|(?:") + ")")
	if err != nil {
		return nil, fmt.Errorf("setting %s: %w", sensitiveKey, err)
	}
	maps.DeleteFunc(settings, func(key, _ string) bool { return !pattern.MatchString(key) })
	for key := range settings {
		c.Unset(key)
	}
	return settings, nil
}

package yarn

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/conf"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/engine/shuffle"
	"github.com/howdah/howdah/runtime/internal/hadoop/yarnrpc"
	"github.com/howdah/howdah/runtime/internal/schedule/yarn/container"
)

// missingClass stops a task that is started in Java after all from quietly running the identity job.
const missingClass = "howdah.TaskWasStartedInJava"

// checkSupported refuses what a job asks for and Howdah's tasks cannot give.
func checkSupported(settings formats.Settings) error {
	if setting.FrameworkArchive.Get(settings) != "" && len(setting.MapReduceClassPath.Items(settings)) == 0 {
		return fmt.Errorf("%s is set, so %s must say where the jars are inside it", setting.FrameworkArchive, setting.MapReduceClassPath)
	}
	_, tlsErr := shuffle.WantsTLS(settings)
	_, tuningErr := shuffle.ReadTuning(settings)
	return cmp.Or(tlsErr, tuningErr)
}

// quickDefaults stand where the site sets nothing. Hadoop's own suit tasks that take minutes.
var quickDefaults = []setting.Text{setting.JobName, setting.MasterHeartbeat, setting.SlowStart, setting.MasterClosePause, setting.MasterCloseRetries}

// startReducesInTime asks for a small job's reduces while its last two maps run. A node hands out
// containers as one ends, and otherwise only once a second.
func startReducesInTime(c *conf.Configuration, maps int) {
	if 1 < maps && maps < 10 {
		c.SetDefault(setting.SlowStart.Key, fmt.Sprintf("%.2f", (float64(max(1, maps-2))-0.5)/float64(maps)))
	}
}

// requiredSettings make Hadoop's ApplicationMaster run and commit a Howdah job.
var requiredSettings = map[string]string{
	"mapreduce.job.ubertask.enable":                "false",
	"mapred.mapper.new-api":                        "true",
	"mapred.reducer.new-api":                       "true",
	"mapreduce.job.map.class":                      missingClass,
	"mapreduce.job.reduce.class":                   missingClass,
	"mapreduce.job.outputformat.class":             "org.apache.hadoop.mapreduce.lib.output.TextOutputFormat",
	"mapreduce.outputcommitter.factory.class":      "org.apache.hadoop.mapreduce.lib.output.FileOutputCommitterFactory",
	"mapreduce.job.committer.setup.cleanup.needed": "true",
}

// adaptToMaster makes the settings that turn a MapReduce job into a Howdah job.
func adaptToMaster(c *conf.Configuration) error {
	dropUnexpanded(c)
	for _, s := range quickDefaults {
		c.SetDefault(s.Key, s.Default)
	}
	c.Set("hadoop.http.filter.initializers", "org.apache.hadoop.yarn.server.webproxy.amfilter.AmFilterInitializer")
	c.Unset("mapreduce.job.jar")

	settings, required := c.Settings(), maps.Clone(requiredSettings)
	// The ApplicationMaster takes what job.xml lacks from its node, so 0 must be spelt out.
	for _, tolerated := range []setting.Parsed[int64]{setting.MapFailures, setting.ReduceFailures} {
		percent, err := tolerated.Get(settings)
		if c.IsPinned(tolerated.Key) && (err != nil || percent > 0) {
			return tolerated.Refuse(settings, "0, since a Howdah job succeeds only if all of its tasks do")
		}
		required[tolerated.Key] = "0"
	}
	guarded := slices.Sorted(maps.Keys(required))
	if value := setting.TaskAdminEnv.Get(settings); value != withoutJavaHome(value) {
		// Java takes an empty value for none, and would fall back on the site's.
		required[setting.TaskAdminEnv.Key] = withoutJavaHome(value) + ","
	}
	c.Unset(setting.TaskAdminEnv.For("JAVA_HOME").Key)
	for _, env := range []setting.Text{setting.MapEnv, setting.ReduceEnv} {
		site := withoutJavaHome(env.Or(setting.TaskEnv.Get(settings)).Get(settings))
		required[env.Key] = strings.TrimPrefix(site+",JAVA_HOME="+container.JavaHome, ",")
		c.Unset(env.For("JAVA_HOME").Key)
	}
	for _, key := range slices.Sorted(maps.Keys(required)) {
		if c.IsFinal(key) && strings.TrimSpace(settings[key]) != required[key] {
			return fmt.Errorf("the site marks %s final, but a Howdah job must set it to %q: ask the cluster's administrator to remove the mark", key, required[key])
		}
		c.Set(key, required[key])
	}
	c.Set(setting.Required.Key, strings.Join(guarded, ","))
	return nil
}

// taskJavaOptions are of no use to our tasks, but the ApplicationMaster puts them on their command lines.
var taskJavaOptions = []string{
	"mapred.child.java.opts", "mapreduce.map.java.opts", "mapreduce.reduce.java.opts",
	"mapreduce.admin.map.child.java.opts", "mapreduce.admin.reduce.child.java.opts",
}

// dropUnexpanded keeps a variable that has no value from the ApplicationMaster and the nodes' shell,
// wherever a job can do without the setting.
func dropUnexpanded(c *conf.Configuration) {
	settings := c.Settings()
	for key := range setting.Ignored(settings) {
		if setting.HasVariable(settings[key]) {
			c.Unset(key)
		}
	}
	for _, key := range taskJavaOptions {
		if setting.HasVariable(settings[key]) {
			c.Set(key, " ") // Java takes an empty value for none, and would fall back on the node's.
		}
	}
}

func withoutJavaHome(assignments string) string {
	return strings.Join(slices.DeleteFunc(strings.Split(assignments, ","), func(assignment string) bool {
		return strings.HasPrefix(strings.TrimSpace(assignment), "JAVA_HOME=")
	}), ",")
}

// sizeContainers settles each container's size, and fits a map's buffers to it.
func sizeContainers(c *conf.Configuration, largest yarnrpc.Resource) error {
	read := setting.NewReader(c.Settings())
	settle := func(s setting.Parsed[int64], fallback int64) int64 {
		n := s.Or(fallback).From(read)
		c.Set(s.Key, strconv.FormatInt(n, 10))
		return n
	}
	request := func(r setting.Resource) int64 {
		n := r.From(read)
		c.Set(r.Key, strconv.FormatInt(n, 10))
		c.Set(r.InForce(read.Values).Key, strconv.FormatInt(n, 10))
		return n
	}
	var tooLarge error
	size := func(memory, cores setting.Resource, wantedMB int64) int64 {
		megabytes := request(memory.Or(min(wantedMB, largest.MemoryMB)))
		if megabytes > largest.MemoryMB {
			tooLarge = fmt.Errorf("%s is %d, but the cluster grants at most %d MB (yarn.scheduler.maximum-allocation-mb)", memory.InForce(read.Values), megabytes, largest.MemoryMB)
		} else if n := request(cores); n > largest.Cores {
			tooLarge = fmt.Errorf("%s is %d, but the cluster grants at most %d (yarn.scheduler.maximum-allocation-vcores)", cores.InForce(read.Values), n, largest.Cores)
		}
		return megabytes
	}
	sorts := setting.Reducers.From(read) > 0
	size(setting.MasterMB, setting.MasterCores, setting.ContainerMB)
	if sorts {
		size(setting.ReduceMB, setting.ReduceCores, setting.ContainerMB)
	}
	buffers := setting.SortMB.From(read) + setting.CombineMB.From(read)
	mapMB := size(setting.MapMB, setting.MapCores, max(setting.ContainerMB, 2*buffers))
	buffers = settle(setting.SortMB, max(1, min(setting.SortMB.Default, mapMB/4))) + settle(setting.CombineMB, max(1, min(setting.CombineMB.Default, mapMB/8)))
	settle(setting.LookupMB, max(1, min(setting.LookupMB.Default, mapMB/4)))
	if buffers >= mapMB && sorts {
		tooLarge = fmt.Errorf("%s and %s add up to %d, which leaves no room in a container of %d MB: raise %s",
			setting.SortMB, setting.CombineMB, buffers, mapMB, setting.MapMB.InForce(read.Values))
	}
	return cmp.Or(read.Err(), tooLarge)
}

// sensitivePatterns cover what Hadoop hides on its own web pages.
var sensitivePatterns = []string{
	`(?i)(secret|password|credential)$`, `ssl\.keystore\.pass$`, `oauth.*(secret|password|token)`,
	`^fs\.s3a\..*(access|secret|session|encryption)\.(key|token)$`, `^fs\.azure\.(account\.key|oauth2)`, `^fs\.adl\.oauth2`, `^fs\.gs\.(encryption|proxy|auth)`,
}

// takeSecrets removes the sensitive settings, and returns them. The ApplicationMaster's web pages
// and the job's history show job.xml to other people. It adds the properties that the rest refer to.
func takeSecrets(c *conf.Configuration) (formats.Settings, error) {
	pattern, err := regexp.Compile("(?:" + strings.Join(slices.Concat(sensitivePatterns, setting.SensitiveKeys.Items(c.Settings())), ")|(?:") + ")")
	if err != nil {
		return nil, fmt.Errorf("setting %s: %w", setting.SensitiveKeys, err)
	}
	secrets := formats.Settings{}
	take := func() {
		for key, value := range c.Settings() {
			if pattern.MatchString(key) {
				secrets[key] = value
				c.Unset(key)
			}
		}
	}
	// A property that only a secret refers to is left behind, and one that is named like a secret is one.
	take()
	c.KeepProperties()
	take()
	return secrets, nil
}

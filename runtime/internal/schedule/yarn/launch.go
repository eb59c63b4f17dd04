package yarn

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/runtime/internal/hadoop/yarnrpc"
)

const (
	queueKey     = "mapreduce.job.queuename"
	frameworkKey = "mapreduce.application.framework.path"
	classPathKey = "mapreduce.application.classpath"
	masterEnvKey = "yarn.app.mapreduce.am.env"
)

// describeApplication fills in all that the settings say of the ApplicationMaster. The caller adds
// the ID, the files and the tokens.
func describeApplication(settings formats.Settings) (yarnrpc.Application, error) {
	read := settingReader{Settings: settings}
	application := yarnrpc.Application{
		Name:         settings.String("mapreduce.job.name", "howdah"),
		Queue:        settings.String(queueKey, "default"),
		Tags:         settings.Strings("mapreduce.job.tags"),
		NodeLabel:    settings.String("mapreduce.job.node-label-expression", ""),
		MasterLabel:  settings.String("mapreduce.job.am.node-label-expression", ""),
		Attempts:     read.count("mapreduce.am.max-attempts", 2),
		Size:         yarnrpc.Resource{MemoryMB: read.count(masterMemoryKey, defaultContainerMB), Cores: read.count(masterCoresKey, 1)},
		CancelTokens: read.flag("mapreduce.job.complete.cancel.delegation.tokens", true),
		ViewACL:      cmp.Or(settings["mapreduce.job.acl-view-job"], " "),
		ModifyACL:    cmp.Or(settings["mapreduce.job.acl-modify-job"], " "),
		Env:          masterEnvironment(settings),
	}
	application.Command = masterCommand(settings, application.Size.MemoryMB)
	var err error
	application.Priority, err = priority(settings)
	return application, cmp.Or(read.err, err)
}

func priority(settings formats.Settings) (*int64, error) {
	const key = "mapreduce.job.priority"
	names := []string{"DEFAULT", "VERY_LOW", "LOW", "NORMAL", "HIGH", "VERY_HIGH"}
	value := settings.String(key, "")
	if value == "" {
		return nil, nil
	}
	if level := slices.Index(names, strings.ToUpper(value)); level >= 0 {
		return new(int64(level)), nil
	}
	level, err := strconv.ParseInt(value, 10, 32)
	if err != nil {
		return nil, fmt.Errorf("setting %s is %q: want a whole number or one of %s", key, value, strings.Join(names, ", "))
	}
	return &level, nil
}

var logLevelPattern = regexp.MustCompile(`^[A-Za-z]+$`)

// masterCommand holds nothing of the user's but JVM options, which are shell text in Hadoop too.
func masterCommand(settings formats.Settings, memoryMB int64) string {
	level := settings.String("yarn.app.mapreduce.am.log.level", "")
	if !logLevelPattern.MatchString(level) {
		level = "INFO"
	}
	adminOptions := settings.String("yarn.app.mapreduce.am.admin-command-opts", "")
	return strings.ReplaceAll(strings.Join([]string{
		"$JAVA_HOME/bin/java -Djava.io.tmpdir=$PWD/tmp -Dlog4j.configuration=container-log4j.properties",
		"-Dyarn.app.container.log.dir=<LOG_DIR> -Dyarn.app.container.log.filesize=0",
		"-Dhadoop.root.logger=" + level + ",CLA -Dhadoop.root.logfile=syslog",
		// Java 17 needs these, and the first option lets Java 8 pass over them.
		"-XX:+IgnoreUnrecognizedVMOptions --add-opens=java.base/java.lang=ALL-UNNAMED",
		"--add-exports=java.base/sun.net.dns=ALL-UNNAMED --add-exports=java.base/sun.net.util=ALL-UNNAMED",
		adminOptions,
		settings.String("yarn.app.mapreduce.am.command-opts", quickStartOptions(memoryMB, adminOptions)),
		"org.apache.hadoop.mapreduce.v2.app.MRAppMaster 1><LOG_DIR>/stdout 2><LOG_DIR>/stderr",
	}, " "), "\n", " ")
}

// quickStartOptions suit a JVM that spends most of its time loading classes. They also keep its
// address space within YARN's virtual-memory check.
func quickStartOptions(memoryMB int64, adminOptions string) string {
	heap := max(memoryMB/2, min(1024, memoryMB*3/4))
	options := fmt.Sprintf("-Xmx%dm -Xms%dm -XX:TieredStopAtLevel=1 -XX:CompressedClassSpaceSize=128m", heap, min(heap, 256))
	if !strings.Contains(adminOptions, "GC") { // Java refuses to be given two collectors.
		options += " -XX:+UseSerialGC"
	}
	return options
}

// An environment is built as Hadoop builds it: a second value for a name is joined on like a path.
type environment map[string]string

func (e environment) add(name, value string) {
	if old, ok := e[name]; ok {
		value = old + ":" + value
	}
	e[name] = value
}

var (
	assignmentPattern = regexp.MustCompile(`(?:^|,)\s*([A-Za-z_]\w*)=([^,]*)`)
	variablePattern   = regexp.MustCompile(`\$[A-Za-z_]\w*`)
)

// addSetting adds the variables of a setting such as "A=1,B=$A", and of its one-variable forms such
// as KEY.A. A variable that neither e nor this process has is left to the node's shell.
func (e environment) addSetting(settings formats.Settings, key, fallback string) {
	values := map[string]string{}
	for _, match := range assignmentPattern.FindAllStringSubmatch(settings.String(key, fallback), -1) {
		values[match[1]] = strings.TrimSpace(match[2])
	}
	for other := range settings {
		if name, ok := strings.CutPrefix(other, key+"."); ok {
			values[name] = settings.String(other, "")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		e.add(name, variablePattern.ReplaceAllStringFunc(values[name], func(reference string) string {
			if reference == "$PWD" {
				return reference
			}
			return cmp.Or(e[reference[1:]], os.Getenv(reference[1:]), reference)
		}))
	}
}

func masterEnvironment(settings formats.Settings) environment {
	env := environment{
		"SHELL":           settings.String("mapreduce.admin.user.shell", "/bin/bash"),
		"LD_LIBRARY_PATH": "$PWD",
		"CLASSPATH":       strings.Join(classPath(settings), ":"),
	}
	env.addSetting(settings, "yarn.app.mapreduce.am.admin.user.env", "LD_LIBRARY_PATH={{HADOOP_COMMON_HOME}}/lib/native")
	env.addSetting(settings, masterEnvKey, "")
	return env
}

func classPath(settings formats.Settings) []string {
	jarsOf := func(home, part string) []string {
		return []string{home + "/share/hadoop/" + part + "/*", home + "/share/hadoop/" + part + "/lib/*"}
	}
	yarn, mapReduce := settings.Strings("yarn.application.classpath"), settings.Strings(classPathKey)
	if settings.String(frameworkKey, "") != "" {
		yarn = nil
	} else if len(yarn) == 0 {
		yarn = slices.Concat([]string{"$HADOOP_CONF_DIR"},
			jarsOf("$HADOOP_COMMON_HOME", "common"), jarsOf("$HADOOP_HDFS_HOME", "hdfs"), jarsOf("$HADOOP_YARN_HOME", "yarn"))
	}
	if len(mapReduce) == 0 {
		// By default NodeManagers do not pass on HADOOP_MAPRED_HOME, and one folder holds all of Hadoop.
		mapReduce = slices.Concat(jarsOf("$HADOOP_MAPRED_HOME", "mapreduce"), jarsOf("$HADOOP_COMMON_HOME", "mapreduce"))
	}
	return slices.Concat([]string{"$PWD"}, yarn, mapReduce, []string{"$PWD/*"})
}

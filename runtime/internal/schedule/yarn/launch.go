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
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/hadoop/yarnrpc"
)

// describeApplication fills in all that the settings say of the ApplicationMaster. The caller adds
// the ID, the files and the tokens.
func describeApplication(settings formats.Settings) (yarnrpc.Application, error) {
	read := setting.NewReader(settings)
	application := yarnrpc.Application{
		Name:         setting.JobName.Get(settings),
		Queue:        setting.Queue.Get(settings),
		Tags:         setting.Tags.Items(settings),
		NodeLabel:    setting.NodeLabel.Get(settings),
		MasterLabel:  setting.MasterLabel.Get(settings),
		Attempts:     setting.MasterAttempts.From(read),
		Size:         yarnrpc.Resource{MemoryMB: setting.MasterMB.From(read), Cores: setting.MasterCores.From(read)},
		CancelTokens: setting.CancelTokens.From(read),
		ViewACL:      cmp.Or(settings[setting.ViewACL.Key], " "),
		ModifyACL:    cmp.Or(settings[setting.ModifyACL.Key], " "),
		Env:          masterEnvironment(settings),
	}
	application.Command = masterCommand(settings, application.Size.MemoryMB)
	var err error
	application.Priority, err = priority(settings)
	return application, cmp.Or(read.Err(), err, checkLaunchVariables(settings))
}

// propertyPattern finds a variable that only Hadoop could have expanded: no shell's name holds a dot.
var propertyPattern = regexp.MustCompile(`(?:^|[^\\])\$\{(\w+\.[^}$ ]+)\}`)

// checkLaunchVariables refuses what the node's shell would, when it starts the ApplicationMaster.
func checkLaunchVariables(settings formats.Settings) error {
	launched := []setting.Text{
		setting.FrameworkArchive, setting.MapReduceClassPath, setting.MasterAdminOptions, setting.MasterOptions,
		setting.MasterShell, setting.MasterAdminEnv, setting.MasterEnv,
	}
	if !setting.FrameworkArchive.IsSet(settings) {
		launched = append(launched, setting.YARNClassPath)
	}
	return findUnexpanded(settings, launched...)
}

// findUnexpanded also looks at the one-variable forms of an environment, such as KEY.A.
func findUnexpanded(settings formats.Settings, keys ...setting.Text) error {
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		if !slices.ContainsFunc(keys, func(s setting.Text) bool {
			return key == s.Key || strings.HasSuffix(s.Key, ".env") && strings.HasPrefix(key, s.For("").Key)
		}) {
			continue
		}
		if match := propertyPattern.FindStringSubmatch(settings[key]); match != nil {
			return fmt.Errorf("setting %s holds ${%s}, which has no value here: %s", key, match[1], howToBind(match[1]))
		}
	}
	return nil
}

func howToBind(variable string) string {
	if name, ok := strings.CutPrefix(variable, "env."); ok {
		return "set " + name + " in the environment"
	}
	advice := "give -D " + variable + "=VALUE, or put that in a site file or in HADOOP_OPTS"
	if variable == "hdp.version" {
		advice += "; `hdp-select versions` prints the value"
	}
	return advice
}

func priority(settings formats.Settings) (*int64, error) {
	names := []string{"DEFAULT", "VERY_LOW", "LOW", "NORMAL", "HIGH", "VERY_HIGH"}
	value := setting.Priority.Get(settings)
	if value == "" {
		return nil, nil
	}
	if level := slices.Index(names, strings.ToUpper(value)); level >= 0 {
		return new(int64(level)), nil
	}
	level, err := strconv.ParseInt(value, 10, 32)
	if err != nil {
		return nil, setting.Priority.Refuse(settings, "a whole number or one of "+strings.Join(names, ", "))
	}
	return &level, nil
}

var logLevelPattern = regexp.MustCompile(`^[A-Za-z]+$`)

// masterCommand holds nothing of the user's but JVM options, which are shell text in Hadoop too.
func masterCommand(settings formats.Settings, memoryMB int64) string {
	level := setting.MasterLogLevel.Get(settings)
	if !logLevelPattern.MatchString(level) {
		level = setting.MasterLogLevel.Default
	}
	adminOptions := setting.MasterAdminOptions.Get(settings)
	return strings.ReplaceAll(strings.Join([]string{
		"$JAVA_HOME/bin/java -Djava.io.tmpdir=$PWD/tmp -Dlog4j.configuration=container-log4j.properties",
		"-Dyarn.app.container.log.dir=<LOG_DIR> -Dyarn.app.container.log.filesize=0",
		"-Dhadoop.root.logger=" + level + ",CLA -Dhadoop.root.logfile=syslog",
		// Java 17 needs these, and the first option lets Java 8 pass over them.
		"-XX:+IgnoreUnrecognizedVMOptions --add-opens=java.base/java.lang=ALL-UNNAMED",
		"--add-exports=java.base/sun.net.dns=ALL-UNNAMED --add-exports=java.base/sun.net.util=ALL-UNNAMED",
		adminOptions,
		setting.MasterOptions.Or(quickStartOptions(memoryMB, adminOptions)).Get(settings),
		"org.apache.hadoop.mapreduce.v2.app.MRAppMaster 1><LOG_DIR>/stdout 2><LOG_DIR>/stderr",
	}, " "), "\n", " ")
}

// quickStartOptions suit a JVM that spends most of its time loading classes. Those are all the
// site's own Hadoop, so their bytecode is not verified. The options also keep the JVM's address space
// within YARN's virtual-memory check.
func quickStartOptions(memoryMB int64, adminOptions string) string {
	heap := max(memoryMB/2, min(1024, memoryMB*3/4))
	options := fmt.Sprintf("-Xmx%dm -Xms%dm -XX:TieredStopAtLevel=1 -XX:CompressedClassSpaceSize=128m", heap, min(heap, 256))
	options += " -XX:MetaspaceSize=128m -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote"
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
func (e environment) addSetting(settings formats.Settings, key setting.Text) {
	values := map[string]string{}
	for _, match := range assignmentPattern.FindAllStringSubmatch(key.Get(settings), -1) {
		values[match[1]] = strings.TrimSpace(match[2])
	}
	for other := range settings {
		if name, ok := strings.CutPrefix(other, key.For("").Key); ok {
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
		"SHELL":           setting.MasterShell.Get(settings),
		"LD_LIBRARY_PATH": "$PWD",
		"CLASSPATH":       strings.Join(classPath(settings), ":"),
	}
	env.addSetting(settings, setting.MasterAdminEnv)
	env.addSetting(settings, setting.MasterEnv)
	return env
}

func classPath(settings formats.Settings) []string {
	jarsOf := func(home, part string) []string {
		return []string{home + "/share/hadoop/" + part + "/*", home + "/share/hadoop/" + part + "/lib/*"}
	}
	yarn, mapReduce := setting.YARNClassPath.Items(settings), setting.MapReduceClassPath.Items(settings)
	if setting.FrameworkArchive.Get(settings) != "" {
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

package yarn

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/conf"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/hadoop/yarnrpc"
)

// settingsOf reads "key=value" pairs.
func settingsOf(pairs ...string) formats.Settings {
	settings := formats.Settings{}
	for _, pair := range pairs {
		key, value, _ := strings.Cut(pair, "=")
		settings[key] = value
	}
	return settings
}

func confOf(pairs ...string) *conf.Configuration {
	c := conf.New()
	for key, value := range settingsOf(pairs...) {
		c.Set(key, value)
	}
	return c
}

func wantSettings(t *testing.T, c *conf.Configuration, pairs ...string) {
	t.Helper()
	for key, want := range settingsOf(pairs...) {
		if got, _ := c.Get(key); got != want {
			t.Errorf("%s is %q, want %q", key, got, want)
		}
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got the error %v, want one that holds %q", err, part)
	}
}

func TestContainersAndBuffersFitEachOther(t *testing.T) {
	const mapMB, sortMB, tableMB = "mapreduce.map.memory.mb=", "mapreduce.task.io.sort.mb=", "howdah.combine.table.mb="
	for _, test := range []struct {
		largest     int64
		given, want []string
	}{
		{8192, nil, []string{mapMB + "2048", sortMB + "256", tableMB + "128", setting.MasterMB.Key + "=2048", "mapreduce.reduce.memory.mb=2048"}},
		{8192, []string{mapMB + "-1"}, []string{mapMB + "2048"}},
		{8192, []string{mapMB + "0", "mapreduce.map.cpu.vcores=0"}, []string{mapMB + "2048", "mapreduce.map.cpu.vcores=1"}},
		{8192, []string{mapMB + "99999", "mapreduce.map.resource.memory=512"}, []string{mapMB + "512", sortMB + "128"}},
		{8192, []string{"mapreduce.reduce.resource.memory-mb=3Gi", "mapreduce.reduce.resource.vcores=2"},
			[]string{"mapreduce.reduce.memory.mb=3072", "mapreduce.reduce.resource.memory-mb=3072", "mapreduce.reduce.cpu.vcores=2"}},
		{8192, []string{mapMB + "512"}, []string{mapMB + "512", sortMB + "128", tableMB + "64", setting.LookupMB.Key + "=128"}},
		{8192, []string{sortMB + "2000"}, []string{mapMB + "4256", sortMB + "2000"}},
		{1536, nil, []string{mapMB + "1536", setting.MasterMB.Key + "=1536"}},
		{8192, []string{setting.Reducers.Key + "=0", "mapreduce.reduce.memory.mb=99999"}, nil},
	} {
		c := confOf(test.given...)
		if err := sizeContainers(c, yarnrpc.Resource{MemoryMB: test.largest, Cores: 4}); err != nil {
			t.Errorf("%v: %v", test.given, err)
		}
		wantSettings(t, c, test.want...)
	}
	for _, given := range [][]string{
		{mapMB + "8193"}, {"mapreduce.reduce.memory.mb=8193"}, {setting.MasterMB.Key + "=8193"}, {"mapreduce.map.cpu.vcores=5"},
		{"mapreduce.map.resource.memory-mb=9Gi"}, {"yarn.app.mapreduce.am.resource.vcores=5"}, {mapMB + "2g"}, {sortMB + "1024", mapMB + "1024"},
	} {
		key, _, _ := strings.Cut(given[0], "=")
		wantError(t, sizeContainers(confOf(given...), yarnrpc.Resource{MemoryMB: 8192, Cores: 4}), key)
	}
}

func TestTasksGetOurJavaHomeAndTheSitesOtherVariables(t *testing.T) {
	c := confOf("mapreduce.map.env=A=1,JAVA_HOME=/jdk", "mapred.child.env=B=2", "mapreduce.reduce.env.JAVA_HOME=/jdk",
		"mapreduce.admin.user.env=JAVA_HOME=/jdk", "mapreduce.job.ubertask.enable=true", "mapreduce.job.reduce.slowstart.completedmaps=0.1")
	if err := adaptToMaster(c); err != nil {
		t.Fatal(err)
	}
	wantSettings(t, c, "mapreduce.map.env=A=1,JAVA_HOME={{PWD}}/howdah", "mapreduce.reduce.env=B=2,JAVA_HOME={{PWD}}/howdah",
		"mapreduce.reduce.env.JAVA_HOME=", "mapreduce.admin.user.env=,", "mapreduce.job.ubertask.enable=false",
		"mapreduce.job.reduce.slowstart.completedmaps=0.1", "yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms=100")
}

func TestFinalSettingsThatWouldLoseOutputAreRefused(t *testing.T) {
	const key = "mapreduce.job.committer.setup.cleanup.needed"
	for value, refused := range map[string]bool{"true": false, "false": true} {
		c, path := conf.New(), filepath.Join(t.TempDir(), "site.xml")
		site := "<configuration><property><name>" + key + "</name><value>" + value + "</value><final>true</final></property></configuration>"
		if err := os.WriteFile(path, []byte(site), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := c.AddFile(path); err != nil {
			t.Fatal(err)
		}
		if err := adaptToMaster(c); (err != nil) != refused {
			t.Errorf("final value %s: %v", value, err)
		}
	}
}

func TestFailedTasksAreNeverTolerated(t *testing.T) {
	const maps, reduces = "mapreduce.map.failures.maxpercent", "mapreduce.reduce.failures.maxpercent"
	c := confOf(reduces + "=0x0")
	c.SetDefault(maps, "5")
	if err := adaptToMaster(c); err != nil {
		t.Fatal(err)
	}
	wantSettings(t, c, maps+"=0", reduces+"=0")
	wantError(t, adaptToMaster(confOf("mapred.max.map.failures.percent=1")), maps)
}

func TestVariablesWithoutAValue(t *testing.T) {
	c := confOf("mapreduce.task.timeout=${site.timeout}", "mapreduce.admin.map.child.java.opts=-Dv=${hdp.version}", "mapreduce.map.java.opts=-Xmx1g")
	if err := adaptToMaster(c); err != nil {
		t.Fatal(err)
	}
	wantSettings(t, c, "mapreduce.task.timeout=", "mapreduce.admin.map.child.java.opts= ", "mapreduce.map.java.opts=-Xmx1g")

	for _, key := range []string{
		setting.MapReduceClassPath.Key, setting.YARNClassPath.Key, setting.FrameworkArchive.Key, setting.MasterAdminOptions.Key, setting.MasterEnv.Key + ".A",
	} {
		c := confOf(key + "=${HOME}/${hdp.version}/*")
		_, err := describeApplication(c.Settings())
		wantError(t, err, "setting "+key+" holds ${hdp.version}, which has no value here: give -D hdp.version=")
		c.Set(key, `/${hdp.version}/${HOME:-/a.b}/\${for.java}`)
		c.Set("hdp.version", "3.1")
		if _, err := describeApplication(c.Settings()); err != nil {
			t.Error(err)
		}
	}
}

func TestWhatTasksCannotGiveIsRefused(t *testing.T) {
	for _, pair := range []string{
		setting.FrameworkArchive.Key + "=/mr.tgz#mr", "hadoop.security.secret-manager.key-generator.algorithm=HmacSM3", "mapreduce.reduce.shuffle.parallelcopies=0",
	} {
		key, _, _ := strings.Cut(pair, "=")
		wantError(t, checkSupported(settingsOf(pair)), key)
	}
}

func TestSecretsStayOutOfJobXML(t *testing.T) {
	secret := []string{"db.password=hunter2", "fs.s3a.secret.key=hunter2", "fs.azure.account.key.x=hunter2", "my.pin=hunter2"}
	c := confOf(append(secret, setting.SensitiveKeys.Key+"=pin$", "url=db:${db.password}", "password.policy=long")...)
	taken, err := takeSecrets(c)
	var xml bytes.Buffer
	if err != nil || c.WriteXML(&xml) != nil || strings.Contains(xml.String(), "hunter2") || !maps.Equal(taken, settingsOf(secret...)) {
		t.Errorf("took %v, with error %v, and left %s", taken, err, &xml)
	}
}

func TestDistributedCacheEscapesPaths(t *testing.T) {
	c := confOf("mapreduce.job.cache.archives=stale")
	setDistributedCache(c, []yarnrpc.LocalFile{
		localFile("a", formats.FileInfo{Path: "hdfs://nn:1/x, ${y}#%/f", Size: 3, ModTime: time.UnixMilli(7)}),
		localFile("b", formats.FileInfo{Path: "hdfs://ns/g", Size: 4, ModTime: time.UnixMilli(8)}),
	})
	const key = "mapreduce.job.cache.files"
	wantSettings(t, c, key+"=hdfs://nn:1/x%2C%20%24%7By%7D%23%25/f#a,hdfs://ns/g#b", key+".timestamps=7,8", key+".filesizes=3,4",
		key+".visibilities=false,false", "mapreduce.job.cache.archives=")
}

func TestApplicationFollowsTheSite(t *testing.T) {
	t.Setenv("ON_CLIENT", "/opt/hadoop")
	application, err := describeApplication(settingsOf(
		"mapreduce.job.name=$(x) 'y'", setting.Queue.Key+"=etl", "mapreduce.job.priority=high", "mapreduce.job.tags=a, b", setting.MasterMB.Key+"=4096",
		"yarn.app.mapreduce.am.command-opts=-Xmx3g\n-Da='b  c'", "yarn.app.mapreduce.am.log.level=$(x)",
		setting.MasterEnv.Key+"=A=$ON_CLIENT,\n B=$ON_NODE_ONLY/x,LD_LIBRARY_PATH=/lib,C=$PWD", setting.MasterEnv.Key+".D=1,2",
		setting.FrameworkArchive.Key+"=/mr.tgz#mr", setting.MapReduceClassPath.Key+"=$PWD/mr/*,\n$PWD/mr/lib/*", "yarn.application.classpath=/ignored",
	))
	if err != nil || application.Name != "$(x) 'y'" || application.Queue != "etl" || *application.Priority != 4 ||
		!slices.Equal(application.Tags, []string{"a", "b"}) || application.Size != (yarnrpc.Resource{MemoryMB: 4096, Cores: 1}) {
		t.Errorf("got %+v, %v", application, err)
	}
	if c := application.Command; !strings.Contains(c, " -Xmx3g -Da='b  c' ") || strings.Contains(c, "SerialGC") || strings.Contains(c, "$(x)") {
		t.Errorf("command: %s", c)
	}
	want := settingsOf("A=/opt/hadoop", "B=$ON_NODE_ONLY/x", "C=$PWD", "D=1,2", "SHELL=/bin/bash",
		"LD_LIBRARY_PATH=$PWD:{{HADOOP_COMMON_HOME}}/lib/native:/lib", "CLASSPATH=$PWD:$PWD/mr/*:$PWD/mr/lib/*:$PWD/*")
	if !maps.Equal(application.Env, want) {
		t.Errorf("environment: %v", application.Env)
	}
	if command := masterCommand(settingsOf("yarn.app.mapreduce.am.admin-command-opts=-XX:+UseG1GC"), 1024); strings.Contains(command, "SerialGC") || !strings.Contains(command, "-Xmx768m") {
		t.Errorf("command: %s", command)
	}
	_, err = describeApplication(settingsOf("mapreduce.job.priority=urgent"))
	wantError(t, err, "mapreduce.job.priority")
}

func TestResourceManagerAddresses(t *testing.T) {
	ha := []string{"yarn.resourcemanager.ha.enabled=true", "yarn.resourcemanager.ha.rm-ids=a, b", setting.RMAddress.Key + ".a=one:1"}
	for want, pairs := range map[string][]string{
		"rm:8032":        {setting.RMHost.Key + "=rm"},
		"other:1":        {setting.RMHost.Key + "=rm", setting.RMAddress.Key + "=other:1"},
		"[::1]:8032":     {setting.RMHost.Key + "=::1"},
		"0.0.0.0:8032":   {"fs.defaultFS=hdfs://nn"},
		"one:1 two:8032": append(ha, setting.RMHost.Key+".b=two", setting.RMAddress.Key+"=unused:1"),
	} {
		if server, err := resourceManagerServer(settingsOf(pairs...)); err != nil || strings.Join(server.Addresses, " ") != want {
			t.Errorf("%v: got %v, %v; want %s", pairs, server.Addresses, err, want)
		}
	}
	for want, pairs := range map[string][]string{"HADOOP_CONF_DIR": nil, "rm-ids is not set": ha[:1], setting.RMHost.Key + ".b": ha} {
		_, err := resourceManagerServer(settingsOf(pairs...))
		wantError(t, err, want)
	}
}

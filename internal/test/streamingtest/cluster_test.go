//go:build cluster

package streamingtest

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/howdah/howdah/internal/test/testcluster"
)

// A site is a cluster, on whose HDFS the user's home holds a copy of the local folder dir.
type site struct {
	*testcluster.Cluster
	dir, home string
}

func newSite(t *testing.T) site {
	me, err := user.Current()
	must(t, err)
	s := site{testcluster.Start(t, testcluster.Options{Nodes: 2}), makeInputs(t), fmt.Sprintf("/streaming-%d/%s", time.Now().UnixNano(), me.Username)}
	s.Setenv(t)
	must(t, os.WriteFile(filepath.Join(s.dir, "poison.txt"), []byte("poison\n"), 0o666))
	must(t, errors.Join(os.RemoveAll(filepath.Join(s.dir, "avro")), os.RemoveAll(filepath.Join(s.dir, "sequencefile"))))
	s.Run(t, "hdfs", "-mkdir", "-p", filepath.Dir(s.home))
	s.Run(t, "hdfs", "-put", "file://"+s.dir, s.home)
	return s
}

// commandLine has relative paths, and cached files, on HDFS.
func (s site) commandLine(j job, system string) []string {
	args := append([]string{"-D", "dfs.user.home.dir.prefix=" + filepath.Dir(s.home), "-D", "mapreduce.map.maxattempts=1"}, j.commandLine("DIR", "out/"+system+"-"+j.name)...)
	for i := range args {
		args[i] = strings.Replace(args[i], "file://DIR", s.home, 1)
	}
	return args
}

func (s site) howdah(j job) []string {
	return append([]string{"howdah", "streaming"}, s.commandLine(j, "howdah")...)
}

func TestStreamingOnYARN(t *testing.T) {
	s := newSite(t)
	// These are judged by the jar on this cluster, whose splits and paths they show.
	besideJar := []job{
		newJob("settings", "-files scripts/settings.sh -D my.own-key=1 -D mapred.job.name=n -cmdenv FIRST=1 -input words/a.txt -mapper settings.sh -reducer NONE"),
		jobs[slices.IndexFunc(jobs, func(j job) bool { return j.name == "sort-secondary" })],
		jobs[slices.IndexFunc(jobs, func(j job) bool { return j.name == "side-files" })],
	}
	// And these by what it wrote in local mode.
	recorded := slices.DeleteFunc(slices.Clone(jobs), func(j job) bool { return !slices.Contains([]string{"combiner", "cache"}, j.name) })
	t.Run("run", func(t *testing.T) {
		t.Run("jar", func(t *testing.T) {
			t.Parallel()
			list := writeCommandLines(t, besideJar, func(j job) []string { return s.commandLine(j, "hadoop") })
			java := s.Command("java", "-XX:TieredStopAtLevel=1", absolute(t, "testdata/RunJobs.java"), list)
			java.Dir = s.dir
			if printed, err := java.CombinedOutput(); err != nil || strings.Count(string(printed), "Status 0\n") != len(besideJar) {
				t.Errorf("%v\n%s", err, printed)
			}
		})
		for _, j := range slices.Concat(besideJar, recorded) {
			t.Run(j.name, func(t *testing.T) {
				t.Parallel()
				runIn(t, s.dir, s.howdah(j)...)
			})
		}
	})
	s.Run(t, "hdfs", "-get", s.home+"/out", "file://"+s.dir)
	written := func(system string, j job) parts { return readParts(t, filepath.Join(s.dir, "out", system+"-"+j.name)) }
	for _, j := range besideJar {
		wantSameParts(t, written("howdah", j), written("hadoop", j))
	}
	for _, j := range recorded {
		wantRecordedAnswer(t, j, written("howdah", j))
	}
}

func wantText(t *testing.T, text string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(text) {
			t.Errorf("want %q in:\n%s", pattern, text)
		}
	}
}

// TestStreamingLeavesNothingWhenKilled also covers -background.
func TestStreamingLeavesNothingWhenKilled(t *testing.T) {
	s := newSite(t)
	pidFile := filepath.Join(t.TempDir(), "pids")
	j := newJob("stuck", "-background -D mapreduce.job.maps=1 -input one.txt -reducer NONE -mapper",
		`sh -c 'setsid sleep 900 & echo $$ $! $JAVA_HOME >$0.new; mv $0.new $0; wait' `+pidFile)
	printed := runIn(t, s.dir, s.howdah(j)...)
	wantText(t, printed, `Submitted application application_\d+_\d+\n.*Running job: job_\d+_\d+\n.*Job is running in background`)
	eventually := func(what string, happened func() bool) {
		for deadline := time.Now().Add(3 * time.Minute); !happened(); time.Sleep(100 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatal("gave up waiting for " + what)
			}
		}
	}
	var pids []byte
	eventually("the mapper", func() bool {
		pids, _ = os.ReadFile(pidFile)
		return len(pids) > 0
	})
	wantText(t, string(pids), `^\d+ \d+\n$`)
	runIn(t, s.dir, "howdah", "job", "kill", regexp.MustCompile(`job_\d+_\d+`).FindString(printed))
	for pid := range strings.FieldsSeq(string(pids)) {
		eventually("the end of process "+pid, func() bool {
			stat, err := os.ReadFile("/proc/" + pid + "/stat")
			return err != nil || strings.Contains(string(stat), ") Z ")
		})
	}
}

// What testdata/mrjob/run.py prints.
type mrjobResult struct {
	Lines, IDs []string
	Counters   []map[string]map[string]int64
}

// TestStreamingUnderMrjob needs a python3 that has mrjob.
func TestStreamingUnderMrjob(t *testing.T) {
	s := newSite(t)
	// The test cluster has Hadoop's jars, but not its scripts.
	hadoop := fmt.Sprintf("#!/bin/sh\n[ \"$1\" = fs ] || exec echo Hadoop 3.4.2\nshift\nCLUSTER_DIR='%s' exec '%s' hdfs \"$@\"\n", s.Dir, s.Command().Path)
	must(t, os.WriteFile(filepath.Join(binDir, "hadoop"), []byte(hadoop), 0o777))
	t.Setenv("PYTHONDONTWRITEBYTECODE", "1")
	script := []string{"python3", absolute(t, "testdata/mrjob/run.py")}
	onCluster := []string{
		"-r", "hadoop", "--hadoop-bin", absolute(t, root+"/cmd/hadoop-howdah"), "--hadoop-tmp-dir", s.home + "/mrjob", "--cleanup", "LOCAL_TMP",
		"-D", "mapreduce.job.reduces=2", "-D", "mapreduce.map.maxattempts=1", "--no-check-input-paths", "--no-read-logs",
	}
	run := func(t *testing.T, args ...string) (result mrjobResult) {
		printed := runIn(t, s.dir, slices.Concat(script, args)...)
		_, text, _ := strings.Cut(printed, "RESULT ")
		must(t, json.NewDecoder(strings.NewReader(text)).Decode(&result))
		return result
	}
	// mrjob's own example has a secondary sort, beside a combiner and two steps.
	for module, class := range map[string]string{"ranking": "Ranking", "mrjob.examples.mr_next_word_stats": "MRNextWordStats"} {
		t.Run(class, func(t *testing.T) {
			t.Parallel()
			want := run(t, module, class, "-r", "inline", "words/a.txt")
			got := run(t, slices.Concat([]string{module, class}, onCluster, []string{"hdfs://" + s.home + "/words/a.txt"})...)
			if !slices.Equal(got.Lines, want.Lines) || len(got.Lines) == 0 {
				t.Errorf("got %.60q, want %.60q", got.Lines, want.Lines)
			}
			wantText(t, strings.Join(got.IDs, " "), `^job_\d+_\d+ job_\d+_\d+$`)
			for step, groups := range want.Counters {
				for group, counters := range groups {
					if !maps.Equal(got.Counters[step][group], counters) {
						t.Errorf("step %d has the counters %v, want %v", step, got.Counters[step], groups)
					}
				}
			}
			if first := got.Counters[0]["Map-Reduce Framework"]; first["Map input records"] != 900 || first["Combine input records"] == 0 {
				t.Errorf("the first step's counters are %v", got.Counters[0])
			}
		})
	}
	t.Run("failure", func(t *testing.T) {
		t.Parallel()
		args := slices.Concat(script, []string{"ranking", "Ranking"}, onCluster, []string{"hdfs://" + s.home + "/poison.txt"})
		printed, _ := exec.CommandContext(t.Context(), args[0], args[1:]...).CombinedOutput()
		wantText(t, string(printed), `Probable cause of failure:(?s:.*)exited with status 1\s+input: hdfs://.*/poison.txt(?s:.*)command: .*ranking.py(?s:.*)ValueError: cannot swallow poison`)
	})
}

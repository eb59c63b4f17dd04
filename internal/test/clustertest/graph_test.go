//go:build cluster

package clustertest

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/howdah/howdah/internal/test/clustertest/harness"
	"github.com/howdah/howdah/internal/test/diamond"
)

// A graphRun steers the job in testdata/diamond, whose tasks share this machine with the test.
type graphRun struct {
	t             *testing.T
	local, remote string
}

const graphInput = "ab ba ab\nabc cab d\n"

func newGraphRun(t *testing.T) graphRun {
	g := graphRun{t, t.TempDir(), hdfsDir(t)}
	put(t, g.remote+"/in", graphInput)
	return g
}

func (g graphRun) args(more ...string) []string {
	return append([]string{"run", harness.Binary("diamond"), "--yarn", "-p", "dir=" + g.local, "-i", g.remote + "/in", "-o", g.remote + "/out",
		"-r", "auto", "-D", "yarn.app.mapreduce.am.resource.mb=1024"}, more...)
}

func (g graphRun) touch(names ...string) {
	for _, name := range names {
		put(g.t, filepath.Join(g.local, name), "")
	}
}

func (g graphRun) remove(names ...string) {
	for _, name := range names {
		must(g.t, os.Remove(filepath.Join(g.local, name)))
	}
}

// await returns the ID of a step's job, once one of its tasks has begun.
func (g graphRun) await(step string) string {
	var attempt []byte
	eventually(g.t, "step "+step, func() bool {
		attempt, _ = os.ReadFile(filepath.Join(g.local, "began-"+step))
		return len(attempt) > 0
	})
	return "job_" + strings.Join(strings.Split(string(attempt), "_")[1:3], "_")
}

func (g graphRun) wantWholeOutput() {
	got := map[string][]string{}
	for name, content := range outputOf(g.t, g.remote+"/out") {
		output, _, _ := strings.Cut(name, "-")
		got[output] = append(got[output], strings.FieldsFunc(content, func(r rune) bool { return r == '\n' })...)
	}
	want := diamond.Want(graphInput)
	for output, lines := range want {
		if slices.Sort(got[output]); !slices.Equal(got[output], lines) {
			g.t.Errorf("%s holds %q, want %q", output, got[output], lines)
		}
	}
	if _, marked := got["_SUCCESS"]; !marked || len(got) != len(want)+1 || exists(g.t, g.remote+"/.out.howdah/steps") {
		g.t.Errorf("the job left %q, beside %q", got, outputOf(g.t, g.remote))
	}
}

func TestClusterGraphFailsAndResumes(t *testing.T) {
	g := newGraphRun(t)
	wantText(t, howdah(t, 0, g.args("--plan")...).Stdout, "1 split", "1, by auto", "for steps 2 and 3")
	wantOutput(t, g.remote, map[string]string{"in": graphInput})

	g.touch("hold-2", "hold-3", "fail-4")
	run := start(t, g.args("-D", "mapreduce.map.maxattempts=1")...)
	g.await("2")
	g.await("3")
	g.remove("hold-2", "hold-3")
	wantText(t, run.Finish(t, 1).Stderr, "step 4 was told to fail", "3 of 4 steps had finished")
	if exists(t, g.remote+"/out") {
		t.Error("the job failed, and left an output")
	}

	// The steps must also outlive an ApplicationMaster's orderly exit.
	g.remove("fail-4", "began-4")
	g.touch("hold-4", "fail-1", "fail-2", "fail-3")
	run = start(t, g.args("--resume")...)
	if !harness.StopMaster(t, g.await("4")) {
		t.Error("the last step has no ApplicationMaster")
	}
	g.remove("hold-4")
	wantText(t, run.Finish(t, 0).Stderr, "Step 1, reused", "Step 2, reused", "Step 3, reused")
	g.wantWholeOutput()
}

func TestClusterGraphResumesAfterItsSubmitterDied(t *testing.T) {
	g := newGraphRun(t)
	g.touch("hold-2")
	run := start(t, g.args("-D", "howdah.steps.parallel=1")...)
	g.await("2")
	wantText(t, howdah(t, 1, g.args()...).Stderr, "another job is writing there")
	must(t, run.Process.Kill())
	<-run.Ended
	g.remove("hold-2")
	g.touch("fail-1")
	wantText(t, howdah(t, 0, g.args("--resume")...).Stderr, "Step 1, reused", "step 2 is not reused, as it had not finished")
	g.wantWholeOutput()
}

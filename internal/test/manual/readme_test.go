package manual_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	shellBlock = regexp.MustCompile("(?ms)^```sh\n(.*?)^```")
	// Blocks that need a cluster are left to the cluster tests.
	clusterBlock = regexp.MustCompile(`HADOOP_CONF_DIR|--yarn|testdata/cluster/`)
	// The tests would run this one again, and benchmarks take minutes.
	testOrBenchmark = regexp.MustCompile(`(?m)^(go test \./\.\.\.|\.ci/run|testdata/bench/).*\n`)
)

// TestReadmeCommands runs the README's local commands, in order and in one shell, in a copy of the module.
func TestReadmeCommands(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles a copy of the module")
	}
	var script strings.Builder
	for _, block := range shellBlock.FindAllStringSubmatch(read(t, root+"/README.md"), -1) {
		if !clusterBlock.MatchString(block[1]) {
			script.WriteString(testOrBenchmark.ReplaceAllString(block[1], ""))
		}
	}
	clone, bin := filepath.Join(t.TempDir(), "howdah"), t.TempDir()
	copyModule(t, clone)
	shell := exec.CommandContext(t.Context(), "sh", "-exc", script.String())
	shell.Dir = clone
	shell.Env = append(shell.Environ(), "GOBIN="+bin, "PATH="+bin+":"+os.Getenv("PATH"), "HADOOP_CONF_DIR=")
	var messages strings.Builder
	shell.Stderr = &messages
	printed, err := shell.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, messages.String())
	}
	if shown := regexp.MustCompile("(?s)```text\n(.*?)```").FindStringSubmatch(read(t, root+"/README.md")); !strings.HasPrefix(string(printed), shown[1]) {
		t.Errorf("the README shows\n%s\nbut its commands print\n%s", shown[1], printed)
	}

	outputs := regexp.MustCompile(` run .* -o (\w+)`).FindAllStringSubmatch(script.String(), -1)
	if len(outputs) == 0 {
		t.Error("the README runs no job")
	}
	for _, output := range outputs {
		if part := read(t, filepath.Join(clone, output[1], "part-r-00000")); !strings.Contains(part, "\nHowdah\t") {
			t.Errorf("%s holds no count of the README's words:\n%s", output[1], part)
		}
	}
}

// copyModule leaves out what an earlier reader of the README made, and what building does not need.
func copyModule(t *testing.T, to string) {
	for _, folder := range []string{"cmd", "formats", "internal", "plugins", "runtime", "sdk", "serde"} {
		if err := os.CopyFS(filepath.Join(to, folder), os.DirFS(filepath.Join(root, folder))); err != nil {
			t.Fatal(err)
		}
	}
	for _, file := range []string{"README.md", "go.mod", "go.sum"} {
		if err := os.WriteFile(filepath.Join(to, file), []byte(read(t, filepath.Join(root, file))), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

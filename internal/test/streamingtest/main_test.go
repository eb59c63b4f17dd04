package streamingtest

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	_ "github.com/howdah/howdah/runtime/job" // So that no cached result outlives a change to the engine.
)

const (
	root        = "../../.."
	answersFile = "testdata/answers.txt"
)

// binDir holds howdah, and is first on the PATH.
var binDir string

func TestMain(m *testing.M) {
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) (err error) {
	if binDir, err = os.MkdirTemp("", "howdah-streamingtest-"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(binDir) }()
	for name, value := range map[string]string{"PATH": binDir + ":" + os.Getenv("PATH"), "HADOOP_CONF_DIR": "", "CGO_ENABLED": "0"} {
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	if output, err := exec.Command("go", "build", "-o", binDir, root+"/cmd/howdah").CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, output)
	}
	m.Run()
	return nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// runIn returns all that a command printed, which must succeed.
func runIn(t *testing.T, dir string, command ...string) string {
	t.Helper()
	process := exec.CommandContext(t.Context(), command[0], command[1:]...)
	process.Dir = dir
	printed, err := process.CombinedOutput()
	if err != nil {
		t.Fatalf("%q: %v\n%s", command, err, printed[max(0, len(printed)-8000):])
	}
	return string(printed)
}

// parts maps the name of each part file to its content.
type parts map[string]string

// readParts gives a SequenceFile's records, since its sync marker is random.
func readParts(t *testing.T, dir string) parts {
	t.Helper()
	_, err := os.Stat(filepath.Join(dir, "_SUCCESS"))
	must(t, err)
	found := parts{}
	paths, _ := filepath.Glob(filepath.Join(dir, "[^._]*"))
	for _, path := range paths {
		content, err := os.ReadFile(path)
		must(t, err)
		if found[filepath.Base(path)] = string(content); strings.HasPrefix(string(content), "SEQ\x06") || filepath.Ext(path) == ".gz" {
			found[filepath.Base(path)] = runIn(t, dir, "howdah", "cat", "file://"+path)
		}
	}
	return found
}

func (p parts) digest() string {
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(p)) {
		fmt.Fprintf(hash, "%s %d\n%s", name, len(p[name]), p[name])
	}
	return fmt.Sprintf("%d %.12x", len(p), hash.Sum(nil))
}

func wantRecordedAnswer(t *testing.T, j job, got parts) {
	t.Helper()
	answers, err := os.ReadFile(answersFile)
	must(t, err)
	if !strings.Contains("\n"+string(answers), "\n"+j.name+" "+got.digest()+"\n") {
		t.Errorf("%s does not hold %s %s, the digest of\n%.300q", answersFile, j.name, got.digest(), got)
	}
}

func TestJobsGiveTheAnswersThatHadoopGave(t *testing.T) {
	dir := makeInputs(t)
	for _, j := range jobs {
		t.Run(j.name, func(t *testing.T) {
			t.Parallel()
			wantRecordedAnswer(t, j, j.runHowdah(t, dir))
		})
	}
}

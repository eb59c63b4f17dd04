package main

import (
	"encoding/json"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/howdah/howdah/internal/gobuild"
	"github.com/howdah/howdah/internal/test/s3test"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"howdah": main}) }

// TestScripts runs testdata/script/*.txtar. Beside testscript's own commands there are those in
// commands_test.go. $BIN holds howdah and the programs of testdata/jobs, and $REPO is the module's root.
func TestScripts(t *testing.T) {
	howdah, err := exec.LookPath("howdah")
	if err != nil {
		t.Fatal(err)
	}
	repo, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	installJobs(t, filepath.Dir(howdah))
	variables := goEnvironment(t)
	variables["BIN"], variables["REPO"] = filepath.Dir(howdah), repo
	variables["GOTRACEBACK"] = "" // As users have it.
	variables["GORACE"] = "atexit_sleep_ms=0"
	bucket := s3test.Start(t)
	bucket.Inject(s3test.Flaky)
	maps.Copy(variables, map[string]string{
		"S3": bucket.URL, "AWS_ENDPOINT_URL": bucket.Endpoint, "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_ACCESS_KEY_ID": s3test.AccessKey, "AWS_SECRET_ACCESS_KEY": s3test.SecretKey,
	})
	testscript.Run(t, testscript.Params{
		Dir:                "testdata/script",
		Cmds:               scriptCommands,
		RequireUniqueNames: true,
		Setup: func(env *testscript.Env) error {
			for name, value := range variables {
				env.Setenv(name, value)
			}
			home := filepath.Join(env.WorkDir, ".home")
			env.Setenv("HOME", home)
			env.Values[backgroundKey{}] = new(background)
			return os.Mkdir(home, 0o700)
		},
	})
}

func installJobs(t *testing.T, bin string) {
	jobs := filepath.Join(bin, "jobs")
	if err := gobuild.Build(t.Context(), "testdata/jobs", jobs, gobuild.Native()); err != nil {
		t.Fatal(err)
	}
	names, err := exec.Command(jobs).Output()
	for name := range strings.FieldsSeq(string(names)) {
		_ = os.Remove(filepath.Join(bin, name)) // It is there under -count.
		err = errors.Join(err, os.Link(jobs, filepath.Join(bin, name)))
	}
	if err != nil {
		t.Fatal(err)
	}
}

func goEnvironment(t *testing.T) (variables map[string]string) {
	text, err := exec.Command("go", "env", "-json", "GOCACHE", "GOMODCACHE", "GOPROXY", "GOSUMDB", "GOFLAGS", "GOTOOLCHAIN", "GOOS", "GOARCH").Output()
	if err == nil {
		err = json.Unmarshal(text, &variables)
	}
	if err != nil {
		t.Fatal(err)
	}
	return variables
}

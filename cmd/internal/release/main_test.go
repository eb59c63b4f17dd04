package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/howdah/howdah/internal/gobuild"
)

const (
	version = "v0.0.1-test"
	counts  = "be\t2\nnot\t1\nor\t1\nto\t2"
)

// shell runs a script in dir, and returns what it printed.
func shell(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-exc", script)
	cmd.Dir = dir
	var messages strings.Builder
	cmd.Stderr = &messages
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v\n%s%s", err, output, &messages)
	}
	return strings.TrimSpace(string(output))
}

// taggedClone returns a clone of what is committed here, with the tag that the tests install.
func taggedClone(t *testing.T) string {
	if os.Getenv("HOWDAH_TEST_LONG") == "" {
		t.Skip("compiles everything anew; set HOWDAH_TEST_LONG=1")
	}
	clone := t.TempDir()
	t.Setenv("CLONE", clone)
	t.Setenv("GIT_ALLOW_PROTOCOL", "file")
	t.Setenv("HADOOP_CONF_DIR", "")
	shell(t, "../../..", `
		git clone --quiet . "$CLONE"
		cd "$CLONE"
		git -c user.name=test -c user.email=test commit --quiet --allow-empty -m "Bear no other tag"
		git tag `+version)
	return clone
}

// useHowdah makes, builds and runs a job with the howdah in bin, and returns the job's go.mod.
func useHowdah(t *testing.T, bin string) string {
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	dir := t.TempDir()
	if got, want := shell(t, dir, "howdah version"), "howdah "+version+" "+gobuild.Native().String(); got != want {
		t.Errorf("the version is %q, want %q", got, want)
	}
	got := shell(t, dir, `
		echo to be or not to be >in.txt
		howdah new job
		howdah build job -o built --platform `+gobuild.Native().String()+`
		howdah run ./built -i in.txt -o first
		howdah run ./job -i in.txt -o second
		howdah cat first second`)
	if got != counts+"\n"+counts {
		t.Errorf("the two runs gave:\n%s", got)
	}
	return shell(t, dir, "cat job/go.mod")
}

func TestArchiveNeedsNoPublishedModule(t *testing.T) {
	clone, dist := taggedClone(t), t.TempDir()
	if err := release(t.Context(), clone, version, dist, []string{gobuild.Native().String()}); err != nil {
		t.Fatal(err)
	}
	t.Setenv("GOPROXY", "off")
	shell(t, dist, `
		rm -rf "$CLONE"
		$(command -v sha256sum || echo shasum -a 256) -c SHA256SUMS
		mkdir "my tools" links
		tar -C "my tools" -xzf howdah-*.tar.gz
		ln -s "$PWD/my tools/howdah/bin/howdah" links`)
	if goMod := useHowdah(t, filepath.Join(dist, "links")); !strings.Contains(goMod, "/my tools/howdah") {
		t.Errorf("the job does not use the archive's source:\n%s", goMod)
	}
}

func TestGoInstallFromAGitURL(t *testing.T) {
	clone, bin := taggedClone(t), t.TempDir()
	for name, value := range map[string]string{
		"GIT_CONFIG_COUNT":   "1",
		"GIT_CONFIG_KEY_0":   "url.file://" + clone + ".insteadOf",
		"GIT_CONFIG_VALUE_0": "https://" + gobuild.Module,
		"GOPRIVATE":          gobuild.Module,
		"GOBIN":              bin,
		// The made-up version must stay out of the real module cache, which serves the libraries.
		"GOPROXY":    "file://" + shell(t, ".", "go env GOMODCACHE") + "/cache/download," + shell(t, ".", "go env GOPROXY"),
		"GOMODCACHE": t.TempDir(),
		"GOFLAGS":    "-modcacherw",
	} {
		t.Setenv(name, value)
	}
	shell(t, bin, "go install "+gobuild.Module+"/cmd/howdah@"+version)
	if goMod := useHowdah(t, bin); !strings.Contains(goMod, gobuild.Module+" "+version) || strings.Contains(goMod, "replace") {
		t.Errorf("the job does not require the installed version:\n%s", goMod)
	}
}

func TestReleaseRefusesWhatItCannotBuild(t *testing.T) {
	for _, c := range []struct{ version, platform, want string }{
		{"1.0", "linux/amd64", "not a semantic version"},
		{"v2.0.0", "linux/amd64", "should be v0 or v1"},
		{"v1.0.0", "windows/amd64", "is not one of"},
		{"v1.0.0", "linux/amd64", "checking out the tag v1.0.0"},
	} {
		dir := t.TempDir()
		err := release(t.Context(), dir, c.version, dir+"/dist", []string{c.platform})
		if entries, _ := os.ReadDir(dir); err == nil || !strings.Contains(err.Error(), c.want) || len(entries) > 0 {
			t.Errorf("%s for %s: got %v and the files %v, want %q", c.version, c.platform, err, entries, c.want)
		}
	}
}

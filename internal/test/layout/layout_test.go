// Package layout_test holds the module to the import rules in docs/architecture.md.
package layout_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/howdah/howdah/"

// mayReach lists what a folder may depend on, directly or not, besides itself and internal.
// The longest matching folder counts.
var mayReach = map[string][]string{
	"serde":   {},
	"formats": {"serde"},
	"plugins": {"serde", "formats"},
	"sdk":     {"serde", "formats", "plugins"},
	"runtime": {"serde", "formats", "plugins", "sdk"},

	"sdk/jobtest":           {"serde", "formats", "plugins", "runtime"},
	"sdk/examples/pagerank": {"serde", "formats", "plugins", "runtime"},
	"sdk/examples/internal": {"serde", "formats", "plugins", "runtime"},
}

// packages maps each of the module's packages to one of the lists that go list knows.
func packages(t *testing.T, field string) map[string][]string {
	t.Helper()
	out, err := exec.Command("go", "list", "-f", "{{.ImportPath}} {{join ."+field+` " "}}`, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	lists := map[string][]string{}
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		lists[strings.TrimPrefix(paths[0], module)] = paths[1:]
	}
	return lists
}

func top(path string) string { return strings.Split(path, "/")[0] }

func TestLayersDependOnlyOnThoseBelow(t *testing.T) {
	for name, dependencies := range packages(t, "Deps") {
		rule := ""
		for folder := range mayReach {
			if strings.HasPrefix(name+"/", folder+"/") && len(folder) > len(rule) {
				rule = folder
			}
		}
		for _, dependency := range dependencies {
			ours, isOurs := strings.CutPrefix(dependency, module)
			if rule != "" && isOurs && !slices.Contains(append(mayReach[rule], top(name), "internal"), top(ours)) {
				t.Errorf("%s depends on %s", name, ours)
			}
			if name == "sdk" && (strings.Contains(dependency, "/hdfs") || strings.Contains(dependency, "gokrb5")) {
				t.Errorf("every job would link %s", dependency)
			}
		}
	}
}

func TestOnlyTheIdentityJobBringsTheSDKIntoTheRuntime(t *testing.T) {
	for name, imports := range packages(t, "Imports") {
		usesSDK := slices.ContainsFunc(imports, func(path string) bool { return strings.HasPrefix(path, module+"sdk") })
		if top(name) == "runtime" && usesSDK != (name == "runtime/internal/engine/identity") {
			t.Errorf("%s imports the SDK: %v", name, usesSDK)
		}
	}
}

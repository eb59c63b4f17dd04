// Package layout_test holds the module to the import rules in docs/architecture.md.
package layout_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/howdah/howdah/"

// layers lists folders from the bottom up. A package may import from its own layer and from those
// before it. It belongs to the longest folder that holds it.
var layers = [][]string{
	{"internal/machine", "internal/warn", "internal/data/nearest"},
	{"internal/config"},
	{"internal/data"},
	{"internal/gobuild"},
	{"serde"},
	{"formats", "internal/content"},
	{"internal/wire"},
	{"plugins"},
	{"sdk"},
	{"runtime/internal/hadoop"},
	{"runtime/internal/store"},
	{"runtime/storage"},
	{"runtime/internal/table"},
	{"runtime/internal/engine"},
	{"runtime/internal/schedule"},
	{"runtime/conf", "runtime/job", "runtime/cluster"},
	{"sdk/jobtest", "sdk/examples"},
	{"cmd"},
	{"internal/test", "runtime/internal/test"},
}

func within(name, folder string) bool { return strings.HasPrefix(name+"/", folder+"/") }

// layerOf returns -1 for a package that is outside the table.
func layerOf(name string) int {
	found, longest := -1, 0
	for layer, folders := range layers {
		for _, folder := range folders {
			if within(name, folder) && len(folder) > longest {
				found, longest = layer, len(folder)
			}
		}
	}
	return found
}

// packages maps each of the module's packages to one of the lists that go list knows.
func packages(t *testing.T, field string) map[string][]string {
	t.Helper()
	out, err := exec.Command("go", "list", "-tags", "cluster", "-f", "{{.ImportPath}} {{join ."+field+` " "}}`, module+"...").Output()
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

func TestImportsRunOnlyDown(t *testing.T) {
	unused := slices.Concat(layers...)
	for name, imports := range packages(t, "Imports") {
		unused = slices.DeleteFunc(unused, func(folder string) bool { return within(name, folder) })
		if layerOf(name) < 0 {
			t.Errorf("%s is in no layer", name)
			continue
		}
		for _, path := range imports {
			if ours, isOurs := strings.CutPrefix(path, module); isOurs && layerOf(ours) > layerOf(name) {
				t.Errorf("%s imports %s, which lies above it", name, ours)
			}
		}
	}
	if len(unused) > 0 {
		t.Errorf("there is no package in %s", unused)
	}
}

// The layers keep out our own such code, but not the libraries that it is built on.
func TestAJobLinksNoStorageYARNOrTableFormat(t *testing.T) {
	dependencies := packages(t, "Deps")["sdk/examples/tpch"]
	if !slices.Contains(dependencies, module+"sdk") {
		t.Fatalf("the job depends only on %s", dependencies)
	}
	for _, path := range dependencies {
		for _, part := range []string{module + "runtime", "/hdfs", "gokrb5", "parquet", "/orc", "/arrow", "/thrift", "log/slog"} {
			if strings.Contains(path, part) {
				t.Errorf("a job links %s", path)
			}
		}
	}
}

func TestOnlyTheIdentityJobBringsTheSDKIntoTheRuntime(t *testing.T) {
	for name, imports := range packages(t, "Imports") {
		usesSDK := slices.ContainsFunc(imports, func(path string) bool { return within(path, module+"sdk") })
		if within(name, "runtime") && usesSDK != (name == "runtime/internal/engine/identity") {
			t.Errorf("%s imports the SDK: %v", name, usesSDK)
		}
	}
}

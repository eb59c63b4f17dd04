package main

import (
	"strings"
	"testing"
)

func TestLongFlagsWithOneDash(t *testing.T) {
	for line, want := range map[string]string{
		"run job -i in -o out -overwrite": "--overwrite",
		"run job -input in":               "--input",
		"run job -input=in":               "--input",
		"run job -input-format kv":        "--input-format",
		"run job -in a -out b":            "--input",
		"run job --local -out b":          "--output",
		"run job -overwite":               "--overwrite",
		"run job -reducer 3":              "--reducers",
		"run job -profile=p":              "--profile",
		"run job -keytab k":               "--keytab",
		"-conf dir run job":               "--conf",
		"-version":                        "--version",
		"cat -help":                       "--help",
		"build . -output bin":             "--output",
		"schema gen a.avsc -output b":     "--output",
		"run job -o --overwrite":          "--output=--overwrite",
		"run job --file --sample=5":       "--file=--sample=5",
		"job list -all":                   "--all",

		"run job -ofoo -r8 -Dk=v -iin -oout":                "",
		"run job -ooutput -iinput -pparam=1 -pr=2 -i- -o-":  "",
		"run job -o -overwrite --input -input -o=overwrite": "",
		"run job -o --out --output=--overwrite -o":          "",
		"run job -i in -- -input":                           "",
	} {
		command, rest, _ := newRootCommand(new(globals)).Find(strings.Fields(line))
		if err := checkDashes(command, rest); (err == nil) != (want == "") || err != nil && !strings.HasSuffix(err.Error(), want+"?") {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}

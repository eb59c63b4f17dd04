package schemagen

import (
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/howdah/howdah/internal/data/avro/schema"
)

// Sort tells schema files, and the folders that hold some, from data.
func Sort(paths []string) (schemas, data []string) {
	for _, path := range paths {
		if holdsSchemas(path) {
			schemas = append(schemas, path)
		} else {
			data = append(data, path)
		}
	}
	return schemas, data
}

// namedType matches JSON that defines a record, an enum or a fixed.
var namedType = regexp.MustCompile(`(?s)^\x{FEFF}?\s*[\[{/].*("type"\s*:\s*"(record|error|enum|fixed)".*"(fields|symbols|size)"\s*:|"(fields|symbols|size)"\s*:.*"type"\s*:\s*"(record|error|enum|fixed)")`)

func holdsSchemas(path string) bool {
	info, err := os.Stat(path)
	switch suffix := strings.ToLower(filepath.Ext(path)); {
	case suffix == ".avsc":
		return true
	case err != nil || suffix == ".jsonl" || suffix == ".ndjson":
		return false
	case info.IsDir():
		_, err := find(path)
		return err == nil
	case !info.Mode().IsRegular(): // A pipe can be read only once, which no data file is.
		return true
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	head, _ := io.ReadAll(io.LimitReader(file, schema.MaxBytes+1)) // Whoever reads it next reports a failure.
	_ = file.Close()
	return len(head) <= schema.MaxBytes && namedType.Match(head)
}

var (
	// partName matches the names of a table's parts and partitions, which say nothing of its rows.
	partName = regexp.MustCompile(`=|^(part|data)[-_][mr]?-?\d|^[\d_-]*(\.|$)|^[*?]`)
	// serial matches what follows a table's name in that of a file: a date, a number or a glob, and the suffixes.
	serial = regexp.MustCompile(`([-_ ]+[\d*?].*|[*?.].*)$`)
)

// TableName returns the name for the struct of the rows at a path.
func TableName(file string) string {
	for _, name := range slices.Backward(strings.Split(path.Clean(filepath.ToSlash(file)), "/")) {
		if !partName.MatchString(name) {
			return exported(serial.ReplaceAllString(name, ""))
		}
	}
	return "Row"
}

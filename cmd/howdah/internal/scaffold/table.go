package scaffold

import (
	"bytes"
	"context"
	"embed"
	"go/format"
	"slices"
	"strings"
	"text/template"

	"github.com/howdah/howdah/cmd/howdah/internal/schemagen"
	"github.com/howdah/howdah/internal/data/avro/schema"
)

//go:embed templates/rows*.txt
var rowTemplates embed.FS

// NewOver is [New] for a job that counts rows of the given record, by their first string if they have one.
func NewOver(ctx context.Context, dir string, row *schema.Node) error {
	files, err := rowCount(row)
	if err != nil {
		return err
	}
	return start(ctx, dir, files)
}

func rowCount(row *schema.Node) (map[string][]byte, error) {
	types, fields := schemagen.Job(row)
	job := struct {
		Types, Key string
		IsPointer  bool
	}{Types: string(types)}
	if i := slices.IndexFunc(fields, func(f schemagen.Field) bool { return strings.TrimPrefix(f.Type, "*") == "string" }); i >= 0 {
		job.Key, job.IsPointer = fields[i].Name, fields[i].Type != "string"
	}
	files := map[string][]byte{}
	for name, source := range map[string]string{"main.go": "templates/rows.go.txt", "main_test.go": "templates/rows_test.go.txt"} {
		var text bytes.Buffer
		err := template.Must(template.ParseFS(rowTemplates, source)).Execute(&text, job)
		if err == nil {
			files[name], err = format.Source(text.Bytes())
		}
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
)

// Limits on a schema.
const (
	MaxBytes   = 16 << 20
	MaxNesting = 1000
)

// Parse parses a self-contained schema. Like Java's reader of container files, it takes any
// names and does not check defaults.
func Parse(text string) (*Node, error) {
	document, err := decodeJSON(text)
	if err != nil {
		return nil, err
	}
	return new(linker).link(document, "", 0)
}

// stringOrComment finds comments, which Java allows in a schema, outside strings.
var stringOrComment = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|//[^\n]*|/\*(?s:.*?)\*/`)

func decodeJSON(text string) (any, error) {
	if len(text) > MaxBytes {
		return nil, fmt.Errorf("the schema has %d bytes, over the limit of %d", len(text), MaxBytes)
	}
	text = strings.TrimPrefix(text, "\ufeff")
	if strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff") {
		return nil, errors.New("the schema is in UTF-16: save it as UTF-8")
	}
	if strings.Contains(text, "//") || strings.Contains(text, "/*") {
		text = stringOrComment.ReplaceAllStringFunc(text, func(match string) string {
			if match[0] == '"' {
				return match
			}
			return " " + strings.Repeat("\n", strings.Count(match, "\n"))
		})
	}
	document, err := Value(text)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + strings.Count(text[:min(int(syntax.Offset), len(text))], "\n")
		return nil, fmt.Errorf("the schema is not valid JSON: line %d: %w", line, err)
	}
	if err != nil {
		return nil, fmt.Errorf("the schema is not valid JSON: %w", err)
	}
	return document, nil
}

// Value decodes one JSON value in the form that [Attributes] have.
func Value(text string) (any, error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
		return nil, errors.New("it is empty")
	} else if err != nil {
		return nil, err
	}
	if strings.TrimSpace(text[decoder.InputOffset():]) != "" {
		return nil, errors.New("more follows the first value")
	}
	return value, nil
}

package column

import (
	"fmt"
	"slices"
	"strings"

	"github.com/howdah/howdah/internal/config/setting"
)

// Names returns the names of the fields.
func (t *Type) Names() []string {
	names := make([]string, len(t.Fields))
	for i, field := range t.Fields {
		names[i] = field.Name
	}
	return names
}

// Match returns, for each of a file's names, the index of the wanted field that reads it, or -1.
// Names match first, then aliases, and last the loose names: with no regard to case and
// underscores, and failing that to spaces and dashes either.
func Match(names []string, wanted []Field) ([]int, error) {
	matches, matched := slices.Repeat([]int{-1}, len(names)), make([]bool, len(wanted))
	exact := indexNames(names, func(name string) string { return name })
	claim := func(j int, candidates []int) error {
		free := slices.DeleteFunc(slices.Clone(candidates), func(i int) bool { return matches[i] >= 0 })
		switch {
		case matched[j] || len(free) == 0:
		case len(free) == 1:
			matches[free[0]], matched[j] = j, true
		case names[free[0]] == names[free[1]]:
			return fmt.Errorf("two columns have the name %q: rename one, or set %s=true", names[free[0]], setting.ByPosition)
		default:
			return fmt.Errorf("field %s could be %q or %q: give it an avro tag", wanted[j].Name, names[free[0]], names[free[1]])
		}
		return nil
	}
	for j, field := range wanted {
		if err := claim(j, exact[field.Name]); err != nil {
			return nil, err
		}
	}
	for j, field := range wanted {
		for _, alias := range field.Aliases {
			if err := claim(j, exact[alias]); err != nil {
				return nil, err
			}
		}
	}
	for _, ignored := range looseness {
		fold := func(name string) string { return strings.ToLower(ignored.Replace(name)) }
		folded := indexNames(names, fold)
		for j, field := range wanted {
			if !field.Loose {
				continue
			}
			if err := claim(j, folded[fold(field.Name)]); err != nil {
				return nil, err
			}
		}
	}
	return matches, nil
}

var looseness = []*strings.Replacer{strings.NewReplacer("_", ""), strings.NewReplacer("_", "", " ", "", "-", "")}

func indexNames(names []string, fold func(string) string) map[string][]int {
	index := make(map[string][]int, len(names))
	for i, name := range names {
		key := fold(name)
		index[key] = append(index[key], i)
	}
	return index
}

// MatchAll is [Match], or with byPosition pairs them in order. It fails if a field that is not
// optional is left without a column.
func MatchAll(names []string, wanted []Field, byPosition bool) (matches []int, err error) {
	if byPosition {
		matches = slices.Repeat([]int{-1}, len(names))
		for i := range min(len(names), len(wanted)) {
			matches[i] = i
		}
	} else if matches, err = Match(names, wanted); err != nil {
		return nil, err
	}
	for j, field := range wanted {
		if field.Optional || slices.Contains(matches, j) {
			continue
		}
		remedy := `name its column with a tag such as avro:"name", or make it a pointer if files may lack it`
		if byPosition {
			remedy = fmt.Sprintf("by position it is column %d", j+1)
		} else if len(names) > 0 && names[0] == "_col0" {
			remedy = fmt.Sprintf("set %s=true to match the columns in order", setting.ByPosition)
		}
		return nil, fmt.Errorf("there is no column for field %q%s: %s", field.Name, ListNames(names), remedy)
	}
	return matches, nil
}

// ListNames continues a message about a missing field with those that there are.
func ListNames(names []string) string {
	const most = 30
	if len(names) == 0 {
		return ""
	}
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, fmt.Sprintf("%q", name))
	}
	if len(names) > most {
		quoted = append(quoted, "...")
	}
	return " (it has " + strings.Join(quoted, ", ") + ")"
}

// Select returns the part of a file's type that want reads: the same tree, in the file's order and
// under its names, without the fields of structs that are not needed. Types that do not fit are
// kept whole, for the decoder to explain. Only the top level is ever matched by position.
func Select(file, want *Type, byPosition bool) (*Type, error) {
	if want == nil || want.Kind != file.Kind || file.Kind == Union {
		return file, nil
	}
	matches := []int{0, 1}
	if file.Kind == Struct {
		var err error
		if matches, err = MatchAll(file.Names(), want.Fields, byPosition); err != nil {
			return nil, err
		}
	}
	selected := *file
	selected.Fields = nil
	for i, field := range file.Fields {
		if matches[i] < 0 {
			continue
		}
		var err error
		if field.Type, err = Select(field.Type, want.Fields[matches[i]].Type, false); err != nil {
			if file.Kind == Struct {
				err = fmt.Errorf("in column %q: %w", field.Name, err)
			}
			return nil, err
		}
		selected.Fields = append(selected.Fields, field)
	}
	return &selected, nil
}

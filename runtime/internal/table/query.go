package table

import (
	"fmt"
	"slices"
	"strings"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/internal/wire/protocol"
)

// A Query says which rows and columns of a file are needed, whatever its format.
type Query struct {
	protocol.Rows
	// Folders is how many folders lie between the input path and the file. Whole rows gain a column
	// for each that is a partition, whereas a struct may ask for any on the file's path.
	Folders int
	// AsStored is for looking at a file: nothing is refused for what it means, and no date is moved.
	AsStored bool
}

// A plan is a Query under a job's settings.
type plan struct {
	Query
	byPosition, skips, rawFiles bool
	timestamps                  string
	// fields are the mapper's, followed by those that only a bound needs.
	fields []column.Field
	own    int
	bounds []bound
}

// A bound has its parameters filled in, and knows its field among those of the plan.
type bound struct {
	column.Bound
	field int
}

func (q Query) plan(settings formats.Settings) (*plan, error) {
	read := setting.NewReader(settings)
	p := &plan{
		Query: q, byPosition: setting.ByPosition.From(read), skips: setting.Skipping.From(read),
		rawFiles: setting.RawTableFiles.From(read), timestamps: setting.Timestamps.From(read),
	}
	if q.Want != nil {
		p.fields, p.own = slices.Clone(q.Want.Fields), len(q.Want.Fields)
	}
	for _, b := range q.Bounds {
		b.Values = slices.Clone(b.Values)
		for i, value := range b.Values {
			if text, given := settings[value.Setting]; given && value.Setting != "" {
				b.Values[i].Text = text
			}
		}
		field, err := p.fieldOf(b)
		read.Note(err)
		p.bounds = append(p.bounds, bound{b, field})
	}
	return p, read.Err()
}

// fieldOf returns the index of the field that a bound names, and adds one if need be.
func (p *plan) fieldOf(b column.Bound) (int, error) {
	field := column.Field{Name: b.Column, Loose: true, Type: &column.Type{Kind: column.String, Nullable: true}}
	matches, err := column.Match((&column.Type{Fields: p.fields}).Names(), []column.Field{field})
	if err != nil {
		return 0, fmt.Errorf("the bound on %q: %w", b.Column, err)
	}
	if i := slices.Index(matches, 0); i >= 0 {
		return i, nil
	}
	if i := slices.IndexFunc(p.fields, func(f column.Field) bool { return slices.Contains(f.Aliases, b.Column) }); i >= 0 {
		return i, nil
	}
	if len(b.Values) > 0 {
		field.Type.Kind = b.Values[0].Kind
	}
	p.fields = append(p.fields, field)
	return len(p.fields) - 1, nil
}

// A layout joins the columns of one file with the values of its folders.
type layout struct {
	*plan
	partitions []partition
	// folderOf gives the partition that can fill each field, or -1.
	folderOf []int
}

func (p *plan) layout(path string) (*layout, error) {
	l := &layout{plan: p, partitions: partitionsOf(path), folderOf: slices.Repeat([]int{-1}, len(p.fields))}
	names := make([]string, len(l.partitions))
	for i, folder := range l.partitions {
		names[i] = folder.name
	}
	matches, err := column.Match(names, p.fields)
	for i, field := range matches {
		if field >= 0 {
			l.folderOf[field] = i
		}
	}
	return l, err
}

// want returns the fields that a file must or may have, with their indexes in the plan. Those
// that a folder can fill are left out, or else made optional.
func (l *layout) want(withFolders bool) (want *column.Type, indexes []int) {
	want = &column.Type{Kind: column.Struct}
	for i, field := range l.fields {
		if l.folderOf[i] >= 0 && !withFolders {
			continue
		}
		field.Optional = field.Optional || l.folderOf[i] >= 0
		want.Fields, indexes = append(want.Fields, field), append(indexes, i)
	}
	return want, indexes
}

// wantOfText is the [Request.Want] for a file without types. A column that only a bound names is
// taken to hold times if the bound's text is one, since a file may spell those in any order.
func (l *layout) wantOfText() *column.Type {
	want, indexes := l.want(false)
	for _, b := range l.bounds {
		i := slices.Index(indexes, b.field)
		if i < 0 || b.field < l.own || len(b.Values) == 0 || !strings.Contains(b.Values[0].Text, "-") {
			continue
		}
		if _, err := parseTime(b.Values[0].Text); err == nil {
			want.Fields[i].Type = &column.Type{Kind: column.Timestamp, Nullable: true}
		}
	}
	return want
}

func (l *layout) positional() bool { return l.byPosition && l.Want != nil }

// A binding is the row that a file's columns and then its folders make.
type binding struct {
	fields []column.Field
	// constants hold the one value of each field after the file's own.
	constants []*column.Vector
	// shown lists the fields that the mapper gets.
	shown  []int
	filter filter
}

// bind finds the place of each of the plan's fields among the columns that are read.
func (l *layout) bind(read []column.Field) (*binding, error) {
	b := &binding{fields: slices.Clone(read)}
	want, indexes := l.want(!l.positional())
	matches, err := l.match((&column.Type{Fields: read}).Names(), want.Fields, indexes)
	if err != nil {
		return nil, err
	}
	places := slices.Repeat([]int{-1}, len(l.fields))
	for i, match := range matches {
		if match >= 0 {
			places[indexes[match]] = i
		}
		if match >= 0 && l.positional() {
			b.fields[i].Name = want.Fields[match].Name
		}
		if l.Want == nil || match >= 0 && indexes[match] < l.own {
			b.shown = append(b.shown, i)
		}
	}
	for _, folder := range l.wholeRowFolders(read) {
		_ = b.addConstant(column.Field{Name: folder.name}, folder, true) // Any text is a string.
	}
	for i, field := range l.fields {
		if places[i] >= 0 || l.folderOf[i] < 0 {
			continue
		}
		places[i] = len(b.fields)
		if err := b.addConstant(field, l.partitions[l.folderOf[i]], i < l.own); err != nil {
			return nil, err
		}
	}
	b.filter, err = l.filter(b.fields, places)
	return b, err
}

// match leaves a missing column of the mapper's for the decoder to report, but not one of a bound's.
func (l *layout) match(names []string, wanted []column.Field, indexes []int) ([]int, error) {
	lenient := slices.Clone(wanted)
	for i := range lenient {
		lenient[i].Optional = true
	}
	matches, err := column.MatchAll(names, lenient, l.positional())
	for i := 0; i < len(wanted) && err == nil; i++ {
		switch {
		case indexes[i] < l.own || l.folderOf[indexes[i]] >= 0:
		case l.positional():
			err = fmt.Errorf("the bound on %q must name a field of the struct, since columns are matched by position", wanted[i].Name)
		case !slices.Contains(matches, i):
			err = fmt.Errorf("there is no column for the bound on %q%s", wanted[i].Name, column.ListNames(names))
		}
	}
	return matches, err
}

// wholeRowFolders returns the partitions that a whole row gains.
func (l *layout) wholeRowFolders(read []column.Field) []partition {
	return slices.DeleteFunc(slices.Clone(l.partitions), func(folder partition) bool {
		return l.Want != nil || folder.height >= l.Folders ||
			slices.ContainsFunc(read, func(f column.Field) bool { return strings.EqualFold(f.Name, folder.name) })
	})
}

func (b *binding) addConstant(field column.Field, folder partition, shown bool) error {
	t, v, err := folder.as(field.Type)
	if err != nil {
		return fmt.Errorf("the folder %s does not fit field %q: %w; a string takes any value", folder.written, field.Name, err)
	}
	if shown {
		b.shown = append(b.shown, len(b.fields))
	}
	b.fields = append(b.fields, column.Field{Name: field.Name, Type: t, Optional: field.HasDefault})
	b.constants = append(b.constants, v)
	return nil
}

// row returns the Struct that the mapper gets.
func (b *binding) row() *column.Type {
	row := &column.Type{Kind: column.Struct}
	for _, i := range b.shown {
		row.Fields = append(row.Fields, b.fields[i])
	}
	return row
}

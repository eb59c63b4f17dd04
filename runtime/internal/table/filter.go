package table

import (
	"context"
	"slices"
	"strings"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/data/column"
)

// A filter applies a query's bounds to the columns of one file.
type filter struct {
	// none is set if the folders, or a column that is missing, put every row outside.
	none       bool
	conditions []*condition
	// places holds the column of each condition.
	places []int
}

// filter binds the bounds, given the place of each of the plan's fields among the columns.
func (l *layout) filter(columns []column.Field, places []int) (filter, error) {
	f := filter{none: l.outside()}
	for _, b := range l.bounds {
		field, place := l.fields[b.field], places[b.field]
		missing, err := newCondition(b.Bound, field, &column.Type{Kind: column.Null})
		if place < 0 {
			if err != nil {
				return f, err
			}
			f.none = f.none || !missing.keepsNulls
			continue
		}
		keepsNulls := err == nil && missing.keepsNulls && columns[place].Optional
		c, err := newCondition(b.Bound, field, columns[place].Type)
		if err != nil {
			return f, err
		}
		c.keepsNulls = keepsNulls
		f.conditions, f.places = append(f.conditions, c), append(f.places, place)
	}
	return f, nil
}

// keep removes the rows that are outside the bounds.
func (f filter) keep(columns []*column.Vector, rows []uint32) (_ []uint32, err error) {
	if f.none {
		return rows[:0], nil
	}
	for i := 0; i < len(f.conditions) && err == nil; i++ {
		rows, err = f.conditions[i].keep(columns[f.places[i]], rows)
	}
	return rows, err
}

// excludes serves [Request.Excludes].
func (f filter) excludes(statistics []column.Statistics) bool {
	for i, c := range f.conditions {
		if f.places[i] < len(statistics) && c.excludes(statistics[f.places[i]]) {
			return true
		}
	}
	return f.none
}

// A Pruner is a file system on which the partitions that lie outside a query's bounds are not listed.
type Pruner struct {
	formats.FileSystem
	plan *plan
	// depth is that of the input path, which must still be found.
	depth int
}

// Pruner returns the file system on which to list an input path.
func (q Query) Pruner(in formats.Input, pattern string) (Pruner, error) {
	p, err := q.plan(in.Settings)
	return Pruner{FileSystem: in.FS, plan: p, depth: strings.Count(pattern, "/")}, err
}

// List leaves out the folders that hold nothing within the bounds.
func (p Pruner) List(ctx context.Context, dir string) ([]formats.FileInfo, error) {
	children, err := p.FileSystem.List(ctx, dir)
	return slices.DeleteFunc(children, func(child formats.FileInfo) bool {
		return child.IsDir && p.Folders(child.Path) >= 0 && p.Skips(child.Path+"/file")
	}), err
}

// Skips reports whether a file need not be read, by the names of its folders.
func (p Pruner) Skips(path string) bool {
	if !p.plan.skips || len(p.plan.bounds) == 0 {
		return false
	}
	l, err := p.plan.layout(path)
	return err == nil && l.outside()
}

// Folders returns how many folders lie between the input path and a file, or -1 if it is that path.
func (p Pruner) Folders(path string) int { return strings.Count(path, "/") - p.depth - 1 }

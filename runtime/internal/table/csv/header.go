package csv

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/runtime/internal/table"
	"github.com/howdah/howdah/runtime/internal/table/textin"
)

const (
	// maxTitles is how many rows may stand above the header, and layoutRows how many show the layout.
	maxTitles, layoutRows = 20, 100
	// separators are those that a file may have without a setting. The last is Hive's.
	separators = ",\t;|\x01"
)

// A layout is one way to take a file's head as a table.
type layout struct {
	dialect
	names []string
	// first is the offset of the first row.
	first int64
	// hasRows says that the head holds a whole one. If not, what seems the header may be a title.
	hasRows bool
	// spare is how many empty cells may end a row.
	spare int
	// isPadded says that spaces surround each separator of the header, so that those of cells are no text.
	isPadded bool
	// mayBeOneColumn says that the title could as well head one column, whose text holds the separator.
	mayBeOneColumn bool

	// matches counts the wanted fields that have a column, and regular the rows of the usual width.
	matches, regular int
}

type headRow struct {
	cells []string
	end   int
	// tight counts the separators that have no space beside them.
	tight int
}

func (r headRow) filled() (n int) {
	for _, cell := range r.cells {
		n += min(1, len(cell))
	}
	return n
}

// number matches numbers, and dates and times that are spelled in digits.
var number = regexp.MustCompile(`^[-+]?\d[-\d.,/: ]*$`)

func (r headRow) hasNumber() bool { return slices.ContainsFunc(r.cells, number.MatchString) }

// eachRow visits the whole rows of a window that are not empty, until visit returns false.
func (d dialect) eachRow(w *textin.Window, visit func(s *scanner, end int) bool) {
	s := &scanner{dialect: d}
	s.reset(w.Text)
	for at := 0; at < len(w.Text); at++ {
		if at = s.scan(at); s.openQuote >= 0 || at == len(w.Text) && !w.AtEnd || !s.isBlank(0) && !visit(s, at) {
			return
		}
	}
}

var separatorLine = regexp.MustCompile(`^"?[sS][eE][pP]=([^\r\n" ])"?[\r\n]`)

// findLayout tries each separator that the file could have. It returns nil if the head has no whole row.
func findLayout(head textin.Window, d dialect, request table.Request) (*layout, error) {
	candidates := []byte(separators)
	if line := separatorLine.FindSubmatch(head.Text); line != nil { // As Excel takes it.
		candidates = line[1][:1]
		head.Advance(len(line[0]))
	}
	if d.separator != 0 {
		candidates = []byte{d.separator}
	}
	var layouts []*layout
	for _, d.separator = range candidates {
		if l := d.layout(&head, request); l != nil {
			layouts = append(layouts, l)
		}
	}
	better := func(a, b *layout) int {
		return cmp.Or(b.matches-a.matches, min(2, len(b.names))-min(2, len(a.names)), b.regular-a.regular)
	}
	slices.SortStableFunc(layouts, better)
	switch {
	case len(layouts) == 0:
		return nil, nil
	case len(layouts) > 1 && better(layouts[0], layouts[1]) == 0 && len(layouts[0].names) > 1 && (layouts[0].matches == 0 || request.ByPosition):
		return nil, fmt.Errorf("its cells could be separated by %q or by %q: set %s", layouts[0].separator, layouts[1].separator, setting.CSVSeparator)
	case len(layouts) > 1 && layouts[0].matches == 0 && layouts[0].mayBeOneColumn:
		return nil, fmt.Errorf("its first row could be a title above cells separated by %q, or the header of one column: set %s to that or to a comma",
			layouts[0].separator, setting.CSVSeparator)
	}
	return layouts[0], nil
}

func (d dialect) layout(head *textin.Window, request table.Request) *layout {
	var rows []headRow
	widths, usual := map[int]int{}, 0
	d.eachRow(head, func(s *scanner, end int) bool {
		row := headRow{end: end}
		for i := range s.cells() {
			cell, _ := s.cell(i)
			if at := s.edges[i]; i > 0 && (at == 0 || s.text[at-1] != ' ') && !bytes.HasPrefix(s.text[at+1:], []byte(" ")) {
				row.tight++
			}
			row.cells = append(row.cells, string(bytes.TrimSpace(cell)))
		}
		if widths[s.cells()]++; cmp.Or(widths[s.cells()]-widths[usual], s.cells()-usual) > 0 {
			usual = s.cells()
		}
		rows = append(rows, row)
		return len(rows) < layoutRows
	})
	if len(rows) == 0 {
		return nil
	}
	l := &layout{dialect: d, first: head.Offset, names: make([]string, usual), regular: widths[usual]}
	header := 0
	if !request.ByPosition {
		header = findHeader(rows, usual, request.Want)
	}
	l.isPadded = len(rows[header].cells) > 1 && rows[header].tight == 0
	l.mayBeOneColumn = header == 1 && len(rows[0].cells) == 1 && d.separator != ',' && !slices.ContainsFunc(rows, headRow.hasNumber)
	if !request.ByPosition {
		l.names, l.first, l.matches = rows[header].cells, head.Offset+int64(rows[header].end), countMatches(rows[header], request.Want)
		rows = rows[header+1:]
	} else if request.Want != nil && usual >= len(request.Want.Fields) {
		l.matches = 1
	}
	l.hasRows = len(rows) > 0
	width := max(len(l.names), usual)
	isUsed := func(r headRow) bool { return len(r.cells) >= len(l.names) && r.cells[len(l.names)-1] != "" }
	for !request.ByPosition && len(l.names) > 1 && l.names[len(l.names)-1] == "" && !slices.ContainsFunc(rows, isUsed) {
		l.names = l.names[:len(l.names)-1]
	}
	if l.spare = width - len(l.names); !request.ByPosition && len(rows) < 2 {
		l.spare = min(l.spare, 1)
	}
	for i, name := range l.names {
		l.names[i] = cmp.Or(name, "_col"+strconv.Itoa(i))
	}
	return l
}

func countMatches(row headRow, want *column.Type) (n int) {
	if want == nil {
		return 0
	}
	matches, err := column.Match(row.cells, loosened(want.Fields))
	if err != nil { // It is a header, whose fault the caller reports.
		return len(want.Fields)
	}
	for _, field := range matches {
		n += min(1, field+1)
	}
	return n
}

// loosened lets every name match without regard to case and spaces, as people type headers.
func loosened(fields []column.Field) []column.Field {
	fields = slices.Clone(fields)
	for i := range fields {
		fields[i].Loose = true
	}
	return fields
}

// findHeader passes over titles. Where names are wanted, those are the rows above the one with
// most of them, provided that they are less full. Otherwise they are the first rows that fill at
// most half as much as the fullest, provided that what follows them does not look like data.
func findHeader(rows []headRow, usual int, want *column.Type) int {
	width := min(usual, slices.MaxFunc(rows, func(a, b headRow) int { return a.filled() - b.filled() }).filled())
	isTitle := func(row headRow) bool {
		return row.cells[0] != "" && 2*row.filled() <= width || strings.HasPrefix(row.cells[0], "#") && len(row.cells) != usual
	}
	rows = rows[:min(len(rows), maxTitles+1)]
	best, most, fullest := 0, 0, 0
	for i, row := range rows {
		n := countMatches(row, want)
		if n > most && (row.filled() > fullest || row.filled() == 1 && fullest == 1) ||
			n > 0 && n == most && row.filled() > fullest && isTitle(rows[best]) && !row.hasNumber() {
			best, most = i, n
		}
		fullest = max(fullest, row.filled())
	}
	if most > 0 {
		return best
	}
	// Columns may be named by years, but hardly the first. A row as wide as the rest needs better proof to be a title.
	header := slices.IndexFunc(rows, func(row headRow) bool { return !isTitle(row) })
	if header < 0 || number.MatchString(rows[header].cells[0]) || len(rows[0].cells) == usual && rows[header].hasNumber() {
		return 0
	}
	return header
}

package plan

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/warn"
	"github.com/howdah/howdah/runtime/internal/engine/jobsplit"
	"github.com/howdah/howdah/runtime/internal/store/commit"
	"github.com/howdah/howdah/runtime/internal/store/scheme"
)

// Print checks the job as Prepare does, and describes its steps. It only reads.
func (p *Plan) Print(ctx context.Context, w io.Writer) error {
	if err := p.check(ctx); err != nil {
		return err
	}
	if _, err := p.FS.Stat(ctx, p.Output); err == nil && p.Mode == commit.Create {
		warn.Printf(ctx, "%s already exists, so a run would be refused", p.Output)
	}
	if err := p.previewResume(ctx); err != nil {
		return err
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, s := range p.steps {
		if err := s.print(ctx, table); err != nil {
			return err
		}
	}
	_ = table.Flush() // A strings.Builder cannot fail.
	_, err := io.WriteString(w, text.String())
	return err
}

func (p *Plan) previewResume(ctx context.Context) error {
	if !p.resumes() || len(p.steps) == 1 {
		return nil
	}
	area, err := scheme.StepsArea(ctx, p.Settings, p.target())
	if err != nil {
		return err
	}
	run, err := area.Resumable(ctx)
	if err != nil || run == "" {
		return err
	}
	if err := p.findOrigins(ctx); err != nil {
		return err
	}
	return p.reuse(ctx, run)
}

func (s *step) print(ctx context.Context, table io.Writer) error {
	if s.reused {
		fmt.Fprintf(table, "Step %d is reused from %s\n", s.number+1, s.record.Status.ID)
		return nil
	}
	isSized := !slices.ContainsFunc(s.Needs(), func(number int) bool { return !s.plan.steps[number].reused })
	maps, reducers := "known once its input is written", "auto"
	if isSized {
		if err := s.surveyEarlierSteps(ctx); err != nil {
			return err
		}
		if err := s.chooseReducers(ctx); err != nil {
			return err
		}
		planned, err := s.planMaps(ctx, s.plan.Executor)
		if err != nil {
			return err
		}
		maps = humanize.Comma(int64(len(planned)))
	}
	switch {
	case s.FixesReducers:
		reducers = fmt.Sprintf("%d, fixed by the job", s.reducers)
	case !s.choosesReducers():
		reducers = strconv.Itoa(s.reducers)
	case isSized:
		reducers = fmt.Sprintf("%d, by auto", s.reducers)
	}

	fmt.Fprintf(table, "Step %d\n", s.number+1)
	row := func(name, text string) {
		if text != "" {
			fmt.Fprintf(table, "  %s\t%s\n", name, strings.ReplaceAll(text, "\n\t", " at ")) // So a function comes with its place.
		}
	}
	for i, input := range s.Inputs {
		if input.Preloaded {
			row("looks up", s.describeInput(i, isSized))
			continue
		}
		row("reads", s.describeInput(i, isSized))
		if !s.plan.IsIdentity {
			row("  mapper", input.Mapper)
		}
	}
	row("maps", maps)
	if row("reducers", reducers); s.reducers > 0 {
		row("  reducer", s.Reducer)
	}
	row("writes", s.describeOutput())
	var named []string
	for _, output := range s.Outputs {
		named = append(named, output.Name)
	}
	row("named outputs", strings.Join(named, ", "))
	return nil
}

func (s *step) describeInput(index int, isSized bool) string {
	input := s.Inputs[index]
	source := fmt.Sprint("step ", input.Step)
	switch {
	case input.Step > 0 && !isSized:
		return source
	case input.Step == 0:
		var paths []string
		for _, path := range s.plan.Paths(input.Name) {
			paths = append(paths, quoteIfOdd(path))
		}
		source = strings.TrimPrefix(input.Name+"=", "=") + strings.Join(paths, " ")
	}
	var all jobsplit.Map
	var kinds []string
	for _, file := range s.files[index] {
		all.Splits = append(all.Splits, file.Splits...)
		if file.Size > 0 && !slices.Contains(kinds, file.Format) {
			kinds = append(kinds, file.Format)
		}
	}
	return fmt.Sprintf("%s: %s (%s), %s, %s", source, english.Plural(len(s.files[index]), "file", ""), cmp.Or(strings.Join(kinds, ", "), "empty"),
		humanize.IBytes(uint64(max(0, all.Length()))), english.Plural(len(all.Splits), "split", ""))
}

func (s *step) describeOutput() string {
	if s.isLast {
		return fmt.Sprintf("%s (%s)", quoteIfOdd(s.plan.Output), setting.OutputFormat.Get(s.conf.Settings()))
	}
	var readers []string
	for _, other := range s.plan.steps {
		if slices.Contains(other.Needs(), s.number) {
			readers = append(readers, strconv.Itoa(other.number+1))
		}
	}
	return fmt.Sprintf("for %s %s", english.PluralWord(len(readers), "step", ""), english.WordSeries(readers, "and"))
}

// quoteIfOdd keeps a path from breaking its line, or passing for two.
func quoteIfOdd(path string) string {
	if quoted := strconv.Quote(path); len(quoted) != len(path)+2 || strings.Contains(path, " ") {
		return quoted
	}
	return path
}

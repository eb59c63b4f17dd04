package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"golang.org/x/term"

	"github.com/howdah/howdah/runtime/job"
)

// plainInterval is the least time between progress lines that cannot be redrawn.
const plainInterval = 2 * time.Second

// A terminal is standard error, shared by the progress bars and all that a job prints.
type terminal struct {
	mutex       sync.Mutex
	file        *os.File
	interactive bool
	// drawn says that the bars are on the last line. midLine says that unfinished text is.
	drawn, midLine bool

	// steps holds the latest progress of each that has begun.
	steps     []job.Progress
	lastPlain string
	lastTime  time.Time
}

func newTerminal(file *os.File) *terminal {
	return &terminal{file: file, interactive: term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"}
}

func (t *terminal) Write(p []byte) (int, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return len(p), t.print(string(p))
}

func (t *terminal) print(text string) error {
	if text == "" {
		return nil
	}
	t.erase()
	t.midLine = !strings.HasSuffix(text, "\n")
	if t.interactive {
		text = printable(text)
	}
	_, err := t.file.WriteString(text)
	return err
}

func (t *terminal) erase() {
	if t.drawn {
		fmt.Fprint(t.file, "\r\x1b[K")
		t.drawn = false
	}
}

// clear leaves the cursor at the start of an empty line.
func (t *terminal) clear() {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.startLine()
}

func (t *terminal) startLine() {
	if t.erase(); t.midLine {
		_ = t.print("\n")
	}
}

func (t *terminal) showProgress(p job.Progress) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	line := func(text string) {
		t.startLine()
		_ = t.print(text + "\n") // Progress is not worth failing a job for.
	}
	at := slices.IndexFunc(t.steps, func(step job.Progress) bool { return step.ID == p.ID })
	if at < 0 {
		step := ""
		if p.Steps > 1 {
			step = fmt.Sprintf(", step %d of %d", p.Step, p.Steps)
		}
		line(fmt.Sprintf("Running %s%s: %s, %s", p.ID, step, plural(int64(p.Maps), "map"), plural(int64(p.Reduces), "reduce")))
		at, t.steps, t.lastTime = len(t.steps), append(t.steps, job.Progress{}), time.Now()
	}
	if p.TrackingURL != "" && t.steps[at].TrackingURL == "" {
		line("Follow it at " + printable(p.TrackingURL))
	}
	p.TrackingURL = cmp.Or(p.TrackingURL, t.steps[at].TrackingURL)
	t.steps[at] = p

	running := slices.DeleteFunc(slices.Clone(t.steps), func(step job.Progress) bool { return step.ID != p.ID && step.Map == 1 && step.Reduce == 1 })
	switch text := describeProgress(running); {
	case t.interactive && len(running) == 1:
		t.draw(bars(p, t.columns()))
	case t.interactive:
		t.draw(text[:min(len(text), t.columns()-1)])
	case text != t.lastPlain && time.Since(t.lastTime) >= plainInterval:
		line(text)
		t.lastPlain, t.lastTime = text, time.Now()
	}
}

func describeProgress(running []job.Progress) string {
	texts := make([]string, len(running))
	for i, p := range running {
		if texts[i] = fmt.Sprintf("map %d%%", percent(p.Map)); p.Reduces > 0 {
			texts[i] += fmt.Sprintf("  reduce %d%%", percent(p.Reduce))
		}
		if len(running) > 1 {
			texts[i] += fmt.Sprintf(" (step %d)", p.Step)
		}
	}
	return strings.Join(texts, ", ")
}

func (t *terminal) columns() int {
	columns, _, err := term.GetSize(int(t.file.Fd()))
	if err != nil || columns == 0 {
		return 80
	}
	return columns
}

// draw shows a line that the next output erases.
func (t *terminal) draw(text string) {
	t.startLine()
	fmt.Fprint(t.file, text)
	t.drawn = true
}

func bars(p job.Progress, columns int) string {
	const labels = len("map  100%  reduce  100% ")
	width := min(30, max(0, (columns-labels)/2))
	bar := func(name string, done float32) string {
		full := percent(done) * width / 100
		return fmt.Sprintf("%s %s%s %3d%%", name, strings.Repeat("█", full), strings.Repeat("░", width-full), percent(done))
	}
	if p.Reduces == 0 {
		return bar("map", p.Map)
	}
	return bar("map", p.Map) + "  " + bar("reduce", p.Reduce)
}

func percent(share float32) int { return min(100, max(0, int(100*share))) }

// printable spells out the control characters in text from users or their data, other than line
// feeds and tabs, so that it cannot drive the terminal.
func printable(text string) string { return escapeControls(text, "\n\t") }

// oneLine is like printable, for a field in a line of tab-separated ones.
func oneLine(text string) string { return escapeControls(text, "") }

func escapeControls(text, allowed string) string {
	var escaped strings.Builder
	for {
		at := strings.IndexFunc(text, func(r rune) bool { return unicode.IsControl(r) && !strings.ContainsRune(allowed, r) })
		if at < 0 {
			return escaped.String() + text
		}
		control := []rune(text[at:min(len(text), at+2)])[0]
		escaped.WriteString(text[:at] + strings.Trim(strconv.QuoteRune(control), "'"))
		text = text[at+len(string(control)):]
	}
}

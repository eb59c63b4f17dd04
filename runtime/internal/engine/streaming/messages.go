package streaming

import (
	"bytes"
	"strconv"
	"strings"
	"sync"
)

// How much of a program's standard error a failure shows.
const (
	tailBytes = 4 << 10
	tailLines = 30
)

// messages takes a program's standard error: counters and statuses, and text for the log.
type messages struct {
	task   *task
	prefix []byte
	// midLine says that the next bytes continue a long line.
	midLine bool
	text    []byte

	mutex  sync.Mutex
	recent []byte
}

func (m *messages) take(block []byte) error {
	m.text = m.text[:0]
	for line := range bytes.Lines(block) {
		if order, isOrder := bytes.CutPrefix(line, m.prefix); m.midLine || !isOrder || !m.obey(order) {
			m.text = append(m.text, line...)
		}
		m.midLine = false
	}
	m.log(m.text)
	return nil
}

// takePart takes the start, or some more, of a line that is too long to hold.
func (m *messages) takePart(part []byte) error {
	m.midLine = true
	m.log(part)
	return nil
}

// obey reports false for a line that it cannot read.
func (m *messages) obey(order []byte) bool {
	if status, isStatus := bytes.CutPrefix(order, []byte("status:")); isStatus {
		m.task.report.setStatus(string(bytes.TrimSpace(status)))
		return true
	}
	counter, isCounter := bytes.CutPrefix(order, []byte("counter:"))
	counter = bytes.TrimRight(bytes.TrimSpace(counter), ",")
	if !isCounter || bytes.Count(counter, []byte(",")) != 2 {
		return false
	}
	last := bytes.LastIndexByte(counter, ',')
	amount, err := strconv.ParseInt(string(counter[last+1:]), 10, 64)
	if err == nil && !m.task.isMute {
		m.task.report.add(counter[:last], amount)
	}
	return err == nil
}

func (m *messages) log(text []byte) {
	if m.task.beat(); len(text) == 0 {
		return
	}
	_, _ = m.task.log.Write(text) // A log that cannot be written must not harm the job.
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.recent = append(m.recent, text[max(0, len(text)-tailBytes):]...)
	m.recent = append(m.recent[:0], m.recent[max(0, len(m.recent)-tailBytes):]...)
}

// tail returns the last lines under a heading, or "" if there are none.
func (m *messages) tail() string {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	text := strings.TrimRight(strings.ToValidUTF8(string(m.recent), "\uFFFD"), "\n")
	if text == "" {
		return ""
	}
	lines := strings.Split(text, "\n")
	return "The end of its standard error:\n  " + strings.Join(lines[max(0, len(lines)-tailLines):], "\n  ")
}

package yarn

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/hadoop/ids"
	"github.com/howdah/howdah/runtime/internal/hadoop/yarnrpc"
)

// LogChoice says whose logs are wanted. Its zero value is every task attempt.
type LogChoice struct {
	// Attempt picks one attempt, and Failed all that failed.
	Attempt *ids.Attempt
	Failed  bool
	// Master picks the ApplicationMasters instead.
	Master bool
}

type logSource struct {
	title     string
	container yarnrpc.Container
	files     []string
	// mayBeEmpty says that the container may never have started, as when a speculative attempt is killed.
	mayBeEmpty bool
}

// launchLog has what went wrong before a container's program started. There is then no other log.
const launchLog = "prelaunch.err"

var errNoLog = errors.New("it no longer has the log")

// WriteLogs writes each chosen log that is not empty under a heading. A log that cannot be had
// does not stop the others.
func (j *Job) WriteLogs(ctx context.Context, out io.Writer, choice LogChoice) error {
	w, err := j.watch()
	if err != nil {
		return err
	}
	defer w.close()
	if _, err := w.look(ctx); err != nil {
		return err
	}
	if w.source == nil && w.report.State > yarnrpc.Finished {
		w.askHistory(ctx)
	}
	web, err := w.newWebClient(30*time.Second, w.usesHTTPS(setting.NodeWebPolicy) || w.usesHTTPS(setting.HistoryWebPolicy))
	switch {
	case err != nil:
		return err
	case w.source == nil && choice.Master:
		return w.writeSilentMasters(ctx, web, out)
	case w.source == nil:
		return fmt.Errorf("cannot find the containers of %s: %w; see --master, or %s", w.id, w.sourceErr, w.logAdvice())
	}
	sources, err := w.logSources(ctx, choice)
	if err != nil {
		return err
	}
	return w.copyLogs(ctx, web, out, sources)
}

func (w *watcher) logAdvice() string {
	return "try: yarn logs -applicationId " + yarnrpc.ApplicationName(w.id)
}

// copyLogs does not miss the files that a container never came to write.
func (w *watcher) copyLogs(ctx context.Context, web webClient, out io.Writer, sources []logSource) error {
	var failures []error
	for _, source := range sources {
		var absent []error
		for _, file := range source.files {
			err := w.copyLog(ctx, web, out, source, file)
			if err == nil {
				continue
			}
			if err = fmt.Errorf("%s of %s: %w", file, source.title, err); errors.Is(err, errWebNotFound) || errors.Is(err, errNoLog) {
				absent = append(absent, err)
			} else {
				failures = append(failures, err)
			}
		}
		if len(absent) == len(source.files) && !source.mayBeEmpty {
			failures = append(failures, absent...)
		}
	}
	if len(failures) > 0 {
		return fmt.Errorf("%d logs could not be read, first the %w; %s", len(failures), failures[0], w.logAdvice())
	}
	return nil
}

func (w *watcher) logSources(ctx context.Context, choice LogChoice) (sources []logSource, err error) {
	if choice.Master {
		for i, master := range w.job.Masters {
			sources = append(sources, masterLogSource(i+1, master.Container()))
		}
		return sources, nil
	}
	attempts, err := w.attempts(ctx, choice.Failed)
	if err != nil {
		return nil, err
	}
	if choice.Attempt != nil {
		chosen, ok := attempts[*choice.Attempt]
		if !ok {
			return nil, fmt.Errorf("%s has no such attempt as %s", w.id, choice.Attempt)
		}
		attempts = map[ids.Attempt]attemptFate{*choice.Attempt: chosen}
	}
	for _, attempt := range slices.SortedFunc(maps.Keys(attempts), func(a, b ids.Attempt) int { return strings.Compare(a.String(), b.String()) }) {
		report, err := w.source.Attempt(ctx, attempt)
		if err != nil {
			return nil, err
		}
		source := logSource{attempt.String(), report.Container, []string{"stdout", "stderr"}, attempts[attempt] == unfinished}
		if attempts[attempt] == failedAttempt {
			source.files = append(source.files, launchLog)
		}
		if report.Container.Name != "" {
			sources = append(sources, source)
		}
	}
	return sources, nil
}

// An attemptFate says which logs to expect.
type attemptFate int

const (
	unfinished attemptFate = iota // It runs, or was killed.
	succeededAttempt
	failedAttempt
)

// attempts finds the attempts that have been given a container.
func (w *watcher) attempts(ctx context.Context, onlyFailed bool) (map[ids.Attempt]attemptFate, error) {
	attempts := map[ids.Attempt]attemptFate{}
	for _, isMap := range []bool{true, false} {
		if onlyFailed || w.job.State > yarnrpc.JobRunning {
			break
		}
		tasks, err := w.source.Tasks(ctx, isMap)
		if err != nil {
			return nil, err
		}
		for _, task := range tasks {
			for _, attempt := range task.Running {
				attempts[attempt] = unfinished
			}
		}
	}
	endings, err := w.source.Endings(ctx)
	for _, ending := range endings {
		switch {
		case ending.Failed:
			attempts[ending.Attempt] = failedAttempt
		case onlyFailed:
		case ending.Killed:
			attempts[ending.Attempt] = unfinished
		default:
			attempts[ending.Attempt] = succeededAttempt
		}
	}
	return attempts, err
}

// copyLog asks the container's node, and then the history server, which has the log once it has
// been aggregated.
func (w *watcher) copyLog(ctx context.Context, web webClient, out io.Writer, source logSource, file string) error {
	open := func(site url.URL, path string) (io.ReadCloser, int64, error) {
		body, err := web.get(ctx, site, path, "text/plain", url.Values{})
		if err != nil {
			return nil, 0, err
		}
		r := bufio.NewReader(body)
		length, err := readLogHeader(r)
		if err != nil {
			body.Close()
			return nil, 0, fmt.Errorf("%s: %w", site.Host, err)
		}
		return struct {
			io.Reader
			io.Closer
		}{r, body}, length, nil
	}
	log, length, err := open(w.nodeSite(source.container.WebAddress), "/ws/v1/node/containers/"+source.container.Name+"/logs/"+file)
	if err != nil && (w.job.State > yarnrpc.JobRunning || w.report.State > yarnrpc.Running) {
		var historyErr error
		if log, length, historyErr = open(w.historySite(), "/ws/v1/history/containerlogs/"+source.container.Name+"/"+file); historyErr == nil {
			err = nil
		}
	}
	if err != nil {
		return err
	}
	defer log.Close()
	if length > 0 {
		fmt.Fprintf(out, "==> %s %s <==\n", source.title, file)
		_, err = io.CopyN(out, log, length)
		fmt.Fprintln(out)
	}
	return err
}

// readLogHeader passes the lines that Hadoop puts before a log, and returns the log's length.
func readLogHeader(r *bufio.Reader) (int64, error) {
	length := ""
	for {
		line, err := r.ReadSlice('\n')
		if err != nil {
			return 0, errNoLog
		}
		switch name, value, _ := strings.Cut(strings.TrimSpace(string(line)), ":"); name {
		case "LogLength":
			length = value
		case "LogContents":
			return strconv.ParseInt(strings.TrimSpace(length), 10, 64)
		}
	}
}

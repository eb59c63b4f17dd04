package yarn

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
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
}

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
	advice := "try: yarn logs -applicationId " + yarnrpc.ApplicationName(j.id)
	if w.source == nil && w.report.State > yarnrpc.Finished {
		w.askHistory(ctx)
	}
	if w.source == nil {
		return fmt.Errorf("cannot find the containers of %s: %w; %s", j.id, w.sourceErr, advice)
	}
	sources, err := w.logSources(ctx, choice)
	if err != nil {
		return err
	}
	web, err := w.newWebClient(30*time.Second, w.usesHTTPS(setting.NodeWebPolicy) || w.usesHTTPS(setting.HistoryWebPolicy))
	if err != nil {
		return err
	}
	var first error
	missing := 0
	for _, source := range sources {
		for _, file := range source.files {
			if err := w.copyLog(ctx, web, out, source, file); err != nil {
				first, missing = cmp.Or(first, fmt.Errorf("%s of %s: %w", file, source.title, err)), missing+1
			}
		}
	}
	if first != nil {
		return fmt.Errorf("%d logs could not be read, first the %w; %s", missing, first, advice)
	}
	return nil
}

func (w *watcher) logSources(ctx context.Context, choice LogChoice) (sources []logSource, err error) {
	if choice.Master {
		for i, master := range w.job.Masters {
			sources = append(sources, logSource{"ApplicationMaster " + strconv.Itoa(i+1), master.Container(), []string{"stdout", "stderr", "syslog"}})
		}
		return sources, nil
	}
	attempts, err := w.attempts(ctx, choice.Failed)
	if err != nil {
		return nil, err
	}
	if choice.Attempt != nil {
		if !slices.Contains(attempts, *choice.Attempt) {
			return nil, fmt.Errorf("%s has no such attempt as %s", w.id, choice.Attempt)
		}
		attempts = []ids.Attempt{*choice.Attempt}
	}
	for _, attempt := range attempts {
		report, err := w.source.Attempt(ctx, attempt)
		if err != nil {
			return nil, err
		}
		if report.Container.Name != "" {
			sources = append(sources, logSource{attempt.String(), report.Container, []string{"stdout", "stderr"}})
		}
	}
	return sources, nil
}

// attempts lists the attempts that have started, in order.
func (w *watcher) attempts(ctx context.Context, onlyFailed bool) (attempts []ids.Attempt, err error) {
	for _, isMap := range []bool{true, false} {
		if onlyFailed || w.job.State > yarnrpc.JobRunning {
			break
		}
		tasks, err := w.source.Tasks(ctx, isMap)
		if err != nil {
			return nil, err
		}
		for _, task := range tasks {
			attempts = append(attempts, task.Running...)
		}
	}
	endings, err := w.source.Endings(ctx)
	for _, ending := range endings {
		if ending.Failed || !onlyFailed {
			attempts = append(attempts, ending.Attempt)
		}
	}
	slices.SortFunc(attempts, func(a, b ids.Attempt) int { return strings.Compare(a.String(), b.String()) })
	return slices.Compact(attempts), err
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
	if err != nil && w.job.State > yarnrpc.JobRunning {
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
			return 0, errors.New("it no longer has the log")
		}
		switch name, value, _ := strings.Cut(strings.TrimSpace(string(line)), ":"); name {
		case "LogLength":
			length = value
		case "LogContents":
			return strconv.ParseInt(strings.TrimSpace(length), 10, 64)
		}
	}
}

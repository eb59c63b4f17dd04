package yarn

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/store/scheme"
)

const (
	commitAlgorithm = "mapreduce.fileoutputcommitter.algorithm.version"
	skipsCleanup    = "mapreduce.fileoutputcommitter.cleanup.skipped"
)

// describeOutput settles how the job commits, and returns what it will write.
func (s *submission) describeOutput() (*traces, error) {
	settings := s.Conf.Settings()
	marks, err := setting.MarkSuccess.Get(settings)
	if err != nil {
		return nil, err
	}
	t := s.newTraces(s.staging.path, s.id, record{
		Output: s.folders.output, Ticket: s.Ticket, IsEarlier: s.IsEarlier, OmitSuccess: !marks, MasterCommits: hasFirstHost(settings),
		Maps: len(s.Maps), Reduces: s.Reduces, ResourceManagers: s.Cluster.rm.Addresses, Staged: time.Now(),
	})
	t.isOwn = true
	if !s.Conf.IsFinal(skipsCleanup) { // The claim on a new output ends only with _temporary.
		s.Conf.Set(skipsCleanup, "false")
	}
	if t.MasterCommits {
		// A master that exits deletes what such tasks have committed, and its successor would count them as done.
		s.Conf.Unset(setting.JobNotes.Key)
		for key, value := range map[string]string{commitAlgorithm: "1", setting.MasterRecovers.Key: "false"} {
			if s.Conf.IsFinal(key) && strings.TrimSpace(settings[key]) != value {
				return nil, fmt.Errorf("the site marks %s final, but the howdah that %s names needs it to be %q: name a later one", key, setting.HostBinary, value)
			}
			s.Conf.Set(key, value)
		}
		return t, nil
	}
	// The tasks leave the master nothing to move, so either algorithm is right. Only 2 can be repeated.
	if !s.Conf.IsFinal(commitAlgorithm) {
		s.Conf.Set(commitAlgorithm, "2")
	}
	s.Conf.SetDefault(setting.HistoryFlush.Key, setting.HistoryFlush.Default)
	s.Conf.Set(setting.MapCount.Key, strconv.Itoa(len(s.Maps)))
	s.Conf.SetLiteral(setting.JobNotes.Key, t.notes.dir)
	return t, s.Conf.CheckLiteral(setting.JobNotes.Key)
}

// hasFirstHost reports whether the settings name a task host of release 1, which knows nothing of a
// job's notes. Builds from source carry no version, but each holds the names of its settings.
func hasFirstHost(settings formats.Settings) bool {
	binary, err := os.ReadFile(setting.HostBinary.Get(settings)) // Staging it reports any fault.
	return err == nil && !bytes.Contains(binary, []byte(setting.JobNotes.Key))
}

// setUp comes before the submission, so that whatever follows can be cleaned up.
func (t *traces) setUp(ctx context.Context) error {
	committer, err := scheme.Committer(t.job())
	if err == nil {
		err = t.notes.write(ctx, t.record)
	}
	if err != nil || t.MasterCommits {
		return err
	}
	return committer.SetupJob(ctx)
}

package yarn

import (
	"context"
	"maps"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/store"
	"github.com/howdah/howdah/runtime/internal/store/s3"
	"github.com/howdah/howdah/runtime/storage"
)

// decoyOutput is what the ApplicationMaster commits in the place of an output on S3, for which it may
// have no jars. It stays empty, and goes with the staging folder.
func (s *submission) decoyOutput() string { return storage.Join(s.folders.staging, "no-output") }

// addBuckets gives the tasks, and not their master, the way to each bucket that the job touches, and
// its real output. These settings travel in the job's credentials.
func (s *submission) addBuckets(ctx context.Context, forTasks formats.Settings) error {
	paths, err := s.touched(ctx)
	if err != nil {
		return err
	}
	seen := map[string]bool{}
	for _, path := range paths {
		root, _ := store.SplitRoot(path)
		if files, isS3 := store.Behind(s.fs, path).(*s3.FileSystem); isS3 && !seen[root] {
			seen[root] = true
			settings, err := files.TaskSettings(ctx, path)
			if err != nil {
				return err
			}
			maps.Copy(forTasks, settings)
		}
	}
	if s3.Has(s.folders.output) {
		forTasks[setting.OutputDir.Key] = s.folders.output
	}
	return nil
}

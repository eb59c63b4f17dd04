package container

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/engine/ifile"
	"github.com/howdah/howdah/runtime/internal/engine/shuffle"
	"github.com/howdah/howdah/runtime/internal/engine/sorter"
	"github.com/howdah/howdah/runtime/internal/hadoop/ids"
)

// nodeShuffle is the [task.Shuffle] that goes through the NodeManagers.
type nodeShuffle struct {
	attempt   ids.Attempt
	maps      int
	settings  formats.Settings
	secret    []byte
	master    shuffle.Master
	localDirs []string
	spillDirs []string
}

func (s nodeShuffle) Publish(ctx context.Context, spills []ifile.File, options sorter.Options) error {
	// On the first spill's disk, a single spill needs only a rename.
	dir := s.localDirs[0]
	for _, other := range s.localDirs {
		if strings.HasPrefix(spills[0].Path, other+"/") {
			dir = other
		}
	}
	path := shuffle.OutputPath(dir, s.attempt)
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	file, err := sorter.MergeSpills(ctx, spills, path, options)
	if err != nil {
		return err
	}
	return shuffle.Serve(file)
}

func (s nodeShuffle) Fetch(ctx context.Context, progress func(fetched, failed int)) ([][]ifile.Segment, error) {
	options, err := s.options()
	if err != nil {
		return nil, err
	}
	return shuffle.Fetch(ctx, s.master, options, progress)
}

func (s nodeShuffle) options() (options shuffle.Options, err error) {
	options = shuffle.Options{Reduce: s.attempt.Task, Maps: s.maps, Secret: s.secret, SpillDirs: s.spillDirs, LocalHost: os.Getenv("NM_HOST"), Log: os.Stderr}
	if options.Tuning, err = shuffle.ReadTuning(s.settings); err != nil {
		return options, err
	}
	if options.Memory, err = fetchMemory(s.settings); err != nil {
		return options, err
	}
	readLocal, err := setting.ReadLocalOutput.Get(s.settings)
	if err != nil {
		return options, err
	} else if readLocal {
		options.LocalDirs = s.localDirs
	}
	wantsTLS, err := shuffle.WantsTLS(s.settings)
	if err == nil && wantsTLS {
		options.TLS, err = shuffle.LoadTLSConfig(s.settings)
	}
	return options, err
}

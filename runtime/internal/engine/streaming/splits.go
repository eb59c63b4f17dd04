package streaming

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"math"
	"strconv"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/conf"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/content"
	"github.com/howdah/howdah/runtime/internal/engine/catalog"
	"github.com/howdah/howdah/runtime/internal/engine/jobsplit"
	"github.com/howdah/howdah/runtime/internal/engine/survey"
	"github.com/howdah/howdah/runtime/storage"
)

// InputFormat returns the catalog's name for the input format of a job that [Configure] has accepted.
func InputFormat(settings formats.Settings) string {
	return inputFormats[readInputClass(setting.NewReader(settings))]
}

// Recut gives surveyed files the splits of Hadoop's older API, which Streaming uses. Each is a run of
// the mapper, and without reducers a part file.
func Recut(ctx context.Context, c *conf.Configuration, files []survey.File) (err error) {
	settings := c.Settings()
	read := setting.NewReader(settings)
	class := readInputClass(read)
	// Hadoop's own defaults, for its local runner and for a cluster.
	wanted := int64(1)
	if setting.Framework.From(read) == "yarn" {
		wanted = 2
	}
	wanted = max(1, setting.Whole(setting.Maps.Key, wanted, 0, math.MaxInt32).From(read))
	var total int64
	for _, file := range files {
		total += file.Size
	}
	goal := min(max(1, total/wanted), setting.MaxSplitSize.From(read))
	lines, localBlock := setting.LinesPerMap.From(read), setting.LocalBlockSize.From(read)
	sized := maps.Clone(settings)
	for i := 0; i < len(files) && read.Err() == nil && err == nil; i++ {
		file, size := &files[i], goal
		if storage.IsLocal(file.Path) {
			size = min(size, localBlock)
		}
		switch {
		case class == textInput && file.Format == catalog.SequenceFile && file.Size > 0:
			err = fmt.Errorf("%s is a SequenceFile; give -inputformat %s", file.Path, sequenceAsTextInput)
		case class == nLineInput:
			file.Splits, err = cutByLines(ctx, *file, lines)
		case file.Format != catalog.Parquet && file.Format != catalog.ORC && size < file.Size:
			sized[setting.MaxSplitSize.Key] = strconv.FormatInt(size, 10)
			file.Splits, err = file.Split(ctx, sized)
		}
	}
	var splits int
	for _, file := range files {
		splits += len(file.Splits)
	}
	c.Set(setting.Maps.Key, strconv.Itoa(splits))
	return cmp.Or(read.Err(), err)
}

// cutByLines makes a split of every so many lines. Each starts on the ending before its first line.
func cutByLines(ctx context.Context, file survey.File, lines int64) (splits []jobsplit.Split, err error) {
	if file.Size == 0 {
		return nil, nil
	}
	head, err := content.Open(ctx, file.Surveyor.In.FS, file.Path, file.Size)
	if err != nil {
		return nil, err
	}
	if err := head.Close(); err != nil || !head.IsVerbatim() {
		return nil, cmp.Or(err, fmt.Errorf("%s cannot cut %s, which is compressed or not in UTF-8", nLineInput, file.Path))
	}
	split := file.Splits[0]
	split.Start, split.Length = 0, file.Size
	reader, err := file.Surveyor.Open(ctx, split)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	ending := int64(max(1, len(setting.LineDelimiter.Exact(file.Surveyor.In.Settings))))
	for number := int64(0); ; number++ {
		if _, _, err := reader.NextKeyValue(); err == io.EOF { //nolint:errorlint // A wrapped io.EOF is a failure.
			// Hadoop's is a byte short of the end, and tasks are numbered by length.
			split.Length = max(1, file.Size-split.Start-1)
			return append(splits, split), nil
		} else if err != nil {
			return nil, err
		}
		// No split can hold an empty first line alone, since a second one at 0 would read it again.
		if start := reader.Offset() - ending; number%lines == 0 && number > 0 && start > 0 {
			split.Length = start - split.Start
			splits, split.Start = append(splits, split), start
		}
	}
}

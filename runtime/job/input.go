package job

import (
	"context"
	"errors"
	"io"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/runtime/internal/engine/catalog"
	"github.com/howdah/howdah/runtime/internal/engine/jobsplit"
	"github.com/howdah/howdah/runtime/internal/engine/task"
	"github.com/howdah/howdah/serde"
)

// parallelFiles is how many files the submitter looks into at once, to hide HDFS's latency.
const parallelFiles = 16

// A surveyor lists and splits one of a step's inputs.
type surveyor struct {
	catalog catalog.Catalog
	in      formats.Input
	// index is the input's place in its step, and format the one asked for.
	index  int
	format string
}

// An inputFile is a file that has been looked into.
type inputFile struct {
	formats.FileInfo
	surveyor   surveyor
	format     string
	splits     []jobsplit.Split
	key, value serde.Encoding
}

// survey lists a qualified pattern, and splits each file and reads its header.
func (s surveyor) survey(ctx context.Context, pattern string) ([]inputFile, error) {
	if err := s.checkFormat(); err != nil {
		return nil, err
	}
	listed, err := formats.List(ctx, s.in.FS, s.in.Settings, []string{pattern})
	if err != nil {
		return nil, err
	}
	files, errs := make([]inputFile, len(listed)), make([]error, len(listed))
	group, failed := errgroup.WithContext(ctx)
	group.SetLimit(parallelFiles)
	for i := 0; i < len(listed) && failed.Err() == nil; i++ {
		group.Go(func() error {
			files[i], errs[i] = s.examine(ctx, listed[i])
			return errs[i]
		})
	}
	if group.Wait() != nil {
		// The same input should always give the same message.
		return nil, errs[slices.IndexFunc(errs, func(err error) bool { return err != nil })]
	}
	return files, context.Cause(ctx)
}

func (s surveyor) checkFormat() error {
	if _, err := s.catalog.Input(s.format); err != nil && s.format != catalog.Auto {
		return specError{err}
	}
	return nil
}

// cut finds a file's format and its splits.
func (s surveyor) cut(ctx context.Context, info formats.FileInfo) (file inputFile, err error) {
	file = inputFile{FileInfo: info, surveyor: s}
	if info.Size == 0 && s.format == catalog.Auto {
		// It could be of any format. This one gives it no encodings, so that it fits any mapper.
		file.format = catalog.SequenceFile
	} else if file.format, err = s.catalog.Resolve(ctx, s.in.FS, info, s.format); err != nil {
		return file, err
	}
	file.splits, err = file.split(ctx, s.in.Settings)
	return file, err
}

func (s surveyor) examine(ctx context.Context, info formats.FileInfo) (inputFile, error) {
	file, err := s.cut(ctx, info)
	if err != nil || len(file.splits) == 0 {
		return file, err
	}
	reader, err := s.open(ctx, file.splits[0])
	if err != nil {
		return file, err
	}
	file.key, file.value = reader.Encodings()
	return file, reader.Close()
}

func (f inputFile) split(ctx context.Context, settings formats.Settings) ([]jobsplit.Split, error) {
	format, err := f.surveyor.catalog.Input(f.format)
	if err != nil {
		return nil, err
	}
	in := f.surveyor.in
	in.Settings = settings
	cut, err := format.Splits(ctx, in, f.FileInfo)
	splits := make([]jobsplit.Split, len(cut))
	for i, split := range cut {
		splits[i] = jobsplit.Split{Split: split, Input: f.surveyor.index, Format: f.format}
	}
	return splits, err
}

func (s surveyor) open(ctx context.Context, split jobsplit.Split) (formats.RecordReader, error) {
	format, err := s.catalog.Input(split.Format)
	if err != nil {
		return nil, err
	}
	return format.Open(ctx, s.in, split.Split)
}

// count reads a split, and returns its number of records or limit, whichever is less.
func (s surveyor) count(ctx context.Context, split jobsplit.Split, limit int64) (records int64, err error) {
	reader, err := s.open(ctx, split)
	if err != nil {
		return 0, err
	}
	defer reader.Close()
	for ; records < limit; records++ {
		_, _, err := reader.NextKeyValue()
		if err == io.EOF { //nolint:errorlint // A wrapped io.EOF is a failure.
			break
		}
		if records%4096 == 0 {
			err = errors.Join(err, context.Cause(ctx))
		}
		if err != nil {
			return records, task.NamingFile(split.Path, err)
		}
	}
	return records, nil
}

// firstRecords cuts files down to the splits that hold their first records.
func firstRecords(ctx context.Context, files []inputFile, wanted int64) ([]inputFile, error) {
	for i := range files {
		for j := range files[i].splits {
			split := &files[i].splits[j]
			split.Limit = wanted
			records, err := files[i].surveyor.count(ctx, *split, wanted)
			if wanted -= records; err != nil || wanted == 0 {
				files[i].splits = files[i].splits[:j+1]
				return files[:i+1], err
			}
		}
	}
	return files, nil
}

// distinctSplits describes one file for each input and pair of encodings.
func distinctSplits(files []inputFile) (splits []protocol.Split) {
	seen := map[protocol.Split]bool{}
	for _, file := range files {
		split := protocol.Split{Input: file.surveyor.index, Key: file.key, Value: file.value}
		if !seen[split] {
			seen[split], split.Path = true, file.Path
			splits = append(splits, split)
		}
	}
	return splits
}

func (f inputFile) isContainer() bool {
	return f.format == catalog.SequenceFile || f.format == catalog.Avro
}

// warnOfEmptyContainers points out zero-byte files among those of a format that always has a header.
func (e *environment) warnOfEmptyContainers(files []inputFile) {
	if !slices.ContainsFunc(files, func(f inputFile) bool { return f.isContainer() && (f.Size > 0 || f.surveyor.format != catalog.Auto) }) {
		return
	}
	for _, file := range files {
		if file.Size == 0 {
			e.warn("%s has zero bytes, not even a header; its writer may have failed", file.Path)
		}
	}
}

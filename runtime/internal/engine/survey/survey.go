// Package survey looks into a job's input before any task does: it lists the files, finds each
// one's format, splits it and reads its header.
package survey

import (
	"context"
	"errors"
	"io"
	"maps"
	"math"
	"path"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/content"
	"github.com/howdah/howdah/internal/warn"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/runtime/internal/engine/catalog"
	"github.com/howdah/howdah/runtime/internal/engine/jobsplit"
	"github.com/howdah/howdah/runtime/internal/engine/task"
	"github.com/howdah/howdah/runtime/internal/store"
	"github.com/howdah/howdah/runtime/internal/table"
	"github.com/howdah/howdah/serde"
)

// parallelFiles is how many files the submitter looks into at once, to hide HDFS's latency.
const parallelFiles = 16

// A Surveyor lists and splits one of a step's inputs.
type Surveyor struct {
	Catalog catalog.Catalog
	In      formats.Input
	Query   table.Query
	// Index is the input's among those of its step, and Format the one asked for.
	Index  int
	Format string
	// Output is that of the job, which is no part of what a glob or folder stands for. It may be empty.
	Output string
	// IsIntermediate marks an earlier step's output, of which no damaged file may be skipped.
	IsIntermediate bool
}

// A File is a file that has been looked into.
type File struct {
	formats.FileInfo
	Surveyor   Surveyor
	Format     string
	Folders    int
	Splits     []jobsplit.Split
	Key, Value serde.Encoding
	// skipIfDamaged is that of its splits.
	skipIfDamaged bool
}

// SurveyEach surveys the qualified patterns that a user gave. If sample is not 0, it keeps only the
// splits that hold so many records from the start of each.
func (s Surveyor) SurveyEach(ctx context.Context, patterns []string, sample int64) (all []File, err error) {
	listings, err := s.List(ctx, patterns)
	if err != nil {
		return nil, err
	}
	for _, listed := range listings {
		files, err := s.examineAll(ctx, listed)
		if err == nil && sample > 0 {
			files, err = firstRecords(ctx, files, sample)
		}
		if err != nil {
			return nil, err
		}
		all = append(all, files...)
	}
	WarnOfEmptyContainers(ctx, all)
	return all, nil
}

// Survey lists a qualified pattern, and splits each file and reads its header.
func (s Surveyor) Survey(ctx context.Context, pattern string) ([]File, error) {
	listings, err := s.List(ctx, []string{pattern})
	if err != nil {
		return nil, err
	}
	return s.examineAll(ctx, listings[0])
}

func (s Surveyor) examineAll(ctx context.Context, listed []File) ([]File, error) {
	files, errs := make([]File, len(listed)), make([]error, len(listed))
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

// CheckFormat refuses a format that the catalog does not have.
func (s Surveyor) CheckFormat() error {
	if _, err := s.Catalog.Input(s.Format); err != nil && s.Format != catalog.Auto {
		return err
	}
	return nil
}

// Cut finds a file's format and its splits.
func (s Surveyor) Cut(ctx context.Context, file File) (_ File, err error) {
	ctx = file.pin(ctx)
	if file.Size == 0 && s.Format == catalog.Auto {
		// It could be of any format. This one gives it no encodings, so that it fits any mapper.
		file.Format = catalog.SequenceFile
	} else if file.Format, err = s.Catalog.Resolve(ctx, s.In.FS, file.FileInfo, s.Format); err != nil {
		return file, err
	}
	if file.Format == catalog.Text && s.Format == catalog.Auto {
		file.Format = s.Catalog.ResolveText(file.Path, s.Query.Rows)
	}
	// Avro files in folders were read under this setting before folders were columns, and their records stay as they were.
	if recursive, _ := setting.Recursive.Get(s.In.Settings); recursive && file.Format == catalog.Avro {
		file.Folders = 0
	}
	if file.skipIfDamaged, err = file.maySkip(ctx); err != nil {
		return file, err
	}
	file.Splits, err = file.Split(ctx, s.In.Settings)
	return file, err
}

// pin holds reads of the file to the version that was listed.
func (f File) pin(ctx context.Context) context.Context {
	return store.Expect(ctx, store.Expected{Path: f.Path, Version: f.Version, Size: f.Size})
}

// maySkip leaves out plain lines, which can show no damage, so that they are split and read as usual.
func (f File) maySkip(ctx context.Context) (bool, error) {
	s := f.Surveyor
	if asked, err := setting.SkipDamaged.Get(s.In.Settings); !asked || s.IsIntermediate || !s.Catalog.IsStockLines(f.Format) {
		return asked && !s.IsIntermediate, err
	}
	r, err := content.Open(ctx, s.In.FS, f.Path, f.Size)
	if err != nil {
		return false, err
	}
	return !r.IsVerbatim(), r.Close()
}

func (s Surveyor) examine(ctx context.Context, file File) (File, error) {
	file, err := s.Cut(ctx, file)
	if err != nil || len(file.Splits) == 0 {
		return file, err
	}
	first := file.Splits[0]
	first.Limit = 1 // So that nothing is fetched ahead.
	reader, err := s.Open(ctx, first)
	if _, isSkipped := task.AsDamage(file.Splits[0], err); isSkipped {
		return file, nil // Without encodings it fits any mapper. Its task will count and name it.
	} else if err != nil {
		return file, err
	}
	file.Key, file.Value = reader.Encodings()
	return file, reader.Close()
}

// Split cuts the file under the given settings.
func (f File) Split(ctx context.Context, settings formats.Settings) ([]jobsplit.Split, error) {
	format, err := f.Surveyor.Catalog.Input(f.Format)
	if err != nil {
		return nil, err
	}
	in := f.Surveyor.In
	in.Settings = settings
	if f.skipIfDamaged {
		in.Settings = maps.Clone(settings)
		in.Settings[setting.MinSplitSize.Key] = strconv.FormatInt(f.Size, 10)
	}
	cut, err := format.Splits(f.pin(ctx), in, f.FileInfo)
	if _, isDamage := errors.AsType[*formats.DataError](err); isDamage && f.skipIfDamaged {
		cut, err = formats.Whole(ctx, in, f.FileInfo)
	}
	splits := make([]jobsplit.Split, len(cut))
	for i, split := range cut {
		splits[i] = jobsplit.Split{Split: split, Input: f.Surveyor.Index, Format: f.Format, Folders: f.Folders, SkipIfDamaged: f.skipIfDamaged && len(cut) == 1}
		if split.Path == f.Path { // A job's own format may point at other files.
			splits[i].Version, splits[i].MayJoin = f.Version, f.Surveyor.Catalog.JoinsSplits(f.Format) && split.Extra == nil
		}
	}
	return splits, err
}

// Open returns a reader of the split's records.
func (s Surveyor) Open(ctx context.Context, split jobsplit.Split) (formats.RecordReader, error) {
	return s.Catalog.Open(ctx, s.In, split, s.Query)
}

// Count returns the number of a split's records, which is 0, with a warning, if it is skipped.
func (s Surveyor) Count(ctx context.Context, split jobsplit.Split) (int64, error) {
	records, err := s.countUpTo(ctx, split, math.MaxInt64)
	if damage, isSkipped := task.AsDamage(split, err); isSkipped {
		warn.Printf(ctx, "%s", damage)
		return 0, nil
	}
	return records, err
}

// countUpTo reads past the limit only to find damage for which the split would be skipped.
func (s Surveyor) countUpTo(ctx context.Context, split jobsplit.Split, limit int64) (records int64, err error) {
	reader, err := s.Open(ctx, split)
	if err != nil {
		return 0, err
	}
	defer reader.Close()
	for ; records < limit || split.SkipIfDamaged; records++ {
		_, _, err := reader.NextKeyValue()
		if err == io.EOF { //nolint:errorlint // A wrapped io.EOF is a failure.
			break
		}
		if _, isBad := errors.AsType[*table.BadRow](err); isBad && split.Limit > 0 {
			records-- // The task will report it.
			continue
		}
		if records%4096 == 0 {
			err = errors.Join(err, context.Cause(ctx))
		}
		if err != nil {
			return records, task.NamingFile(split.Path, err)
		}
	}
	return min(records, limit), nil
}

// firstRecords cuts files down to the splits that hold their first records.
func firstRecords(ctx context.Context, files []File, wanted int64) ([]File, error) {
	for i := range files {
		for j := range files[i].Splits {
			split := &files[i].Splits[j]
			split.Limit = wanted
			records, err := files[i].Surveyor.countUpTo(ctx, *split, wanted)
			if _, isSkipped := task.AsDamage(*split, err); isSkipped {
				continue
			}
			wanted -= records
			if err != nil || wanted == 0 {
				files[i].Splits = files[i].Splits[:j+1]
				return files[:i+1], err
			}
		}
	}
	return files, nil
}

// Distinct describes one file for each input and pair of encodings.
func Distinct(files []File) (splits []protocol.Split) {
	seen := map[protocol.Split]bool{}
	for _, file := range files {
		split := protocol.Split{Input: file.Surveyor.Index, Key: file.Key, Value: file.Value}
		if !seen[split] {
			seen[split], split.Path = true, file.Path
			splits = append(splits, split)
		}
	}
	return splits
}

func (f File) isContainer() bool {
	return slices.Contains([]string{catalog.SequenceFile, catalog.Avro, catalog.Parquet, catalog.ORC}, f.Format)
}

// WarnOfEmptyContainers points out zero-byte files among those of a format that always has a header, or named as one.
func WarnOfEmptyContainers(ctx context.Context, files []File) {
	amongThem := slices.ContainsFunc(files, func(f File) bool { return f.isContainer() && (f.Size > 0 || f.Surveyor.Format != catalog.Auto) })
	for _, file := range files {
		if suffix := path.Ext(file.Path); file.Size == 0 && (amongThem || suffix == ".orc" || suffix == ".parquet") {
			warn.Printf(ctx, "%s has zero bytes, not even a header; its writer may have failed", file.Path)
		}
	}
}

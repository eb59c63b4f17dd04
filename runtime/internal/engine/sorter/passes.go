package sorter

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/howdah/howdah/runtime/internal/engine/ifile"
)

// Merge opens the segments, after merging neighbours on disk until no more than Factor remain. Those
// in a [ifile.Memory] do not count, as they take neither a file nor a buffer.
func Merge(ctx context.Context, segments []ifile.Segment, options Options) (*Merger, error) {
	m := &Merger{newPath: options.NewPath}
	segments = slices.DeleteFunc(slices.Clone(segments), ifile.Segment.IsEmpty)
	for at, counted := 0, buffered(segments); len(counted) > options.Factor; at, counted = at+1, buffered(segments) {
		count := min(options.Factor, len(counted)-options.Factor+1)
		if at+count > len(counted) {
			at = 0
		}
		first, end := counted[at], counted[at+count-1]+1
		path := options.NewPath()
		file, records, err := mergeToFile(ctx, path, [][]ifile.Segment{segments[first:end]}, options)
		m.temporary = append(m.temporary, path)
		if err != nil {
			m.Close()
			return nil, err
		}
		m.Rewritten += records
		for _, merged := range segments[first:end] {
			if slices.Contains(m.temporary, merged.Path) {
				_ = os.Remove(merged.Path) // Close tries again.
			}
		}
		segments = slices.Replace(segments, first, end, file.Segments[0])
	}
	for _, segment := range segments {
		reader, err := ifile.Open(segment, options.filter())
		if err != nil {
			m.Close()
			return nil, err
		}
		m.sources = append(m.sources, source{reader: reader})
	}
	return m, nil
}

// buffered returns the indexes of the segments that are read through a buffer.
func buffered(segments []ifile.Segment) (indexes []int) {
	for i, segment := range segments {
		if !segment.InMemory() {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// mergeToFile writes one segment for each list of segments.
func mergeToFile(ctx context.Context, path string, partitions [][]ifile.Segment, options Options) (file ifile.File, records int64, err error) {
	w, err := ifile.Create(path, options.filter())
	if err != nil {
		return file, 0, err
	}
	w.Wrote = options.Advance
	for _, segments := range partitions {
		var m *Merger
		if m, err = Merge(ctx, segments, options); err != nil {
			break
		}
		for err == nil && m.Next() {
			w.Append(m.Record)
			records++
			if records%4096 == 0 || len(m.Record) > 64<<10 {
				err = errors.Join(context.Cause(ctx), w.Err())
			}
		}
		m.Close()
		w.EndSegment()
		if err = errors.Join(err, m.Err()); err != nil {
			break
		}
	}
	file, closeErr := w.Close()
	if closeErr != nil {
		err = closeErr
	}
	return file, records, err
}

// Partition returns one partition's segment from each file.
func Partition(files []ifile.File, partition int) []ifile.Segment {
	segments := make([]ifile.Segment, len(files))
	for i, file := range files {
		segments[i] = file.Segments[partition]
	}
	return segments
}

// MergeSpills turns a map's spills, oldest first, into the single file at path, and deletes them.
func MergeSpills(ctx context.Context, spills []ifile.File, path string, options Options) (ifile.File, error) {
	// A rename fails if the spill is on another disk, and then it is copied like any other.
	if len(spills) == 1 && os.Rename(spills[0].Path, path) == nil {
		file := ifile.File{Path: path, Segments: slices.Clone(spills[0].Segments)}
		for i := range file.Segments {
			file.Segments[i].Path = path
		}
		return file, nil
	}
	partitions := make([][]ifile.Segment, len(spills[0].Segments))
	for partition := range partitions {
		partitions[partition] = Partition(spills, partition)
	}
	file, _, err := mergeToFile(ctx, path, partitions, options)
	for _, spill := range spills {
		err = errors.Join(err, os.Remove(spill.Path))
	}
	return file, err
}

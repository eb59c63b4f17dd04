// Package jobsplit plans map tasks, and writes and reads job.split and job.splitmetainfo.
//
// Hadoop's ApplicationMaster reads only job.splitmetainfo, and hands each map an offset into
// job.split, so the records there are our own:
//
//	job.split:         "SPL" i32(1) { i32(size) map }...
//	map:               vint(count) { vint(input) Text(format) Text(path) vlong(start, length, file size, limit, folders, skip) Text(extra) }... [ Text(version)... ]
//	job.splitmetainfo: "META-SPL" vint(1) vint(count) { vint(hosts) Text(host)... vlong(offset, length) }...
package jobsplit

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/serde/writable"
)

// A Split is a split with the way to read and map it.
type Split struct {
	formats.Split
	// Input is the index of the step's input, and so of its mapper.
	Input int
	// Format is the name of the InputFormat.
	Format string
	// Limit is the most records to read, or 0 for all.
	Limit int64
	// SkipIfDamaged marks a whole file that gives no records, and no error, if any of it is damaged.
	SkipIfDamaged bool
	// Folders is how many of the folders above the file give a whole row their partition columns.
	Folders int
	// Version is the file's as it was listed.
	Version string
	// MayJoin says that its format can read it and the split before as one. Tasks are not told.
	MayJoin bool
}

// A Map is the work of one map task: consecutive splits, in input order.
type Map struct {
	Splits []Split
	// Rank is the task's place in input order.
	Rank int
}

// Length returns the size of the task's input.
func (m Map) Length() int64 {
	var total int64
	for _, split := range m.Splits {
		total += split.Length
	}
	return total
}

// Encode returns the contents of job.split and job.splitmetainfo, and where in job.split each map
// starts. Each map lists at most maxHosts hosts, those of its first split.
func Encode(maps []Map, maxHosts int) (splits, metaInfo []byte, offsets []int64) {
	splits = binary.BigEndian.AppendUint32([]byte("SPL"), 1)
	metaInfo = writable.AppendVLong(append([]byte("META-SPL"), 1), int64(len(maps)))
	for _, m := range maps {
		hosts := m.Splits[0].Hosts
		hosts = hosts[:min(len(hosts), maxHosts)]
		metaInfo = writable.AppendVLong(metaInfo, int64(len(hosts)))
		for _, host := range hosts {
			metaInfo = writable.AppendText(metaInfo, host)
		}
		offsets = append(offsets, int64(len(splits)))
		metaInfo = writable.AppendVLong(metaInfo, int64(len(splits)))
		metaInfo = writable.AppendVLong(metaInfo, m.Length())

		record := encodeSplits(m.Splits)
		splits = append(binary.BigEndian.AppendUint32(splits, uint32(len(record))), record...)
	}
	return splits, metaInfo, offsets
}

func encodeSplits(splits []Split) []byte {
	record := writable.AppendVLong(nil, int64(len(splits)))
	for _, s := range splits {
		record = writable.AppendVLong(record, int64(s.Input))
		record = writable.AppendText(writable.AppendText(record, s.Format), s.Path)
		var skip int64
		if s.SkipIfDamaged {
			skip = 1
		}
		for _, n := range []int64{s.Start, s.Length, s.FileSize, s.Limit, int64(s.Folders), skip} {
			record = writable.AppendVLong(record, n)
		}
		record = writable.AppendText(record, s.Extra)
	}
	// These come last, where a host of release 1 does not look.
	if slices.ContainsFunc(splits, func(s Split) bool { return s.Version != "" }) {
		for _, s := range splits {
			record = writable.AppendText(record, s.Version)
		}
	}
	return record
}

// Read returns the splits of the map that starts at offset in the job.split file at path, and the
// size of its record.
func Read(ctx context.Context, fs formats.FileSystem, path string, offset int64) ([]Split, int, error) {
	file, err := fs.Open(ctx, path, offset)
	if err != nil {
		return nil, 0, err
	}
	defer file.Close()
	var size uint32
	if err := binary.Read(file, binary.BigEndian, &size); err != nil {
		return nil, 0, fmt.Errorf("%s at offset %d: %w", path, offset, err)
	}
	record, err := io.ReadAll(io.LimitReader(file, int64(size)))
	if err == nil && len(record) < int(size) {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return nil, 0, fmt.Errorf("%s at offset %d: %w", path, offset, err)
	}
	d := writable.NewDecoder(record)
	var splits []Split
	for count := d.VInt(); count > 0 && d.Err() == nil; count-- {
		s := Split{Input: int(d.VInt()), Format: d.Text()}
		s.Path, s.Start, s.Length, s.FileSize, s.Limit = d.Text(), d.VLong(), d.VLong(), d.VLong(), d.VLong()
		s.Folders = int(d.VInt())
		s.SkipIfDamaged = d.VLong() == 1
		s.Extra = d.Bytes(int(d.VInt()))
		splits = append(splits, s)
	}
	for i := 0; i < len(splits) && d.Len() > 0; i++ {
		splits[i].Version = d.Text()
	}
	if d.Err() != nil {
		return nil, 0, &formats.DataError{Path: path, Offset: offset, Err: d.Err()}
	}
	return splits, len(record), nil
}

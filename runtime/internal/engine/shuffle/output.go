// Package shuffle carries map output between the tasks of a YARN job. A map leaves two files where
// its NodeManager's ShuffleHandler finds them, and each reduce fetches its partition over HTTP.
//
//	<local dir>/output/<attempt>/file.out        one IFile segment for each partition, in order
//	<local dir>/output/<attempt>/file.out.index  { i64(offset, raw length, stored length) }... i64(CRC-32)
//	reply to GET /mapOutput                      { Text(attempt) vlong(stored length, raw length) vint(partition) segment }...
package shuffle

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"

	"github.com/howdah/howdah/runtime/internal/engine/ifile"
	"github.com/howdah/howdah/runtime/internal/hadoop/ids"
)

const (
	indexSuffix    = ".index"
	indexEntrySize = 24
	checksumSize   = 4
	// The NodeManager may run as another user, and then reads map output through its group.
	servedMode = 0o640
)

// OutputPath returns where the ShuffleHandler looks for an attempt's output under one of the
// application's local folders.
func OutputPath(localDir string, attempt ids.Attempt) string {
	return filepath.Join(localDir, "output", attempt.String(), "file.out")
}

// Serve lets the ShuffleHandler serve a complete file that lies at its [OutputPath].
func Serve(file ifile.File) error {
	var index []byte
	for _, segment := range file.Segments {
		for _, n := range []int64{segment.Offset, segment.RawLength, segment.StoredLength} {
			index = binary.BigEndian.AppendUint64(index, uint64(n))
		}
	}
	index = binary.BigEndian.AppendUint64(index, uint64(crc32.ChecksumIEEE(index)))
	if err := os.WriteFile(file.Path+indexSuffix, index, servedMode); err != nil {
		return err
	}
	if err := os.Chmod(file.Path+indexSuffix, servedMode); err != nil {
		return err
	}
	return os.Chmod(file.Path, servedMode)
}

// servedSegment finds one partition of the output at path through its index.
func servedSegment(path string, partition int) (ifile.Segment, error) {
	index, err := os.ReadFile(path + indexSuffix)
	if err != nil {
		return ifile.Segment{}, err
	}
	end := len(index) - 8
	if end < (partition+1)*indexEntrySize || binary.BigEndian.Uint64(index[end:]) != uint64(crc32.ChecksumIEEE(index[:end])) {
		return ifile.Segment{}, fmt.Errorf("%s is damaged", path+indexSuffix)
	}
	field := func(i int) int64 { return int64(binary.BigEndian.Uint64(index[partition*indexEntrySize+8*i:])) }
	return ifile.Segment{Path: path, Offset: field(0), RawLength: field(1), StoredLength: field(2)}, nil
}

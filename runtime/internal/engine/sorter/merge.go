package sorter

import (
	"bytes"
	"context"
	"errors"
	"math"
	"os"
	"slices"

	"github.com/howdah/howdah/runtime/internal/engine/ifile"
)

// A Merger reads sorted segments as one sorted stream. Of equal keys, those of an earlier segment
// come first.
//
// It is a loser tree: each inner node remembers who lost the match played there, so the winner's
// successor only replays the matches on its own path to the root.
type Merger struct {
	// Record is the current record, with its sizes, and Key is its key. Both last until Next.
	Record, Key []byte
	// Rewritten counts the records that earlier passes wrote to disk.
	Rewritten int64

	readers []*ifile.Reader
	// large holds the current record, if its reader cannot.
	large   []byte
	newPath func() string
	// losers[0] is the winner. The leaf of reader i is node len(readers)+i.
	losers    []player
	started   bool
	temporary []string
	err       error
}

type player struct {
	prefix uint64
	reader int
}

// exhausted is above every real prefix, whose last byte is a small number.
const exhausted = math.MaxUint64

// Merge opens the segments, after merging neighbours on disk until no more than Factor remain.
func Merge(ctx context.Context, segments []ifile.Segment, options Options) (*Merger, error) {
	m := &Merger{newPath: options.NewPath}
	segments = slices.DeleteFunc(slices.Clone(segments), ifile.Segment.IsEmpty)
	for at := 0; len(segments) > options.Factor; at++ {
		count := min(options.Factor, len(segments)-options.Factor+1)
		if at+count > len(segments) {
			at = 0
		}
		path := options.NewPath()
		file, records, err := mergeToFile(ctx, path, [][]ifile.Segment{segments[at : at+count]}, options)
		m.temporary = append(m.temporary, path)
		if err != nil {
			m.Close()
			return nil, err
		}
		m.Rewritten += records
		for _, merged := range segments[at : at+count] {
			if slices.Contains(m.temporary, merged.Path) {
				_ = os.Remove(merged.Path) // Close tries again.
			}
		}
		segments = slices.Replace(segments, at, at+count, file.Segments[0])
	}
	for _, segment := range segments {
		reader, err := ifile.Open(segment, options.filter())
		if err != nil {
			m.Close()
			return nil, err
		}
		m.readers = append(m.readers, reader)
	}
	return m, nil
}

// Next moves to the next record, and returns false at the end or on failure.
func (m *Merger) Next() bool {
	if !m.started {
		m.start()
	} else if m.losers[0].prefix != exhausted {
		losers := m.losers
		winner := m.advance(losers[0].reader)
		for node := (len(losers) + winner.reader) / 2; node > 0; node /= 2 {
			rival := losers[node]
			if rival.prefix == winner.prefix {
				if m.winsTie(rival, winner) {
					losers[node], winner = winner, rival
				}
				continue
			}
			// Who wins is a coin toss, so this is arithmetic and not a branch.
			var swap uint64
			if rival.prefix < winner.prefix {
				swap = math.MaxUint64
			}
			prefixes, readers := (rival.prefix^winner.prefix)&swap, (rival.reader^winner.reader)&int(swap)
			losers[node] = player{rival.prefix ^ prefixes, rival.reader ^ readers}
			winner = player{winner.prefix ^ prefixes, winner.reader ^ readers}
		}
		losers[0] = winner
	}
	if m.losers[0].prefix == exhausted || m.err != nil {
		return false
	}
	reader := m.readers[m.losers[0].reader]
	if reader.Missing > 0 {
		m.err = reader.Complete(&m.large)
	}
	m.Record, m.Key = reader.Record, reader.Key
	return m.err == nil
}

func (m *Merger) start() {
	m.started, m.losers = true, make([]player, max(1, len(m.readers)))
	if m.losers[0].prefix = exhausted; len(m.readers) > 0 {
		m.losers[0] = m.play(1)
	}
}

// play returns the winner below a node.
func (m *Merger) play(node int) player {
	if node >= len(m.readers) {
		return m.advance(node - len(m.readers))
	}
	winner, loser := m.play(2*node), m.play(2*node+1)
	if loser.prefix < winner.prefix || loser.prefix == winner.prefix && m.winsTie(loser, winner) {
		winner, loser = loser, winner
	}
	m.losers[node] = loser
	return winner
}

func (m *Merger) advance(index int) player {
	reader := m.readers[index]
	if reader.Next() {
		return player{keyPrefix(reader.Key), index}
	}
	m.err = errors.Join(m.err, reader.Err())
	return player{exhausted, index}
}

// winsTie reports whether a comes before b, whose prefix is the same.
func (m *Merger) winsTie(a, b player) bool {
	if byte(a.prefix) == prefixContinues {
		first, second := m.readers[a.reader], m.readers[b.reader]
		order := bytes.Compare(first.Key, second.Key)
		if first.Missing|second.Missing != 0 {
			var err error
			order, err = ifile.CompareKeys(first, second, m.newPath)
			m.err = errors.Join(m.err, err)
		}
		if order != 0 {
			return order < 0
		}
	}
	return a.reader < b.reader
}

// Err returns why Next returned false, or nil at the end.
func (m *Merger) Err() error { return m.err }

// Close releases the segments, and deletes what earlier passes wrote.
func (m *Merger) Close() {
	for _, reader := range m.readers {
		reader.Close()
	}
	for _, path := range m.temporary {
		_ = os.Remove(path) // The task's folder goes later in any case.
	}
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

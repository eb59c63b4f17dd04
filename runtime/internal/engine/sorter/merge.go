package sorter

import (
	"errors"
	"math"
	"math/bits"
	"os"

	"github.com/howdah/howdah/internal/data/frame"
	"github.com/howdah/howdah/runtime/internal/engine/ifile"
)

// A Merger reads sorted segments as one sorted stream. Of equal keys, those of an earlier segment
// come first.
//
// It is a loser tree: each inner node remembers who lost the match played there, so the winner's
// successor only replays the matches on its own path to the root. Nearly every match is decided
// by two codes, without a look at the keys.
type Merger struct {
	// Record is the current record, with its sizes, and Key is its key. Both last until the next call.
	Record, Key []byte
	// Rewritten counts the records that earlier passes wrote to disk.
	Rewritten int64

	sources []source
	// large holds the current record, if its reader cannot.
	large   []byte
	newPath func() string
	// losers[0] is the winner. The leaf of source i is node len(losers)+i. Vacant leaves make all
	// paths equally long, so that their end is not mispredicted.
	losers []player
	// taken says that the winner has been passed on.
	taken     bool
	temporary []string
	err       error
}

// A player's code is relative to the key that beat it or, for the winner, to the winner before.
type player struct {
	code   code
	source int
}

// Next moves to the next record, and returns false at the end or on failure.
func (m *Merger) Next() bool {
	if m.prepare(); m.losers[0].code >= exhausted || m.err != nil {
		return false
	}
	m.taken = true
	s := &m.sources[m.losers[0].source]
	if m.Record, m.Key = s.record(), s.key(); s.reader.Missing > 0 {
		m.err = s.reader.Complete(&m.large)
		m.Record, m.Key = s.reader.Record, s.reader.Key
	}
	return m.err == nil
}

// AppendRecords appends any number of the next records, while the batch stays below the given size.
// It leaves the rest, and ends and errors, to Next.
func (m *Merger) AppendRecords(batch []byte, size int) []byte {
	for m.prepare(); m.losers[0].code < exhausted && m.err == nil; m.replace() {
		s := &m.sources[m.losers[0].source]
		record := s.record()
		if len(batch)+len(record) >= size || s.reader.Missing > 0 {
			break
		}
		batch = frame.AppendWhole(batch, record)
	}
	return batch
}

// prepare finds a winner that has not been taken.
func (m *Merger) prepare() {
	if m.losers == nil {
		m.losers = make([]player, 1<<bits.Len(uint(max(1, len(m.sources))-1)))
		m.losers[0] = m.play(1)
	} else if m.taken {
		m.taken = false
		m.replace()
	}
}

// play returns the winner below a node.
func (m *Merger) play(node int) player {
	if node >= len(m.losers) {
		return m.load(node - len(m.losers))
	}
	winner, loser := m.play(2*node), m.play(2*node+1)
	if loser.code < winner.code {
		winner, loser = loser, winner
	} else if loser.code == winner.code {
		winner, loser = m.settle(winner, loser)
	}
	m.losers[node] = loser
	return winner
}

// replace lets the winner's successor play.
func (m *Merger) replace() {
	losers := m.losers
	winner := losers[0]
	s := &m.sources[winner.source]
	if s.at++; s.at < s.count {
		if winner.code = s.current().code; winner.code == sameKey {
			return // Nothing comes between equal keys of the earliest segment that has them.
		}
	} else {
		winner = m.load(winner.source)
	}
	for node := uint(len(losers)+winner.source) / 2; node > 0; node /= 2 {
		rival := losers[node]
		if rival.code == winner.code {
			winner, losers[node] = m.settle(winner, rival)
			continue
		}
		// Who wins is a coin toss, so this is arithmetic and not a branch.
		var swap uint64
		if rival.code < winner.code {
			swap = math.MaxUint64
		}
		codes, sources := (rival.code^winner.code)&code(swap), (rival.source^winner.source)&int(swap)
		losers[node] = player{rival.code ^ codes, rival.source ^ sources}
		winner = player{winner.code ^ codes, winner.source ^ sources}
	}
	losers[0] = winner
}

// load moves a source on to its next few records.
func (m *Merger) load(index int) player {
	if index < len(m.sources) {
		s := &m.sources[index]
		if s.load() {
			return player{s.current().code, index}
		}
		m.err = errors.Join(m.err, s.reader.Err())
	}
	return player{exhausted + code(index), index}
}

// settle decides between equal codes.
func (m *Merger) settle(a, b player) (winner, loser player) {
	if a.source > b.source {
		a, b = b, a
	}
	if a.code.endsKey() {
		return a, player{sameKey, b.source}
	}
	first, second := &m.sources[a.source], &m.sources[b.source]
	firstKey, secondKey := first.key(), second.key()
	place, differ := firstDifference(firstKey, secondKey, a.code.place()+1)
	firstCode, secondCode := sameKey, sameKey
	if differ {
		firstCode, secondCode = codeAt(firstKey, place), codeAt(secondKey, place)
	} else if place == places {
		order, err := ifile.CompareKeys(first.reader, second.reader, m.newPath)
		if m.err = errors.Join(m.err, err); order > 0 {
			return b, player{sameStart, a.source}
		}
		return a, player{sameStart, b.source}
	}
	if secondCode < firstCode {
		return b, player{firstCode, a.source}
	}
	return a, player{secondCode, b.source}
}

// Err returns why Next returned false, or nil at the end.
func (m *Merger) Err() error { return m.err }

// Close releases the segments, and deletes what earlier passes wrote.
func (m *Merger) Close() {
	for i := range m.sources {
		m.sources[i].reader.Close()
	}
	for _, path := range m.temporary {
		_ = os.Remove(path) // The task's folder goes later in any case.
	}
}

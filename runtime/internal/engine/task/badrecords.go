package task

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/wire/channel"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/runtime/internal/engine/catalog"
	"github.com/howdah/howdah/runtime/internal/store/commit"
	"github.com/howdah/howdah/runtime/storage"
	"github.com/howdah/howdah/serde/writable"
)

// badRecords are those that a map has skipped.
type badRecords struct {
	// reported are those that the current plugin caught. crashes are those that killed one.
	reported, crashes []protocol.BadRecord
	// suspect has killed a plugin once. Only a second time shows that it was the cause.
	suspect protocol.Position
	// rows are those of the current pass that did not parse. Only its feeder adds to them.
	rows []badRow
	// count is the number of all three kinds.
	count atomic.Int64
}

type tooManyBadRecords struct{ last protocol.BadRecord }

func (tooManyBadRecords) Error() string { return "too many bad records" }

func (b *badRecords) add(bad protocol.BadRecord, limit int64) error {
	b.reported = append(b.reported, bad)
	if b.count.Add(1) > limit {
		return tooManyBadRecords{bad}
	}
	return nil
}

// survive returns nil if the map should start again after this failure.
func (b *badRecords) survive(err error, limit int64) error {
	if excess, ok := errors.AsType[tooManyBadRecords](err); ok {
		return overLimit(excess.last, limit)
	}
	f, inPlugin := errors.AsType[*pluginFailure](err)
	if limit == 0 || !inPlugin || !f.crashed || f.cursor.Stage != channel.StageMap || f.cursor.Record == 0 {
		return err
	}
	b.reported, b.rows = nil, nil
	b.count.Store(int64(len(b.crashes)))
	if b.suspect == (protocol.Position{}) {
		b.suspect = f.position()
		return nil
	}
	if f.position() != b.suspect {
		return err // The crashes wander, so no record is to blame.
	}
	bad := protocol.BadRecord{Position: b.suspect, Error: f.Error()}
	b.crashes, b.suspect = append(b.crashes, bad), protocol.Position{}
	if b.count.Add(1) > limit {
		return overLimit(bad, limit)
	}
	return nil
}

func overLimit(last protocol.BadRecord, limit int64) error {
	message, stack, _ := strings.Cut(last.Error, "\n\n")
	message += overLimitNote(limit)
	return &pluginFailure{
		Failure: protocol.Failure{Message: message, Stack: stack, Permanent: true},
		cursor:  channel.Cursor{Stage: channel.StageMap, Split: last.Split, Record: last.Record},
	}
}

func overLimitNote(limit int64) string {
	return fmt.Sprintf(" (more than the %d bad records that --skip-bad-records allows)", limit)
}

func (b *badRecords) crashPositions() []protocol.Position { return positions(b.crashes) }

// positions sorts the records, and returns where they are.
func positions(records []protocol.BadRecord) (all []protocol.Position) {
	slices.SortFunc(records, func(a, b protocol.BadRecord) int { return comparePositions(a.Position, b.Position) })
	for _, record := range records {
		all = append(all, record.Position)
	}
	return all
}

func comparePositions(a, b protocol.Position) int {
	return cmp.Or(cmp.Compare(a.Split, b.Split), cmp.Compare(a.Record, b.Record))
}

// A savedRecord is one line of a file in _bad_records.
type savedRecord struct {
	File   string `json:"file"`
	Offset int64  `json:"offset"`
	Row    int64  `json:"row,omitempty"`
	Error  string `json:"error"`
	Record string `json:"record"`
	// Bytes holds the record as well if JSON cannot, because it is not UTF-8.
	Bytes []byte `json:"bytes,omitempty"`
}

func (h *host) saveBadRecords(ctx context.Context) error {
	all, rows := slices.Concat(h.bad.reported, h.bad.crashes), h.bad.rows
	count := len(all) + len(rows)
	if count == 0 {
		return nil
	}
	h.status.count("MAP_SKIPPED_RECORDS", int64(count))
	total, err := h.tallyBadRecords(ctx, count)
	if err != nil {
		return err
	}
	if total > h.options.MaxBadRecords && len(all) == 0 {
		return rows[len(rows)-1].overLimit(h.options.MaxBadRecords)
	} else if total > h.options.MaxBadRecords {
		return h.explain(ctx, overLimit(all[len(all)-1], h.options.MaxBadRecords))
	}
	file, err := h.output.Create(ctx, commit.BadRecordsDir+"/"+h.fileStem()+".jsonl")
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(file)
	lines := json.NewEncoder(buffered)
	lines.SetEscapeHTML(false)
	// A failure to write stays in buffered.
	save := func(saved savedRecord) {
		if !utf8.ValidString(saved.Record) {
			saved.Bytes = []byte(saved.Record)
		}
		_ = lines.Encode(saved)
	}
	err = h.reread(ctx, positions(all), func(i int, record inputRecord) error {
		for ; len(rows) > 0 && comparePositions(rows[0].Position, all[i].Position) < 0; rows = rows[1:] {
			save(rows[0].saved)
		}
		save(savedRecord{File: record.path, Offset: record.offset, Row: record.row, Error: all[i].Error, Record: h.recordText(ctx, record)})
		return nil
	})
	for _, row := range rows {
		save(row.saved)
	}
	return errors.Join(err, buffered.Flush(), file.Close())
}

// tallyBadRecords returns the chain's total so far. Each task leaves its count in a file's name
// before it adds up all such names, so whichever comes last sees them all.
func (h *host) tallyBadRecords(ctx context.Context, count int) (total int64, err error) {
	if total, err = setting.SkippedEarlier.Get(h.Settings); err != nil {
		return 0, err
	}
	// On a cluster the counts must outlast a master, as its finished tasks do.
	dir := storage.Join(cmp.Or(h.Staging, storage.Join(h.outputDir, commit.TemporaryDir)), "_bad_record_counts")
	file, err := h.FS.Create(ctx, storage.Join(dir, fmt.Sprintf("%s=%d", h.ID.Task, count)))
	if err == nil {
		err = file.Close()
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return 0, err
	}
	files, err := h.FS.List(ctx, dir)
	counts := map[string]int64{}
	for _, file := range files {
		task, text, _ := strings.Cut(storage.Base(file.Path), "=")
		if n, err := strconv.ParseInt(text, 10, 64); err == nil && n > counts[task] {
			total, counts[task] = total+n-counts[task], n
		}
	}
	return total, err
}

// recordText shows a record as a line, leaving out a key that is only its offset or is null.
func (h *host) recordText(ctx context.Context, record inputRecord) string {
	value := h.render(ctx, record.valueEncoding, record.value)
	switch {
	case record.format == catalog.Text || record.keyEncoding.Class == writable.NullClass:
		return value
	case record.valueEncoding.Class == writable.NullClass:
		return h.render(ctx, record.keyEncoding, record.key)
	}
	return h.render(ctx, record.keyEncoding, record.key) + "\t" + value
}

package task

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/content"
	"github.com/howdah/howdah/runtime/internal/engine/jobsplit"
	"github.com/howdah/howdah/runtime/internal/store/commit"
	"github.com/howdah/howdah/runtime/internal/table"
)

// A file that may be skipped is one split, which is read through before any of it is mapped. So a
// damaged file gives no records at all: not those before the damage, which would depend on how it
// was split, nor the garbage that a codec may give before it reaches its checksum.

// DamagedGroup and DamagedCounter count the files that were skipped.
const DamagedGroup, DamagedCounter = "Input", "DAMAGED_FILES"

const damagedPrefix = "damaged-"

// DamagedPrefix starts the names of the lists of [DamagedFile] that the tasks of a step, counted
// from 0, leave among the bad records.
func DamagedPrefix(step int) string { return fmt.Sprintf("%sstep%d-", damagedPrefix, step+1) }

// A DamagedFile is one that was skipped.
type DamagedFile struct {
	File   string `json:"file"`
	Offset int64  `json:"offset"`
	Error  string `json:"error"`
}

// AsDamage returns what to note of a split whose reading failed, if it may be skipped for that.
func AsDamage(split jobsplit.Split, err error) (_ DamagedFile, isSkipped bool) {
	damage, isDamage := errors.AsType[*formats.DataError](err)
	if !isDamage || isBadRow(err) || !split.SkipIfDamaged {
		return DamagedFile{}, false
	}
	return DamagedFile{File: split.Path, Offset: damage.Offset, Error: damage.Err.Error()}, true
}

// isBadRow recognises what is a matter for --skip-bad-records.
func isBadRow(err error) bool {
	_, found := errors.AsType[*table.BadRow](err)
	return found
}

func (d DamagedFile) String() string {
	return "skipped the whole of " + (&formats.DataError{Path: d.File, Offset: d.Offset, Err: errors.New(d.Error)}).Error()
}

// dropDamaged takes the damaged files that may be skipped out of the task's splits.
func (h *host) dropDamaged(ctx context.Context) (damaged []DamagedFile, err error) {
	var sound []jobsplit.Split
	for _, split := range h.splits {
		var err error
		if split.SkipIfDamaged {
			err = h.readThrough(ctx, split)
		}
		if damage, isSkipped := AsDamage(split, err); isSkipped {
			damaged = append(damaged, damage)
		} else if err != nil {
			return nil, NamingFile(split.Path, err)
		} else {
			sound = append(sound, split)
		}
	}
	h.splits = sound
	return damaged, nil
}

func (h *host) readThrough(ctx context.Context, split jobsplit.Split) error {
	if err := h.connect(ctx); err != nil {
		return err
	}
	reader, err := h.openSplit(ctx, h.FS, split)
	if err != nil {
		return err
	}
	defer reader.Close()
	for records := 0; err == nil; records++ {
		if _, _, err = reader.NextKeyValue(); isBadRow(err) {
			err = nil
		}
		if records%256 == 0 && err == nil {
			h.status.advance()
			err = context.Cause(ctx)
		}
	}
	if content.IsEnd(err) {
		return nil
	}
	return err
}

func (h *host) saveDamaged(ctx context.Context, damaged []DamagedFile) error {
	if len(damaged) == 0 {
		return nil
	}
	h.status.change(func() { h.status.host.Add(DamagedGroup, DamagedCounter, int64(len(damaged))) })
	var lines bytes.Buffer
	for _, file := range damaged {
		if err := json.NewEncoder(&lines).Encode(file); err != nil {
			return err
		}
	}
	return h.writeFile(ctx, commit.BadRecordsDir+"/"+damagedPrefix+h.fileStem()+".jsonl", lines.Bytes())
}

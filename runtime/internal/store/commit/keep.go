package commit

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/howdah/howdah/internal/warn"
	"github.com/howdah/howdah/runtime/internal/store"
)

// keptInfix stands between an output's name and a number, in the name of a folder that was kept.
const keptInfix = ".kept-"

// BelongsTo reports whether a qualified path lies in an output, in the working area of the runs
// that replace it, or in a folder that one of them kept.
func BelongsTo(output, path string) bool {
	rest, isKept := strings.CutPrefix(path, output+keptInfix)
	number, _, _ := strings.Cut(rest, "/")
	_, err := strconv.ParseUint(number, 10, 32)
	return store.Holds(output, path) || store.Holds(areaOf(output), path) || isKept && err == nil
}

func freeKeptPath(ctx context.Context, fsys store.FileSystem, stem string) (string, error) {
	for n := 1; ; n++ {
		kept := stem + keptInfix + strconv.Itoa(n)
		if taken, err := exists(ctx, fsys, kept); !taken {
			return kept, err
		}
	}
}

// keep moves all that the journal holds of the earlier output to a folder beside the area, if any of
// that is not a job's. The journal must not be discarded until keep has succeeded.
//
// Judging only now leaves no moment in which a file could be added unseen. Once the folder exists
// the judgement stands, so keep can be cut short and begun again.
func (r *run) keep(ctx context.Context, moves plan) error {
	var retired plan
	a := newAudit(r.fs)
	foreign := ""
	installed := map[string]bool{}
	for _, m := range moves {
		installed[m.InOutput] = installed[m.InOutput] || m.Inward
	}
	for _, m := range moves {
		if m.Inward {
			continue
		}
		made, err := exists(ctx, r.fs, r.journal(m.InJournal))
		if made && foreign == "" {
			a.goesForGood = !installed[m.InOutput] && m.InOutput != BadRecordsDir
			foreign, err = a.findForeignAt(ctx, r.journal(m.InJournal), m.InOutput)
		}
		if err != nil {
			return err
		} else if !made {
			continue
		}
		retired = append(retired, m)
	}
	if len(retired) == 0 {
		return nil
	}
	kept, err := r.keptPath(ctx, retired[0])
	if err != nil {
		return err
	}
	if begun, err := exists(ctx, r.fs, kept); err != nil || !begun && foreign == "" {
		return err
	}
	for _, m := range retired {
		to := store.Join(kept, m.InOutput)
		if err := r.fs.MkdirAll(ctx, store.Dir(to)); err != nil {
			return err
		}
		if err := r.fs.Rename(ctx, r.journal(m.InJournal), to); err != nil {
			return err
		}
	}
	warn.Printf(ctx, "%s held files that no job wrote%s, so what was replaced is kept in %s", r.output, suchAs(foreign), kept)
	return nil
}

// keptPath allows for a plan that an earlier release left.
func (r *run) keptPath(ctx context.Context, m move) (string, error) {
	if m.KeptIn == "" {
		return freeKeptPath(ctx, r.fs, r.keptStem())
	}
	return store.Join(store.Dir(r.keptStem()), m.KeptIn), nil
}

func suchAs(name string) string {
	if name == "" || name == "." {
		return ""
	}
	return fmt.Sprintf(", such as %q", name)
}

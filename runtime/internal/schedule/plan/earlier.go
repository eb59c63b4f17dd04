package plan

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/gob"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/warn"
	"github.com/howdah/howdah/runtime/internal/engine/survey"
	"github.com/howdah/howdah/runtime/internal/engine/task"
	"github.com/howdah/howdah/runtime/internal/schedule/eval"
	"github.com/howdah/howdah/runtime/internal/store"
	"github.com/howdah/howdah/runtime/internal/store/commit"
	"github.com/howdah/howdah/runtime/internal/store/s3"
	"github.com/howdah/howdah/runtime/internal/store/scheme"
	"github.com/howdah/howdah/runtime/storage"
)

// Each run of a step before the last has a new folder in a [commit.Steps], since the job of a
// submitter that died may still be writing in the old one:
//
//	step-N-ID/part-r-00000    what later steps read
//	step-N-ID/_named/         what joins the job's output, as _bad_records does
//	step-N-ID/_finished       its record, written last
const recordFile = "_finished"

// A record describes a step that has finished.
type record struct {
	Origin origin
	Status eval.Status
	// Files has the stamp of each, by its name in the step's folder.
	Files map[string]string
}

func (s *step) dirPrefix() string { return fmt.Sprintf("step-%d-", s.number+1) }

// openEarlier makes the place for the steps before the last, and clears away what failed runs left.
func (p *Plan) openEarlier(ctx context.Context) error {
	area, err := scheme.StepsArea(ctx, p.Settings, p.target())
	if err != nil {
		return err
	}
	if len(p.steps) == 1 && s3.Has(p.Output) { // Its claim has met any live run.
		p.sweeping.Go(func() { _ = area.Sweep(ctx, commit.Overwrite) })
		return nil
	} else if len(p.steps) == 1 {
		return p.describeRefusal(area.Sweep(ctx, p.Mode))
	}
	if _, err := setting.KeepSteps.Get(p.last().conf.Settings()); err != nil {
		return err
	}
	if err := p.findOrigins(ctx); err != nil {
		return err
	}
	if p.earlier, err = area.Open(ctx, p.Mode, p.resumes()); err != nil {
		return p.describeRefusal(err)
	}
	if !p.resumes() {
		return nil
	}
	return p.reuse(ctx, p.earlier.Dir)
}

func (p *Plan) describeRefusal(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("output %s: %w", p.Output, err)
}

// resumes is false for a job in this process, which could have changed unseen.
func (p *Plan) resumes() bool { return p.Resume && !p.InProcess }

// shelveEarlier keeps the finished steps of a run that has failed, and deletes the rest.
func (p *Plan) shelveEarlier(ctx context.Context) {
	if p.earlier == nil {
		return
	}
	keep, _ := setting.KeepSteps.Get(p.last().conf.Settings()) // It has been checked.
	var finished int
	for _, s := range p.steps {
		if s.record != nil {
			finished++
		} else if s.dir != "" {
			_ = commit.RemoveWork(ctx, p.FS, s.dir) // It goes with the folder at the latest.
		}
	}
	// A run that resumed with the wrong flags must not lose the steps that it could not use.
	left, _ := p.FS.List(ctx, p.earlier.Dir)
	keep = keep && !p.InProcess && (finished > 0 || slices.ContainsFunc(left, func(f formats.FileInfo) bool { return f.IsDir }))
	if p.earlier.Close(ctx, keep); keep && finished > 0 {
		warn.Printf(ctx, "%d of %d steps had finished: add --resume to reuse them. Until the next run they are kept in %s", finished, len(p.steps), p.earlier.Dir)
	}
	p.earlier = nil
}

// placeOutput gives an earlier step its folder. For the last, it adds what the others wrote for the output.
func (s *step) placeOutput(ctx context.Context) error {
	p := s.plan
	if !s.isLast {
		s.dir = storage.Join(p.earlier.Dir, s.dirPrefix()+rand.Text()[:10])
		return nil
	}
	included := map[string]string{}
	for _, earlier := range p.steps[:s.number] {
		for name := range earlier.record.Files {
			if shown, isNamed := strings.CutPrefix(name, task.NamedDir+"/"); isNamed || path.Dir(name) == commit.BadRecordsDir {
				included[shown] = storage.Join(earlier.dir, name)
			}
		}
	}
	if len(included) == 0 {
		return nil
	}
	return p.destination.Include(ctx, included)
}

// fullOrigin adds the steps that this one reads, which have finished or else have no folder.
func (s *step) fullOrigin() origin {
	o := s.origin
	for _, number := range s.Needs() {
		o.Earlier += path.Base(s.plan.steps[number].dir) + " "
	}
	return o
}

// saveRecord marks the step as finished, and deletes the runs of it that this one replaces.
func (s *step) saveRecord(ctx context.Context, status eval.Status) error {
	p := s.plan
	r := &record{
		Origin: s.fullOrigin(), Files: map[string]string{},
		Status: eval.Status{ID: status.ID, State: status.State, Counters: status.Counters, ReduceRecords: status.ReduceRecords},
	}
	var encoded bytes.Buffer
	err := p.stampFiles(ctx, s.dir, "", r.Files)
	if err == nil {
		err = gob.NewEncoder(&encoded).Encode(r)
	}
	if err == nil {
		err = store.WriteFile(ctx, p.FS, storage.Join(s.dir, recordFile), encoded.Bytes())
	}
	if err != nil {
		return fmt.Errorf("noting that step %d has finished: %w", s.number+1, err)
	}
	s.record = r
	_ = eachFile(ctx, p.FS, p.earlier.Dir, func(dir string) error { // They go with the folder at the latest.
		if dir == s.dir || !strings.HasPrefix(storage.Base(dir), s.dirPrefix()) {
			return nil
		}
		return commit.RemoveWork(ctx, p.FS, dir)
	})
	return nil
}

// stampFiles adds the files below a folder of a step's, but for the marks and scraps at its top.
func (p *Plan) stampFiles(ctx context.Context, dir, folder string, stamps map[string]string) error {
	files, err := p.FS.List(ctx, storage.Join(dir, folder))
	for i := 0; i < len(files) && err == nil; i++ {
		switch name := path.Join(folder, storage.Base(files[i].Path)); {
		case folder == "" && strings.ContainsAny(name[:1], "_.") && name != task.NamedDir && name != commit.BadRecordsDir:
		case files[i].IsDir:
			err = p.stampFiles(ctx, dir, name, stamps)
		default:
			stamps[name] = stampOf(files[i])
		}
	}
	return err
}

// surveyOutput looks into the step's part files for a later step, and makes sure that they are all there.
func (s *step) surveyOutput(ctx context.Context, surveyor survey.Surveyor) ([]survey.File, error) {
	files, err := surveyor.Survey(ctx, s.dir)
	if err != nil {
		return nil, err
	}
	parts := 0
	for name := range s.record.Files {
		if !strings.Contains(name, "/") {
			parts++
		}
	}
	if len(files) != parts || slices.ContainsFunc(files, func(f survey.File) bool { return s.record.Files[storage.Base(f.Path)] != stampOf(f.FileInfo) }) {
		return nil, fmt.Errorf("the output of step %d, in %s, has been changed since it finished; run the job again", s.number+1, s.dir)
	}
	return files, nil
}

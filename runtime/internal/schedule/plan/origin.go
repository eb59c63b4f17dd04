package plan

import (
	"context"
	"crypto/sha256"
	"fmt"
	"hash"
	"io"
	"maps"
	"regexp"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/runtime/internal/engine/survey"
	"github.com/howdah/howdah/runtime/storage"
)

type digest [sha256.Size]byte

// An origin is all that a step's output is made from.
type origin struct {
	Program, SideFiles, Settings, Inputs digest
	// Earlier names the folders of the steps that it reads. No two runs of a step have the same.
	Earlier string
}

// difference says in what another origin differs, or else is empty.
func (o origin) difference(other origin) string {
	switch {
	case o.Program != other.Program:
		return "the job's binary has changed"
	case o.SideFiles != other.SideFiles:
		return "the side files have changed"
	case o.Settings != other.Settings:
		return "the parameters, flags or settings have changed"
	case o.Inputs != other.Inputs:
		return "its input has changed"
	case o.Earlier != other.Earlier:
		return "a step that it reads runs again"
	}
	return ""
}

// incidental matches the settings that say how a step is run, and not what it writes. These are
// what one changes to get a failed job through. A task can read any other, so any other counts.
var incidental = regexp.MustCompile(`^(howdah\.job\.final\.)?(` +
	`yarn\.|ipc\.|howdah\.(local|steps|kerberos)\.|howdah\.(skip\.max\.records|record\.max\.bytes|lookup\.max\.mb|job\.profile)$|` +
	`fs\.s3a\.(access\.key|secret\.key|session\.token)$|mapreduce\.(local|am|reduce\.shuffle|task\.io\.sort|job\.counters)\.|` +
	`mapreduce\.(map|reduce)\.(memory\.mb|cpu\.vcores|resource\.|maxattempts|speculative)|` +
	`mapreduce\.task\.timeout$|mapreduce\.job\.(name|queuename|priority|tags|credentials\.binary)$)`)

// findOrigins describes each step before the last as it is now, but for the steps that it reads.
func (p *Plan) findOrigins(ctx context.Context) error {
	program, sideFiles := sha256.New(), sha256.New()
	if path := p.Source.Path(); path != "" && !p.InProcess {
		if err := hashFile(ctx, program, storage.Local{}, path); err != nil {
			return err
		}
	}
	for _, file := range p.sideFiles {
		fmt.Fprintf(sideFiles, "%q %t ", file.Name, file.Archive)
		if err := hashFile(ctx, sideFiles, p.FS, file.Path); err != nil {
			return fmt.Errorf("side file %s: %w", file.Path, err)
		}
	}
	for _, s := range p.steps[:len(p.steps)-1] {
		s.origin = origin{Program: digest(program.Sum(nil)), SideFiles: digest(sideFiles.Sum(nil)), Settings: s.settingsDigest(), Inputs: inputDigest(s.files)}
	}
	return nil
}

func hashFile(ctx context.Context, sum hash.Hash, files formats.FileSystem, path string) error {
	file, err := files.Open(ctx, path, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	size, err := io.Copy(sum, file)
	fmt.Fprintf(sum, " %d\n", size)
	return err
}

func (s *step) settingsDigest() digest {
	sum, settings := sha256.New(), s.conf.Settings()
	fmt.Fprintf(sum, "%t %d %q\n", s.choosesReducers(), s.plan.Sample, s.plan.InputFormat)
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		if !incidental.MatchString(key) {
			fmt.Fprintf(sum, "%q %q\n", key, settings[key])
		}
	}
	return digest(sum.Sum(nil))
}

// inputDigest goes by what the store says of each file, since reading them would take as long as the step.
func inputDigest(inputs [][]survey.File) digest {
	sum := sha256.New()
	for i, files := range inputs {
		for _, file := range files {
			fmt.Fprintf(sum, "%d %q %s %d %s\n", i, file.Path, file.Format, file.Folders, stampOf(file.FileInfo))
			// A copy may keep a file's size and time, but not these.
			var stat unix.Stat_t
			if storage.IsLocal(file.Path) && unix.Stat(file.Path, &stat) == nil {
				fmt.Fprintln(sum, stat.Ino, stat.Ctim.Nano())
			}
		}
	}
	return digest(sum.Sum(nil))
}

// stampOf changes when a file is written.
func stampOf(file formats.FileInfo) string {
	return fmt.Sprint(file.Size, " ", file.ModTime.UnixNano(), file.Version)
}

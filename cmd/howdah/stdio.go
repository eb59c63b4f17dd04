package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/data/magic"
	"github.com/howdah/howdah/internal/machine/filelock"
	"github.com/howdah/howdah/runtime/job"
)

// stdioPath stands for standard input or standard output.
const stdioPath = "-"

// A spool is the temporary folder that holds standard input, since a job may read its input twice,
// and what is bound for standard output, which gets nothing unless the job succeeds.
type spool struct {
	// dir is locked while this process lives, so that a later one can tell if it was killed.
	dir *os.File
}

func inputLists(spec *job.Spec) [][]string {
	return append(slices.Collect(maps.Values(spec.NamedInputs)), spec.Inputs)
}

func readsStdin(spec *job.Spec) bool {
	return slices.Contains(slices.Concat(inputLists(spec)...), stdioPath)
}

func newSpool(settings formats.Settings) (spool, error) {
	// Go would otherwise die on the spot when a reader such as head has had enough.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	root, err := filepath.Abs(setting.LocalDir.Or(os.TempDir()).Get(settings))
	if err == nil {
		err = os.MkdirAll(root, 0o777)
	}
	prefix := fmt.Sprintf("howdah-%d-stdio-", os.Geteuid())
	abandoned, _ := fs.Glob(os.DirFS(root), prefix+"*")
	for _, name := range abandoned {
		if s, err := lockSpool(filepath.Join(root, name)); err == nil {
			s.remove()
		}
	}
	for err == nil {
		var path string
		if path, err = os.MkdirTemp(root, prefix); err == nil {
			s, err := lockSpool(path)
			if swept := errors.Is(err, syscall.EWOULDBLOCK) || errors.Is(err, fs.ErrNotExist); !swept {
				return s, err
			}
		}
	}
	return spool{}, fmt.Errorf("making a temporary folder; set howdah.local.dir to put it elsewhere: %w", err)
}

func lockSpool(path string) (spool, error) {
	dir, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err == nil {
		err = filelock.Take(dir, syscall.LOCK_EX)
	}
	return spool{dir}, err
}

// remove leaves to a later run what it cannot remove.
func (s spool) remove() {
	_ = os.RemoveAll(s.dir.Name())
	_ = s.dir.Close()
}

func (s spool) input() string  { return filepath.Join(s.dir.Name(), "standard-input") }
func (s spool) output() string { return filepath.Join(s.dir.Name(), "standard-output") }

var globSyntax = regexp.MustCompile(`[*?\[\]{}\\]`)

// redirect puts the spool's paths in the place of each "-", and saves standard input if that is one.
func (s spool) redirect(ctx context.Context, spec *job.Spec, stdin io.Reader) error {
	if spec.Output == stdioPath {
		spec.Output = "file://" + s.output()
	}
	if !readsStdin(spec) {
		return nil
	}
	for _, paths := range inputLists(spec) {
		for i, path := range paths {
			if path == stdioPath {
				paths[i] = "file://" + globSyntax.ReplaceAllString(s.input(), `\$0`)
			}
		}
	}
	file, err := os.Create(s.input())
	if err == nil {
		err = errors.Join(copyUntilDone(ctx, file, stdin), file.Close())
	}
	if err != nil {
		return fmt.Errorf("saving standard input: %w", err)
	}
	return nil
}

// print writes the part files to stdout, in order, and the skipped records to log. It prints nothing
// if that would lose or garble some of the output.
func (s spool) print(ctx context.Context, stdout, log io.Writer) error {
	parts, err := s.parts()
	if err != nil {
		return err
	}
	skipped, _ := fs.Glob(os.DirFS(s.output()), "_bad_records/*")
	if err := s.copyFiles(ctx, log, skipped); err != nil {
		return err
	}
	if err := s.copyFiles(ctx, stdout, parts); err != nil && !errors.Is(err, syscall.EPIPE) {
		return fmt.Errorf("writing standard output: %w", err)
	}
	return nil
}

func (s spool) parts() (names []string, err error) {
	entries, err := os.ReadDir(s.output())
	for _, entry := range entries {
		switch name := entry.Name(); {
		case strings.HasPrefix(name, "_") && name != "_outputs", strings.HasPrefix(name, "."):
		case entry.IsDir(), !strings.HasPrefix(name, "part-"):
			return nil, fmt.Errorf("the job wrote %s, but standard output can hold no folders or named outputs; give -o DIR", name)
		default:
			names = append(names, name)
		}
	}
	if len(names) > 1 && isContainer(filepath.Join(s.output(), names[0])) {
		return nil, fmt.Errorf("the job wrote %d files in a format that cannot be joined; give -r 1, --output-format text or -o DIR", len(names))
	}
	return names, err
}

// containerName has CSV only when compressed, since copyFiles can drop a plain file's header.
var containerName = regexp.MustCompile(`\.(avro|parquet|orc|csv\.\w+)\b`)

// isContainer reports whether a part file has a header or footer of its own.
func isContainer(path string) bool {
	head := make([]byte, len(magic.SequenceFile)+1)
	if file, err := os.Open(path); err == nil { // Copying it will report the error.
		_, _ = file.Read(head)
		_ = file.Close()
	}
	return magic.IsSequenceFile(string(head)) || containerName.MatchString(filepath.Base(path))
}

func (s spool) copyFiles(ctx context.Context, to io.Writer, names []string) error {
	var header string
	for _, name := range names {
		file, err := os.Open(filepath.Join(s.output(), name))
		if err != nil {
			return err
		}
		content := bufio.NewReader(file)
		var first string
		if filepath.Ext(name) == ".csv" {
			// Joined parts have one header. Copying will meet any error again.
			if first, _ = content.ReadString('\n'); first == header {
				first = ""
			}
			header = cmp.Or(first, header)
		}
		if err := errors.Join(copyUntilDone(ctx, to, io.MultiReader(strings.NewReader(first), content)), file.Close()); err != nil {
			return err
		}
	}
	return nil
}

// copyUntilDone gives up when ctx ends, even if a terminal or a pipe keeps the copy waiting.
func copyUntilDone(ctx context.Context, to io.Writer, from io.Reader) error {
	done := make(chan error, 1)
	go func() {
		_, err := io.Copy(to, from)
		done <- err
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

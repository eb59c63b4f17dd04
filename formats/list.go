package formats

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/data/magic"
	"github.com/howdah/howdah/internal/warn/lightwarn"
)

const (
	// maxFolderDepth ends a loop of symbolic links on a file system that does not.
	maxFolderDepth = 200
)

// List finds a job's input files as Hadoop's FileInputFormat does, in the order of the patterns and
// then by name. A file that two patterns match is listed twice.
//
// A pattern is a qualified path that may hold *, ?, [a-c], [^a], {a,b} and backslash escapes. The
// longest leading part of it that exists as written is taken as written. A folder stands for the
// files in it. Names that start with _ or . are hidden, unless the pattern is just that path.
//
// So is an upload in progress, whose name ends in ._COPYING_, with a warning. A MapFile's folder
// stands for its data file.
//
// A subfolder is entered if mapreduce.input.fileinputformat.input.dir.recursive is true, and skipped
// if mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs is. Otherwise it is an
// error, unless it is a MapFile or one of Hive's partitions, called NAME=VALUE.
// A missing path and a pattern without a match are errors that match [fs.ErrNotExist].
func List(ctx context.Context, files FileSystem, settings Settings, patterns []string) ([]FileInfo, error) {
	l := lister{files: files}
	var err error
	if l.recursive, err = setting.Recursive.Get(settings); err != nil {
		return nil, err
	}
	if l.ignoreSubdirs, err = setting.IgnoreSubdirs.Get(settings); err != nil {
		return nil, err
	}
	for _, pattern := range patterns {
		matches, err := l.match(ctx, pattern)
		if err != nil {
			return nil, err
		}
		for _, match := range matches {
			if err := l.add(ctx, match, match.Path, 0); err != nil {
				return nil, err
			}
		}
	}
	return l.found, nil
}

type lister struct {
	files                    FileSystem
	recursive, ignoreSubdirs bool
	found                    []FileInfo
}

// A missingError is a message of our own that matches fs.ErrNotExist.
type missingError string

func (e missingError) Error() string { return string(e) }
func (missingError) Unwrap() error   { return fs.ErrNotExist }

// match returns the files and folders that a pattern names: at least one.
func (l *lister) match(ctx context.Context, pattern string) ([]FileInfo, error) {
	base, rest := splitPattern(ctx, l.files, pattern)
	if rest == "" {
		file, err := l.files.Stat(ctx, base)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, missingError(fmt.Sprintf("input path %s does not exist", pattern))
		}
		return []FileInfo{file}, err
	}
	matches, err := glob(ctx, l.files, base, rest)
	if err != nil {
		return nil, fmt.Errorf("input pattern %s: %w", pattern, err)
	}
	if len(matches) == 0 {
		return nil, missingError(fmt.Sprintf("input pattern %s matches no files", pattern))
	}
	if !slices.ContainsFunc(matches, func(file FileInfo) bool { return !isHidden(file) }) {
		return nil, missingError(fmt.Sprintf("input pattern %s matches only hidden files, whose names start with _ or .", pattern))
	}
	return visible(ctx, matches), nil
}

// uploadSuffix ends a file's name until "hdfs dfs -put" has written all of it.
const uploadSuffix = "._COPYING_"

func visible(ctx context.Context, files []FileInfo) (shown []FileInfo) {
	for _, file := range files {
		switch {
		case isHidden(file):
		case strings.HasSuffix(file.Path, uploadSuffix):
			lightwarn.Printf(ctx, "passed over %s, which is still being uploaded", file.Path)
		default:
			shown = append(shown, file)
		}
	}
	return shown
}

func isHidden(file FileInfo) bool {
	name := path.Base(file.Path)
	return strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".")
}

// add lists a file or folder that lies depth folders below the input path root.
func (l *lister) add(ctx context.Context, file FileInfo, root string, depth int) error {
	switch {
	case !file.IsDir:
		// A listing cannot describe a broken link, or the link at which the system gives up on a
		// loop. Stat says what is wrong, before a loop with several links multiplies.
		if file.ModTime.IsZero() {
			if _, err := l.files.Stat(ctx, file.Path); err != nil {
				return fmt.Errorf("input %s: %w", root, err)
			}
		}
		l.found = append(l.found, file)
		return nil
	case depth > 0 && !l.recursive && l.ignoreSubdirs:
		return nil
	case depth > maxFolderDepth:
		return fmt.Errorf("input folder %s is over %d folders deep: look for a loop of symbolic links", root, maxFolderDepth)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	children, err := l.files.List(ctx, file.Path)
	if err != nil {
		return err
	}
	children = visible(ctx, children)
	switch isMapFile, err := l.isMapFile(ctx, children); {
	case err != nil:
		return err
	case isMapFile:
		children = slices.DeleteFunc(children, func(child FileInfo) bool { return path.Base(child.Path) != "data" })
	case depth > 0 && !l.recursive && strings.IndexByte(path.Base(file.Path), '=') < 1:
		return fmt.Errorf("input folder %s holds the folder %s: add --recursive to read it, or -D %s=true to skip it",
			root, strings.TrimPrefix(file.Path, strings.TrimSuffix(root, "/")+"/"), setting.IgnoreSubdirs)
	}
	for _, child := range children {
		if err := l.add(ctx, child, root, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// isMapFile recognises the children of a MapFile's or BloomMapFile's folder.
func (l *lister) isMapFile(ctx context.Context, children []FileInfo) (bool, error) {
	hasName := func(child FileInfo, name string) bool { return !child.IsDir && path.Base(child.Path) == name }
	if !slices.EqualFunc(children, []string{"data", "index"}, hasName) && !slices.EqualFunc(children, []string{"bloom", "data", "index"}, hasName) {
		return false, nil
	}
	index, err := l.files.Open(ctx, children[len(children)-1].Path, 0)
	if err != nil {
		return false, err
	}
	defer index.Close()
	head, err := io.ReadAll(io.LimitReader(index, magic.HeadSize))
	return magic.IsSequenceFile(string(head)), err
}

package job

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/howdah/howdah/runtime/internal/schedule/runner"
	"github.com/howdah/howdah/runtime/storage"
)

var archiveSuffix = regexp.MustCompile(`(?i)\.(zip|jar|tar|tgz|tar\.gz)$`)

func (e *environment) sideFiles(ctx context.Context) (files []runner.SideFile, err error) {
	plain, plainErr := e.cacheEntries("mapreduce.job.cache.files")
	archives, archiveErr := e.cacheEntries("mapreduce.job.cache.archives")
	if err := errors.Join(plainErr, archiveErr); err != nil {
		return nil, err
	}
	plain = append(plain, e.spec.Files...)
	for i, given := range slices.Concat(plain, archives, e.spec.Archives) {
		file, err := e.sideFile(ctx, given, i >= len(plain))
		if err != nil {
			return nil, fmt.Errorf("side file %s: %w", given, err)
		}
		if slices.ContainsFunc(files, func(other runner.SideFile) bool { return other.Name == file.Name }) {
			return nil, wrongUsage("two side files are named %q; give one another name with PATH#NAME", file.Name)
		}
		files = append(files, file)
	}
	return files, nil
}

// cacheEntries turns one of Hadoop's lists of URIs into the form that the flags have.
func (e *environment) cacheEntries(key string) (entries []string, err error) {
	for _, uri := range e.settings.Strings(key) {
		entry, err := url.PathUnescape(uri)
		if err == nil {
			entry, err = storage.Qualify(entry, e.settings)
		}
		if err != nil {
			return nil, fmt.Errorf("setting %s: %w", key, err)
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

// sideFile reads PATH or PATH#NAME. If a file exists under the whole text, its "#" is only a character.
func (e *environment) sideFile(ctx context.Context, given string, archive bool) (runner.SideFile, error) {
	path, err := e.qualifyLocally(given)
	if err != nil {
		return runner.SideFile{}, err
	}
	file := runner.SideFile{Path: path, Name: storage.Base(path), Archive: archive}
	info, err := e.fs.Stat(ctx, path)
	if at := strings.LastIndex(given, "#"); err != nil && at > 0 {
		file.Name = given[at+1:]
		if file.Path, err = e.qualifyLocally(given[:at]); err == nil {
			info, err = e.fs.Stat(ctx, file.Path)
		}
	}
	switch {
	case err != nil:
		return file, err
	case info.IsDir:
		return file, wrongUsage("it is a folder; pack it, and pass that with --archive")
	case !filepath.IsLocal(file.Name) || file.Name == "." || strings.Contains(file.Name, "/"):
		return file, wrongUsage("%q cannot be the name of a file in the task's folder", file.Name)
	case archive && !archiveSuffix.MatchString(file.Path):
		return file, wrongUsage("an archive must end in .zip, .jar, .tar, .tgz or .tar.gz")
	}
	return file, nil
}

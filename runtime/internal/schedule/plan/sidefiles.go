package plan

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/engine/sidefile"
	"github.com/howdah/howdah/runtime/storage"
)

var archiveSuffix = regexp.MustCompile(`(?i)\.(zip|jar|tar|tgz|tar\.gz)$`)

func (p *Plan) findSideFiles(ctx context.Context) (files []sidefile.File, err error) {
	plain, plainErr := p.cacheEntries(setting.SideFiles)
	archives, archiveErr := p.cacheEntries(setting.SideArchives)
	if err := errors.Join(plainErr, archiveErr); err != nil {
		return nil, err
	}
	plain = append(plain, p.Files...)
	for i, given := range slices.Concat(plain, archives, p.Archives) {
		file, err := p.sideFile(ctx, given, i >= len(plain))
		if err != nil {
			return nil, fmt.Errorf("side file %s: %w", given, err)
		}
		if slices.ContainsFunc(files, func(other sidefile.File) bool { return other.Name == file.Name }) {
			return nil, WrongUsage("two side files are named %q; give one another name with PATH#NAME", file.Name)
		}
		files = append(files, file)
	}
	return files, nil
}

// cacheEntries turns one of Hadoop's lists of URIs into the form that the flags have.
func (p *Plan) cacheEntries(key setting.Text) (entries []string, err error) {
	for _, uri := range key.Items(p.Settings) {
		entry, err := url.PathUnescape(uri)
		if err == nil {
			entry, err = storage.Qualify(entry, p.Settings)
		}
		if err != nil {
			return nil, fmt.Errorf("setting %s: %w", key, err)
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

// sideFile reads PATH or PATH#NAME. If a file exists under the whole text, its "#" is only a character.
func (p *Plan) sideFile(ctx context.Context, given string, archive bool) (sidefile.File, error) {
	path, err := p.qualify(given, true)
	if err != nil {
		return sidefile.File{}, err
	}
	file := sidefile.File{Path: path, Name: storage.Base(path), Archive: archive}
	info, err := p.FS.Stat(ctx, path)
	if at := strings.LastIndex(given, "#"); err != nil && at > 0 {
		file.Name = given[at+1:]
		if file.Path, err = p.qualify(given[:at], true); err == nil {
			info, err = p.FS.Stat(ctx, file.Path)
		}
	}
	switch {
	case err != nil:
		return file, err
	case info.IsDir:
		return file, WrongUsage("it is a folder; pack it, and pass that with --archive")
	case !filepath.IsLocal(file.Name) || file.Name == "." || strings.Contains(file.Name, "/"):
		return file, WrongUsage("%q cannot be the name of a file in the task's folder", file.Name)
	case archive && !archiveSuffix.MatchString(file.Path):
		return file, WrongUsage("an archive must end in .zip, .jar, .tar, .tgz or .tar.gz")
	}
	return file, nil
}

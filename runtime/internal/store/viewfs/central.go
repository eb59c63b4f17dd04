package viewfs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"strconv"
	"strings"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/conf"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/store"
)

// CentralPath returns the real path at which the site keeps its tables, or "" if they are all in the settings.
func CentralPath(settings formats.Settings) (string, error) {
	uri := setting.MountTableFiles.Get(settings)
	if uri == "" || !isOverloaded(settings) {
		return "", nil
	}
	if strings.HasPrefix(uri, "/") {
		uri = strings.TrimSuffix(setting.DefaultFS.Get(settings), "/") + uri
	}
	path, err := parseTarget(uri)
	if err == nil && Has(path) {
		err = errors.New("it cannot itself be in a view")
	}
	return path, err
}

// withCentralTables lays the newest file of tables over the settings.
func withCentralTables(ctx context.Context, stores formats.FileSystem, settings formats.Settings) (formats.Settings, error) {
	path, err := CentralPath(settings)
	if path == "" || err != nil {
		return settings, err
	}
	if path, err = newestVersion(ctx, stores, path); path == "" || err != nil {
		return settings, err
	}
	content, err := stores.Open(ctx, path, 0)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	local, err := os.CreateTemp("", "howdah-mount-table-*.xml")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.Remove(local.Name()) }()
	central := conf.New()
	_, err = io.Copy(local, content)
	if err = errors.Join(err, local.Close()); err == nil {
		err = central.AddFile(local.Name())
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	settings = maps.Clone(settings)
	maps.Copy(settings, central.Settings())
	return settings, nil
}

// newestVersion finds, at or in path, the file NAME.VERSION.xml of the highest version. It may find none.
func newestVersion(ctx context.Context, stores formats.FileSystem, path string) (newest string, err error) {
	info, err := stores.Stat(ctx, path)
	files := []formats.FileInfo{info}
	if err == nil && info.IsDir {
		files, err = stores.List(ctx, path)
	}
	highest := -1
	for _, file := range files {
		parts := strings.Split(store.Base(file.Path), ".")
		if version, err := strconv.Atoi(parts[max(len(parts)-2, 0)]); err == nil && len(parts) > 1 && !file.IsDir && version > highest {
			newest, highest = file.Path, version
		}
	}
	return newest, err
}

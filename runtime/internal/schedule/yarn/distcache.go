package yarn

import (
	"context"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/conf"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/engine/sidefile"
	"github.com/howdah/howdah/runtime/internal/hadoop/yarnrpc"
	"github.com/howdah/howdah/runtime/internal/store/hdfs"
	"github.com/howdah/howdah/runtime/storage"
)

func localFile(link string, info formats.FileInfo) yarnrpc.LocalFile {
	authority, path := hdfs.Split(info.Path)
	return yarnrpc.LocalFile{Link: link, URL: &url.URL{Scheme: "hdfs", Host: authority, Path: path}, Size: info.Size, ModTime: info.ModTime}
}

// setDistributedCache tells the ApplicationMaster which files each task's container needs.
func setDistributedCache(c *conf.Configuration, files []yarnrpc.LocalFile) {
	for key, archive := range map[string]bool{setting.SideFiles.Key: false, setting.SideArchives.Key: true} {
		lists := map[string][]string{"": nil, ".timestamps": nil, ".filesizes": nil, ".visibilities": nil}
		for _, file := range files {
			if file.Archive != archive {
				continue
			}
			uri := strings.NewReplacer(",", "%2C", "$", "%24").Replace(file.URL.String()) + "#" + file.Link
			for suffix, item := range map[string]string{
				"": uri, ".timestamps": strconv.FormatInt(file.ModTime.UnixMilli(), 10), ".filesizes": strconv.FormatInt(file.Size, 10),
				".visibilities": "false", // private to the user
			} {
				lists[suffix] = append(lists[suffix], item)
			}
		}
		for suffix, list := range lists {
			c.Unset(key + suffix)
			if len(list) > 0 {
				c.Set(key+suffix, strings.Join(list, ","))
			}
		}
	}
}

var (
	// The NodeManager writes a file's name into a shell script, where only these are surely text.
	plainNamePattern = regexp.MustCompile(`^\w[\w.+=@-]*$`)
	// It knows how to unpack an archive by this much of its name.
	suffixPattern = regexp.MustCompile(`(?i)(\.tar)?\.\w+$`)
)

// stageSideFile returns a side file where a NodeManager can fetch it: where it is, or else as a copy
// at path, with an archive's suffix added.
func (s *stagingArea) stageSideFile(ctx context.Context, from storage.FileSystem, file sidefile.File, path string) (formats.FileInfo, error) {
	if hdfs.Has(file.Path) && plainNamePattern.MatchString(storage.Base(file.Path)) {
		return from.Stat(ctx, file.Path)
	}
	if file.Archive {
		path += suffixPattern.FindString(file.Path)
	}
	content, err := from.Open(ctx, file.Path, 0)
	if err != nil {
		return formats.FileInfo{}, err
	}
	defer content.Close()
	return s.write(ctx, path, content)
}

// frameworkArchive finds the MapReduce release that the site keeps on HDFS, if it does. Only the
// ApplicationMaster needs it.
func (c *Cluster) frameworkArchive(ctx context.Context) ([]yarnrpc.LocalFile, error) {
	value := setting.FrameworkArchive.Get(c.settings)
	if value == "" {
		return nil, nil
	}
	path, link, _ := strings.Cut(value, "#")
	path, err := storage.Qualify(path, c.settings)
	if err == nil {
		path, err = c.resolveForHadoop(ctx, path)
	}
	if err != nil {
		return nil, fmt.Errorf("setting %s: %w", setting.FrameworkArchive, err)
	} else if !hdfs.Has(path) {
		return nil, fmt.Errorf("setting %s is %q: want a path on HDFS", setting.FrameworkArchive, value)
	}
	info, err := c.fs.Stat(ctx, path)
	if err != nil {
		return nil, fmt.Errorf("setting %s: %w", setting.FrameworkArchive, err)
	}
	if link == "" {
		link = storage.Base(path)
	}
	file := localFile(link, info)
	file.Archive, file.Shared = true, true
	return []yarnrpc.LocalFile{file}, nil
}

package viewfs_test

import (
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/warn"
	"github.com/howdah/howdah/runtime/internal/store"
	"github.com/howdah/howdah/runtime/internal/store/viewfs"
	"github.com/howdah/howdah/runtime/storage"
)

const overload = "org.apache.hadoop.fs.viewfs.ViewFileSystemOverloadScheme"

// site reads pairs of key and value. A key that starts with a dot is an entry of the table "all".
func site(pairs ...string) formats.Settings {
	settings := formats.Settings{}
	for pair := range slices.Chunk(pairs, 2) {
		if pair[0][0] == '.' {
			pair[0] = "fs.viewfs.mounttable.all" + pair[0]
		}
		settings[pair[0]] = pair[1]
	}
	return settings
}

func resolve(t *testing.T, settings formats.Settings, path string) (string, error) {
	t.Helper()
	path, err := storage.Qualify(path, settings)
	if err != nil {
		return "", err
	}
	return viewfs.NewMounts(settings, store.Local{}).Resolve(t.Context(), path)
}

func TestResolve(t *testing.T) {
	t.Setenv("HADOOP_USER_NAME", "ann")
	links := site("fs.defaultFS", "viewfs://all/", ".link./data", "hdfs://one/d/", ".link./data/cold/", " hdfs://two:9000 ",
		".link./a.b/c d", "s3a://bucket/x%20y", ".link./tmp", "file:/var/tmp", ".homedir", "/data/home",
		`.linkRegex.^/logs/(?<app>\w+)`, "hdfs://logs/${app}/v1",
		`.linkRegex.replaceresolveddstpath:_(.):-$1x#.^/team/([^/]+)`, "hdfs://teams/$1")
	withFallback := maps.Clone(links)
	withFallback["fs.viewfs.mounttable.all.linkFallback"] = "hdfs://rest/base"
	overloaded := site("fs.defaultFS", "hdfs://all:8020", "fs.hdfs.impl", overload, ".link./data", "hdfs://all/data/v2", ".homedir", "/data")
	for _, c := range []struct {
		settings   formats.Settings
		path, want string
	}{
		{links, "/data", "hdfs://one/d"},
		{links, "viewfs:///data/x/../y#%", "hdfs://one/d/y#%"},
		{links, "/data/cold", "hdfs://two:9000/"},
		{links, "/data/colder", "hdfs://one/d/colder"},
		{links, "viewfs://all/a.b/c d/e", "s3a://bucket/x y/e"},
		{links, "/tmp/a", "/var/tmp/a"},
		{links, "in", "hdfs://one/d/home/ann/in"},
		{links, "/logs/web/a/b", "hdfs://logs/web/v1/a/b"},
		{links, "/team/a_b%#?/c_d", "hdfs://teams/a-bx%#?/c_d"},
		{links, "hdfs://all/data", "hdfs://all/data"},
		{withFallback, "/database", "hdfs://rest/base/database"},
		{withFallback, "/a.b/other", "hdfs://rest/base/a.b/other"},
		{site(".linkMergeSlash", "hdfs://one/root"), "viewfs://all/a", "hdfs://one/root/a"},
		{site("fs.defaultFS", "viewfs:///", "fs.viewfs.mounttable.default.link./a", "hdfs://one/b"), "/a", "hdfs://one/b"},
		{site("fs.viewfs.mounttable.default.name.key", "all", ".link./a", "hdfs://one/b"), "viewfs:/a", "hdfs://one/b"},
		{site("fs.viewfs.mounttable.all:1.link./a", "hdfs://port/", ".link./a", "hdfs://host/"), "viewfs://all:1/a", "hdfs://port/"},
		{overloaded, "/data/a", "hdfs://all/data/v2/a"},
		{overloaded, "hdfs://all:1/data/a", "hdfs://all/data/v2/a"},
		{overloaded, "in", "hdfs://all/data/v2/ann/in"},
		{overloaded, "hdfs://other/data/a", "hdfs://other/data/a"},
	} {
		if got, err := resolve(t, c.settings, c.path); got != c.want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", c.path, got, err, c.want)
		}
	}
}

func TestErrorsNameTheSetting(t *testing.T) {
	for want, settings := range map[string]formats.Settings{
		"no setting starts with fs.viewfs.mounttable.all.": site(),
		"fs.viewfs.mounttable.all.linkFallback is not set": site(".link./b", "hdfs://one/"),
		"all.link./a: want a URI":                          site(".link./a", "s3a://key:secret@bucket/"),
		"all.link./: want an absolute path below":          site(".link./", "hdfs://one/"),
		"all.lnk./a: a mount table has only":               site(".lnk./a", "hdfs://one/"),
		"all.linkMergeSlash: a table with it":              site(".linkMergeSlash", "hdfs://one/", ".link./a", "hdfs://one/"),
		"all.link./a has the same mount point":             site(".link./a", "hdfs://one/", ".link./a/", "hdfs://two/"),
		"linkNfly is not supported":                        site(".linkNfly.minReplication=2./a", "hdfs://one/,hdfs://two/"),
		"all.linkRegex.^/(?!b): error parsing":             site(".linkRegex.^/(?!b)", "hdfs://one/"),
		"from one view into another":                       site(".link./a", "viewfs://all/a"),
		"holds mount points":                               site(".link./a/b", "hdfs://one/"),
		"setting fs.viewfs.mounttable.path":                site("fs.hdfs.impl", overload, "fs.viewfs.mounttable.path", "file://"+t.TempDir()+"/none"),
	} {
		if got, err := resolve(t, settings, "viewfs://all/a"); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("got %q, %v; want an error with %q", got, err, want)
		}
	}
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := store.WriteFile(t.Context(), store.Local{}, path, []byte(content)); err != nil {
		t.Fatal(err)
	}
}

func TestTheNewestCentralTableCounts(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"mount-table.9.xml", "mount-table.10.xml", "mount-table.xml", "99"} {
		write(t, dir+"/"+name, "<configuration><property><name>fs.viewfs.mounttable.all.link./a</name><value>hdfs://one/"+name+"</value></property></configuration>")
	}
	for _, c := range []struct{ tables, path, want string }{
		{dir, "hdfs://all/a", "hdfs://one/mount-table.10.xml"},
		{dir + "/mount-table.9.xml", "hdfs://all/a", "hdfs://one/mount-table.9.xml"},
		{dir, "hdfs://other:1/a", "hdfs://other:1/a"},
	} {
		if got, err := resolve(t, site("fs.hdfs.impl", overload, "fs.viewfs.mounttable.path", "file://"+c.tables), c.path); got != c.want || err != nil {
			t.Errorf("%s by %s: got %q, %v; want %q", c.path, c.tables, got, err, c.want)
		}
	}
}

func TestFilesKeepTheirNamesInTheView(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	for _, name := range []string{"one/a", "rest/data/hot/shadowed", "rest/data/gone/shadowed", "rest/data/plain"} {
		write(t, dir+"/"+name, name)
	}
	files, err := storage.New(site(".link./data/hot", "file://"+dir+"/one", ".link./data/gone", "file://"+dir+"/none",
		".link./data/deep/file", "file://"+dir+"/one/a", ".linkFallback", "file://"+dir+"/rest"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = files.Close() }()
	const data = "viewfs://all/data"
	if err := errors.Join(store.WriteFile(ctx, files, data+"/hot/new/b", []byte("b")), files.Rename(ctx, data+"/hot/new/b", data+"/hot/b"), files.Remove(ctx, data+"/hot/new")); err != nil {
		t.Fatal(err)
	}
	var warnings strings.Builder
	found, err := formats.List(warn.To(ctx, &warnings), files, formats.Settings{"mapreduce.input.fileinputformat.input.dir.recursive": "true"}, []string{"viewfs://all/*"})
	if want := "passed over " + data + "/gone, which the mount table links to " + dir + "/none"; !strings.Contains(warnings.String(), want) {
		t.Errorf("warned %q, want %q", warnings.String(), want)
	}
	var got []string
	for _, file := range found {
		content, _ := store.ReadFile(ctx, files, file.Path)
		got = append(got, strings.TrimPrefix(file.Path, data)+" "+string(content))
	}
	slices.Sort(got)
	if want := []string{"/deep/file one/a", "/hot/a one/a", "/hot/b b", "/plain rest/data/plain"}; !slices.Equal(got, want) || err != nil {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	for _, path := range []string{data, data + "/hot", data + "/deep"} {
		if err := files.RemoveAll(ctx, path); !errors.Is(err, fs.ErrPermission) {
			t.Errorf("removing %s: %v", path, err)
		}
	}
}

package storage_test

import (
	"strings"
	"testing"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/runtime/storage"
)

func TestQualify(t *testing.T) {
	t.Chdir("/")
	t.Setenv("HADOOP_USER_NAME", "ann")
	for _, c := range []struct{ defaultFS, path, want string }{
		{"", "a/./b/../c/", "/a/c"},
		{"", "/a b,#%20?[x]{1,2}*", "/a b,#%20?[x]{1,2}*"},
		{"", "log:12:30", "/log:12:30"},
		{"", "/a/s3a://b", "/a/s3a:/b"},
		{"file:///", "//a//b", "/a/b"},
		{"local", "/a", "/a"},
		{"hdfs://nn:1", "file:/a%20b", "/a%20b"},
		{"hdfs://nn:1", "FILE:///a", "/a"},
		{"hdfs://nn:1", "file://localhost/a", "/a"},
		{"hdfs://nn:1/", "/a/", "hdfs://nn:1/a"},
		{" hdfs://nn:1\n", "hdfs:///a", "hdfs://nn:1/a"},
		{"hdfs://nn:1", "hdfs:/a#b", "hdfs://nn:1/a#b"},
		{"hdfs://nn:1", "in/../x", "hdfs://nn:1/user/ann/x"},
		{"hdfs://nn:8020", "hdfs://NN/a", "hdfs://nn:8020/a"},
		{"hdfs://nn:1", "hdfs://nn/a", "hdfs://nn/a"},
		{"nn:1", ".", "hdfs://nn:1/user/ann"},
		{"viewfs://all", "hdfs://Other/../a", "hdfs://Other/a"},
		{"", "hdfs://[::1]:8020", "hdfs://[::1]:8020/"},
	} {
		settings := formats.Settings{"fs.defaultFS": c.defaultFS}
		if got, err := storage.Qualify(c.path, settings); got != c.want || err != nil {
			t.Errorf("%q on %q: got %q, %v; want %q", c.path, c.defaultFS, got, err, c.want)
		}
	}
}

func TestQualifyRefuses(t *testing.T) {
	for _, c := range []struct{ defaultFS, path, want string }{
		{"", "", "empty"},
		{"", "a\x00b", "NUL"},
		{"", "gs://bucket/a", "the gs file system"},
		{"", "s3a:///a", "names no bucket"},
		{"", "s3://ID:made/up@bucket/a", "an S3 path holds keys"},
		{"gs://all", "/a", "fs.defaultFS"},
		{"hdfs:///", "/a", "fs.defaultFS"},
		{"", "hdfs:///a", "names no NameNode"},
		{"", "file://data/a", "file:///"},
		{"", "file:a", "absolute"},
	} {
		if got, err := storage.Qualify(c.path, formats.Settings{"fs.defaultFS": c.defaultFS}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q on %q: got %q, %v; want an error with %q", c.path, c.defaultFS, got, err, c.want)
		}
	}
}

func TestPathHelpers(t *testing.T) {
	for _, root := range []string{"", "hdfs://nn:1"} {
		for i, c := range []struct{ got, want string }{
			{storage.Dir(root + "/a/b"), root + "/a"},
			{storage.Dir(root + "/a"), root + "/"},
			{storage.Dir(root + "/"), root + "/"},
			{storage.Base(root + "/a/b c"), "b c"},
			{storage.Base(root + "/"), "/"},
			{storage.Join(root+"/", "a", "", "b/"), root + "/a/b"},
			{storage.Join(root+"/a", "../.."), root + "/"},
		} {
			if c.got != c.want {
				t.Errorf("case %d: got %q, want %q", i, c.got, c.want)
			}
		}
		if storage.IsLocal(root+"/a") != (root == "") {
			t.Errorf("IsLocal is wrong for %q", root)
		}
	}
}

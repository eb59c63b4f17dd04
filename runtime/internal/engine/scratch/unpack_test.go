package scratch

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"os"
	"strings"
	"testing"
	"testing/fstest"
)

var sample = fstest.MapFS{"bin/tool": {Data: []byte("#!"), Mode: 0o755}, "data/ü 1": {Data: []byte("text"), Mode: 0o444}}

func archives(t *testing.T) map[string][]byte {
	var zipped, tarred, gzipped bytes.Buffer
	zipWriter, tarWriter, gzipWriter := zip.NewWriter(&zipped), tar.NewWriter(&tarred), gzip.NewWriter(&gzipped)
	must(t, zipWriter.AddFS(sample))
	must(t, zipWriter.Close())
	must(t, tarWriter.AddFS(sample))
	must(t, tarWriter.Close())
	_, err := gzipWriter.Write(tarred.Bytes())
	must(t, err)
	must(t, gzipWriter.Close())
	return map[string][]byte{
		"a.zip": zipped.Bytes(), "a.JAR": zipped.Bytes(), "a.tar": tarred.Bytes(), "a.tgz": gzipped.Bytes(), "a.tar.gz": gzipped.Bytes(),
	}
}

func unpackBytes(t *testing.T, name string, content []byte, dir string) error {
	path := t.TempDir() + "/" + name
	must(t, os.WriteFile(path, content, 0o666))
	return Unpack(path, dir)
}

func TestUnpack(t *testing.T) {
	for name, content := range archives(t) {
		dir := t.TempDir() + "/new"
		must(t, unpackBytes(t, name, content, dir))
		wantEntries(t, dir, "bin", "bin/tool", "data", "data/ü 1")
		for file, want := range sample {
			got, err := os.ReadFile(dir + "/" + file)
			must(t, err)
			info, err := os.Stat(dir + "/" + file)
			must(t, err)
			if !bytes.Equal(got, want.Data) || info.Mode()&0o100 != want.Mode&0o100 {
				t.Errorf("%s: %s is %q with mode %v", name, file, got, info.Mode())
			}
		}
	}
}

func TestUnpackNamesADamagedArchive(t *testing.T) {
	whole := archives(t)
	for name, content := range map[string][]byte{
		"a.zip": whole["a.zip"][:100], "a.tar": whole["a.tar"][:1025], "a.tgz": whole["a.tgz"][:len(whole["a.tgz"])-4], "a.rar": nil,
	} {
		if err := unpackBytes(t, name, content, t.TempDir()); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestUnpackStaysInside(t *testing.T) {
	link := func(kind byte, name, target string) tar.Header {
		return tar.Header{Typeflag: kind, Name: name, Linkname: target}
	}
	parent := t.TempDir()
	for name, entries := range map[string][]tar.Header{
		"inside":         {{Name: "./"}, {Name: "./a/b"}, {Name: "a/b"}, link(tar.TypeSymlink, "c/d", "../a/b"), link(tar.TypeLink, "e", "a/b")},
		"dots":           {{Name: "../x"}},
		"absolute":       {{Name: parent + "/x"}},
		"through a link": {link(tar.TypeSymlink, "up", ".."), {Name: "up/x"}},
		"a link":         {link(tar.TypeSymlink, "up", "..")},
		"a hard link":    {link(tar.TypeLink, "x", "../x")},
		"a pipe":         {{Typeflag: tar.TypeFifo, Name: "x"}},
	} {
		var archive bytes.Buffer
		writer := tar.NewWriter(&archive)
		for _, entry := range entries {
			must(t, writer.WriteHeader(&entry))
		}
		must(t, writer.Close())
		if err := unpackBytes(t, "a.tar", archive.Bytes(), parent+"/dir"); (err == nil) != (name == "inside") {
			t.Errorf("%s: got %v", name, err)
		}
		must(t, os.RemoveAll(parent+"/dir"))
		wantEntries(t, parent)
	}
}

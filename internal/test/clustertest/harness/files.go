//go:build cluster

package harness

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/howdah/howdah/runtime/storage"
)

// HDFSDir returns the qualified name of a new folder for one test.
func HDFSDir(t *testing.T) string {
	t.Helper()
	dir, err := storage.Qualify(fmt.Sprintf("/tmp/%s-%d", strings.ReplaceAll(t.Name(), "/", "-"), rand.Uint32()), Hadoop.Settings())
	Must(t, err)
	return dir
}

// Put writes a local or HDFS file, and returns its path.
func Put(t *testing.T, path, content string) string {
	t.Helper()
	file, err := FS.Create(t.Context(), path)
	Must(t, err)
	_, err = io.WriteString(file, content)
	Must(t, errors.Join(err, file.Close()))
	return path
}

// Read returns the content of a local or HDFS file.
func Read(t *testing.T, path string) string {
	t.Helper()
	file, err := FS.Open(t.Context(), path, 0)
	Must(t, err)
	defer file.Close()
	content, err := io.ReadAll(file)
	Must(t, err)
	return string(content)
}

// Exists reports whether a local or HDFS path does.
func Exists(t *testing.T, path string) bool {
	t.Helper()
	_, err := FS.Stat(t.Context(), path)
	if !errors.Is(err, os.ErrNotExist) {
		Must(t, err)
	}
	return err == nil
}

// OutputOf returns the files of a local or HDFS folder by name, without Java's checksum files.
func OutputOf(t *testing.T, dir string) map[string]string {
	t.Helper()
	children, err := FS.List(t.Context(), dir)
	Must(t, err)
	files := map[string]string{}
	for _, child := range children {
		if name := storage.Base(child.Path); child.IsDir {
			files[name+"/"] = ""
		} else if !strings.HasSuffix(name, ".crc") {
			files[name] = Read(t, child.Path)
		}
	}
	return files
}

// WantOutput checks that a folder holds just these files.
func WantOutput(t *testing.T, dir string, want map[string]string) {
	t.Helper()
	got := OutputOf(t, dir)
	for name, content := range want {
		if other, ok := got[name]; !ok || other != content {
			t.Errorf("%s/%s (present: %t) has %d bytes, %.80q; want %d, %.80q", dir, name, ok, len(other), other, len(content), content)
		}
		delete(got, name)
	}
	for name := range got {
		t.Errorf("%s has an unwanted %s", dir, name)
	}
}

// Words returns lines of words, some of them frequent and not all of them ASCII.
func Words(seed uint64, lines int) string {
	random := rand.New(rand.NewPCG(seed, 0))
	var text strings.Builder
	for range lines {
		for range 1 + random.IntN(8) {
			fmt.Fprintf(&text, "%c%d ", []rune("aZé語")[random.IntN(4)], random.IntN(1+random.IntN(5000)))
		}
		text.WriteByte('\n')
	}
	return text.String()
}

// StagingArea is where the user's jobs are staged.
func StagingArea(t *testing.T) string {
	t.Helper()
	home, err := storage.Qualify(".", Hadoop.Settings())
	Must(t, err)
	area, err := storage.Qualify("/tmp/hadoop-yarn/staging/"+storage.Base(home)+"/.staging", Hadoop.Settings())
	Must(t, err)
	return area
}

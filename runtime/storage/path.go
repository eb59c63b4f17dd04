package storage

import (
	"errors"
	"fmt"
	pathpkg "path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/store/hdfs"
)

// A name such as "12:30.log" or "a:b" has no scheme; one follows only where a slash does.
var schemePattern = regexp.MustCompile(`^(?i:([a-z][a-z0-9+.-]*):/|(file|hdfs):)`)

// Qualify turns a path as a user types it into the form that a [FileSystem] takes.
//
// It accepts "file:/a", "file:///a", "hdfs://authority/a", "hdfs:///a" and paths without a scheme,
// which are on fs.defaultFS, or local if that is unset. A relative path starts from the working
// folder, or on HDFS from the user's home. The result is cleaned. Nothing is unescaped: spaces,
// commas, '#', '%' and glob characters are kept as they are.
func Qualify(path string, settings formats.Settings) (string, error) {
	if path == "" {
		return "", errors.New("a path is empty")
	}
	place, err := parse(path)
	if err != nil {
		return "", fmt.Errorf("path %q: %w", path, err)
	}
	address := setting.DefaultFS.Get(settings)
	base, err := parseDefault(address)
	// Paths are compared as text, so the default file system gets one spelling.
	if place.scheme == "" || place.scheme == "hdfs" && (place.authority == "" || hdfs.SameAuthority(place.authority, base.authority)) {
		if err != nil {
			return "", fmt.Errorf("path %q is on fs.defaultFS, which is %q: %w", path, address, err)
		}
		if place.scheme == "hdfs" && base.scheme != "hdfs" {
			return "", fmt.Errorf("path %q names no NameNode, and fs.defaultFS is %q: write hdfs://HOST:PORT/PATH, or set HADOOP_CONF_DIR", path, address)
		}
		place.scheme, place.authority = base.scheme, base.authority
	}
	if place.scheme == "file" {
		return filepath.Abs(place.path)
	}
	if !pathpkg.IsAbs(place.path) {
		home, err := hdfs.Home(settings)
		if err != nil {
			return "", fmt.Errorf("path %q is in your HDFS home: %w", path, err)
		}
		place.path = home + "/" + place.path
	}
	return hdfs.Scheme + place.authority + pathpkg.Clean(place.path), nil
}

type location struct{ scheme, authority, path string }

func parse(text string) (location, error) {
	if strings.ContainsRune(text, 0) {
		return location{}, errors.New("it holds a NUL byte")
	}
	if !schemePattern.MatchString(text) {
		return location{path: text}, nil
	}
	scheme, rest, _ := strings.Cut(text, ":")
	place := location{scheme: strings.ToLower(scheme), path: rest}
	if after, found := strings.CutPrefix(rest, "//"); found {
		place.authority, rest, _ = strings.Cut(after, "/")
		place.path = "/" + rest
	}
	switch {
	case place.scheme != "file" && place.scheme != "hdfs":
		return location{}, fmt.Errorf("the %s file system is not supported, only file and hdfs", place.scheme)
	case !pathpkg.IsAbs(place.path):
		return location{}, fmt.Errorf("an absolute path must follow %q", scheme+":")
	case place.scheme == "file" && place.authority != "" && place.authority != "localhost":
		return location{}, fmt.Errorf("%q stands where a host would: write file:/// and an absolute path", place.authority)
	}
	return place, nil
}

func parseDefault(setting string) (location, error) {
	place, err := parse(setting)
	switch {
	case err != nil:
		return location{}, err
	case setting == "local": // This and a bare HOST:PORT are old forms that Hadoop still takes.
		return location{scheme: "file"}, nil
	case place.scheme == "" && !strings.Contains(setting, "/"):
		return location{scheme: "hdfs", authority: setting}, nil
	case place.scheme == "" || place.scheme == "hdfs" && place.authority == "":
		return location{}, errors.New("want file:/// or hdfs://HOST:PORT")
	}
	return place, nil
}

// IsLocal reports whether a qualified path is on this machine's file system.
func IsLocal(path string) bool { return !strings.HasPrefix(path, hdfs.Scheme) }

// splitRoot cuts a qualified path after its "hdfs://authority", if it has one.
func splitRoot(path string) (root, rest string) {
	if IsLocal(path) {
		return "", path
	}
	authority, rest := hdfs.Split(path)
	return hdfs.Scheme + authority, rest
}

// Dir returns the parent of a qualified path. A root is its own parent.
func Dir(path string) string {
	root, rest := splitRoot(path)
	return root + pathpkg.Dir(rest)
}

// Base returns the last name in a qualified path, or "/" for a root.
func Base(path string) string {
	_, rest := splitRoot(path)
	return pathpkg.Base(rest)
}

// Join appends names to a qualified path and cleans the result.
func Join(dir string, names ...string) string {
	root, rest := splitRoot(dir)
	return root + pathpkg.Join(rest, pathpkg.Join(names...))
}

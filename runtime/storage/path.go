package storage

import (
	"errors"
	"fmt"
	pathpkg "path"
	"regexp"
	"strings"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/store"
	"github.com/howdah/howdah/runtime/internal/store/s3"
	"github.com/howdah/howdah/runtime/internal/store/scheme"
	"github.com/howdah/howdah/runtime/internal/store/viewfs"
)

// A name such as "12:30.log" or "a:b" has no scheme; an unknown one follows only where a slash does.
var schemePattern = regexp.MustCompile(`^(?i:[a-z][a-z0-9+.-]*:/|(` + strings.Join(scheme.Names(), "|") + `):)`)

// keysInPath matches a form that Hadoop once took. A secret key may hold slashes.
var keysInPath = regexp.MustCompile(`^(?i:s3[an]?)://([^/]*@|[^/]*:.*@)`)

// Qualify turns a path as a user types it into the form that a [FileSystem] takes.
//
// It accepts "file:/a", "file:///a", "hdfs://authority/a", "hdfs:///a", "s3a://bucket/a" and paths without a scheme,
// which are on fs.defaultFS, or local if that is unset. A relative path starts from the working
// folder, or on HDFS from the user's home. The result is cleaned. Nothing is unescaped: spaces,
// commas, '#', '%' and glob characters are kept as they are. An hdfs:// path that the site puts under
// a mount table, by Hadoop's overload scheme, comes back as a viewfs:// path.
func Qualify(path string, settings formats.Settings) (string, error) {
	if path == "" {
		return "", errors.New("a path is empty")
	}
	if keysInPath.MatchString(path) { // So the error does not quote it.
		return "", fmt.Errorf("an S3 path holds keys before an @, which every log would show: give them in %s and %s", setting.S3AccessKey, setting.S3SecretKey)
	}
	given, err := parse(path)
	if err == nil {
		given, err = given.onDefault(setting.DefaultFS.Get(settings))
	}
	if err != nil {
		return "", fmt.Errorf("path %q: %w", path, err)
	}
	root := viewfs.FromHadoop(given.name+"://"+given.authority, settings)
	if !pathpkg.IsAbs(given.path) {
		onRoot, _ := scheme.Named(store.SchemeOf(root))
		dir, err := onRoot.WorkingDir(settings)
		if err != nil {
			return "", fmt.Errorf("path %q is relative: %w", path, err)
		}
		given.path = dir + "/" + given.path
	}
	if given.name == store.LocalScheme {
		return pathpkg.Clean(given.path), nil
	}
	return root + pathpkg.Clean(given.path), nil
}

// A location is a path in its parts. The name is the scheme's, and empty if the path has none.
type location struct {
	name, authority, path string
	scheme                scheme.Scheme
}

// onDefault takes from fs.defaultFS what l leaves out. Paths are compared as text, so the default
// file system also gets one spelling.
func (l location) onDefault(address string) (location, error) {
	base, err := parseDefault(address)
	switch {
	case l.name == store.LocalScheme:
		return l, nil
	case l.name == viewfs.Name && base.name != viewfs.Name: // Without an authority, it is in the default table.
		return l, nil
	case l.authority != "" && (l.name != base.name || !l.scheme.SameAuthority(l.authority, base.authority)):
		return l, nil
	case err != nil:
		return l, fmt.Errorf("it is on fs.defaultFS, which is %q: %w", address, err)
	case l.name != "" && l.name != base.name:
		return l, fmt.Errorf("it names no %s, and fs.defaultFS is %q: write %s://HOST:PORT/PATH, or set HADOOP_CONF_DIR", l.scheme.Server, address, l.name)
	}
	base.path = l.path
	return base, nil
}

func parse(text string) (l location, err error) {
	if strings.ContainsRune(text, 0) {
		return location{}, errors.New("it holds a NUL byte")
	}
	if !schemePattern.MatchString(text) {
		return location{path: text}, nil
	}
	name, rest, _ := strings.Cut(text, ":")
	l.name, l.path = strings.ToLower(name), rest
	if after, found := strings.CutPrefix(rest, "//"); found {
		l.authority, rest, _ = strings.Cut(after, "/")
		l.path = "/" + rest
	}
	l.scheme, err = scheme.Named(l.name)
	switch {
	case err != nil:
		return location{}, err
	case !pathpkg.IsAbs(l.path):
		return location{}, fmt.Errorf("an absolute path must follow %q", name+":")
	case (l.name == s3.Name || l.name == s3.AmazonName) && l.authority == "":
		return location{}, fmt.Errorf("it names no bucket: write %s://BUCKET/PATH", l.name)
	case l.name == store.LocalScheme && l.authority != "" && l.authority != "localhost":
		return location{}, fmt.Errorf("%q stands where a host would: write file:/// and an absolute path", l.authority)
	}
	return l, nil
}

func parseDefault(address string) (location, error) {
	l, err := parse(address)
	switch {
	case err != nil:
		return location{}, err
	case address == "local": // This and a bare HOST:PORT are old forms that Hadoop still takes.
		return parse("file:///")
	case l.name == "" && !strings.Contains(address, "/"):
		return parse("hdfs://" + address)
	case l.name == "" || l.name != store.LocalScheme && l.name != viewfs.Name && l.authority == "":
		return location{}, errors.New("want file:/// or hdfs://HOST:PORT")
	}
	return l, nil
}

// IsLocal reports whether a qualified path is on this machine's file system.
func IsLocal(path string) bool { return store.IsLocal(path) }

// Dir returns the parent of a qualified path. A root is its own parent.
func Dir(path string) string { return store.Dir(path) }

// Base returns the last name in a qualified path, or "/" for a root.
func Base(path string) string { return store.Base(path) }

// Join appends names to a qualified path and cleans the result.
func Join(dir string, names ...string) string { return store.Join(dir, names...) }

// Package viewfs joins other stores into one tree, by Hadoop's mount tables.
//
// Under the overload scheme Hadoop spells a view's paths hdfs://, as it does the real ones. We always
// spell them viewfs://, so that no path is resolved twice: see [FromHadoop] and [ToHadoop].
package viewfs

import (
	"net"
	"path"
	"strings"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/hadoop/security"
	"github.com/howdah/howdah/runtime/internal/store"
)

// Name is that of the scheme.
const Name = "viewfs"

const prefix, hdfsPrefix = Name + "://", "hdfs://"

// Has reports whether a qualified path is in a view.
func Has(path string) bool { return strings.HasPrefix(path, prefix) }

// FromHadoop respells a qualified hdfs:// path that Hadoop would look up in a mount table.
func FromHadoop(path string, settings formats.Settings) string {
	if rest, isHDFS := strings.CutPrefix(path, hdfsPrefix); isHDFS && isMounted(authorityOf(path), settings) {
		return prefix + rest
	}
	return path
}

// ToHadoop undoes [FromHadoop] for a path on fs.defaultFS.
func ToHadoop(path string, settings formats.Settings) string {
	if rest, isView := strings.CutPrefix(path, prefix); isView && !strings.HasPrefix(strings.ToLower(setting.DefaultFS.Get(settings)), Name+":") {
		return hdfsPrefix + rest
	}
	return path
}

// Home returns the user's home folder in the view that is fs.defaultFS. It contacts no server.
func Home(settings formats.Settings) (string, error) {
	user, err := security.Login(settings)
	if err != nil {
		return "", err
	}
	return path.Join(homes(authorityOf(setting.DefaultFS.Get(settings)), settings), user.ShortName()), nil
}

func homes(authority string, settings formats.Settings) string {
	return path.Clean(setting.MountTables.For(tableName(authority, settings) + ".homedir").Or("/user").Get(settings))
}

// IsHome reports whether a path in a view is a user's home, or holds all of them.
func IsHome(path string, settings formats.Settings) bool {
	root, _ := store.SplitRoot(path)
	all := root + homes(authorityOf(path), settings)
	return store.Dir(path) == all || store.Holds(path, all)
}

func isOverloaded(settings formats.Settings) bool {
	class := setting.HDFSClass.Get(settings)
	return class == "org.apache.hadoop.fs.viewfs.ViewFileSystemOverloadScheme" || class == "org.apache.hadoop.hdfs.ViewDistributedFileSystem"
}

// isMounted is also true if only the files of tables could tell.
func isMounted(authority string, settings formats.Settings) bool {
	return isOverloaded(settings) && (setting.MountTableFiles.IsSet(settings) || len(entriesOf(tableName(authority, settings), settings)) > 0)
}

func tableName(authority string, settings formats.Settings) string {
	if authority == "" {
		return setting.DefaultMountTable.Get(settings)
	}
	ignoresPort, _ := setting.TableIgnoresPort.Or(isOverloaded(settings)).Get(settings)
	if host, _, err := net.SplitHostPort(authority); err == nil && ignoresPort {
		return host
	}
	return authority
}

func authorityOf(path string) string {
	root, _ := store.SplitRoot(path)
	_, authority, _ := strings.Cut(root, "://")
	return authority
}

package hdfs

import (
	"strings"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/hadoop/security"
)

// Name is that of the scheme, and Scheme starts every qualified HDFS path.
const (
	Name   = "hdfs"
	Scheme = Name + "://"
)

// Split cuts a qualified path into its authority and the absolute path on that file system.
func Split(path string) (authority, name string) {
	authority, name, _ = strings.Cut(strings.TrimPrefix(path, Scheme), "/")
	return authority, "/" + name
}

// SameAuthority reports whether two authorities differ only in case or in giving the default port.
func SameAuthority(a, b string) bool { return strings.EqualFold(withPort(a), withPort(b)) }

// Home returns the user's home folder, without scheme or authority. It contacts no server.
func Home(settings formats.Settings) (string, error) {
	user, err := security.Login(settings)
	if err != nil {
		return "", err
	}
	return setting.HomePrefix.Get(settings) + "/" + user.ShortName(), nil
}

// Has reports whether a qualified path is on some HDFS.
func Has(path string) bool { return strings.HasPrefix(path, Scheme) }

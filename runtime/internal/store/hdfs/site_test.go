package hdfs

import (
	"errors"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc"
)

func TestSiteValues(t *testing.T) {
	for text, want := range map[string]fs.FileMode{"022": 0o22, "0077": 0o77, "u=rwx,g=rx,o=": 0o27, "a=rwx,go-w": 0o22} {
		if got, err := parseUmask(text); got != want || err != nil {
			t.Errorf("umask %q is %o, %v", text, got, err)
		}
	}
	for text, want := range map[string]int64{"": 0, "134217728": 128 << 20, "256M": 256 << 20, "1g": 1 << 30} {
		if got, err := parseBlockSize(text); got != want || err != nil {
			t.Errorf("block size %q is %d, %v", text, got, err)
		}
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	for _, c := range [][2]string{
		{"dfs.blocksize", "1000"}, {"dfs.blocksize", "m"}, {"dfs.blocksize", "99999999999t"}, {"dfs.replication", "0"},
		{"fs.permissions.umask-mode", "099"}, {setting.TransferProtection.Key, "secret"}, {"hadoop.rpc.protection", "privcy"},
		{"hadoop.security.authentication", "ldap"}, {"dfs.ha.namenodes.site", "a,b"}, {"dfs.namenode.rpc-address.site", "host:port"},
	} {
		files := New(formats.Settings{c[0]: c[1]})
		if _, _, err := files.locate("hdfs://site/a"); err == nil || !strings.Contains(err.Error(), c[0]) {
			t.Errorf("%s=%s gave %v", c[0], c[1], err)
		}
	}
}

func TestFindServer(t *testing.T) {
	settings := formats.Settings{
		"fs.defaultFS": "hdfs://main.example/", "dfs.ha.namenodes.pair": "a, b", "dfs.namenode.rpc-address.single": "c:3",
		"dfs.namenode.rpc-address.pair.a": "a:1", "dfs.namenode.rpc-address.pair.b": "b",
	}
	for authority, want := range map[string]ipc.Server{
		"main.example": {Addresses: []string{"main.example:8020"}, AddressKey: "fs.defaultFS"},
		"[::1]":        {Addresses: []string{"[::1]:8020"}},
		"single":       {Addresses: []string{"c:3"}, AddressKey: "dfs.namenode.rpc-address.single"},
		"pair":         {Addresses: []string{"a:1", "b:8020"}, AddressKey: "dfs.namenode.rpc-address.pair.*", TokenService: "ha-hdfs:pair"},
	} {
		got, err := findServer(authority, settings)
		if err != nil || !slices.Equal(got.Addresses, want.Addresses) || got.AddressKey != want.AddressKey || got.TokenService != want.TokenService {
			t.Errorf("%s: got %+v, %v", authority, got, err)
		}
	}
}

func TestRenameStaysOnOneFileSystem(t *testing.T) {
	files := New(nil)
	err := errors.Join(files.Rename(t.Context(), "hdfs://a/x", "hdfs://b/x"), files.Close())
	if err == nil || !strings.Contains(err.Error(), "different file systems") {
		t.Errorf("got %v", err)
	}
}

// Package hdfs reads and writes HDFS.
//
// Every call to a NameNode goes through package ipc, for its logins, protection, contexts and
// failover. Package datanode moves the blocks.
package hdfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"slices"
	"strings"
	"sync"
	"syscall"
	"unicode/utf8"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/runtime/internal/hadoop/hdfsrpc"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc"
	"github.com/howdah/howdah/runtime/internal/hadoop/pb"
	"github.com/howdah/howdah/runtime/internal/hadoop/security"
)

// A FileSystem is a storage.FileSystem for paths of the form hdfs://authority/name. It keeps one
// connection for each authority, made on first use, and is safe for concurrent use.
type FileSystem struct {
	settings formats.Settings
	closed   context.Context
	close    context.CancelFunc

	mu        sync.Mutex
	identity  *security.Identity
	namenodes map[string]*namenode
}

// New returns a FileSystem that logs in on first use.
func New(settings formats.Settings) *FileSystem { return NewAs(nil, settings) }

// NewAs returns a FileSystem that shares a login with other clients.
func NewAs(identity *security.Identity, settings formats.Settings) *FileSystem {
	f := &FileSystem{settings: settings, identity: identity, namenodes: map[string]*namenode{}}
	f.closed, f.close = context.WithCancel(context.Background())
	return f
}

// Close ends all connections, those of open files too. It may be called more than once.
func (f *FileSystem) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.close()
	var errs []error
	for _, nn := range f.namenodes {
		errs = append(errs, nn.Close())
	}
	return errors.Join(errs...)
}

// locate returns the NameNode of a path, and the path's name there.
func (f *FileSystem) locate(path string) (*namenode, string, error) {
	authority, name := Split(path)
	switch {
	case !strings.HasPrefix(path, Scheme) || authority == "":
		return nil, "", errors.New("not a qualified HDFS path")
	case !utf8.ValidString(name):
		return nil, "", errors.New("names in HDFS must be valid UTF-8")
	}
	server, err := findServer(authority, f.settings)
	if err != nil {
		return nil, "", err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed.Err() != nil {
		return nil, "", net.ErrClosed
	}
	key := strings.Join(server.Addresses, ",") // So that "host" and "host:8020" are one.
	if f.namenodes[key] == nil {
		if f.identity == nil {
			if f.identity, err = security.Login(f.settings); err != nil {
				return nil, "", err
			}
		}
		nn, err := newNamenode(f.closed, server, f.identity, f.settings)
		if err != nil {
			return nil, "", err
		}
		f.namenodes[key] = nn
	}
	return f.namenodes[key], name, nil
}

// do runs an operation on a path, and names both in its error.
func (f *FileSystem) do(op, path string, operation func(nn *namenode, name string) error) error {
	nn, name, err := f.locate(path)
	if err != nil {
		return &fs.PathError{Op: op, Path: path, Err: err}
	}
	return nn.pathError(op, path, operation(nn, name))
}

// Stat describes a file or folder.
func (f *FileSystem) Stat(ctx context.Context, path string) (formats.FileInfo, error) {
	status, err := f.Status(ctx, path)
	return status.FileInfo, err
}

// Status is Stat with the owner and permissions.
func (f *FileSystem) Status(ctx context.Context, path string) (status Status, err error) {
	err = f.do("stat", path, func(nn *namenode, name string) error {
		m, err := nn.status(ctx, name)
		if err != nil {
			return err
		}
		status = parseStatus(path, m)
		return nil
	})
	return status, err
}

// List describes a folder's children, sorted by name.
func (f *FileSystem) List(ctx context.Context, dir string) ([]formats.FileInfo, error) {
	var children []formats.FileInfo
	prefix := strings.TrimSuffix(dir, "/") + "/"
	err := f.do("list", dir, func(nn *namenode, name string) error {
		for last := ""; ; {
			reply, err := hdfsrpc.GetListing.Call(ctx, nn, hdfsrpc.ListRequest{Path: name, After: last})
			page := reply.Value
			if err != nil || page == nil {
				return cmp.Or(err, fs.ErrNotExist)
			}
			for _, entry := range page.Entries {
				if last = entry.Name; last == "" { // A file lists as itself.
					return syscall.ENOTDIR
				}
				children = append(children, parseStatus(prefix+last, entry).FileInfo)
			}
			if page.Remaining == 0 || len(page.Entries) == 0 {
				return nil
			}
		}
	})
	if err != nil {
		return nil, err
	}
	// The NameNode compares signed bytes, which puts non-ASCII names first.
	slices.SortFunc(children, func(a, b formats.FileInfo) int { return strings.Compare(a.Path, b.Path) })
	return children, nil
}

// Chmod sets the permissions of a file or folder.
func (f *FileSystem) Chmod(ctx context.Context, path string, perm fs.FileMode) error {
	return f.do("chmod", path, func(nn *namenode, name string) error {
		_, err := hdfsrpc.SetPermission.Call(ctx, nn, hdfsrpc.ChmodRequest{Path: name, Permission: permission(perm)})
		return err
	})
}

// Rename moves from to exactly the name to, replacing a file or an empty folder of that name.
func (f *FileSystem) Rename(ctx context.Context, from, to string) error {
	return f.rename(ctx, from, to, true)
}

// RenameNew is Rename, but fails with fs.ErrExist if to exists.
func (f *FileSystem) RenameNew(ctx context.Context, from, to string) error {
	return f.rename(ctx, from, to, false)
}

func (f *FileSystem) rename(ctx context.Context, from, to string, replace bool) error {
	return f.do("rename "+from+" to", to, func(nn *namenode, newName string) error {
		source, oldName, err := f.locate(from)
		if err != nil {
			return err
		}
		if source != nn {
			return errors.New("they are on different file systems")
		}
		_, err = hdfsrpc.Rename.Call(ctx, nn, hdfsrpc.RenameRequest{From: oldName, To: newName, Replace: replace})
		return err
	})
}

// Remove deletes a file or an empty folder.
func (f *FileSystem) Remove(ctx context.Context, path string) error {
	return f.do("remove", path, func(nn *namenode, name string) error { return nn.delete(ctx, name, false) })
}

// RemoveAll deletes a file or a whole tree, without using the trash. A missing path is no error.
func (f *FileSystem) RemoveAll(ctx context.Context, path string) error {
	return f.do("remove", path, func(nn *namenode, name string) error {
		if err := nn.delete(ctx, name, true); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	})
}

// DelegationToken returns a token for the file system that holds path, which renewer, the
// ResourceManager's principal, may renew. Java keeps it under its Service as alias. If we logged
// in by token, it is that token. If the file system has no security, it is nil.
func (f *FileSystem) DelegationToken(ctx context.Context, path, renewer string) (*security.Token, error) {
	var token *security.Token
	err := f.do("get a delegation token for", path, func(nn *namenode, _ string) error {
		if token = nn.Token(ctx); token != nil || !nn.identity.Secure() {
			return nil
		}
		service, err := nn.TokenService(ctx)
		if err != nil {
			return err
		}
		reply, err := hdfsrpc.GetDelegationToken.Call(ctx, nn, pb.Wrap(renewer))
		if token = reply.Value; token != nil {
			token.Service = service
		}
		return err
	})
	return token, err
}

// pathError names the operation and path, and makes err match the errors of package fs.
func (nn *namenode) pathError(op, path string, err error) error {
	if err == nil {
		return nil
	}
	remote, _ := errors.AsType[*ipc.RemoteError](err)
	switch {
	case remote == nil:
	case remote.ShortClass() == "PathIsNotEmptyDirectoryException" || strings.Contains(remote.Message, "destination directory is not empty"):
		err = syscall.ENOTEMPTY
	case isThroughFile(err):
		err = syscall.ENOTDIR
	case errors.Is(err, fs.ErrPermission):
		err = fmt.Errorf("%w; you are %s", err, nn.identity)
	}
	return &fs.PathError{Op: op, Path: path, Err: err}
}

// isThroughFile reports whether a path had a file where a folder should be. The NameNode often
// calls that a denial of access.
func isThroughFile(err error) bool {
	return ipc.IsClass(err, "ParentNotDirectoryException") ||
		ipc.IsClass(err, "AccessControlException") && strings.Contains(err.Error(), "(is not a directory)")
}

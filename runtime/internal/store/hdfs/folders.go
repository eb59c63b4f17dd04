package hdfs

import (
	"context"
	"errors"
	"io/fs"
	pathpkg "path"
	"slices"

	"github.com/howdah/howdah/runtime/internal/hadoop/hdfsrpc"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc"
	"github.com/howdah/howdah/runtime/internal/hadoop/pb"
)

// MkdirAll makes a folder and any missing parents, under the site's umask.
func (f *FileSystem) MkdirAll(ctx context.Context, path string) error {
	return f.MkdirAllPerm(ctx, path, 0)
}

// MkdirAllPerm is MkdirAll with exact permissions, unless they are 0. Missing parents do not get
// them, and a folder that exists keeps its own.
func (f *FileSystem) MkdirAllPerm(ctx context.Context, path string, perm fs.FileMode) error {
	return f.do("mkdir", path, func(nn *namenode, name string) error {
		if perm == 0 {
			return nn.mkdirs(ctx, name, 0, true)
		}
		return nn.withParents(ctx, name, func() error { return nn.mkdirs(ctx, name, perm, false) })
	})
}

// MkdirAllShared makes a folder that several users need. It and any missing parents get the
// permissions of the nearest folder that exists, and the sticky bit if those let everybody write.
func (f *FileSystem) MkdirAllShared(ctx context.Context, path string) error {
	return f.do("mkdir", path, func(nn *namenode, name string) error {
		_, err := nn.mkdirsShared(ctx, name)
		return err
	})
}

func (nn *namenode) mkdirsShared(ctx context.Context, name string) (fs.FileMode, error) {
	status, err := nn.status(ctx, name)
	if !errors.Is(err, fs.ErrNotExist) || name == "/" {
		return parseStatus(name, status).Perm, err
	}
	perm, err := nn.mkdirsShared(ctx, pathpkg.Dir(name))
	if err != nil {
		return 0, err
	}
	if perm |= 0o700; perm&0o002 != 0 {
		perm |= fs.ModeSticky
	}
	return perm, nn.mkdirs(ctx, name, perm, false)
}

func (nn *namenode) mkdirs(ctx context.Context, name string, exact fs.FileMode, parents bool) error {
	masked, unmasked := nn.site.permissions(exact, 0o777)
	_, err := hdfsrpc.Mkdirs.Call(ctx, nn, hdfsrpc.MkdirsRequest{Path: name, Masked: masked, Parents: parents, Unmasked: unmasked})
	return err
}

// withParents makes the missing parents that create needs, under the umask. The NameNode would
// give those of a file the permissions of the nearest folder, and those of a folder its own.
func (nn *namenode) withParents(ctx context.Context, name string, create func() error) error {
	if err := create(); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := nn.mkdirs(ctx, pathpkg.Dir(name), 0, true); err != nil {
		return err
	}
	return create()
}

// MustFillFromInside implements commit.Folders.
func (f *FileSystem) MustFillFromInside(ctx context.Context, dir string) (must bool, err error) {
	err = f.do("write to", dir, func(nn *namenode, name string) error {
		own, err := nn.status(ctx, name)
		if err != nil || own.Type != hdfsrpc.TypeFolder {
			return err
		}
		if err := nn.checkWriteAccess(ctx, name); err != nil {
			return err
		}
		err = nn.checkWriteAccess(ctx, pathpkg.Dir(name))
		if must = errors.Is(err, fs.ErrPermission); must {
			return nil
		} else if err != nil {
			return err
		}
		must, err = nn.handsDownMoreThanParent(ctx, name, own)
		return err
	})
	return must, err
}

func (nn *namenode) checkWriteAccess(ctx context.Context, dir string) error {
	const writeAndEnter = 0o3
	_, err := hdfsrpc.CheckAccess.Call(ctx, nn, hdfsrpc.AccessRequest{Path: dir, Access: writeAndEnter})
	return err
}

func (nn *namenode) handsDownMoreThanParent(ctx context.Context, dir string, own hdfsrpc.Status) (bool, error) {
	parent, err := nn.status(ctx, pathpkg.Dir(dir))
	if err != nil {
		return false, err
	}
	if own.Group != parent.Group || own.StoragePolicy != parent.StoragePolicy || codingID(own) != codingID(parent) {
		return true, nil
	}
	if isRoot, err := nn.isZoneRoot(ctx, dir, own); isRoot || err != nil {
		return isRoot, err
	}
	ownACL, ownErr := nn.defaultACL(ctx, dir, own)
	parentACL, parentErr := nn.defaultACL(ctx, pathpkg.Dir(dir), parent)
	return !slices.Equal(ownACL, parentACL), errors.Join(ownErr, parentErr)
}

// codingID returns 0 for replication.
func codingID(status hdfsrpc.Status) int {
	if status.Coding == nil {
		return 0
	}
	return status.Coding.ID
}

func (nn *namenode) isZoneRoot(ctx context.Context, dir string, status hdfsrpc.Status) (bool, error) {
	if status.Flags&hdfsrpc.FlagEncrypted == 0 {
		return false, nil
	}
	zone, err := hdfsrpc.GetZone.Call(ctx, nn, pb.Wrap(dir))
	return zone.Value != nil && zone.Value.Path == dir, err
}

func (nn *namenode) defaultACL(ctx context.Context, dir string, status hdfsrpc.Status) ([]hdfsrpc.ACLEntry, error) {
	if status.Flags&hdfsrpc.FlagACL == 0 {
		return nil, nil
	}
	acl, err := hdfsrpc.GetACL.Call(ctx, nn, pb.Wrap(dir))
	return slices.DeleteFunc(acl.Value.Entries, func(entry hdfsrpc.ACLEntry) bool { return !entry.Default }), err
}

// CanReplace implements commit.Folders.
func (f *FileSystem) CanReplace(ctx context.Context, dir, replacement string) (can bool, err error) {
	err = f.do("stat", dir, func(nn *namenode, name string) error {
		old, err := nn.status(ctx, name)
		if err != nil {
			return err
		}
		_, freshName := Split(replacement)
		fresh, err := nn.status(ctx, freshName)
		if err != nil {
			return err
		}
		// A status does not say whether a policy is the folder's own or its parent's.
		if old.Flags&^hdfsrpc.FlagEncrypted != 0 || old.StoragePolicy != 0 || codingID(old) != codingID(fresh) ||
			old.Owner != fresh.Owner || old.Group != fresh.Group || old.Permission != fresh.Permission {
			return nil
		}
		if isRoot, err := nn.isZoneRoot(ctx, name, old); isRoot || err != nil {
			return err
		}
		can, err = nn.lacksQuotaAndNotes(ctx, name)
		if _, refused := errors.AsType[*ipc.RemoteError](err); refused && !errors.Is(err, ipc.ErrUnavailable) {
			return nil // What the NameNode will not show may be there all the same.
		}
		return err
	})
	return can, err
}

func (nn *namenode) lacksQuotaAndNotes(ctx context.Context, dir string) (bool, error) {
	notes, err := hdfsrpc.ListXAttrs.Call(ctx, nn, pb.Wrap(dir))
	if err != nil || len(notes.Value) > 0 {
		return false, err
	}
	reply, err := hdfsrpc.GetQuota.Call(ctx, nn, pb.Wrap(dir))
	quota := reply.Value
	limitsType := slices.ContainsFunc(quota.ByType.Value, func(limit hdfsrpc.TypeQuota) bool { return limit.Bytes >= 0 })
	return err == nil && quota.Names < 0 && quota.Bytes < 0 && !limitsType, err
}

package hdfs

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	pathpkg "path"

	"github.com/howdah/howdah/runtime/internal/hadoop/hdfsrpc"
	"github.com/howdah/howdah/runtime/internal/hadoop/kms"
	"github.com/howdah/howdah/runtime/internal/hadoop/pb"
	"github.com/howdah/howdah/runtime/internal/store"
)

// checkKMS logs in to each host. A fault is only a doubt, since it stops no job outside the zones.
func (f *FileSystem) checkKMS(path string) store.Check {
	return store.Check{Subject: "KMS", Run: func(ctx context.Context) (string, error) {
		nn, _, err := f.locate(path)
		if err != nil {
			return "", err
		}
		server, err := nn.keyServer(ctx, path)
		if errors.Is(err, errNoKMS) {
			return "", nil
		} else if err != nil {
			return "", store.Doubt{Err: fmt.Errorf("encryption zones cannot be used: %w", err)}
		}
		switch working, faults := server.Check(ctx); {
		case working == 0:
			return "", store.Doubt{Err: fmt.Errorf("encryption zones cannot be used, because of %s: %w", server, faults)}
		case faults != nil:
			return "", store.Doubt{Err: fmt.Errorf("only some hosts of %s work: %w", server, faults)}
		}
		return fmt.Sprintf("%s accepts %s", server, nn.identity.ShortName()), nil
	}}
}

// checkZoneKey has the KMS unseal the key of some file in the zone that holds path.
func (f *FileSystem) checkZoneKey(path string) store.Check {
	return store.Check{Subject: "encryption zone", Run: func(ctx context.Context) (string, error) {
		nn, name, err := f.locate(path)
		if err != nil {
			return "", err
		}
		name, status, err := nn.nearest(ctx, name)
		if err != nil || status.Flags&hdfsrpc.FlagEncrypted == 0 {
			return "", err
		}
		zone, err := hdfsrpc.GetZone.Call(ctx, nn, pb.Wrap(name))
		if err != nil || zone.Value == nil {
			return "", err
		}
		if status.Encryption == nil {
			if status.Encryption, err = nn.anyEncryption(ctx, path, name); errors.Is(err, fs.ErrPermission) {
				return "", store.Doubt{Err: fmt.Errorf("%s has no file on which to try the key %q, so name one: %w", name, zone.Value.KeyName, err)}
			} else if err != nil {
				return "", fmt.Errorf("the NameNode cannot make a file under the key %q, so check its own access to the KMS (GENERATE_EEK): %w", zone.Value.KeyName, err)
			}
		}
		_, err = nn.cipherOf(ctx, path, status.Encryption)
		if errors.Is(err, kms.ErrNotKMS) {
			err = fmt.Errorf("%w: have a KMS serve that key store", err)
		}
		return fmt.Sprintf("%s has the key %q, which you may use", zone.Value.Path, zone.Value.KeyName), err
	}}
}

// anyEncryption returns that of a file in dir. If it sees none, it makes one and removes it again.
func (nn *namenode) anyEncryption(ctx context.Context, path, dir string) ([]byte, error) {
	if page, err := hdfsrpc.GetListing.Call(ctx, nn, hdfsrpc.ListRequest{Path: dir}); err == nil && page.Value != nil {
		for _, entry := range page.Value.Entries {
			if entry.Encryption != nil {
				return entry.Encryption, nil
			}
		}
	}
	probe, encryption, err := nn.create(ctx, path, pathpkg.Join(dir, ".howdah-doctor-"+rand.Text()), CreateOptions{})
	if err != nil {
		return nil, err
	}
	return encryption, errors.Join(probe.Close(), nn.delete(ctx, probe.name, false))
}

package hdfs

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"path"

	"github.com/howdah/howdah/runtime/internal/hadoop/erasure"
	"github.com/howdah/howdah/runtime/internal/hadoop/hdfsrpc"
	"github.com/howdah/howdah/runtime/internal/store"
)

const fewerNodesRemedy = "add DataNodes, or give the folder a narrower policy or none (hdfs ec -setPolicy -path FOLDER -replicate)"

// Replicate has the files that anyone makes in a folder from now on replicated, even under an erasure coding policy.
func (f *FileSystem) Replicate(ctx context.Context, dir string) error {
	return f.do("turn off erasure coding in", dir, func(nn *namenode, name string) error {
		status, err := nn.status(ctx, name)
		if err == nil && status.Coding != nil {
			_, err = hdfsrpc.SetErasureCodingPolicy.Call(ctx, nn, hdfsrpc.PolicyRequest{Path: name, Name: "replication"})
		}
		return err
	})
}

// CheckWritable fails if files made at or below path would have an erasure coding policy that we cannot
// follow, so that a job can be refused before it runs. The path need not exist.
func (f *FileSystem) CheckWritable(ctx context.Context, path string) error {
	return f.do("write to", path, func(nn *namenode, name string) error {
		_, status, err := nn.nearest(ctx, name)
		if err == nil && status.Coding != nil {
			_, err = erasure.PolicyOf(*status.Coding)
		}
		return err
	})
}

// nearest describes a name, or else the first folder above it that exists.
func (nn *namenode) nearest(ctx context.Context, name string) (string, hdfsrpc.Status, error) {
	for {
		status, err := nn.status(ctx, name)
		if !errors.Is(err, fs.ErrNotExist) || name == "/" {
			return name, status, err
		}
		name = path.Dir(name)
	}
}

// checkCoding finds out whether the DataNodes can hold the files of a folder that has an erasure coding policy.
func (f *FileSystem) checkCoding(path string) store.Check {
	return store.Check{Subject: "Erasure coding", Run: func(ctx context.Context) (string, error) {
		nn, name, err := f.locate(path)
		if err != nil {
			return "", err
		}
		return nn.checkCoding(ctx, name)
	}}
}

func (nn *namenode) checkCoding(ctx context.Context, name string) (string, error) {
	name, status, err := nn.nearest(ctx, name)
	if err != nil || status.Coding == nil {
		return "", err
	}
	policy, err := erasure.PolicyOf(*status.Coding)
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	detail := fmt.Sprintf("%s has the policy %s", name, policy.Name)
	if status.Type != hdfsrpc.TypeFolder {
		return detail, nil
	}
	nodes, err := nn.placeGroup(ctx, name)
	switch {
	case errors.Is(err, fs.ErrPermission):
		return detail + ", and you may not write there", nil
	case err != nil:
		return "", fmt.Errorf("cannot write in %s: %w", name, err)
	case nodes < policy.Blocks():
		return "", store.Doubt{Err: fmt.Errorf("%s, which wants %d DataNodes and gets %d, so new files survive the loss of %d and not of %d: %s",
			detail, policy.Blocks(), nodes, nodes-policy.Data, policy.Parity, fewerNodesRemedy)}
	}
	return fmt.Sprintf("%s, and gets the %d DataNodes that it wants", detail, nodes), nil
}

// placeGroup returns how many DataNodes a new block group in a folder gets. It asks for one, since only
// the superuser may list DataNodes, and racks and types of storage count too.
func (nn *namenode) placeGroup(ctx context.Context, dir string) (int, error) {
	name := path.Join(dir, ".howdah-doctor-"+rand.Text())
	w, _, err := nn.create(ctx, name, name, CreateOptions{})
	if err != nil {
		return 0, err
	}
	group, err := w.addBlock()
	return len(group.Nodes), w.discard(err)
}

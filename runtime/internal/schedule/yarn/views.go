package yarn

import (
	"context"
	"fmt"

	"github.com/howdah/howdah/runtime/internal/store/viewfs"
)

// resolveForHadoop returns the real path of a qualified one, for the ApplicationMaster or a
// NodeManager. Under the overload scheme they look it up once more, so it must lead to itself.
func (c *Cluster) resolveForHadoop(ctx context.Context, path string) (string, error) {
	mounts := viewfs.NewMounts(c.settings, c.fs)
	target, err := mounts.Resolve(ctx, path)
	if err != nil {
		return "", err
	}
	if again, err := mounts.Resolve(ctx, viewfs.FromHadoop(target, c.settings)); err != nil || again != target {
		return "", fmt.Errorf("the mount table hides %s from Hadoop's own processes: add a link from that path to itself", target)
	}
	return target, nil
}

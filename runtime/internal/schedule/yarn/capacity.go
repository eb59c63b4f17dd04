package yarn

import (
	"cmp"
	"context"
	"fmt"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/hadoop/yarnrpc"
	"github.com/howdah/howdah/runtime/internal/schedule/eval"
)

// Capacity implements [eval.Executor]. It goes by the size of the nodes, not by what is free now, so
// that a job gets the same reducers every time.
func (e Executor) Capacity(ctx context.Context, settings formats.Settings) (eval.Capacity, error) {
	read := setting.NewReader(settings)
	reduceMB, masterMB := setting.ReduceMB.Or(setting.ContainerMB).From(read), setting.MasterMB.Or(setting.ContainerMB).From(read)
	mapMB := setting.MapMB.Or(setting.ContainerMB).From(read)
	cluster, err := NewCluster(e.FS, settings)
	if err := cmp.Or(read.Err(), err); err != nil {
		return eval.Capacity{}, err
	}
	s, err := cluster.connect(len(cluster.rm.Addresses) > 1 && setting.RMPatience.IsSet(settings))
	if err != nil {
		return eval.Capacity{}, err
	}
	defer s.close()
	nodes, err := s.rm.Nodes(ctx)
	if err != nil {
		return eval.Capacity{}, fmt.Errorf("asking for the cluster's size: %w", err)
	}
	return capacityOf(nodes, mapMB, reduceMB, masterMB), nil
}

// capacityOf counts memory alone, as YARN's schedulers do by default. It leaves one container to the
// ApplicationMaster, and of several jobs leaves half to their tasks.
func capacityOf(nodes []yarnrpc.Node, mapMB, reduceMB, masterMB int64) eval.Capacity {
	var maps, reduces, containers int64
	for _, node := range nodes {
		maps += node.Capacity.MemoryMB / max(1, mapMB)
		reduces += node.Capacity.MemoryMB / max(1, reduceMB)
		containers += node.Capacity.MemoryMB / max(1, reduceMB, masterMB)
	}
	return eval.Capacity{Jobs: int(max(1, containers/2)), Maps: int(max(1, maps-1)), Reduces: int(max(1, reduces-1)), ReduceBytes: 128 << 20}
}

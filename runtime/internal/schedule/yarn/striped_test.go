package yarn_test

import (
	"testing"

	"github.com/howdah/howdah/runtime/internal/hadoop/hdfsrpc"
)

func TestStagedFilesAreNeverStriped(t *testing.T) {
	s := newSite(t)
	s.put("/tmp/hadoop-yarn/staging/other")
	s.hdfs.Edit("/tmp/hadoop-yarn/staging", func(status *hdfsrpc.Status) { status.Coding = &hdfsrpc.Coding{ID: 1} })
	s.submit()
	names := s.hdfs.Names(stagingArea)
	for _, name := range names {
		s.hdfs.Edit(name, func(status *hdfsrpc.Status) {
			if status.Coding != nil {
				t.Errorf("%s is erasure-coded", name)
			}
		})
	}
	if len(names) == 0 {
		t.Error("nothing was staged")
	}
}

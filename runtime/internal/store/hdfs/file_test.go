package hdfs

import (
	"bytes"
	"sync"
	"testing"
)

func TestReadAtStepsBackAcrossBlocks(t *testing.T) {
	_, f := startFake(t, 1)
	data := noise(2*mib + 100)
	file, err := f.OpenFile(t.Context(), f.write("file", data), int64(len(data)))
	f.check(err)
	defer file.Close()
	var readers sync.WaitGroup
	for range 3 {
		readers.Go(func() {
			for _, offset := range []int{mib + 10, 1000, 1100, 2 * mib, mib - 50, 0} {
				got := make([]byte, 100)
				if _, err := file.ReadAt(got, int64(offset)); err != nil || !bytes.Equal(got, data[offset:][:100]) {
					t.Errorf("wrong bytes at %d, or %v", offset, err)
				}
			}
		})
	}
	readers.Wait()
}

package hdfs

import (
	"bytes"
	"fmt"
	"testing"

	library "github.com/colinmarc/hdfs/v2"
)

// testAnotherClient has an independent reader check our packets and checksums. It cannot read striped files.
func testAnotherClient(t *testing.T, f *fixture) {
	authority, _ := Split(f.dir)
	client, err := library.NewClient(library.ClientOptions{Addresses: []string{authority}, User: "reader"})
	f.check(err)
	defer func() { f.check(client.Close()) }()
	for _, size := range []int{1, 512, 65537, mib, 2*mib + 513} {
		data := noise(size)
		_, name := Split(f.write(fmt.Sprint(size), data))
		if got, err := client.ReadFile(name); err != nil || !bytes.Equal(got, data) {
			t.Errorf("of %d bytes it read %d that differ, or %v", size, len(got), err)
		}
	}
}

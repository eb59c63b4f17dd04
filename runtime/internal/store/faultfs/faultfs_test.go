package faultfs

import (
	"errors"
	"os"
	"testing"

	"github.com/howdah/howdah/runtime/internal/store"
)

func TestFaultInTheSecondWrite(t *testing.T) {
	for fault, want := range map[Fault]string{Fail: "aabcc", Crash: "aab", LoseReply: "aabbcc"} {
		path, faulty := t.TempDir()+"/file", New(store.Local{}, fault, 3)
		file, err := faulty.Create(t.Context(), path)
		if err != nil {
			t.Fatal(err)
		}
		for i, text := range []string{"aa", "bb", "cc"} {
			_, err := file.Write([]byte(text))
			if errors.Is(err, ErrInjected) != (i == 1 || i == 2 && fault == Crash) {
				t.Errorf("%s: write %d returned %v", fault, i, err)
			}
		}
		if err := file.Close(); (err != nil) != (fault == Crash) {
			t.Errorf("%s: Close returned %v", fault, err)
		}
		if got, _ := os.ReadFile(path); string(got) != want || faulty.Tripped() != "write "+path {
			t.Errorf("%s at %q: the file holds %q, want %q", fault, faulty.Tripped(), got, want)
		}
	}
}

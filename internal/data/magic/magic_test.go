package magic

import "testing"

func TestIsSequenceFile(t *testing.T) {
	for head, want := range map[string]bool{"SEQ\x06": true, "SEQ\x04": true, "SEQ": false, "SEQU": false, "SEQ\t": false, "SEQ\n": false, "": false} {
		if IsSequenceFile(head) != want {
			t.Errorf("%q: want %v", head, want)
		}
	}
}

package magic

import (
	"strings"
	"testing"
)

func TestIsSequenceFile(t *testing.T) {
	for head, want := range map[string]bool{"SEQ\x06": true, "SEQ\x04": true, "SEQ": false, "SEQU": false, "SEQ\t": false, "SEQ\n": false, "": false} {
		if IsSequenceFile(head) != want {
			t.Errorf("%q: want %v", head, want)
		}
	}
}

func TestRowsThatStartLikeAContainerAreText(t *testing.T) {
	long := strings.Repeat("x", HeadSize)
	for head, want := range map[string]bool{
		"SEQ\x01A\x0117\n": false, "SEQ\x02" + long: false, "Obj\x01A\x0117\n": false, "RCF\x01A\r\n": false,
		"SEQ\x01\x00\x19org.apache\n": true, "SEQ\x06!org.apa": true, "Obj\x01": true, "Obj\x01\n(avro.": true, "RCF\x01\x00\n": true,
	} {
		if MayBeContainer(head) != want {
			t.Errorf("%q: want %v", head, want)
		}
	}
}

func TestCompressionSuffix(t *testing.T) {
	for head, want := range map[string]string{
		"\x1f\x8b\x08\x00": ".gz", "BZh91AY&SY": ".bz2", "BZh9\x17rE8P\x90": ".bz2", "BZh9 is a word": "", "x^2": "", "PK\x03\x04": ".zip", "": "",
		"BZh91AY&SY starts bzip2\n": "", "BZh91AY&SY\n123\x00": ".bz2",
	} {
		if got := CompressionSuffix(head); got != want {
			t.Errorf("%q: got %q, want %q", head, got, want)
		}
	}
}

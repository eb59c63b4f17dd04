package security

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
)

var (
	sampleToken       = Token{Identifier: []byte("\x00\x09ann@REALM"), Password: Secret("hunter2"), Kind: HDFSTokenKind, Service: "a:1,b:2"}
	sampleCredentials = &Credentials{Tokens: map[string]Token{"t": sampleToken}, Secrets: map[string]Secret{"s": Secret("key")}}
	sampleFiles       = [][]byte{
		[]byte("HDTS\x00\x01\x01t\x0b\x00\x09ann@REALM\x07hunter2\x15HDFS_DELEGATION_TOKEN\x07a:1,b:2\x01\x01s\x03key"),
		[]byte("HDTS\x01\x47\x0a\x3b\x0a\x01t\x12\x36\x0a\x0b\x00\x09ann@REALM\x12\x07hunter2\x1a\x15HDFS_DELEGATION_TOKEN\x22\x07a:1,b:2\x12\x08\x0a\x01s\x1a\x03key"),
	}
)

func TestTokenFiles(t *testing.T) {
	if got := sampleCredentials.Marshal(); string(got) != string(sampleFiles[0]) {
		t.Errorf("wrote %q", got)
	}
	for format, file := range sampleFiles {
		if got, err := ParseCredentials(file); err != nil || !reflect.DeepEqual(got, sampleCredentials) {
			t.Errorf("format %d: read %v, %v", format, got, err)
		}
		for size := range file {
			if _, err := ParseCredentials(file[:size]); err == nil || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("format %d cut to %d bytes: %v", format, size, err)
			}
		}
	}
}

func TestSecretsDoNotPrint(t *testing.T) {
	encoded, err := json.Marshal(sampleCredentials)
	text := fmt.Sprintf("%s %v %+[2]v %#[2]v %[2]s %[2]x %[3]d", encoded, sampleCredentials, sampleToken.Password)
	for _, form := range []string{"hunter2", "68756e74", "104 117", "0x68", "aHVudGVy"} {
		if err != nil || strings.Contains(text, form) {
			t.Errorf("%q is in %s (%v)", form, text, err)
		}
	}
}

func FuzzCredentials(f *testing.F) {
	for _, file := range sampleFiles {
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		c, err := ParseCredentials(file)
		if err != nil {
			return
		}
		again, err := ParseCredentials(c.Marshal())
		if err != nil || string(again.Marshal()) != string(c.Marshal()) || again.owner() != c.owner() {
			t.Errorf("%v was rewritten as %v, %v", c, again, err)
		}
	})
}

package security

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/types"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
)

// The values are those of the IMAP exchange in RFC 2831, section 4.
func TestDigestMatchesRFC(t *testing.T) {
	d := &digest{user: "chris", password: "secret", uri: "imap/elwood.innosoft.com", cnonce: "OA6MHXh6VqTrRk"}
	response, err := d.Step([]byte(`realm="elwood.innosoft.com",nonce="OA6MG9tEQGm2hh",qop="auth",algorithm=md5-sess,charset=utf-8`))
	if err != nil || !bytes.Contains(response, []byte("response=d388dad90d4bbd760a152321f2143af7")) {
		t.Fatalf("answered %s, %v", response, err)
	}
	if _, err := d.Step([]byte("rspauth=ea40f60335c427b5527b84dbabcdfffd")); err != nil {
		t.Fatal(err)
	}
	if layer, err := d.Finish(); layer != nil || err != nil {
		t.Errorf("finished with %v, %v", layer, err)
	}
}

func TestProtectionIsNeverLowered(t *testing.T) {
	for _, c := range []struct{ setting, offered, want string }{
		{"", "auth,auth-int", "qop=auth-int"},
		{"Privacy, integrity", "auth-int", "qop=auth-int"},
		{"privacy", "auth,auth-int", "asks for privacy, but the server offers only integrity"},
		{"integrity", "auth", "offers only authentication"},
		{"privacy", "auth-conf", "lack rc4"},
	} {
		least, err := LeastProtection(formats.Settings{setting.RPCProtection.Key: c.setting}, setting.RPCProtection)
		check(t, err)
		response, err := NewDigest(sampleToken, "", "default", least).Step([]byte(`nonce="n",cipher="des,rc4-40",qop="` + c.offered + `"`))
		if err != nil {
			response = []byte(err.Error())
		}
		if !strings.Contains(string(response), c.want) {
			t.Errorf("%q against %q: %s", c.setting, c.offered, response)
		}
	}
	if warnings := Warnings(formats.Settings{setting.RPCProtection.Key: "privacy"}); len(warnings) != 1 {
		t.Errorf("privacy without Kerberos gave the warnings %q", warnings)
	}
}

// A protectedMessage is a token from a server, and a way to make the layer that expects it.
type protectedMessage struct {
	token    []byte
	newLayer func() Layer
}

const sampleMessage = "a message from the server"

func protectedMessages(t testing.TB) (all []protectedMessage) {
	for _, level := range []Protection{Integrity, Privacy} {
		d := &digest{level: level, sessionKey: []byte("key")}
		token, err := (&digestLayer{out: d.stream("server-to-client")}).Wrap([]byte(sampleMessage))
		check(t, err)
		all = append(all, protectedMessage{token, func() Layer { return &digestLayer{in: d.stream("server-to-client")} }})
	}
	key := types.EncryptionKey{KeyType: aesTypes[1], KeyValue: make([]byte, 16)}
	cipher, err := crypto.GetEtype(key.KeyType)
	check(t, err)
	header := gssHeader(gssFromAcceptor, 0)
	checksum, err := cipher.GetChecksumHash(key.KeyValue, append([]byte(sampleMessage), header...), keyusage.GSSAPI_ACCEPTOR_SEAL)
	check(t, err)
	header[5], header[7] = byte(len(checksum)), byte(len(checksum)) // Rotated, as Windows does it.
	all = append(all, protectedMessage{slices.Concat(header, checksum, []byte(sampleMessage)), func() Layer { return &gssLayer{key: key, cipher: cipher} }})
	header = gssHeader(gssFromAcceptor|gssSealed, 0)
	_, sealed, err := cipher.EncryptMessage(key.KeyValue, append([]byte(sampleMessage), header...), keyusage.GSSAPI_ACCEPTOR_SEAL)
	check(t, err)
	return append(all, protectedMessage{append(header, sealed...), func() Layer { return &gssLayer{key: key, cipher: cipher, flags: gssSealed} }})
}

func TestLayersNoticeTampering(t *testing.T) {
	for kind, m := range protectedMessages(t) {
		layer := m.newLayer()
		if got, err := layer.Unwrap(slices.Clone(m.token)); string(got) != sampleMessage {
			t.Errorf("kind %d: unwrapped %q, %v", kind, got, err)
		}
		if _, err := layer.Unwrap(slices.Clone(m.token)); err == nil {
			t.Errorf("kind %d: a replay passed", kind)
		}
		for i := range m.token {
			changed := slices.Clone(m.token)
			changed[i] ^= 1
			for _, token := range [][]byte{changed, slices.Clone(m.token[:i])} {
				if _, err := m.newLayer().Unwrap(token); err == nil {
					t.Errorf("kind %d: damage at byte %d passed", kind, i)
				}
			}
		}
	}
}

func FuzzSASL(f *testing.F) {
	messages := protectedMessages(f)
	for _, m := range messages {
		f.Add(m.token)
	}
	f.Add([]byte(`realm="default",nonce="n",qop="auth-conf",cipher="rc4"`))
	f.Add([]byte("\x60\x0f\x06\x09\x2a\x86\x48\x86\xf7\x12\x01\x02\x02\x02\x00\x6f\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, m := range messages {
			if got, err := m.newLayer().Unwrap(slices.Clone(data)); err == nil && string(got) != sampleMessage {
				t.Errorf("a forged message passed: %q", got)
			}
		}
		for _, mechanism := range []Mechanism{NewDigest(sampleToken, "", "default", Authentication), &gss{started: true}} {
			_, _ = mechanism.Step(data)
			_, _ = mechanism.Step(data)
			if _, err := mechanism.Finish(); err == nil {
				t.Error("a server without the secret was believed")
			}
		}
	})
}

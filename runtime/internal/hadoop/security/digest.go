package security

import (
	"crypto/hmac"
	"crypto/md5"
	"crypto/rand"
	"crypto/rc4" //nolint:staticcheck // DIGEST-MD5 has no stronger cipher.
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"regexp"
	"slices"
	"strings"

	"github.com/howdah/howdah/internal/config/setting"
)

// digest is SASL DIGEST-MD5 (RFC 2831), by which Hadoop checks a token.
type digest struct {
	user, password, uri, cnonce string
	least                       Protection
	leastKey                    setting.Text // The setting that gave least.

	level      Protection
	sessionKey []byte // H(A1); nil until the challenge is answered.
	wantProof  string
	proven     bool
}

// NewDigest starts a login with token. The server's offer gives protocol and serverID.
func NewDigest(token Token, protocol, serverID string, least Protection) Mechanism {
	return &digest{
		user:     base64.StdEncoding.EncodeToString(token.Identifier),
		password: base64.StdEncoding.EncodeToString(token.Password),
		uri:      protocol + "/" + serverID,
		cnonce:   rand.Text(),
		least:    least,
		leastKey: setting.RPCProtection,
	}
}

// NewTransferDigest starts a login to a DataNode's data port.
func NewTransferDigest(user string, password []byte, least Protection) Mechanism {
	return &digest{
		user: user, password: base64.StdEncoding.EncodeToString(password), uri: "hdfs/0", cnonce: rand.Text(),
		least: least, leastKey: setting.TransferProtection,
	}
}

var (
	qopNames  = []string{Authentication: "auth", Integrity: "auth-int", Privacy: "auth-conf"}
	directive = regexp.MustCompile(`([\w-]+)=(?:"([^"\\]*)"|([^",\s]*))`)
)

func (d *digest) Step(challenge []byte) ([]byte, error) {
	fields := map[string]string{"qop": "auth"}
	for _, match := range directive.FindAllStringSubmatch(string(challenge), -1) {
		fields[match[1]] = match[2] + match[3]
	}
	if d.sessionKey == nil {
		return d.respond(fields)
	}
	d.proven = hmac.Equal([]byte(fields["rspauth"]), []byte(d.wantProof))
	if !d.proven {
		return nil, errUnproven
	}
	return nil, nil
}

func (d *digest) respond(challenge map[string]string) ([]byte, error) {
	lists := func(key, item string) bool {
		return slices.Contains(strings.Split(strings.ReplaceAll(challenge[key], " ", ""), ","), item)
	}
	realm, nonce := challenge["realm"], challenge["nonce"]
	if nonce == "" {
		return nil, errors.New("the server's DIGEST-MD5 challenge has no nonce")
	}
	var err error
	if d.level, err = strongest(d.leastKey, d.least, func(p Protection) bool { return lists("qop", qopNames[p]) }); err != nil {
		return nil, err
	}
	qop, tail, cipher := qopNames[d.level], "", ""
	if d.level > Authentication {
		tail = ":" + strings.Repeat("0", 32)
	}
	if d.level == Privacy {
		if cipher = `,cipher="rc4"`; !lists("cipher", "rc4") {
			return nil, fmt.Errorf("%s asks for privacy, but the server's ciphers (%q) lack rc4", d.leastKey, challenge["cipher"])
		}
	}
	d.sessionKey = md5Of(string(md5Of(d.user+":"+realm+":"+d.password)) + ":" + nonce + ":" + d.cnonce)
	proof := func(method string) string {
		return fmt.Sprintf("%x", md5Of(fmt.Sprintf("%x:%s:00000001:%s:%s:%x", d.sessionKey, nonce, d.cnonce, qop, md5Of(method+":"+d.uri+tail))))
	}
	d.wantProof = proof("")
	return fmt.Appendf(nil, `charset=utf-8,username="%s",realm="%s",nonce="%s",nc=00000001,cnonce="%s",digest-uri="%s",maxbuf=%d,response=%s,qop=%s%s`,
		d.user, realm, nonce, d.cnonce, d.uri, saslBufferBytes, proof("AUTHENTICATE"), qop, cipher), nil
}

func md5Of(text string) []byte {
	sum := md5.Sum([]byte(text))
	return sum[:]
}

func (d *digest) Finish() (Layer, error) {
	switch {
	case !d.proven:
		return nil, errUnproven
	case d.level == Authentication:
		return nil, nil
	}
	return &digestLayer{out: d.stream("client-to-server"), in: d.stream("server-to-client")}, nil
}

func (d *digest) stream(direction string) digestStream {
	key := string(d.sessionKey)
	s := digestStream{mac: hmac.New(md5.New, md5Of(key+"Digest session key to "+direction+" signing key magic constant"))}
	if d.level == Privacy {
		// NewCipher fails only on a key's length.
		s.cipher, _ = rc4.NewCipher(md5Of(key + "Digest H(A1) to " + direction + " sealing key magic constant"))
	}
	return s
}

// A digestLayer's token is the message and 10 bytes of MAC, encrypted together under Privacy,
// then 00 01 and a 32-bit sequence number.
type digestLayer struct{ out, in digestStream }

type digestStream struct {
	mac      hash.Hash
	cipher   *rc4.Cipher
	sequence uint32
}

const digestMACBytes, digestTrailerBytes = 10, 6

// appendSignature appends the MAC and trailer of the next message.
func (s *digestStream) appendSignature(dst, message []byte) []byte {
	trailer := binary.BigEndian.AppendUint32([]byte{0, 1}, s.sequence)
	s.sequence++
	s.mac.Reset()
	s.mac.Write(trailer[2:])
	s.mac.Write(message)
	return append(append(dst, s.mac.Sum(nil)[:digestMACBytes]...), trailer...)
}

func (s *digestStream) crypt(token []byte) {
	if s.cipher != nil {
		sealed := token[:len(token)-digestTrailerBytes]
		s.cipher.XORKeyStream(sealed, sealed)
	}
}

func (l *digestLayer) Wrap(message []byte) ([]byte, error) {
	token := l.out.appendSignature(slices.Clone(message), message)
	l.out.crypt(token)
	return token, nil
}

func (l *digestLayer) Unwrap(token []byte) ([]byte, error) {
	size := len(token) - digestMACBytes - digestTrailerBytes
	if size < 0 {
		return nil, errTampered
	}
	l.in.crypt(token)
	if !hmac.Equal(token[size:], l.in.appendSignature(nil, token[:size])) {
		return nil, errTampered
	}
	return token[:size], nil
}

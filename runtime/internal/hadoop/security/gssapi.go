package security

import (
	"bytes"
	"context"
	"crypto/hmac"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/jcmturner/gofork/encoding/asn1"
	"github.com/jcmturner/gokrb5/v8/asn1tools"
	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/crypto/etype"
	"github.com/jcmturner/gokrb5/v8/gssapi"
	"github.com/jcmturner/gokrb5/v8/iana/chksumtype"
	"github.com/jcmturner/gokrb5/v8/iana/flags"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/spnego"
	"github.com/jcmturner/gokrb5/v8/types"

	"github.com/howdah/howdah/internal/config/setting"
)

// gss is SASL GSSAPI (RFC 4752) over Kerberos. gokrb5 neither checks the server's reply nor seals
// messages, so both are done here.
type gss struct {
	ticket        ticket
	authenticator types.Authenticator
	least         Protection

	started bool
	layer   *gssLayer // Set once the server has proved itself.
	agreed  bool
	level   Protection
}

// NewGSSAPI starts a Kerberos login to the server whose principal is service. If there is no
// Kerberos login, or the KDC gives no ticket, the error says what to do.
func (id *Identity) NewGSSAPI(ctx context.Context, service string, least Protection) (Mechanism, error) {
	if id.kerberos == nil {
		return nil, id.noKerberos
	}
	ticket, err := id.kerberos.ticketFor(ctx, service)
	if err != nil {
		return nil, err
	}
	authenticator, err := types.NewAuthenticator(id.kerberos.realm, id.kerberos.name)
	if err != nil {
		return nil, err
	}
	authenticator.SeqNumber &= 1<<30 - 1 // Java keeps it in a signed int.
	// RFC 4121, 4.1.1: the length of the channel binding, an empty binding, and the flags.
	checksum := make([]byte, 24)
	binary.LittleEndian.PutUint32(checksum, 16)
	binary.LittleEndian.PutUint32(checksum[20:], gssapi.ContextFlagMutual|gssapi.ContextFlagReplay|
		gssapi.ContextFlagSequence|gssapi.ContextFlagConf|gssapi.ContextFlagInteg)
	authenticator.Cksum = types.Checksum{CksumType: chksumtype.GSSAPI, Checksum: checksum}
	return &gss{ticket: ticket, authenticator: authenticator, least: least}, nil
}

func (g *gss) Step(challenge []byte) ([]byte, error) {
	switch {
	case !g.started:
		g.started = true
		return g.request()
	case g.layer == nil:
		return nil, g.checkReply(challenge)
	case !g.agreed:
		return g.agree(challenge)
	}
	return nil, errors.New("the server went on after the Kerberos login was complete")
}

func (g *gss) request() ([]byte, error) {
	request, err := messages.NewAPReq(g.ticket.Ticket, g.ticket.key, g.authenticator)
	if err != nil {
		return nil, err
	}
	types.SetFlag(&request.APOptions, flags.APOptionMutualRequired)
	body, err := request.Marshal()
	if err != nil {
		return nil, err
	}
	mechanism, err := asn1.Marshal(gssapi.OIDKRB5.OID())
	if err != nil {
		return nil, err
	}
	return asn1tools.AddASNAppTag(slices.Concat(mechanism, []byte{1, 0}, body), 0), nil
}

func (g *gss) checkReply(token []byte) error {
	var reply spnego.KRB5Token
	if reply.Unmarshal(token) != nil || !reply.IsAPRep() || len(reply.APRep.EncPart.Cipher) < minSealedBytes {
		return errUnproven
	}
	plain, err := crypto.DecryptEncPart(reply.APRep.EncPart, g.ticket.key, keyusage.AP_REP_ENCPART)
	if err != nil {
		return errUnproven
	}
	var part messages.EncAPRepPart
	if part.Unmarshal(plain) != nil || part.CTime.Unix() != g.authenticator.CTime.Unix() || part.Cusec != g.authenticator.Cusec {
		return errUnproven
	}
	layer := &gssLayer{key: g.ticket.key, sent: uint64(g.authenticator.SeqNumber), received: uint64(uint32(part.SequenceNumber))}
	if len(part.Subkey.KeyValue) > 0 {
		layer.key, layer.flags = part.Subkey, gssAcceptorSubkey
	}
	if !slices.Contains(aesTypes, layer.key.KeyType) {
		return fmt.Errorf("the server's session key has encryption type %d: give its principal an AES key", layer.key.KeyType)
	}
	if layer.cipher, err = crypto.GetEtype(layer.key.KeyType); err != nil {
		return err
	}
	g.layer = layer
	return nil
}

// agree answers the server's offer: a byte with one bit for each level, and a buffer size.
func (g *gss) agree(token []byte) ([]byte, error) {
	offer, err := g.layer.Unwrap(token)
	if err != nil || len(offer) != 4 {
		return nil, errTampered
	}
	if g.level, err = strongest(setting.RPCProtection, g.least, func(p Protection) bool { return offer[0]&(1<<p) != 0 }); err != nil {
		return nil, err
	}
	choice := uint32(1) << g.level << 24
	if g.level > Authentication {
		choice |= saslBufferBytes
	}
	response, err := g.layer.Wrap(binary.BigEndian.AppendUint32(nil, choice))
	g.agreed = true
	if g.level == Privacy {
		g.layer.flags |= gssSealed
	}
	return response, err
}

func (g *gss) Finish() (Layer, error) {
	switch {
	case !g.agreed:
		return nil, errUnproven
	case g.level == Authentication:
		return nil, nil
	}
	return g.layer, nil
}

// A gssLayer makes and checks the wrap tokens of RFC 4121:
//
//	header: 05 04, flags, ff, u16 extra count, u16 right rotation, u64 sequence number
//	signed: header, message, checksum(message, header with both counts zero)
//	sealed: header, encrypt(message, extra count of filler bytes, header with no rotation)
type gssLayer struct {
	key            types.EncryptionKey
	cipher         etype.EType
	flags          byte
	sent, received uint64
}

const (
	gssFromAcceptor   = 1
	gssSealed         = 2
	gssAcceptorSubkey = 4

	gssHeaderBytes = 16
	// gokrb5 panics on a ciphertext with no room for a confounder and the longest checksum.
	minSealedBytes = 16 + 24
)

func gssHeader(flags byte, sequence uint64) []byte {
	return binary.BigEndian.AppendUint64([]byte{5, 4, flags, 0xff, 0, 0, 0, 0}, sequence)
}

func (l *gssLayer) Wrap(message []byte) ([]byte, error) {
	header := gssHeader(l.flags, l.sent)
	l.sent++
	covered := slices.Concat(message, header)
	if l.flags&gssSealed != 0 {
		_, sealed, err := l.cipher.EncryptMessage(l.key.KeyValue, covered, keyusage.GSSAPI_INITIATOR_SEAL)
		return append(header, sealed...), err
	}
	checksum, err := l.cipher.GetChecksumHash(l.key.KeyValue, covered, keyusage.GSSAPI_INITIATOR_SEAL)
	binary.BigEndian.PutUint16(header[4:], uint16(len(checksum)))
	return slices.Concat(header, message, checksum), err
}

func (l *gssLayer) Unwrap(token []byte) ([]byte, error) {
	header := gssHeader(l.flags|gssFromAcceptor, l.received)
	l.received++
	if len(token) <= gssHeaderBytes || !bytes.Equal(token[:4], header[:4]) || !bytes.Equal(token[8:gssHeaderBytes], header[8:]) {
		return nil, errTampered
	}
	extra, body := int(binary.BigEndian.Uint16(token[4:])), token[gssHeaderBytes:]
	if rotation := int(binary.BigEndian.Uint16(token[6:])) % len(body); rotation > 0 {
		body = slices.Concat(body[rotation:], body[:rotation])
	}
	if l.flags&gssSealed != 0 {
		copy(header[4:6], token[4:6])
		return l.unseal(body, header, extra)
	}
	if extra > len(body) {
		return nil, errTampered
	}
	message := body[:len(body)-extra]
	checksum, err := l.cipher.GetChecksumHash(l.key.KeyValue, slices.Concat(message, header), keyusage.GSSAPI_ACCEPTOR_SEAL)
	if err != nil || !hmac.Equal(checksum, body[len(message):]) {
		return nil, errTampered
	}
	return message, nil
}

func (l *gssLayer) unseal(body, header []byte, filler int) ([]byte, error) {
	if len(body) < minSealedBytes {
		return nil, errTampered
	}
	plain, err := l.cipher.DecryptMessage(l.key.KeyValue, body, keyusage.GSSAPI_ACCEPTOR_SEAL)
	padded, matches := bytes.CutSuffix(plain, header)
	if err != nil || !matches || filler > len(padded) {
		return nil, errTampered
	}
	return padded[:len(padded)-filler], nil
}

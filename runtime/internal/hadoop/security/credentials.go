package security

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/howdah/howdah/runtime/internal/hadoop/pb"
	"github.com/howdah/howdah/serde/writable"
)

// Kinds of token.
const (
	HDFSTokenKind    = "HDFS_DELEGATION_TOKEN"
	RMTokenKind      = "RM_DELEGATION_TOKEN"
	HistoryTokenKind = "MR_DELEGATION_TOKEN"
	JobTokenKind     = "mapreduce.job"
)

// A Secret is key material. It prints as "[secret]" under every verb.
type Secret []byte

// Format hides the bytes from package fmt.
func (Secret) Format(f fmt.State, _ rune) { fmt.Fprint(f, "[secret]") }

// MarshalText hides the bytes from JSON and from loggers.
func (Secret) MarshalText() ([]byte, error) { return []byte("[secret]"), nil }

// A Token lets its holder log in to one service without Kerberos.
type Token struct {
	Identifier []byte `pb:"1"`
	Password   Secret `pb:"2"`
	Kind       string `pb:"3"`
	// Service names the server, as "ip:port" or "ha-hdfs:name", or several with commas between.
	Service string `pb:"4"`
}

// Credentials is the content of a token file. Both maps are keyed by alias.
//
//	"HDTS" 00  vint n, n × (Text alias, token)  vint m, m × (Text alias, Text secret)
//	           token: Text identifier, Text password, Text kind, Text service
//	"HDTS" 01  a delimited protobuf message
type Credentials struct {
	Tokens  map[string]Token
	Secrets map[string]Secret
}

const (
	credentialsMagic    = "HDTS"
	maxCredentialsBytes = 16 << 20
)

// ReadCredentials reads a token file of either format.
func ReadCredentials(path string) (*Credentials, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, maxCredentialsBytes))
	if err != nil {
		return nil, err
	}
	credentials, err := ParseCredentials(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return credentials, nil
}

// ParseCredentials decodes a token file of either format. The result shares data's bytes.
func ParseCredentials(data []byte) (*Credentials, error) {
	body, found := bytes.CutPrefix(data, []byte(credentialsMagic))
	if !found || len(body) == 0 {
		return nil, errors.New("not a Hadoop token file")
	}
	c := &Credentials{Tokens: map[string]Token{}, Secrets: map[string]Secret{}}
	var err error
	switch format := body[0]; format {
	case 0:
		err = c.decodeWritable(writable.NewDecoder(body[1:]))
	case 1:
		err = c.decodeProto(body[1:])
	default:
		return nil, fmt.Errorf("the token file has unknown format %d", format)
	}
	if err != nil {
		return nil, fmt.Errorf("the token file is damaged: %w", err)
	}
	return c, nil
}

func (c *Credentials) decodeWritable(d *writable.Decoder) error {
	field := func() []byte { return d.Bytes(int(d.VInt())) }
	for n := d.VInt(); n > 0 && d.Err() == nil; n-- {
		alias := d.Text()
		c.Tokens[alias] = Token{Identifier: field(), Password: field(), Kind: d.Text(), Service: d.Text()}
	}
	for n := d.VInt(); n > 0 && d.Err() == nil; n-- {
		alias := d.Text()
		c.Secrets[alias] = field()
	}
	return d.Err()
}

func (c *Credentials) decodeProto(data []byte) error {
	type entry struct {
		Alias  string `pb:"1"`
		Token  Token  `pb:"2"`
		Secret Secret `pb:"3"`
	}
	var file struct {
		Tokens  []entry `pb:"1"`
		Secrets []entry `pb:"2"`
	}
	_, err := pb.CutInto(data, &file)
	for _, e := range file.Tokens {
		c.Tokens[e.Alias] = e.Token
	}
	for _, e := range file.Secrets {
		c.Secrets[e.Alias] = e.Secret
	}
	return err
}

// Marshal encodes a token file in the Writable format, which every Hadoop reads.
func (c *Credentials) Marshal() []byte {
	data := writable.AppendVLong([]byte(credentialsMagic+"\x00"), int64(len(c.Tokens)))
	for _, alias := range slices.Sorted(maps.Keys(c.Tokens)) {
		token := c.Tokens[alias]
		for _, field := range [][]byte{[]byte(alias), token.Identifier, token.Password, []byte(token.Kind), []byte(token.Service)} {
			data = writable.AppendText(data, field)
		}
	}
	data = writable.AppendVLong(data, int64(len(c.Secrets)))
	for _, alias := range slices.Sorted(maps.Keys(c.Secrets)) {
		data = writable.AppendText(writable.AppendText(data, alias), c.Secrets[alias])
	}
	return data
}

// Find returns a token of the given kind for one of services, or for any if none is given, or nil.
func (c *Credentials) Find(kind string, services ...string) *Token {
	wanted := func(service string) bool { return len(services) == 0 || slices.Contains(services, service) }
	for _, alias := range slices.Sorted(maps.Keys(c.Tokens)) {
		if token := c.Tokens[alias]; token.Kind == kind && slices.ContainsFunc(strings.Split(token.Service, ","), wanted) {
			return &token
		}
	}
	return nil
}

// owner returns the user whom the delegation tokens stand for, or "" if there are none.
func (c *Credentials) owner() string {
	for _, kind := range []string{HDFSTokenKind, RMTokenKind, HistoryTokenKind} {
		token := c.Find(kind)
		if token == nil {
			continue
		}
		// An identifier is a zero version byte and the owner as Text, or in YARN a protobuf message.
		if rest, isWritable := bytes.CutPrefix(token.Identifier, []byte{0}); isWritable {
			return writable.NewDecoder(rest).Text()
		}
		var owner pb.Only[string]
		if pb.Unmarshal(token.Identifier, &owner) == nil {
			return owner.Value
		}
	}
	return ""
}

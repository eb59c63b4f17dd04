// Package kms is a client of Hadoop's key management server.
//
// Each file in an encryption zone has a key of its own, which the NameNode stores sealed under the
// zone's key. The KMS unseals it for those who may use that key.
//
//	POST ROOT/v1/keyversion/VERSION/_eek?eek_op=decrypt   {name, iv, material} -> {material}
//	GET  ROOT/v1/?op=GETDELEGATIONTOKEN&renewer=NAME      -> {Token: {urlString}}
package kms

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/hadoop/security"
	"github.com/howdah/howdah/runtime/internal/hadoop/truststore"
	"github.com/howdah/howdah/serde/writable"
)

// TokenKind is that of the KMS's delegation tokens.
const TokenKind = "kms-dt"

// maxRemembered bounds the keys that are kept, so that a file read in many ranges costs one request.
const maxRemembered = 1024

// A Client is safe for concurrent use.
type Client struct {
	// service names the provider in tokens and in messages.
	service  string
	roots    []url.URL
	identity *security.Identity
	token    *security.Token // Nil unless we were given one.
	web      *http.Client
	retries  uint64

	// host counts failovers. The root that it picks is asked until it fails.
	host          atomic.Uint64
	wantsKerberos atomic.Bool

	mu         sync.Mutex
	remembered map[string]security.Secret
}

// New returns the client of a provider, such as kms://https@HOST;HOST:9600/kms. It must be closed.
func New(provider string, identity *security.Identity, settings formats.Settings) (*Client, error) {
	roots, err := parseProvider(provider)
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{IdleConnTimeout: 30 * time.Second}
	read := setting.NewReader(settings)
	if roots[0].Scheme == "https" {
		transport.TLSClientConfig, err = truststore.Load(settings)
		read.Note(err)
	}
	c := &Client{
		roots: roots, identity: identity, remembered: map[string]security.Secret{},
		retries: uint64(max(setting.KMSRetries.Or(int64(len(roots))).From(read), int64(len(roots)-1))),
		web: &http.Client{
			Transport: transport, Timeout: time.Duration(setting.KMSTimeoutSeconds.From(read)) * time.Second,
			// Following one would hand our token to whatever it names.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
	c.service, _, _ = strings.Cut(provider, "#")
	c.host.Store(rand.Uint64N(uint64(len(roots))))
	if held := identity.Credentials(); held.Find(TokenKind) != nil {
		if c.token = held.Find(TokenKind, c.service); c.token == nil {
			c.token = held.Find(TokenKind, c.tokenServices()...)
		}
	}
	return c, read.Err()
}

// String returns the provider.
func (c *Client) String() string { return c.service }

// Close ends the connections that are not in use.
func (c *Client) Close() { c.web.CloseIdleConnections() }

// A SealedKey is a file's key, encrypted under a Version of the zone's key, which has the Name.
type SealedKey struct {
	Name     string `json:"name"`
	Version  string `json:"-"`
	IV       []byte `json:"iv"`
	Material []byte `json:"material"`
}

// Unseal returns a file's key. Its error names the zone's, and matches fs.ErrPermission if the user
// may not use that.
func (c *Client) Unseal(ctx context.Context, sealed SealedKey) (security.Secret, error) {
	id := fmt.Sprintf("%q %x %x", sealed.Version, sealed.IV, sealed.Material)
	c.mu.Lock()
	key, known := c.remembered[id]
	c.mu.Unlock()
	if known {
		return key, nil
	}
	key, err := c.unseal(ctx, sealed)
	if errors.Is(err, fs.ErrPermission) {
		return nil, fmt.Errorf("%s may not use the key %q at %s: ask for DECRYPT_EEK on that key in kms-acls.xml or Ranger: %w", c.identity.ShortName(), sealed.Name, c, err)
	} else if err != nil {
		return nil, fmt.Errorf("using the key %q at %s: %w", sealed.Name, c, err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.remembered) == maxRemembered {
		clear(c.remembered)
	}
	c.remembered[id] = key
	return key, nil
}

func (c *Client) unseal(ctx context.Context, sealed SealedKey) (security.Secret, error) {
	body, err := json.Marshal(sealed)
	if err != nil {
		return nil, err
	}
	reply, err := c.call(ctx, request{
		method: http.MethodPost, path: "keyversion/" + url.PathEscape(sealed.Version) + "/_eek", query: url.Values{"eek_op": {"decrypt"}}, body: body,
	})
	if err != nil {
		return nil, err
	}
	var unsealed struct{ Material string }
	if json.Unmarshal(reply, &unsealed) != nil {
		return nil, errNotUnderstood
	}
	key, err := decodeBase64(unsealed.Material)
	if err != nil || len(key) != len(sealed.Material) {
		return nil, errNotUnderstood
	}
	return key, nil
}

// errNotUnderstood quotes nothing, since the reply may hold a key.
var errNotUnderstood = errors.New("the reply is not that of a KMS")

// decodeBase64 takes either alphabet, with or without padding, as Hadoop does.
func decodeBase64(text string) ([]byte, error) {
	return base64.RawURLEncoding.DecodeString(strings.NewReplacer("+", "-", "/", "_", "=", "").Replace(text))
}

// DelegationToken returns a token that renewer may renew. If we were given one, it is that.
func (c *Client) DelegationToken(ctx context.Context, renewer string) (security.Token, error) {
	if c.token != nil {
		return *c.token, nil
	}
	query := url.Values{"op": {"GETDELEGATIONTOKEN"}}
	if renewer != "" {
		query.Set("renewer", renewer)
	}
	reply, err := c.call(ctx, request{method: http.MethodGet, query: query})
	var token security.Token
	if err == nil {
		token, err = parseToken(reply)
	}
	if err != nil {
		return security.Token{}, fmt.Errorf("getting a delegation token from %s: %w", c, err)
	}
	token.Service = c.service // The ResourceManager finds the KMS by it.
	return token, nil
}

func parseToken(reply []byte) (security.Token, error) {
	var issued struct{ Token struct{ URLString string } }
	jsonErr := json.Unmarshal(reply, &issued)
	encoded, base64Err := decodeBase64(issued.Token.URLString)
	d := writable.NewDecoder(encoded)
	token := security.Token{Identifier: d.Bytes(int(d.VInt())), Password: d.Bytes(int(d.VInt())), Kind: d.Text()}
	if errors.Join(jsonErr, base64Err, d.Err()) != nil {
		return security.Token{}, errNotUnderstood
	}
	return token, nil
}

func encodeToken(token security.Token) string {
	var encoded []byte
	for _, field := range [][]byte{token.Identifier, token.Password, []byte(token.Kind), []byte(token.Service)} {
		encoded = writable.AppendText(encoded, field)
	}
	return base64.RawURLEncoding.EncodeToString(encoded)
}

// Check logs in to each host once. It returns how many accept that, and the faults of the others.
func (c *Client) Check(ctx context.Context) (working int, faults error) {
	for _, root := range c.roots {
		if _, err := c.ask(ctx, root, request{method: http.MethodOptions}); err != nil {
			faults = errors.Join(faults, err)
		} else {
			working++
		}
	}
	return working, faults
}

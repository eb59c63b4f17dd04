package kms

import (
	"bytes"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/hadoop/kmstest"
	"github.com/howdah/howdah/runtime/internal/hadoop/security"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func connect(t *testing.T, provider, user string, settings formats.Settings) *Client {
	t.Helper()
	t.Setenv("HADOOP_USER_NAME", user)
	identity, err := security.Login(settings)
	check(t, err)
	c, err := New(provider, identity, settings)
	check(t, err)
	t.Cleanup(c.Close)
	return c
}

// tryUnseal asks for the key of file number n, and checks what comes.
func tryUnseal(t *testing.T, c *Client, n int) error {
	t.Helper()
	sealed := SealedKey{Name: "pay roll/ü", Version: "pay roll/ü@3", IV: make([]byte, 16), Material: fmt.Appendf(nil, "%32d", n)}
	key, err := c.Unseal(t.Context(), sealed)
	if err == nil && !bytes.Equal(key, kmstest.Unsealed(sealed.Version, sealed.Material)) {
		t.Fatal("the key is wrong")
	}
	return err
}

func wantError(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Errorf("got error %v, want one with %q", err, word)
		}
	}
}

func TestParseProvider(t *testing.T) {
	for provider, want := range map[string]string{
		"kms://https@a.example;b:9600/kms/#name": "https://a.example:9600/kms https://b:9600/kms ",
		"kms://http@a":                           "http://a ",
		"kms://a:9600/kms":                       "want a form like",
		"kms://http@a:1;b:2/kms":                 "want a form like",
		"kms://http@;/kms":                       "want a form like",
		"jceks://file/keys":                      "only from a KMS",
	} {
		roots, err := parseProvider(provider)
		got := ""
		for _, root := range roots {
			got += root.String() + " "
		}
		if got != want {
			wantError(t, err, want, provider)
		}
	}
}

func TestKeysAreRememberedUpToALimit(t *testing.T) {
	server := kmstest.Start(t, false)
	c := connect(t, server.Provider(), "ann", nil)
	for n := range maxRemembered {
		check(t, errors.Join(tryUnseal(t, c, n), tryUnseal(t, c, 0)))
	}
	if requests := server.Requests.Load(); requests != maxRemembered {
		t.Errorf("%d files took %d requests", maxRemembered, requests)
	}
	if check(t, tryUnseal(t, c, maxRemembered)); len(c.remembered) > maxRemembered {
		t.Errorf("%d keys are kept", len(c.remembered))
	}
}

func TestARefusalNamesTheKey(t *testing.T) {
	server := kmstest.Start(t, false)
	for user, settings := range map[string]formats.Settings{kmstest.Stranger: nil, "ann": {setting.ProxyUser.Key: kmstest.Stranger}} {
		err := tryUnseal(t, connect(t, server.Provider(), user, settings), 0)
		wantError(t, err, `stranger may not use the key "pay roll/ü"`, server.Provider(), "DECRYPT_EEK")
		if !errors.Is(err, fs.ErrPermission) {
			t.Errorf("%v is no want of permission", err)
		}
	}
	if requests := server.Requests.Load(); requests != 2 {
		t.Errorf("two refusals took %d requests", requests)
	}
}

func TestRetriesAndFailover(t *testing.T) {
	first, second := kmstest.Start(t, false), kmstest.Start(t, false)
	c := connect(t, first.Provider(), "ann", formats.Settings{setting.KMSRetries.Key: "2"})
	first.Failures.Store(2)
	check(t, tryUnseal(t, c, 0))
	first.Failures.Store(3)
	wantError(t, tryUnseal(t, c, 1), "503", "pay roll")

	c.roots = append(c.roots, url.URL{Scheme: "http", Host: second.Listener.Addr().String(), Path: "/kms"})
	c.host.Store(0)
	first.Failures.Store(9)
	check(t, errors.Join(tryUnseal(t, c, 1), tryUnseal(t, c, 2)))
	if left := first.Failures.Load(); left != 8 {
		t.Errorf("the host that failed was asked %d times", 9-left)
	}
	working, err := c.Check(t.Context())
	if wantError(t, err, first.Listener.Addr().String()); working != 1 {
		t.Errorf("%d hosts work", working)
	}
}

func TestTLS(t *testing.T) {
	server, trusted := kmstest.Start(t, true), t.TempDir()+"/trusted.pem"
	check(t, os.WriteFile(trusted, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	check(t, tryUnseal(t, connect(t, server.Provider(), "ann", formats.Settings{setting.TrustStore.Key: trusted}), 0))
	wantError(t, tryUnseal(t, connect(t, server.Provider(), "ann", nil), 0), "not trusted", setting.TrustStore.Key)
}

func TestATokenStandsForItsOwner(t *testing.T) {
	server := kmstest.Start(t, false)
	token, err := connect(t, server.Provider()+"#alias", "ann", nil).DelegationToken(t.Context(), "yarn/rm@REALM")
	if err != nil || token.Kind != TokenKind || token.Service != server.Provider() || string(token.Password) != "renewed by yarn/rm@REALM" {
		t.Fatalf("got %+v, %v", token, err)
	}
	for service, found := range map[string]bool{server.Provider(): true, server.Listener.Addr().String(): true, "kms://http@127.0.0.1/other": false} {
		token.Service = service
		file := t.TempDir() + "/tokens"
		check(t, os.WriteFile(file, (&security.Credentials{Tokens: map[string]security.Token{"any": token}}).Marshal(), 0o600))
		t.Setenv("HADOOP_TOKEN_FILE_LOCATION", file)
		if err := tryUnseal(t, connect(t, server.Provider(), kmstest.Stranger, nil), 0); (err == nil) != found {
			t.Errorf("with a token for %s: %v", service, err)
		}
	}
}

func TestOddReplies(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		"not that of a KMS": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"material": "c2hvcnQ"}`) },
		"302":               func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/elsewhere", http.StatusFound) },
		"wants a Kerberos login": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("WWW-Authenticate", "Negotiate")
			w.WriteHeader(http.StatusUnauthorized)
		},
	} {
		server := httptest.NewServer(handler)
		c := connect(t, "kms://http@"+server.Listener.Addr().String(), "ann", nil)
		wantError(t, tryUnseal(t, c, 0), want, "pay roll")
		_, err := c.DelegationToken(t.Context(), "")
		wantError(t, err, want)
		server.Close()
	}
}

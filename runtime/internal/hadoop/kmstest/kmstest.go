// Package kmstest runs a key management server in the test's process. It has simple logins and
// delegation tokens, and injects faults. It shows no compatibility.
package kmstest

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/howdah/howdah/serde/writable"
)

// Stranger is the one user who may use no key.
const Stranger = "stranger"

// A Server knows every key whose name is asked for.
type Server struct {
	*httptest.Server
	// Requests counts all so far. Failures is how many of the next get the status 503.
	Requests, Failures atomic.Int64
}

// Start starts a server that lasts as long as the test.
func Start(t testing.TB, withTLS bool) *Server {
	s := &Server{}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /kms/v1/keyversion/{version}/_eek", unseal)
	routes.HandleFunc("GET /kms/v1/{$}", issueToken)
	routes.HandleFunc("OPTIONS /kms/v1/{$}", func(http.ResponseWriter, *http.Request) {})
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.Requests.Add(1)
		if s.Failures.Load() > 0 {
			s.Failures.Add(-1)
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		routes.ServeHTTP(w, r)
	}))
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	if withTLS {
		s.StartTLS()
	} else {
		s.Start()
	}
	t.Cleanup(s.Close)
	return s
}

// Provider returns the server's address as Hadoop writes it.
func (s *Server) Provider() string { return "kms://" + strings.Replace(s.URL, "://", "@", 1) + "/kms" }

// Unsealed returns the key that a server gives for sealed material.
func Unsealed(version string, material []byte) []byte {
	sum := sha256.Sum256(append([]byte(version), material...))
	return sum[:len(material)]
}

// userOf takes a token's identifier for the name of its owner.
func userOf(r *http.Request) string {
	if token, _ := base64.RawURLEncoding.DecodeString(r.Header.Get("X-Hadoop-Delegation-Token")); len(token) > 0 {
		return writable.NewDecoder(token).Text()
	}
	return cmp.Or(r.FormValue("doAs"), r.FormValue("user.name"))
}

func unseal(w http.ResponseWriter, r *http.Request) {
	var sealed struct {
		Name         string
		IV, Material []byte
	}
	version := r.PathValue("version")
	switch err := json.NewDecoder(r.Body).Decode(&sealed); {
	case err != nil || r.FormValue("eek_op") != "decrypt" || len(sealed.IV) != 16 || !strings.HasPrefix(version, sealed.Name+"@"):
		w.WriteHeader(http.StatusBadRequest)
	case userOf(r) == Stranger:
		w.WriteHeader(http.StatusForbidden)
		fmt.Fprint(w, `{"RemoteException": {"message": "not allowed", "javaClassName": "org.apache.hadoop.security.authorize.AuthorizationException"}}`)
	default:
		fmt.Fprintf(w, `{"versionName": "EK", "material": %q}`, base64.RawURLEncoding.EncodeToString(Unsealed(version, sealed.Material)))
	}
}

func issueToken(w http.ResponseWriter, r *http.Request) {
	var token bytes.Buffer
	for _, field := range []string{userOf(r), "renewed by " + r.FormValue("renewer"), "kms-dt", ""} {
		token.Write(writable.AppendText(nil, field))
	}
	fmt.Fprintf(w, `{"Token": {"urlString": %q}}`, base64.RawURLEncoding.EncodeToString(token.Bytes()))
}

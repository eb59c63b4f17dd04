package truststore_test

import (
	"bytes"
	"crypto/x509"
	"errors"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/pavlo-v-chernykh/keystore-go/v4"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/hadoop/truststore"
)

func TestJKSNeedsNoPassword(t *testing.T) {
	server := httptest.NewTLSServer(nil)
	server.Close()
	want := x509.NewCertPool()
	want.AddCert(server.Certificate())

	password, certificate := []byte("changeit"), keystore.Certificate{Type: "X.509", Content: server.Certificate().Raw}
	for name, add := range map[string]func(keystore.KeyStore) error{
		"a certificate": func(store keystore.KeyStore) error {
			return store.SetTrustedCertificateEntry("node", keystore.TrustedCertificateEntry{Certificate: certificate})
		},
		"a key": func(store keystore.KeyStore) error {
			return store.SetPrivateKeyEntry("node", keystore.PrivateKeyEntry{PrivateKey: []byte("key"), CertificateChain: []keystore.Certificate{certificate}}, password)
		},
	} {
		var jks bytes.Buffer
		store, path := keystore.New(), filepath.Join(t.TempDir(), "trust.jks")
		if err := errors.Join(add(store), store.Store(&jks, password), os.WriteFile(path, jks.Bytes(), 0o600)); err != nil {
			t.Fatal(err)
		}
		settings := formats.Settings{setting.TrustStore.Key: path}
		if config, err := truststore.Load(settings); err != nil || !config.RootCAs.Equal(want) {
			t.Errorf("%s is not trusted: %v", name, err)
		}
		for _, size := range []int{jks.Len() - 30, 4} {
			if err := os.Truncate(path, int64(size)); err != nil {
				t.Fatal(err)
			}
			if _, err := truststore.Load(settings); err == nil {
				t.Errorf("%s, cut to %d bytes, was read", name, size)
			}
		}
	}
}

package shuffle

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"software.sslmate.com/src/go-pkcs12"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
)

func TestFetchOverTLS(t *testing.T) {
	options := testOptions(t, 2)
	server := httptest.NewUnstartedServer(fakeHandler(options, nil))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()

	const password = "changeit"
	certificate := server.Certificate()
	var jks bytes.Buffer
	store := keystore.New()
	p12, err := pkcs12.Modern2023.EncodeTrustStore([]*x509.Certificate{certificate}, password)
	entry := keystore.TrustedCertificateEntry{Certificate: keystore.Certificate{Type: "X.509", Content: certificate.Raw}}
	if err := errors.Join(err, store.SetTrustedCertificateEntry("node", entry), store.Store(&jks, []byte(password))); err != nil {
		t.Fatal(err)
	}
	for name, data := range map[string][]byte{
		"pem": pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Raw}), "jks": jks.Bytes(), "p12": p12,
	} {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		if options.TLS, err = LoadTLSConfig(formats.Settings{setting.TrustStore.Key: path, setting.TrustStorePassword.Key: password}); err != nil {
			t.Fatal(err)
		}
		fetchAll(t, newMaster(server.URL, 2), options, nil)

		_, err := LoadTLSConfig(formats.Settings{setting.TrustStore.Key: path, setting.TrustStorePassword.Key: "misspelt"})
		if name != "pem" && (err == nil || !strings.Contains(err.Error(), setting.TrustStorePassword.Key) || strings.Contains(err.Error(), "misspelt")) {
			t.Errorf("%s with a wrong password: %v", name, err)
		}
	}

	options.TLS.RootCAs = x509.NewCertPool()
	if _, err := Fetch(t.Context(), newMaster(server.URL, 2), options, func(int, int) {}); err == nil || !strings.Contains(err.Error(), "unknown authority") {
		t.Errorf("an untrusted server: %v", err)
	}
}

func TestClientCertificatesAreRefused(t *testing.T) {
	if _, err := WantsTLS(formats.Settings{setting.ShuffleTLS.Key: "true", "hadoop.ssl.require.client.cert": "true"}); err == nil {
		t.Error("no error")
	}
}

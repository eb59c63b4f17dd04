// Package truststore reads the certificates that a site's TLS clients trust.
package truststore

import (
	"bytes"
	"crypto/sha1"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"software.sslmate.com/src/go-pkcs12"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/conf"
	"github.com/howdah/howdah/internal/config/setting"
)

// Load trusts the certificates of the JKS, PKCS #12 or PEM file that settings name, or else
// that ssl-client.xml in this machine's HADOOP_CONF_DIR names, or else the system's.
func Load(settings formats.Settings) (*tls.Config, error) {
	if dir := os.Getenv("HADOOP_CONF_DIR"); dir != "" && setting.TrustStore.Get(settings) == "" {
		sslClient := conf.New()
		err := sslClient.AddFile(filepath.Join(dir, setting.TLSClientFile.Get(settings)))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		settings = sslClient.Settings()
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	path := setting.TrustStore.Get(settings)
	if path == "" {
		return config, nil
	}
	data, err := os.ReadFile(path)
	if err == nil {
		config.RootCAs, err = parse(data, setting.TrustStorePassword.Get(settings))
	}
	if err != nil {
		return nil, fmt.Errorf("reading the trust store %s (settings %s and %s): %w", path, setting.TrustStore, setting.TrustStorePassword, err)
	}
	return config, nil
}

// parse goes by content, as Java does: since Java 9, keytool writes PKCS #12 even to a
// file that ssl-client.xml calls JKS.
func parse(data []byte, password string) (*x509.CertPool, error) {
	pool := x509.NewCertPool()
	if pool.AppendCertsFromPEM(data) {
		return pool, nil
	}
	decode := pkcs12.DecodeTrustStore
	if strings.HasPrefix(string(data), "\xfe\xed\xfe\xed") {
		decode = decodeJKS
	}
	certificates, err := decode(data, password)
	if err == nil && len(certificates) == 0 {
		err = errors.New("it holds no trusted certificate")
	}
	for _, certificate := range certificates {
		pool.AddCert(certificate)
	}
	return pool, err
}

// signedWithoutPassword gives a JKS file the closing digest that an empty password calls for. The
// password guards nothing else in a trust store. Java skips the check when it has none, and the
// library cannot.
func signedWithoutPassword(data []byte) []byte {
	entries := data[:max(len(data)-sha1.Size, 0)]
	digest := sha1.Sum(slices.Concat([]byte("Mighty Aphrodite"), entries))
	return slices.Concat(entries, digest[:])
}

func decodeJKS(data []byte, password string) ([]*x509.Certificate, error) {
	if password == "" {
		data = signedWithoutPassword(data)
	}
	store := keystore.New()
	if err := store.Load(bytes.NewReader(data), []byte(password)); err != nil {
		return nil, err
	}
	var certificates []*x509.Certificate
	for _, alias := range store.Aliases() {
		entry, _ := store.GetTrustedCertificateEntry(alias)
		// Java also trusts the certificate that comes with a private key.
		if chain, err := store.GetPrivateKeyEntryCertificateChain(alias); err == nil {
			if len(chain) == 0 {
				continue
			}
			entry.Certificate = chain[0]
		}
		certificate, err := x509.ParseCertificate(entry.Certificate.Content)
		if err != nil {
			return nil, fmt.Errorf("certificate %q: %w", alias, err)
		}
		certificates = append(certificates, certificate)
	}
	return certificates, nil
}

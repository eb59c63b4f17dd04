package shuffle

import (
	"crypto/tls"
	"fmt"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/hadoop/truststore"
)

// WantsTLS reports whether the job's shuffle must use TLS, and fails if it cannot do so in the way
// that the site demands.
func WantsTLS(settings formats.Settings) (bool, error) {
	wanted, err := setting.ShuffleTLS.Get(settings)
	if err != nil || !wanted {
		return false, err
	}
	mutual, err := setting.ClientCertificates.Get(settings)
	if mutual {
		err = fmt.Errorf("%s and %s are true, but Howdah's shuffle cannot present a client certificate", setting.ShuffleTLS, setting.ClientCertificates)
	}
	return true, err
}

// LoadTLSConfig trusts what the site's trust store holds.
func LoadTLSConfig(settings formats.Settings) (*tls.Config, error) { return truststore.Load(settings) }

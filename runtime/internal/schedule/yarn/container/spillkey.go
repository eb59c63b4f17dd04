package container

import (
	"crypto/sha256"
	"fmt"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/data/aesctr"
	"github.com/howdah/howdah/runtime/internal/hadoop/security"
)

// spillKey returns the cipher that the job's tasks share, or nil if they encrypt nothing. The
// ApplicationMaster's key decides, since the cluster may force one on the job, and can have any size.
func spillKey(fromMaster security.Secret, settings formats.Settings) (*aesctr.Cipher, error) {
	if fromMaster != nil {
		return new(aesctr.OfKey(sha256.Sum256(fromMaster))), nil
	}
	wanted, err := setting.EncryptSpills.Get(settings)
	if wanted {
		err = fmt.Errorf("%s is true, but the ApplicationMaster made no key: the cluster's own files may fix it at false", setting.EncryptSpills)
	}
	return nil, err
}

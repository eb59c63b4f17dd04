package container

import (
	"strings"
	"testing"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
)

func TestTheMastersKeyDecidesOnEncryption(t *testing.T) {
	if key, err := spillKey([]byte("of any size"), nil); key == nil || err != nil {
		t.Errorf("a key that the job did not ask for is not used: %v", err)
	}
	if key, err := spillKey(nil, nil); key != nil || err != nil {
		t.Errorf("a plain job gets a key, or the error %v", err)
	}
	if _, err := spillKey(nil, formats.Settings{setting.EncryptSpills.Key: "true"}); err == nil || !strings.Contains(err.Error(), setting.EncryptSpills.Key) {
		t.Errorf("a job that asks in vain gets the error %v", err)
	}
}

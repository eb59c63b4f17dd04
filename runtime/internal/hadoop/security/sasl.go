package security

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
)

// Protection is what SASL does for a connection after the login. Each level includes those before.
type Protection int

// The levels, weakest first.
const (
	Authentication Protection = iota
	Integrity
	Privacy
)

var protectionNames = []string{"authentication", "integrity", "privacy"}

func (p Protection) String() string { return protectionNames[p] }

// LeastProtection returns the weakest level in the list under key, or Authentication if it is unset.
func LeastProtection(settings formats.Settings, key setting.Text) (Protection, error) {
	var levels []Protection
	for _, name := range key.Items(settings) {
		level := slices.Index(protectionNames, strings.ToLower(name))
		if level < 0 {
			return 0, fmt.Errorf("setting %s has %q: want authentication, integrity or privacy", key, name)
		}
		levels = append(levels, Protection(level))
	}
	if len(levels) == 0 {
		return Authentication, nil
	}
	return slices.Min(levels), nil
}

// strongest picks the best level that a server offers, which must be at least what the setting key gave.
func strongest(key setting.Text, least Protection, offers func(Protection) bool) (Protection, error) {
	for level := Privacy; level >= Authentication; level-- {
		switch {
		case offers(level) && level >= least:
			return level, nil
		case offers(level):
			return 0, fmt.Errorf("%s asks for %s, but the server offers only %s", key, least, level)
		}
	}
	return 0, errors.New("the server offers no known level of protection")
}

// Warnings describes protection that settings ask for and Hadoop itself cannot give, because
// without Kerberos its masters and DataNodes do not use SASL.
func Warnings(settings formats.Settings) []string {
	if secure, err := IsSecure(settings); secure || err != nil {
		return nil
	}
	var warnings []string
	for _, key := range []setting.Text{setting.RPCProtection, setting.TransferProtection} {
		if level, err := LeastProtection(settings, key); err == nil && level > Authentication {
			warnings = append(warnings, fmt.Sprintf("%s asks for %s, but without Kerberos (%s) Hadoop does not apply it to HDFS or the ResourceManager", key, level, setting.Authentication))
		}
	}
	return warnings
}

// A Mechanism is the client's side of one SASL login.
type Mechanism interface {
	// Step answers the server's next message.
	Step(challenge []byte) (response []byte, err error)
	// Finish fails unless the server has proved who it is. The Layer is nil at Authentication.
	Finish() (Layer, error)
}

// A Layer signs or seals the messages of a connection, in order. One goroutine may call Wrap while
// another calls Unwrap.
type Layer interface {
	Wrap(message []byte) ([]byte, error)
	// Unwrap may overwrite token.
	Unwrap(token []byte) ([]byte, error)
}

// MaxWrapBytes is the most to pass to Wrap at once. It fits Java's SASL buffer of 64 KiB.
const MaxWrapBytes = 60 << 10

const saslBufferBytes = 64 << 10

var (
	errUnproven = errors.New("the server did not prove its identity")
	errTampered = errors.New("a message from the server failed its integrity check")
)

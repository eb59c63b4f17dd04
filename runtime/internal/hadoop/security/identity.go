// Package security says who we are to Hadoop, and proves it: by name alone, with tokens, or with
// Kerberos. It holds the token file formats and the client side of both SASL mechanisms.
package security

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"
	"time"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
)

const (
	tokenFileVariable = "HADOOP_TOKEN_FILE_LOCATION"
)

// An Identity is the user that we act as, and the means to prove it. It is safe for concurrent
// use, and holds nothing that needs closing.
type Identity struct {
	name, shortName string
	realName        string // Who logged in, if name is a proxy user.
	source          string
	secure          bool
	credentials     *Credentials
	kerberos        *kerberos // Nil if there is no Kerberos login, and noKerberos says why.
	noKerberos      error
}

// Login works out the identity from settings and the environment. It reads files but contacts no
// server: Kerberos tickets are fetched when a connection needs one, and again when they expire.
//
// Without Kerberos the user is HADOOP_USER_NAME, or this process's. With it, the first of these
// counts: the keytab in settings, delegation tokens in HADOOP_TOKEN_FILE_LOCATION, the ticket cache.
// A task, whose settings are a staged job's and so have mapreduce.job.dir, is the job's user and
// has only its container's tokens, whatever login the submitter used.
func Login(settings formats.Settings) (*Identity, error) {
	secure, err := IsSecure(settings)
	if err != nil {
		return nil, err
	}
	id := &Identity{secure: secure, credentials: &Credentials{}}
	tokenFile := os.Getenv(tokenFileVariable)
	inTask := tokenFile != "" && setting.JobDir.Get(settings) != ""
	keytab := setting.Keytab.Get(settings)
	if tokenFile != "" && (keytab == "" || inTask) {
		if id.credentials, err = ReadCredentials(tokenFile); err != nil {
			return nil, fmt.Errorf("%s: %w", tokenFileVariable, err)
		}
	}
	switch {
	case inTask:
		id.loginTask(settings)
		return id, nil
	case secure:
		err = id.loginSecure(settings, tokenFile)
	case keytab != "" || setting.Principal.Get(settings) != "":
		err = fmt.Errorf("a keytab or principal is given, but %s is not kerberos: point HADOOP_CONF_DIR at the cluster's configuration", setting.Authentication)
	default:
		err = id.loginSimple()
	}
	if err != nil {
		return nil, err
	}
	if err := id.finish(settings); err != nil {
		return nil, err
	}
	return id, nil
}

// IsSecure reports whether settings ask for Kerberos.
func IsSecure(settings formats.Settings) (bool, error) {
	method, err := setting.Authentication.Get(settings)
	return method == "kerberos", err
}

func (id *Identity) loginTask(settings formats.Settings) {
	id.name = os.Getenv("USER") // The NodeManager sets it to the job's user.
	if id.name == "" {
		id.name = setting.JobUser.Get(settings)
	}
	id.shortName, id.source = id.name, "the container's tokens"
	id.noKerberos = errors.New("tasks log in only with tokens, and the job was submitted without one for this server: name its file system in mapreduce.job.hdfs-servers")
}

func (id *Identity) loginSimple() error {
	id.noKerberos = fmt.Errorf("%s is not kerberos here: point HADOOP_CONF_DIR at the cluster's configuration", setting.Authentication)
	id.name, id.source = os.Getenv("HADOOP_USER_NAME"), "HADOOP_USER_NAME"
	if id.name != "" {
		return nil
	}
	account, err := user.Current()
	if err != nil {
		return fmt.Errorf("cannot tell your user name, so set HADOOP_USER_NAME: %w", err)
	}
	id.name, id.source = account.Username, "the local account"
	return nil
}

func (id *Identity) loginSecure(settings formats.Settings, tokenFile string) error {
	id.kerberos, id.noKerberos = newKerberos(settings)
	owner := id.credentials.owner()
	switch {
	case owner == "" && id.kerberos == nil:
		return id.noKerberos
	case owner == "":
		id.name, id.source = id.kerberos.principal, id.kerberos.source
		return nil
	case id.kerberos == nil:
		id.noKerberos = fmt.Errorf("%s holds no token for this server, and: %w", tokenFile, id.noKerberos)
	case id.kerberos.principal != owner:
		// One job must not act as two people.
		id.kerberos, id.noKerberos = nil, fmt.Errorf("%s holds no token for this server, and the Kerberos ticket is %s's, not %s's: add the token or unset %s",
			tokenFile, id.kerberos.principal, owner, tokenFileVariable)
	}
	id.name, id.source = owner, "the tokens in "+tokenFile
	return nil
}

// finish applies the proxy user and the site's rules for short names.
func (id *Identity) finish(settings formats.Settings) error {
	rules, err := parseNameRules(setting.NameRules.Get(settings))
	if err != nil {
		return err
	}
	defaultRealm := ""
	if id.kerberos != nil {
		defaultRealm = id.kerberos.config.LibDefaults.DefaultRealm
	}
	id.shortName = rules.shorten(id.name, defaultRealm)
	proxy := setting.ProxyUser.Or(os.Getenv("HADOOP_PROXY_USER")).Get(settings)
	if proxy == "" || proxy == id.name || proxy == id.shortName {
		return nil
	}
	if id.secure && id.credentials.owner() != "" {
		return fmt.Errorf("cannot act as %s (%s or HADOOP_PROXY_USER) with the tokens of %s: use a keytab, or unset %s", proxy, setting.ProxyUser, id.name, tokenFileVariable)
	}
	id.realName, id.name, id.shortName = id.name, proxy, rules.shorten(proxy, defaultRealm)
	return nil
}

// Name returns the user that we act as: a proxy user, a whole principal or a plain name.
func (id *Identity) Name() string { return id.name }

// ShortName returns the name that owns the user's files and jobs.
func (id *Identity) ShortName() string { return id.shortName }

// RealName returns who logged in if we act as a proxy user, and otherwise "".
func (id *Identity) RealName() string { return id.realName }

// Secure reports whether the site uses Kerberos, even if we hold only tokens.
func (id *Identity) Secure() bool { return id.secure }

// CanUseKerberos returns nil if there is a Kerberos login, and otherwise says how to get one.
func (id *Identity) CanUseKerberos() error { return id.noKerberos }

// Credentials returns the contents of HADOOP_TOKEN_FILE_LOCATION, or an empty set. Do not change it.
func (id *Identity) Credentials() *Credentials { return id.credentials }

// String says who we are and by what means.
func (id *Identity) String() string {
	if id.realName != "" {
		return fmt.Sprintf("%s, through %s, from %s", id.name, id.realName, id.source)
	}
	return fmt.Sprintf("%s, from %s", id.name, id.source)
}

// Check tries the Kerberos login against the KDC, and returns when its ticket expires. With no
// Kerberos login it returns the zero time. An error says what to do.
func (id *Identity) Check(ctx context.Context) (expires time.Time, err error) {
	if id.kerberos == nil {
		return time.Time{}, nil
	}
	// Asking for the ticket-granting service itself shows that the KDC accepts our ticket and clock.
	if _, err := id.kerberos.ticketFor(ctx, id.kerberos.grantingService(id.kerberos.realm)); err != nil {
		return time.Time{}, err
	}
	return id.kerberos.expiry(), nil
}

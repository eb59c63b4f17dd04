package security

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"github.com/jcmturner/gokrb5/v8/iana/nametype"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
)

// ErrKDCUnreachable marks a Kerberos failure that may pass by itself.
var ErrKDCUnreachable = errors.New("cannot reach the KDC")

// kerberos gets tickets for one principal. It keeps them itself, because gokrb5's client renews
// in goroutines that must be stopped, and never looks at the ticket cache a second time.
type kerberos struct {
	principal, realm, source string
	name                     types.PrincipalName
	config                   *config.Config
	keytab                   *keytab.Keytab // If nil, the login is the ticket cache at cachePath.
	cachePath                string

	mu       sync.Mutex
	granting ticket
	tickets  map[string]ticket
}

type ticket struct {
	messages.Ticket
	key     types.EncryptionKey
	expires time.Time
}

// fresh leaves a ticket time to reach its server.
func (t ticket) fresh() bool { return time.Until(t.expires) > time.Minute }

func newKerberos(settings formats.Settings) (*kerberos, error) {
	profile, err := loadProfile()
	if err != nil {
		return nil, err
	}
	k := &kerberos{config: profile.config(), tickets: map[string]ticket{}}
	wanted := ExpandPrincipal(setting.Principal.Get(settings), "")
	if path := setting.Keytab.Get(settings); path != "" {
		err = k.useKeytab(path, wanted, profile)
	} else {
		err = k.useCache(wanted, profile)
	}
	if err != nil {
		return nil, err
	}
	return k, nil
}

func (k *kerberos) setPrincipal(principal string) {
	k.principal = principal
	k.name, k.realm = types.ParseSPNString(principal)
}

// isNamed reports whether a user who wrote wanted, perhaps with no realm or not at all, may mean principal.
func isNamed(principal, wanted string) bool {
	return wanted == "" || principal == wanted || strings.HasPrefix(principal, wanted+"@")
}

func (k *kerberos) useKeytab(path, wanted string, profile profile) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("reading the keytab (--keytab, %s): %w", setting.Keytab, err)
	}
	k.keytab, k.source = keytab.New(), "the keytab "+path
	if !parses(func() error { return k.keytab.Unmarshal(data) }) || len(k.keytab.Entries) == 0 {
		return fmt.Errorf("%s (--keytab, %s) is not a keytab, or is damaged: check it with `klist -k`", path, setting.Keytab)
	}
	keyTypes := map[string][]int32{}
	var all, matching []string
	for _, entry := range k.keytab.Entries {
		principal := entry.Principal.String()
		if keyTypes[principal] == nil {
			if all = append(all, principal); isNamed(principal, wanted) {
				matching = append(matching, principal)
			}
		}
		keyTypes[principal] = append(keyTypes[principal], entry.Key.KeyType)
	}
	if inDefault := wanted + "@" + k.config.LibDefaults.DefaultRealm; slices.Contains(matching, inDefault) {
		matching = []string{inDefault}
	}
	if len(matching) != 1 {
		return fmt.Errorf("the keytab %s holds keys for %s: set --principal (%s, now %q) to one of them", path, strings.Join(all, ", "), setting.Principal, wanted)
	}
	k.setPrincipal(matching[0])
	// The KDC answers under the first type listed that the principal has, so those at hand come
	// first. The others are there for the session key.
	usable := slices.DeleteFunc(slices.Concat(aesTypes, []int32{etypeID.RC4_HMAC}), func(id int32) bool { return !slices.Contains(keyTypes[k.principal], id) })
	if len(usable) == 0 {
		return fmt.Errorf("the keytab %s holds no AES key for %s: export a new one", path, k.principal)
	}
	k.config.LibDefaults.DefaultTktEnctypeIDs = slices.Concat(profile.permitted("default_tkt_enctypes", usable), profile.permitted("default_tkt_enctypes", aesTypes))
	return nil
}

func (k *kerberos) useCache(wanted string, profile profile) (err error) {
	if k.cachePath, err = profile.cachePath(); err != nil {
		return err
	}
	k.source = "the ticket cache " + k.cachePath
	if k.granting, err = k.readCache(); err != nil {
		return err
	}
	if !isNamed(k.principal, wanted) {
		return fmt.Errorf("%s is %s's, but --principal (%s) is %s: run `kinit %[4]s`, or give --keytab", k.source, k.principal, setting.Principal, wanted)
	}
	return nil
}

// parses runs one of gokrb5's file parsers. Their errors can quote keys, and they panic on a short file.
func parses(parse func() error) (ok bool) {
	defer func() { _ = recover() }()
	return parse() == nil
}

// readCache returns the ticket-granting ticket in the cache. The first call learns the principal.
func (k *kerberos) readCache() (ticket, error) {
	data, err := os.ReadFile(k.cachePath)
	if errors.Is(err, fs.ErrNotExist) {
		return ticket{}, fmt.Errorf("no Kerberos ticket in %s: run `kinit` (on macOS, after `export KRB5CCNAME=FILE:%[1]s`), or give --keytab", k.cachePath)
	} else if err != nil {
		return ticket{}, fmt.Errorf("cannot read the Kerberos ticket cache, so set KRB5CCNAME to a file of your own and run `kinit`: %w", err)
	}
	var cache credentials.CCache
	if !parses(func() error { return cache.Unmarshal(slices.Clip(data)) }) {
		return ticket{}, fmt.Errorf("%s is damaged: run `kdestroy` and `kinit`", k.source)
	}
	principal := cache.GetClientPrincipalName().PrincipalNameString() + "@" + cache.GetClientRealm()
	if k.principal == "" {
		k.setPrincipal(principal)
	} else if principal != k.principal {
		return ticket{}, fmt.Errorf("%s has changed from %s to %s: run `kinit %[2]s`", k.source, k.principal, principal)
	}
	var best ticket
	for _, entry := range cache.GetEntries() {
		candidate := ticket{key: entry.Key, expires: entry.EndTime}
		service := entry.Server.PrincipalName.PrincipalNameString() + "@" + entry.Server.Realm
		if service == k.grantingService(k.realm) && candidate.expires.After(best.expires) && candidate.Unmarshal(entry.Ticket) == nil {
			best = candidate
		}
	}
	switch {
	case best.expires.IsZero():
		return ticket{}, fmt.Errorf("%s holds no ticket-granting ticket: run `kinit`", k.source)
	case time.Now().After(best.expires):
		return ticket{}, fmt.Errorf("the Kerberos ticket of %s expired at %s: run `kinit`, or give --keytab for long jobs", k.principal, best.expires.Format(time.DateTime))
	}
	return best, nil
}

func (k *kerberos) grantingService(realm string) string { return "krbtgt/" + realm + "@" + k.realm }

func (k *kerberos) expiry() time.Time {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.granting.expires
}

// ticketFor returns a ticket for a service's principal, logging in again if need be.
func (k *kerberos) ticketFor(ctx context.Context, service string) (ticket, error) {
	var result ticket
	done := make(chan error, 1)
	go func() { // gokrb5 takes no context, but gives up on each KDC after 5 s.
		k.mu.Lock()
		defer k.mu.Unlock()
		var err error
		result, err = k.fetch(service)
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return ticket{}, context.Cause(ctx)
	}
}

func (k *kerberos) fetch(service string) (result ticket, err error) {
	if known := k.tickets[service]; known.fresh() {
		return known, nil
	}
	// Active Directory does not echo the FAST negotiation that gokrb5 would otherwise demand.
	kdc := client.NewWithKeytab(k.name.PrincipalNameString(), k.realm, cmp.Or(k.keytab, keytab.New()), k.config, client.DisablePAFXFAST(true))
	defer kdc.Destroy()
	if !k.granting.fresh() {
		if k.granting, err = k.login(kdc); err != nil {
			return ticket{}, err
		}
	}
	name, realm, _ := strings.Cut(service, "@")
	realm = cmp.Or(realm, k.config.LibDefaults.DefaultRealm, k.realm)
	granting := k.granting
	if realm != k.realm {
		if granting, err = k.exchange(kdc, granting, "krbtgt/"+realm, k.realm); err != nil {
			return ticket{}, err
		}
	}
	if result, err = k.exchange(kdc, granting, name, realm); err == nil {
		k.tickets[service] = result
	}
	return result, err
}

func (k *kerberos) login(kdc *client.Client) (ticket, error) {
	if k.keytab == nil {
		return k.readCache() // Something else, such as k5start, may have renewed it.
	}
	request, err := messages.NewASReqForTGT(k.realm, k.config, k.name)
	if err != nil {
		return ticket{}, err
	}
	reply, err := kdc.ASExchange(k.realm, request, 0)
	if err != nil {
		return ticket{}, k.explain(err, k.grantingService(k.realm), k.realm)
	}
	return ticket{reply.Ticket, reply.DecryptedEncPart.Key, reply.DecryptedEncPart.EndTime}, nil
}

func (k *kerberos) exchange(kdc *client.Client, granting ticket, name, realm string) (ticket, error) {
	_, reply, err := kdc.TGSREQGenerateAndExchange(types.NewPrincipalName(nametype.KRB_NT_PRINCIPAL, name), realm, granting.Ticket, granting.key, false)
	if err != nil {
		return ticket{}, k.explain(err, name+"@"+realm, realm)
	}
	return ticket{reply.Ticket, reply.DecryptedEncPart.Key, reply.DecryptedEncPart.EndTime}, nil
}

// explain says what to do about a failed exchange. gokrb5 flattens its errors to text.
func (k *kerberos) explain(err error, service, realm string) error {
	mentions := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(err.Error(), word) })
	}
	switch {
	case mentions("KRB_AP_ERR_SKEW", "clock skew", "KRB_AP_ERR_TKT_NYV", "KDC_ERR_NEVER_VALID"):
		return fmt.Errorf("clock skew: this machine's clock (%s UTC) is too far from the KDC's: set it, for instance with NTP", time.Now().UTC().Format(time.DateTime))
	case mentions("KRB_AP_ERR_TKT_EXPIRED"):
		return fmt.Errorf("the KDC says that the ticket of %s has expired: run `kinit`, and check this machine's clock", k.principal)
	case mentions("KDC_ERR_C_PRINCIPAL_UNKNOWN"):
		return fmt.Errorf("the KDC does not know %s, from %s: check --principal (%s)", k.principal, k.source, setting.Principal)
	case mentions("KDC_ERR_S_PRINCIPAL_UNKNOWN"):
		return fmt.Errorf("the KDC does not know the service %s: check the server's principal and realm in the Hadoop configuration", service)
	case mentions("KDC_ERR_CLIENT_REVOKED", "KDC_ERR_KEY_EXPIRED", "KDC_ERR_NAME_EXP"):
		return fmt.Errorf("the account %s is locked or has expired: ask your Kerberos administrator", k.principal)
	case k.keytab != nil && mentions("KDC_ERR_PREAUTH_FAILED", "Decrypting_Error", "matching key not found"):
		return fmt.Errorf("the KDC does not accept the key of %s in %s: export a new keytab", k.principal, k.source)
	case mentions("KDC_ERR_ETYPE_NOSUPP"):
		return fmt.Errorf("%s and %s share no AES encryption type: ask your Kerberos administrator for AES keys, and check permitted_enctypes in %s", k.principal, service, profilePaths())
	case mentions("no KDCs defined", "no KDC SRV"):
		return fmt.Errorf("no KDC is known for the realm %s: add it to %s, or set KRB5_CONFIG", realm, profilePaths())
	case mentions("Networking_Error"):
		return fmt.Errorf("%w of %s, so check [realms] in %s: %w", ErrKDCUnreachable, realm, profilePaths(), err)
	}
	return fmt.Errorf("getting a Kerberos ticket for %s as %s: %w", service, k.principal, err)
}

package security

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
)

// A profile is krb5.conf with its includes. It maps a path such as "realms EXAMPLE.COM kdc" to the
// values in the order read. gokrb5's own parser follows no includes, keeps only the last [realms]
// section, and rejects values that Red Hat ships, such as "dns_canonicalize_hostname = fallback".
type profile map[string][]string

const maxIncludeDepth = 16

var includedName = regexp.MustCompile(`^([\w-]+|[^.].*\.conf)$`)

// loadProfile reads the files in KRB5_CONFIG, or /etc/krb5.conf. Missing files count as empty.
func loadProfile() (profile, error) {
	p := profile{}
	for _, path := range filepath.SplitList(profilePaths()) {
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err := p.read(path, 0); err != nil {
			return nil, fmt.Errorf("reading the Kerberos configuration: %w", err)
		}
	}
	return p, nil
}

func profilePaths() string { return cmp.Or(os.Getenv("KRB5_CONFIG"), "/etc/krb5.conf") }

func (p profile) read(path string, depth int) error {
	if depth > maxIncludeDepth {
		return fmt.Errorf("%s includes itself", path)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var scope []string
	for line := range strings.Lines(strings.TrimPrefix(string(text), "\ufeff")) {
		line = strings.TrimSpace(line)
		words := strings.Fields(line)
		key, value, isRelation := strings.Cut(line, "=")
		key, value = strings.TrimRight(key, "* \t"), strings.TrimSpace(value)
		switch {
		case line == "" || line[0] == '#' || line[0] == ';' || line == "{":
		case words[0] == "include":
			err = p.read(strings.TrimSpace(line[len("include"):]), depth+1)
		case words[0] == "includedir":
			err = p.readDir(strings.TrimSpace(line[len("includedir"):]), depth+1)
		case line[0] == '[':
			section, _, _ := strings.Cut(line[1:], "]")
			scope = []string{section}
		case line[0] == '}' && len(scope) > 1:
			scope = scope[:len(scope)-1]
		case isRelation && (value == "" || value[0] == '{'):
			scope = append(scope, key)
		case isRelation:
			name := strings.Join(scope, " ") + " " + key
			p[name] = append(p[name], strings.Trim(value, `"`))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p profile) readDir(dir string, depth int) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if entry.IsDir() || !includedName.MatchString(entry.Name()) {
			continue
		}
		if err := p.read(filepath.Join(dir, entry.Name()), depth); err != nil {
			return err
		}
	}
	return nil
}

// option returns a value in [libdefaults]. As in MIT Kerberos, the first one read counts.
func (p profile) option(key string) string {
	if values := p["libdefaults "+key]; len(values) > 0 {
		return values[0]
	}
	return ""
}

// aesTypes are the session keys that gssLayer can use, in order of preference.
var aesTypes = []int32{
	etypeID.AES256_CTS_HMAC_SHA1_96, etypeID.AES128_CTS_HMAC_SHA1_96,
	etypeID.AES256_CTS_HMAC_SHA384_192, etypeID.AES128_CTS_HMAC_SHA256_128,
}

// permitted narrows types to those that the list under key, or else permitted_enctypes, names. A
// list that names none of them, such as "DEFAULT" or "aes", leaves the choice to the KDC.
func (p profile) permitted(key string, types []int32) []int32 {
	var named []int32
	for name := range strings.FieldsSeq(strings.ReplaceAll(cmp.Or(p.option(key), p.option("permitted_enctypes")), ",", " ")) {
		if id := etypeID.EtypeSupported(strings.ToLower(name)); slices.Contains(types, id) {
			named = append(named, id)
		}
	}
	if len(named) == 0 {
		return types
	}
	return named
}

func (p profile) config() *config.Config {
	c := config.New()
	defaults := &c.LibDefaults
	defaults.DefaultRealm = p.option("default_realm")
	defaults.DNSLookupKDC = !slices.Contains([]string{"false", "no", "n", "off", "0"}, strings.ToLower(p.option("dns_lookup_kdc")))
	defaults.DefaultTGSEnctypeIDs = p.permitted("default_tgs_enctypes", aesTypes)
	if limit, err := strconv.Atoi(p.option("udp_preference_limit")); err == nil {
		defaults.UDPPreferenceLimit = limit
	}
	if seconds, err := strconv.Atoi(p.option("clockskew")); err == nil {
		defaults.Clockskew = time.Duration(seconds) * time.Second
	}
	for name, values := range p {
		path := strings.Fields(name)
		if len(path) != 3 || path[0] != "realms" || path[2] != "kdc" {
			continue
		}
		realm := config.Realm{Realm: path[1]}
		for _, value := range values {
			address, _, _ := strings.Cut(value, " ")
			if _, _, err := net.SplitHostPort(address); err != nil {
				address = net.JoinHostPort(strings.Trim(address, "[]"), "88")
			}
			realm.KDC = append(realm.KDC, address)
		}
		c.Realms = append(c.Realms, realm)
	}
	return c
}

// cachePath returns the file of the user's ticket cache.
func (p profile) cachePath() (string, error) {
	uid := strconv.Itoa(os.Getuid())
	expand := strings.NewReplacer("%{uid}", uid, "%{euid}", uid, "%{USERID}", uid, "%{TEMP}", os.TempDir(), "%{username}", os.Getenv("USER"))
	classic := "/tmp/krb5cc_" + uid
	chosen := os.Getenv("KRB5CCNAME")
	name := cmp.Or(chosen, expand.Replace(p.option("default_ccache_name")), classic)
	kind, rest, hasKind := strings.Cut(name, ":")
	switch {
	case !hasKind || strings.HasPrefix(name, "/"):
		return name, nil
	case kind == "FILE":
		return rest, nil
	case kind == "DIR" && strings.HasPrefix(rest, ":"):
		return rest[1:], nil
	case kind == "DIR":
		primary, _ := os.ReadFile(filepath.Join(rest, "primary")) // Without it, the cache is "tkt".
		return filepath.Join(rest, cmp.Or(strings.TrimSpace(string(primary)), "tkt")), nil
	}
	if _, err := os.Stat(classic); err == nil && chosen == "" {
		return classic, nil // Where Hadoop's own client looks, whatever krb5.conf says.
	}
	return "", fmt.Errorf("the Kerberos ticket cache %s is of type %s, which only MIT's or Apple's library can read: run `export KRB5CCNAME=FILE:%s` and then `kinit`", name, kind, classic)
}

package security

import (
	"encoding/binary"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jcmturner/gokrb5/v8/iana/errorcode"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc/ipctest"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func tempFile(t *testing.T, content []byte) string {
	path := filepath.Join(t.TempDir(), "file")
	check(t, os.WriteFile(path, content, 0o600))
	return path
}

func keytabFor(t *testing.T, names ...string) []byte {
	table := keytab.New()
	for _, name := range names {
		check(t, table.AddEntry(name, "REALM", "password", time.Now(), 1, aesTypes[1]))
	}
	data, err := table.Marshal()
	check(t, err)
	return data
}

// cacheFor returns a ticket cache of version 4 with a ticket-granting ticket.
func cacheFor(t *testing.T, user string, life time.Duration) []byte {
	counted := func(dst []byte, fields ...string) []byte {
		for _, field := range fields {
			dst = append(binary.BigEndian.AppendUint32(dst, uint32(len(field))), field...)
		}
		return dst
	}
	principal := func(names ...string) []byte {
		return counted(counted([]byte{0, 0, 0, 1, 0, 0, 0, byte(len(names))}, "REALM"), names...)
	}
	ticket, err := (&messages.Ticket{TktVNO: 5, Realm: "REALM", SName: types.NewPrincipalName(2, "krbtgt/REALM"), EncPart: types.EncryptedData{EType: 17, Cipher: []byte{1}}}).Marshal()
	check(t, err)
	times := slices.Repeat(binary.BigEndian.AppendUint32(nil, uint32(time.Now().Add(life).Unix())), 4)
	return slices.Concat([]byte{5, 4, 0, 0}, principal(user), principal(user), principal("krbtgt", "REALM"),
		counted([]byte{0, 17}, strings.Repeat("k", 16)), times, make([]byte, 13), counted(nil, string(ticket), ""))
}

// refusingKDC points the Kerberos configuration at a KDC that answers with one error code.
func refusingKDC(t *testing.T, code int32) {
	refusal := messages.NewKRBError(types.NewPrincipalName(2, "krbtgt/REALM"), "REALM", code, "")
	reply, err := refusal.Marshal()
	check(t, err)
	address := ipctest.Listen(t, func(conn net.Conn) {
		if _, err := conn.Read(make([]byte, 4096)); err == nil && code != 0 {
			_, _ = conn.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(reply))), reply...))
		}
	})
	t.Setenv("KRB5_CONFIG", tempFile(t, fmt.Appendf(nil, "[libdefaults]\ndefault_realm = REALM\nudp_preference_limit = 1\n[realms]\nREALM = {\nkdc = %s\n}\n", address)))
}

type loginCase struct {
	name  string
	given map[string]string // Settings, and in capitals environment variables.
	want  string
}

func (c loginCase) login(t *testing.T) (*Identity, error) {
	for _, name := range []string{tokenFileVariable, "HADOOP_USER_NAME", "HADOOP_PROXY_USER"} {
		t.Setenv(name, "")
	}
	t.Setenv("KRB5CCNAME", t.TempDir()+"/none")
	settings := formats.Settings{setting.Authentication.Key: "kerberos"}
	for key, value := range c.given {
		if settings[key] = value; key == strings.ToUpper(key) {
			t.Setenv(key, value)
		}
	}
	return Login(settings)
}

func TestWhoWeAre(t *testing.T) {
	refusingKDC(t, 0)
	cache, table := tempFile(t, cacheFor(t, "bob", time.Hour)), tempFile(t, keytabFor(t, "etl/host", "other"))
	tokens := tempFile(t, sampleFiles[0])
	for _, c := range []loginCase{
		{"simple", map[string]string{setting.Authentication.Key: "simple", "HADOOP_USER_NAME": "eve"}, "eve eve "},
		{"cache", map[string]string{"KRB5CCNAME": "FILE:" + cache, "HADOOP_USER_NAME": "eve"}, "bob@REALM bob "},
		{"cache folder", map[string]string{"KRB5CCNAME": "DIR::" + cache}, "bob@REALM bob "},
		{"proxy", map[string]string{"KRB5CCNAME": cache, "HADOOP_PROXY_USER": "guest"}, "guest guest bob@REALM"},
		{"tokens before cache", map[string]string{"KRB5CCNAME": cache, tokenFileVariable: tokens}, "ann@REALM ann "},
		{"keytab before tokens", map[string]string{setting.Keytab.Key: table, setting.Principal.Key: "etl/host", tokenFileVariable: tokens}, "etl/host@REALM etl "},
		{"task", map[string]string{setting.Keytab.Key: "/gone", setting.ProxyUser.Key: "x", tokenFileVariable: tokens, "mapreduce.job.dir": "/job", "USER": "joe"}, "joe joe "},
	} {
		t.Run(c.name, func(t *testing.T) {
			id, err := c.login(t)
			check(t, err)
			if got := id.Name() + " " + id.ShortName() + " " + id.RealName(); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestLoginSaysWhatToDo(t *testing.T) {
	refusingKDC(t, 0)
	cache, table := cacheFor(t, "bob", time.Hour), keytabFor(t, "a", "b")
	for _, c := range []loginCase{
		{"no ticket", nil, "run `kinit`"},
		{"expired", map[string]string{"KRB5CCNAME": tempFile(t, cacheFor(t, "bob", -time.Hour))}, "expired at"},
		{"keyring", map[string]string{"KRB5CCNAME": "KEYRING:persistent:1000"}, "export KRB5CCNAME=FILE:"},
		{"empty cache", map[string]string{"KRB5CCNAME": tempFile(t, nil)}, "is damaged"},
		{"short cache", map[string]string{"KRB5CCNAME": tempFile(t, cache[:len(cache)-9])}, "is damaged"},
		{"another's ticket", map[string]string{"KRB5CCNAME": tempFile(t, cache), setting.Principal.Key: "ann"}, "run `kinit ann`"},
		{"missing keytab", map[string]string{setting.Keytab.Key: "/gone"}, "--keytab"},
		{"short keytab", map[string]string{setting.Keytab.Key: tempFile(t, table[:len(table)-3])}, "is damaged: check it with `klist -k`"},
		{"wrong principal", map[string]string{setting.Keytab.Key: tempFile(t, table), setting.Principal.Key: "c"}, "holds keys for a@REALM, b@REALM"},
		{"no principal", map[string]string{setting.Keytab.Key: tempFile(t, table)}, "set --principal"},
		{"keytab without Kerberos", map[string]string{setting.Keytab.Key: "/k", setting.Authentication.Key: "simple"}, "is not kerberos"},
		{"bad token file", map[string]string{tokenFileVariable: tempFile(t, []byte("text"))}, "not a Hadoop token file"},
		{"proxy with tokens", map[string]string{tokenFileVariable: tempFile(t, sampleFiles[0]), setting.ProxyUser.Key: "guest"}, "cannot act as guest"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if _, err := c.login(t); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}

func TestKDCRefusals(t *testing.T) {
	byKeytab := map[string]string{setting.Keytab.Key: tempFile(t, keytabFor(t, "ann"))}
	byCache := map[string]string{"KRB5CCNAME": tempFile(t, cacheFor(t, "ann", time.Hour))}
	for code, c := range map[int32]loginCase{
		errorcode.KRB_AP_ERR_SKEW:             {"skew", byCache, "clock skew"},
		errorcode.KRB_AP_ERR_TKT_EXPIRED:      {"expired", byCache, "run `kinit`"},
		errorcode.KDC_ERR_S_PRINCIPAL_UNKNOWN: {"unknown service", byCache, "does not know the service"},
		errorcode.KDC_ERR_C_PRINCIPAL_UNKNOWN: {"unknown user", byKeytab, "does not know ann@REALM"},
		errorcode.KDC_ERR_ETYPE_NOSUPP:        {"no common cipher", byKeytab, "share no AES"},
		errorcode.KDC_ERR_CLIENT_REVOKED:      {"locked", byKeytab, "locked"},
		0:                                     {"no answer", byKeytab, "cannot reach the KDC"},
	} {
		t.Run(c.name, func(t *testing.T) {
			ipctest.CheckLeaks(t)
			refusingKDC(t, code)
			id, err := c.login(t)
			check(t, err)
			if _, err := id.Check(t.Context()); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}

// A KDC's own key may be of another type than any in the keytab.
func TestKeytabTypesComeFirstButNotAlone(t *testing.T) {
	refusingKDC(t, 0)
	id, err := loginCase{given: map[string]string{setting.Keytab.Key: tempFile(t, keytabFor(t, "ann"))}}.login(t)
	check(t, err)
	if asked := id.kerberos.config.LibDefaults.DefaultTktEnctypeIDs; asked[0] != aesTypes[1] || !slices.Contains(asked, aesTypes[0]) {
		t.Errorf("the KDC is asked for types %v", asked)
	}
}

func TestRedHatConfiguration(t *testing.T) {
	dir := t.TempDir()
	check(t, os.Mkdir(dir+"/krb5.conf.d", 0o700))
	for name, text := range map[string]string{
		"krb5.conf": "# Comment\r\nincludedir " + dir + "/krb5.conf.d/\r\n[libdefaults]\r\n dns_canonicalize_hostname = fallback\r\n default_realm = LATE\r\n" +
			" qualify_shortname = \"\"\n[realms]\n A = {\n  auth_to_local_names = {\n   x = y\n  }\n  kdc = one\n  kdc = two:750\n }\n",
		"krb5.conf.d/crypto-policies":    "[libdefaults]\npermitted_enctypes = aes256-cts-hmac-sha384-192 camellia256-cts-cmac aes128-cts\n",
		"krb5.conf.d/kcm_default_ccache": "[libdefaults]\n default_ccache_name = DIR:/run/%{uid}\n",
		"krb5.conf.d/site.conf":          "include " + dir + "/more\n[realms]\nB = {\nkdc = three\n}\n",
		"krb5.conf.d/a.rpmsave":          "[libdefaults]\ndefault_realm = STALE\n",
		"more":                           "[libdefaults]\ndefault_realm = A\n",
		"loop":                           "include " + dir + "/loop\n",
	} {
		check(t, os.WriteFile(dir+"/"+name, []byte(text), 0o600))
	}
	t.Setenv("KRB5_CONFIG", dir+"/none:"+dir+"/krb5.conf")
	t.Setenv("KRB5CCNAME", "")
	p, err := loadProfile()
	check(t, err)
	c := p.config()
	var realms []string
	for _, realm := range c.Realms {
		realms = append(realms, fmt.Sprint(realm.Realm, realm.KDC))
	}
	slices.Sort(realms)
	cache, err := p.cachePath()
	check(t, err)
	got := fmt.Sprintln(c.LibDefaults.DefaultRealm, realms, c.LibDefaults.DefaultTGSEnctypeIDs, cache)
	if want := fmt.Sprintf("A [A[one:88 two:750] B[three:88]] [20 17] /run/%d/tkt\n", os.Getuid()); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	t.Setenv("KRB5_CONFIG", dir+"/loop")
	if _, err := loadProfile(); err == nil || !strings.Contains(err.Error(), "includes itself") {
		t.Errorf("a loop gave %v", err)
	}
}

func TestShortNames(t *testing.T) {
	rules, err := parseNameRules(`
		RULE:[2:$1@$0](nn@.*HOME)s/.*/hdfs/
		RULE:[1:$1@$0](.*@\QAD.CORP\E$)s/@\QAD.CORP\E$///L
		RULE:[2:$2.$1](admin\..*)s/\./_/g
		DEFAULT
		RULE:[1:$1@$0]s/(.)(.*)@.*/$2x$1/`)
	check(t, err)
	for principal, want := range map[string]string{
		"nn/host@HOME": "hdfs", "Ann.Lee@AD.CORP": "ann.lee", "a.b/admin@X": "admin_a_b", "Bob@HOME": "Bob", "bob@AWAY": "obxb", "etl/host@AWAY": "etl", "plain": "plain",
	} {
		if got := rules.shorten(principal, "HOME"); got != want {
			t.Errorf("%s is %s, want %s", principal, got, want)
		}
	}
	if _, err := parseNameRules("RULE:oops"); err == nil || !strings.Contains(err.Error(), setting.NameRules.Key) {
		t.Errorf("a bad rule gave %v", err)
	}
}

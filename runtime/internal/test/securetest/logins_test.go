//go:build cluster

package securetest

import (
	"cmp"
	"errors"
	"path/filepath"
	"testing"

	"github.com/jcmturner/gokrb5/v8/keytab"

	"github.com/howdah/howdah/internal/config/setting"
	. "github.com/howdah/howdah/internal/test/clustertest/harness"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc"
	"github.com/howdah/howdah/runtime/internal/hadoop/pb"
	"github.com/howdah/howdah/runtime/internal/hadoop/security"
	"github.com/howdah/howdah/runtime/internal/hadoop/yarnrpc"
	"github.com/howdah/howdah/runtime/internal/store/hdfs"
)

// A login is a way to run howdah as some user.
type login struct {
	name, user string
	env, flags []string
	// secrets are what it must never print or store.
	secrets []security.Secret
}

func (l login) start(t *testing.T, args ...string) *Process {
	t.Helper()
	return StartWith(t, l.env, append(args, l.flags...)...)
}

func noTicket(t *testing.T) string { return "KRB5CCNAME=FILE:" + filepath.Join(t.TempDir(), "none") }

// fromCache has a krb5.conf as Red Hat ships it.
func fromCache(t *testing.T) login {
	dir := t.TempDir()
	Put(t, dir+"/krb5.conf.d/realm", Read(t, Hadoop.ConfDir()+"/krb5.conf"))
	profile := Put(t, dir+"/krb5.conf", "includedir "+dir+"/krb5.conf.d/\n\n[libdefaults]\n  dns_canonicalize_hostname = fallback\n\n[realms]\n")
	return login{name: "ticket cache", user: "tester", env: []string{"KRB5_CONFIG=" + profile}}
}

// fromKeytab gets tickets that last 15 seconds.
func fromKeytab(t *testing.T) login {
	return login{
		name: "keytab", user: "brief", secrets: keysOf(t, "brief"),
		env: []string{noTicket(t)}, flags: []string{"--keytab", Hadoop.Keytab("brief"), "--principal", "brief"},
	}
}

func keysOf(t *testing.T, user string) (keys []security.Secret) {
	file, err := keytab.Load(Hadoop.Keytab(user))
	Must(t, err)
	for _, entry := range file.Entries {
		keys = append(keys, entry.Key.KeyValue)
	}
	return keys
}

func asProxy(*testing.T) login {
	return login{name: "proxy user", user: "guest", env: []string{"HADOOP_PROXY_USER=guest"}}
}

// fromTokens has what Oozie gives an action: a token for each master, and no ticket.
func fromTokens(t *testing.T) login { return fromTokenFile(t, delegationTokens(t)) }

// fromCancelledToken has tokens of which the NameNode's is no longer good.
func fromCancelledToken(t *testing.T) login {
	credentials := delegationTokens(t)
	settings := Hadoop.Settings()
	tester, err := security.Login(settings)
	Must(t, err)
	client, err := ipc.NewClient(ipc.Server{
		Name: "the NameNode", Protocol: "org.apache.hadoop.hdfs.protocol.ClientProtocol", PrincipalKey: "dfs.namenode.kerberos.principal",
		Addresses: []string{settings[nameNodeKey+Hadoop.Active(t, "hdfs")]},
	}, tester, settings)
	Must(t, err)
	_, err = client.Call(t.Context(), "cancelDelegationToken", pb.Marshal(pb.Wrap(credentials.Find(security.HDFSTokenKind))))
	Must(t, errors.Join(err, client.Close()))
	return fromTokenFile(t, credentials)
}

func delegationTokens(t *testing.T) security.Credentials {
	const renewer = "yarn/localhost@CLUSTER.TEST"
	settings := Hadoop.Settings()
	tester, err := security.Login(settings)
	Must(t, err)
	token, err := hdfsAs(t, "tester").DelegationToken(t.Context(), settings["fs.defaultFS"]+"/", renewer)
	Must(t, err)
	credentials := security.Credentials{Tokens: map[string]security.Token{token.Service: *token}}
	for _, server := range []ipc.Server{
		{Name: "the ResourceManager", Protocol: yarnrpc.ResourceManagerProtocol, PrincipalKey: "yarn.resourcemanager.principal", Known: true,
			Addresses: []string{settings[managerKey+"resourcemanager"], settings[managerKey+"resourcemanager2"]}},
		{Name: "the history server", Protocol: yarnrpc.HistoryProtocol, PrincipalKey: "mapreduce.jobhistory.principal",
			Addresses: []string{settings["mapreduce.jobhistory.address"]}},
	} {
		client, err := ipc.NewClient(server, tester, settings)
		Must(t, err)
		reply, callErr := pb.Method[pb.Only[string], pb.Only[security.Token]]("getDelegationToken").Call(t.Context(), client, pb.Wrap(renewer))
		token := reply.Value
		token.Service, err = client.TokenService(t.Context())
		Must(t, errors.Join(cmp.Or(callErr, err), client.Close()))
		credentials.Tokens[token.Service] = token
	}
	return credentials
}

func fromTokenFile(t *testing.T, credentials security.Credentials) login {
	l := login{name: "token file", user: "tester"}
	l.env = []string{noTicket(t), "HADOOP_TOKEN_FILE_LOCATION=" + Put(t, t.TempDir()+"/tokens", string(credentials.Marshal()))}
	for _, token := range credentials.Tokens {
		l.secrets = append(l.secrets, token.Password)
	}
	return l
}

// The address of a master is in one of these settings, with the daemon's name after it.
const managerKey, nameNodeKey = "yarn.resourcemanager.address.", "dfs.namenode.rpc-address.testcluster."

func hdfsAs(t *testing.T, user string) *hdfs.FileSystem {
	t.Helper()
	settings := Hadoop.Settings()
	settings[setting.Keytab.Key] = Hadoop.Keytab(user)
	identity, err := security.Login(settings)
	Must(t, err)
	fs := hdfs.NewAs(identity, settings)
	t.Cleanup(func() { Must(t, fs.Close()) })
	return fs
}

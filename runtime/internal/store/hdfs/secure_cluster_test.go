//go:build cluster

package hdfs

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/test/testcluster"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc/ipctest"
	"github.com/howdah/howdah/runtime/internal/hadoop/pb"
	"github.com/howdah/howdah/runtime/internal/hadoop/security"
)

const (
	serviceKey = "dfs.namenode.rpc-address.testcluster."
	renewer    = "yarn/localhost@CLUSTER.TEST"
)

func startSecure(t *testing.T, options testcluster.Options, protection string) *testcluster.Cluster {
	options.Secure, options.HDFSOnly = true, true
	if options.Settings == nil {
		options.Settings = map[string]string{}
	}
	options.Settings[setting.RPCProtection.Key], options.Settings[setting.TransferProtection.Key] = protection, protection
	cluster := testcluster.Start(t, options)
	cluster.Setenv(t)
	return cluster
}

// useToken makes a delegation token this test's only way to log in.
func useToken(t *testing.T, settings formats.Settings) *security.Token {
	f := connect(t, settings)
	token, err := f.DelegationToken(t.Context(), f.dir, renewer)
	f.check(err)
	file := filepath.Join(t.TempDir(), "tokens")
	f.check(os.WriteFile(file, (&security.Credentials{Tokens: map[string]security.Token{token.Service: *token}}).Marshal(), 0o600))
	t.Setenv("HADOOP_TOKEN_FILE_LOCATION", file)
	t.Setenv("KRB5CCNAME", "FILE:"+file+".none")
	return token
}

// skipUnlessLong leaves the secure cluster of an ordinary run to package securetest.
func skipUnlessLong(t *testing.T) {
	if os.Getenv("HOWDAH_TEST_LONG") == "" {
		t.Skip("set HOWDAH_TEST_LONG=1")
	}
}

// TestClusterSecure covers Kerberos, privacy and a name service.
func TestClusterSecure(t *testing.T) {
	skipUnlessLong(t)
	cluster := startSecure(t, testcluster.Options{HA: true}, "privacy")
	run := func(name string, test func(*testing.T, *fixture), settings ...string) {
		t.Run(name, func(t *testing.T) {
			ipctest.CheckLeaks(t)
			test(t, connect(t, settingsWith(cluster, settings...)))
		})
	}
	ownedBy := func(user string) func(*testing.T, *fixture) {
		return func(_ *testing.T, f *fixture) { f.wantOwner(f.roundTrip("x"), user) }
	}
	refused := func(words ...string) func(*testing.T, *fixture) {
		return func(t *testing.T, f *fixture) { wantError(t, second(f.Stat(t.Context(), f.dir)), nil, words...) }
	}
	run("ticket cache", ownedBy("tester"))
	run("keytab", ownedBy("hdfs"), setting.Keytab.Key, cluster.Keytab("hdfs"))
	run("proxy user", ownedBy("guest"), setting.ProxyUser.Key, "guest")
	run("forbidden proxy user", refused("not allowed to impersonate"), setting.ProxyUser.Key, "hdfs")
	run("wrong principal", refused("hdfs/localhost", "dfs.namenode.kerberos.principal"), "dfs.namenode.kerberos.principal", "nn/_HOST@CLUSTER.TEST")
	run("client without Kerberos", refused("requires Kerberos", "hadoop.security.authentication"), "hadoop.security.authentication", "simple")
	run("growing file", testGrowingFile)
	run("large messages", func(t *testing.T, f *fixture) {
		testLargeMessages(t, f)
		useToken(t, f.settings)
		testLargeMessages(t, connect(t, f.settings))
	})
	run("token", func(t *testing.T, f *fixture) { testToken(t, f, cluster) })
	run("new ticket", func(t *testing.T, f *fixture) { testNewTicket(t, f, cluster) }, setting.Keytab.Key, cluster.Keytab("brief"))
	run("nothing in clear", func(t *testing.T, _ *fixture) {
		wantOnWire(t, cluster, serviceKey+cluster.Active(t, "hdfs"), false)
	})
	run("lost replies", func(t *testing.T, _ *fixture) { testLostReplies(t, cluster) })
	run("failover", func(t *testing.T, f *fixture) { testFailover(t, f, cluster) })
}

// testLargeMessages sends and receives more than one SASL buffer holds.
func testLargeMessages(t *testing.T, f *fixture) {
	long := strings.Repeat("n", 200_000)
	remote, ok := errors.AsType[*ipc.RemoteError](second(f.Open(t.Context(), f.dir+"/"+long, 0)))
	if !ok || !strings.Contains(remote.Message, long) {
		t.Errorf("the long name did not come back in an error: %.200v", remote)
	}
}

func testToken(t *testing.T, f *fixture, cluster *testcluster.Cluster) {
	f.check(f.MkdirAll(t.Context(), f.dir))
	token := useToken(t, f.settings)
	if token.Service != "ha-hdfs:testcluster" {
		t.Errorf("the token's service is %q", token.Service)
	}
	holder := connect(t, f.settings)
	path := holder.roundTrip("x")
	holder.wantOwner(path, "tester")
	if again, err := holder.DelegationToken(t.Context(), path, renewer); err != nil || !bytes.Equal(again.Password, token.Password) {
		t.Errorf("a token login passed on %v, %v", again, err)
	}

	// Java logs in with our file, and we with one that Java fetched.
	java := cluster.Command("hdfs", "-stat", "%u", path)
	java.Env = append(java.Env, "CLUSTER_USER=none")
	if out, err := java.CombinedOutput(); err != nil || !strings.HasSuffix(string(out), "tester\n") {
		t.Errorf("Java with our token file: %v\n%s", err, out)
	}
	ours, theirs := os.Getenv("HADOOP_TOKEN_FILE_LOCATION"), filepath.Join(t.TempDir(), "theirs")
	f.check(os.Unsetenv("HADOOP_TOKEN_FILE_LOCATION"))
	cluster.Run(t, "java", "org.apache.hadoop.security.token.DtUtilShell", "get", f.settings["fs.defaultFS"], "-format", "protobuf", theirs)
	t.Setenv("HADOOP_TOKEN_FILE_LOCATION", theirs)
	connect(t, f.settings).wantOwner(path, "tester")

	f.call("cancelDelegationToken", pb.Marshal(pb.Wrap(token)))
	t.Setenv("HADOOP_TOKEN_FILE_LOCATION", ours)
	wantError(t, second(connect(t, f.settings).Stat(t.Context(), path)), nil, "refused our token")
}

// testNewTicket connects again after the first ticket, of 15 seconds, has expired.
func testNewTicket(t *testing.T, f *fixture, cluster *testcluster.Cluster) {
	path := f.write("x", nil)
	first, err := f.identity.Check(t.Context())
	f.check(err)
	time.Sleep(time.Until(first))
	again := NewAs(f.identity, cluster.Settings())
	f.check(errors.Join(second(again.Stat(t.Context(), path)), again.Close()))
	if next, err := f.identity.Check(t.Context()); err != nil || !next.After(first) {
		t.Errorf("the ticket that expired at %v was followed by %v, %v", first, next, err)
	}
}

// wantOnWire records the NameNode's connection under both kinds of login, and looks for a file's
// name in each direction.
func wantOnWire(t *testing.T, cluster *testcluster.Cluster, addressKey string, wantVisible bool) {
	const name = "salaries-of-the-board"
	for _, login := range []string{"Kerberos", "token"} {
		settings := cluster.Settings()
		relay := ipctest.NewRelay(t, strings.TrimPrefix(settings[addressKey], Scheme))
		if settings[addressKey] = relay.Address; addressKey == "fs.defaultFS" {
			settings[addressKey] = Scheme + relay.Address
		}
		if login == "token" {
			useToken(t, settings)
		}
		f := connect(t, settings)
		f.roundTrip(name)
		f.check(second(f.List(t.Context(), f.dir)))
		sent, received := relay.Recorded()
		for direction, data := range map[string][]byte{"sent": sent, "received": received} {
			if visible := bytes.Contains(data, []byte(name)); len(data) < 1000 || visible != wantVisible {
				t.Errorf("%s login: among %d bytes %s, the name is visible: %v", login, len(data), direction, visible)
			}
		}
	}
}

// testLostReplies shows that a call which must not be done twice survives the loss of its reply.
func testLostReplies(t *testing.T, cluster *testcluster.Cluster) {
	key := serviceKey + cluster.Active(t, "hdfs")
	relay := ipctest.NewRelay(t, cluster.Settings()[key])
	f := connect(t, settingsWith(cluster, key, relay.Address))
	f.write("first", nil)
	relay.LoseNextReply()
	path := f.write("a", []byte("text"))
	relay.LoseNextReply()
	f.check(f.RenameNew(t.Context(), path, path+"2"))
	f.wantContent(path+"2", 0, []byte("text"))
	relay.LoseNextReply()
	f.check(f.Remove(t.Context(), path+"2"))
	if wantError(t, second(f.Stat(t.Context(), path+"2")), fs.ErrNotExist); relay.Lost() != 3 {
		t.Errorf("%d replies were lost", relay.Lost())
	}
}

// testFailover kills the active NameNode under a file that is being written with a token.
func testFailover(t *testing.T, f *fixture, cluster *testcluster.Cluster) {
	useToken(t, f.settings)
	f = connect(t, f.settings)
	data := noise(4 * mib)
	w, err := f.Create(t.Context(), f.dir+"/x")
	f.check(err)
	f.check(second(w.Write(data[:mib+5])))
	cluster.Kill(t, cluster.Active(t, "hdfs"))
	written := make(chan error)
	go func() { written <- errors.Join(second(w.Write(data[mib+5:])), w.Close()) }()
	f.check(os.Unsetenv("HADOOP_TOKEN_FILE_LOCATION")) // Or the administrator's tool would use it.
	cluster.Failover(t, "hdfs")
	f.check(<-written)
	f.wantContent(f.dir+"/x", 0, data)
}

// TestClusterProtectionLevels starts a cluster for each other way to protect the wire.
func TestClusterProtectionLevels(t *testing.T) {
	skipUnlessLong(t)
	for _, level := range []string{"authentication", "integrity"} {
		t.Run(level, func(t *testing.T) {
			cluster := startSecure(t, testcluster.Options{}, level)
			f := connect(t, settingsWith(cluster, setting.RPCProtection.Key, "privacy"))
			wantError(t, second(f.Stat(t.Context(), f.dir)), nil, setting.RPCProtection.Key, "offers only "+level)
			f = connect(t, settingsWith(cluster, setting.TransferProtection.Key, "privacy"))
			w, err := f.Create(t.Context(), f.dir+"/x")
			f.check(err)
			wantError(t, errors.Join(second(w.Write([]byte("text"))), w.Close()), nil, setting.TransferProtection.Key)
			testGrowingFile(t, connect(t, cluster.Settings()))
			wantOnWire(t, cluster, "fs.defaultFS", true)
		})
	}
	t.Run("AES transfer", func(t *testing.T) {
		cluster := startSecure(t, testcluster.Options{Settings: map[string]string{
			setting.EncryptTransfer.Key: "true", setting.EncryptTransfer.Key + ".cipher.suites": "AES/CTR/NoPadding",
		}}, "privacy")
		wantOnWire(t, cluster, "fs.defaultFS", false)
	})
}

//go:build cluster

package securetest

import (
	"net"
	"os"
	"os/exec"
	"regexp"
	"testing"
	"time"

	. "github.com/howdah/howdah/internal/test/clustertest/harness"
)

// TestClusterSecureRefusals gives both doctor and run each fault in a login or its settings.
func TestClusterSecureRefusals(t *testing.T) {
	expired := "FILE:" + t.TempDir() + "/expired"
	if output, err := exec.Command("kinit", "-l", "2s", "-c", expired, "-kt", Hadoop.Keytab("tester"), "tester").CombinedOutput(); err != nil {
		t.Fatalf("kinit: %v\n%s", err, output)
	}
	expiry := time.After(3 * time.Second)
	for _, as := range []login{fromCache(t), fromKeytab(t), fromTokens(t), asProxy(t)} {
		if findings := as.start(t, "doctor").Finish(t, 0).Stdout; regexp.MustCompile(`(?m)^[^o]`).MatchString(findings) {
			t.Errorf("with the %s:\n%s", as.name, findings)
		}
	}
	skewed := "KRB5_CONFIG=" + startSkewedKDC(t)
	<-expiry

	env := func(variable string) login { return login{env: []string{variable}} }
	flags := func(flags ...string) login { return login{flags: flags} }
	keytab := Hadoop.Keytab("tester")
	dir := HDFSDir(t)
	input := Put(t, dir+"/in", "a\n")
	for name, test := range map[string]struct {
		as   login
		want []string
	}{
		"no ticket":          {env(noTicket(t)), []string{"no Kerberos ticket", "kinit"}},
		"expired ticket":     {env("KRB5CCNAME=" + expired), []string{"expired", "kinit"}},
		"cancelled token":    {fromCancelledToken(t), []string{"refused our token", "expired or been cancelled"}},
		"keyring":            {env("KRB5CCNAME=KEYRING:persistent:1000"), []string{"KEYRING", "KRB5CCNAME=FILE:"}},
		"skew with a cache":  {env(skewed), []string{"clock skew"}},
		"skew with a keytab": {login{env: []string{skewed}, flags: []string{"--keytab", keytab}}, []string{"clock skew"}},
		"not in the keytab":  {flags("--keytab", keytab, "--principal", "ann"), []string{"tester@CLUSTER.TEST", "--principal"}},
		"not in the cache":   {flags("--principal", "ann"), []string{"kinit ann"}},
		"forbidden proxy":    {env("HADOOP_PROXY_USER=brief"), []string{"not allowed to impersonate brief"}},
		"without Kerberos":   {flags("-D", "hadoop.security.authentication=simple"), []string{"hadoop.security.authentication"}},
		"NameNode's principal": {flags("-D", "dfs.namenode.kerberos.principal=nn/_HOST@CLUSTER.TEST"),
			[]string{"hdfs/localhost", "dfs.namenode.kerberos.principal"}},
		"ResourceManager's principal": {flags("-D", "yarn.resourcemanager.principal=rm/_HOST@CLUSTER.TEST"),
			[]string{"yarn/localhost", "yarn.resourcemanager.principal"}},
	} {
		t.Run(name, func(t *testing.T) {
			doctor := test.as.start(t, "doctor").Finish(t, 1)
			run := test.as.start(t, "run", "identity", "-i", input, "-o", dir+"/out").Finish(t, 1)
			WantText(t, doctor.Stdout, test.want...)
			WantText(t, run.Stderr, test.want...)
			wantNoSecrets(t, map[string]string{"doctor's output": doctor.Stdout + doctor.Stderr, "run's output": run.Stdout + run.Stderr},
				append(keysOf(t, "tester"), test.as.secrets...))
			if Exists(t, dir+"/out") {
				t.Error("the output folder is left")
			}
		})
	}
}

// startSkewedKDC serves the cluster's realm with a clock that is an hour ahead, and returns a krb5.conf for it.
func startSkewedKDC(t *testing.T) string {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	Must(t, free.Close())
	dir, address := t.TempDir(), free.Addr().String()
	move := func(from, to string) string {
		return Put(t, dir+to, regexp.MustCompile(`127\.0\.0\.1:\d+`).ReplaceAllString(Read(t, Hadoop.Dir+from), address))
	}
	program, err := exec.LookPath("krb5kdc")
	if err != nil {
		program = "/usr/sbin/krb5kdc"
	}
	kdc := exec.CommandContext(t.Context(), program, "-n", "-T", "3600")
	kdc.Env = append(os.Environ(), "KRB5_KDC_PROFILE="+move("/data/kerberos/kdc.conf", "/kdc.conf"))
	Must(t, kdc.Start())
	t.Cleanup(func() { _ = kdc.Wait() })
	Eventually(t, "the second KDC", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	return move("/conf/krb5.conf", "/krb5.conf")
}

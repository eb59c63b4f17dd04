// Package testcluster runs testdata/cluster/cluster, a real Hadoop on loopback, for tests under
// the build tag "cluster". Test processes take turns: only one has a cluster at a time.
//
// To skip the start while working on a test, start a cluster yourself with the options that the
// test wants, and set HOWDAH_TEST_CLUSTER to its CLUSTER_DIR.
package testcluster

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/howdah/howdah/formats"
)

// Options describe a cluster. The zero value has one of each daemon and no security.
type Options struct {
	// Nodes is the number of NodeManagers, by default 1.
	Nodes int
	// HDFSOnly leaves out YARN and the history server.
	HDFSOnly bool
	// DataNodes is 1 by default. More than 2 share a JVM, and have SSD and ARCHIVE storage too.
	DataNodes int
	// Version is Hadoop's. The default is HADOOP_VERSION, or else the script's.
	Version string
	// Secure turns on Kerberos, with a ticket for the user "tester".
	Secure bool
	// HA adds a standby NameNode and ResourceManager.
	HA bool
	// ShuffleTLS serves map output over TLS, with the certificate in conf/shuffle.pem.
	ShuffleTLS bool
	// KMS is "http" or "https" for a key server, whose address is in conf/kms.provider.
	KMS string
	// Settings go in every site file, after any in CLUSTER_SET. They cannot hold white space.
	Settings map[string]string
}

// A Cluster is a running Hadoop.
type Cluster struct {
	// Dir holds conf, data and logs.
	Dir string

	scriptEnv []string
	env       []string
	settings  formats.Settings
	turn      *os.File // Locked while the cluster runs. Nil for one that we did not start.
}

// Start starts a cluster that is stopped when the test ends.
func Start(t testing.TB, options Options) *Cluster {
	t.Helper()
	c, err := New(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := c.Stop(); err != nil {
			t.Error(err)
		}
	})
	return c
}

// New starts a cluster for several tests to share, as from TestMain. The caller must stop it.
func New(options Options) (*Cluster, error) {
	c := &Cluster{Dir: os.Getenv("HOWDAH_TEST_CLUSTER")}
	if c.Dir != "" {
		c.scriptEnv = []string{"CLUSTER_DIR=" + c.Dir}
		return c, c.load()
	}
	// The folder is always the same, so that starting also clears away what a killed test left.
	c.Dir = filepath.Join(os.TempDir(), fmt.Sprintf("howdah-test-cluster-%d", os.Getuid()))
	var err error
	if c.turn, err = os.OpenFile(c.Dir+".lock", os.O_CREATE|os.O_RDWR, 0o600); err != nil {
		return nil, err
	}
	if err = syscall.Flock(int(c.turn.Fd()), syscall.LOCK_EX); err != nil {
		return nil, errors.Join(err, c.turn.Close())
	}
	c.scriptEnv = append(options.environment(), "CLUSTER_DIR="+c.Dir, "CLUSTER_PORT="+cmp.Or(os.Getenv("CLUSTER_PORT"), "19100"))
	if _, err = c.Output("start"); err == nil {
		err = c.load()
	}
	if err != nil {
		return nil, errors.Join(err, c.Stop())
	}
	return c, nil
}

func (o Options) environment() []string {
	nodes := cmp.Or(o.Nodes, 1)
	if o.HDFSOnly {
		nodes = 0
	}
	settings := os.Getenv("CLUSTER_SET")
	for key, value := range o.Settings {
		settings += " " + key + "=" + value
	}
	flag := map[bool]string{true: "1"}
	return []string{
		"CLUSTER_NODES=" + strconv.Itoa(nodes), "CLUSTER_DATANODES=" + strconv.Itoa(cmp.Or(o.DataNodes, 1)),
		"HADOOP_VERSION=" + cmp.Or(o.Version, os.Getenv("HADOOP_VERSION")), "CLUSTER_SET=" + settings,
		"CLUSTER_KMS=" + o.KMS,
		"CLUSTER_SECURE=" + flag[o.Secure], "CLUSTER_HA=" + flag[o.HA], "CLUSTER_SHUFFLE_TLS=" + flag[o.ShuffleTLS],
	}
}

var exported = regexp.MustCompile(`(\w+)='([^']*)'`)

func (c *Cluster) load() error {
	exports, err := c.Output("env")
	if err != nil {
		return err
	}
	for _, match := range exported.FindAllStringSubmatch(exports, -1) {
		c.env = append(c.env, match[1]+"="+match[2])
	}
	c.settings = formats.Settings{}
	for _, name := range []string{"core", "hdfs", "yarn", "mapred"} {
		text, err := os.ReadFile(filepath.Join(c.ConfDir(), name+"-site.xml"))
		if err != nil {
			return err
		}
		var site struct {
			Properties []struct {
				Name  string `xml:"name"`
				Value string `xml:"value"`
			} `xml:"property"`
		}
		if err := xml.Unmarshal(text, &site); err != nil {
			return fmt.Errorf("%s-site.xml: %w", name, err)
		}
		for _, property := range site.Properties {
			c.settings[property.Name] = property.Value
		}
	}
	return nil
}

// Stop ends every process of the cluster and deletes its data.
func (c *Cluster) Stop() error {
	if c.turn == nil {
		return nil
	}
	_, err := c.Output("stop")
	err = errors.Join(err, c.turn.Close())
	c.turn = nil
	return err
}

// ConfDir returns the cluster's HADOOP_CONF_DIR.
func (c *Cluster) ConfDir() string { return filepath.Join(c.Dir, "conf") }

// Keytab returns the keytab of "tester", "brief" or "hdfs" on a secure cluster.
func (c *Cluster) Keytab(user string) string {
	return filepath.Join(c.Dir, "data", "kerberos", user+".keytab")
}

// Settings returns a copy of what the site files say.
func (c *Cluster) Settings() formats.Settings { return maps.Clone(c.settings) }

// Env returns the variables, as KEY=value, that point a client at the cluster.
func (c *Cluster) Env() []string { return append([]string(nil), c.env...) }

// Setenv sets those variables in this process until the test ends.
func (c *Cluster) Setenv(t testing.TB) {
	for _, pair := range c.env {
		key, value, _ := strings.Cut(pair, "=")
		t.Setenv(key, value)
	}
}

// Command returns one of the script's commands, such as "hdfs", "-ls", "/", ready to run.
func (c *Cluster) Command(args ...string) *exec.Cmd {
	_, thisFile, _, _ := runtime.Caller(0)
	command := exec.Command(filepath.Join(filepath.Dir(thisFile), "..", "..", "..", "testdata", "cluster", "cluster"), args...)
	command.Env = append(os.Environ(), c.scriptEnv...)
	return command
}

// Output runs one of the script's commands and returns its standard output.
func (c *Cluster) Output(args ...string) (string, error) {
	var stderr bytes.Buffer
	command := c.Command(args...)
	command.Stderr = &stderr
	stdout, err := command.Output()
	if err != nil {
		err = fmt.Errorf("cluster %s: %w\n%s%s", strings.Join(args, " "), err, stdout, stderr.Bytes())
	}
	return string(stdout), err
}

// Run is Output for a command that must succeed.
func (c *Cluster) Run(t testing.TB, args ...string) string {
	t.Helper()
	stdout, err := c.Output(args...)
	if err != nil {
		t.Fatal(err)
	}
	return stdout
}

// Kill ends a daemon, such as "namenode" or "nodemanager1", with SIGKILL.
func (c *Cluster) Kill(t testing.TB, daemon string) {
	t.Helper()
	c.Run(t, "kill", daemon)
}

// Up starts a daemon that was killed, and waits until it serves. Under HA a master starts as standby.
func (c *Cluster) Up(t testing.TB, daemon string) {
	t.Helper()
	c.Run(t, "up", daemon)
}

// Active names the daemon that is the master of "hdfs" or "yarn".
func (c *Cluster) Active(t testing.TB, service string) string {
	t.Helper()
	return strings.TrimSpace(c.Run(t, "active", service))
}

// Failover makes the standby of "hdfs" or "yarn" active, whether or not the other is alive.
func (c *Cluster) Failover(t testing.TB, service string) {
	t.Helper()
	c.Run(t, "failover", service)
}

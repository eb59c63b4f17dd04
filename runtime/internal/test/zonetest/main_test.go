//go:build cluster

package zonetest

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	. "github.com/howdah/howdah/internal/test/clustertest/harness"
	"github.com/howdah/howdah/internal/test/testcluster"
	"github.com/howdah/howdah/runtime/internal/hadoop/hdfsrpc"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc"
	"github.com/howdah/howdah/runtime/internal/hadoop/pb"
	"github.com/howdah/howdah/runtime/internal/hadoop/security"
	"github.com/howdah/howdah/runtime/internal/store/hdfs"
)

var secure = os.Getenv("HOWDAH_TEST_SIMPLE") == ""

const historyDir = "/tmp/hadoop-yarn/staging/history"

func TestMain(m *testing.M) {
	options := testcluster.Options{Secure: secure, KMS: "https", DataNodes: 3, Settings: map[string]string{
		// What jobs wrote on the node stays there to be searched.
		"yarn.nodemanager.delete.debug-delay-sec": "3600",
		// These would otherwise follow a job's staging folder, where the history server does not look.
		"mapreduce.jobhistory.intermediate-done-dir": historyDir + "/done_intermediate",
		"mapreduce.jobhistory.done-dir":              historyDir + "/done",
	}}
	if !secure {
		options.KMS = "http"
	}
	Main(m, options, "github.com/howdah/howdah/sdk/examples/wordcount", "../../../../internal/test/clustertest/testdata/diamond")
}

func provider(t *testing.T) string {
	return strings.TrimSpace(Read(t, Hadoop.ConfDir()+"/kms.provider"))
}

func nameOf(path string) string {
	_, name := hdfs.Split(path)
	return name
}

func adminSettings() formats.Settings {
	settings := Hadoop.Settings()
	if secure {
		settings[setting.Keytab.Key] = Hadoop.Keytab("hdfs")
	}
	return settings
}

// administer calls the NameNode as its superuser, which is quicker than starting Hadoop's tools.
func administer[Request, Reply any](t *testing.T, method pb.Method[Request, Reply], request Request) Reply {
	t.Helper()
	settings := adminSettings()
	admin, err := security.Login(settings)
	Must(t, err)
	address, _ := hdfs.Split(settings[setting.DefaultFS.Key])
	client, err := ipc.NewClient(ipc.Server{
		Name: "the NameNode", Protocol: "org.apache.hadoop.hdfs.protocol.ClientProtocol", PrincipalKey: setting.NameNodePrincipal.Key, Addresses: []string{address},
	}, admin, settings)
	Must(t, err)
	reply, err := method.Call(t.Context(), client, request)
	Must(t, errors.Join(err, client.Close()))
	return reply
}

// A folderSetting gives a folder the key or policy of a name.
type folderSetting struct {
	Path string `pb:"1"`
	Name string `pb:"2"`
}

func setOnFolder(t *testing.T, method pb.Method[folderSetting, pb.Empty], path, name string) {
	t.Helper()
	administer(t, method, folderSetting{nameOf(path), name})
}

var (
	keyBits  = map[string]string{"sales": "128", "payroll": "256", "forbidden": "128"}
	keysMade = map[string]bool{}
)

// newZone makes a zone in which everybody may write, in a folder that is the superuser's.
func newZone(t *testing.T, key string) string {
	t.Helper()
	if !keysMade[key] {
		Hadoop.Run(t, "java", "-XX:TieredStopAtLevel=1", "org.apache.hadoop.crypto.key.KeyShell", "create", key, "-size", keyBits[key], "-provider", provider(t))
		keysMade[key] = true
	}
	zone, admin := HDFSDir(t)+"/zone", adminFiles(t)
	Must(t, admin.MkdirAllPerm(t.Context(), zone, 0o777))
	setOnFolder(t, "createEncryptionZone", zone, key)
	Must(t, admin.MkdirAllPerm(t.Context(), zone+"/.Trash", 0o777|os.ModeSticky))
	return zone
}

func statusOf(t *testing.T, path string) hdfsrpc.Status {
	t.Helper()
	status := administer(t, hdfsrpc.GetFileInfo, pb.Wrap(nameOf(path))).Value
	if status == nil {
		t.Fatalf("%s is missing", path)
	}
	return *status
}

func wantEncrypted(t *testing.T, path, key string) {
	t.Helper()
	var encryption hdfsrpc.FileEncryption
	if err := pb.Unmarshal(statusOf(t, path).Encryption, &encryption); err != nil || encryption.KeyName != key {
		t.Errorf("%s has the key %q, want %q; error %v", path, encryption.KeyName, key, err)
	}
}

// counted returns the output of word count with one reducer.
func counted(text string) map[string]string {
	counts := map[string]int{}
	for word := range strings.FieldsSeq(text) {
		counts[word]++
	}
	var part strings.Builder
	for _, word := range slices.Sorted(maps.Keys(counts)) {
		fmt.Fprintf(&part, "%s\t%d\n", word, counts[word])
	}
	return map[string]string{"_SUCCESS": "", "part-r-00000": part.String()}
}

func countWords(input, output string, flags ...string) []string {
	return append([]string{"run", Binary("wordcount"), "-i", input, "-o", output}, flags...)
}

func adminFiles(t *testing.T) *hdfs.FileSystem {
	files := hdfs.New(adminSettings())
	t.Cleanup(func() { Must(t, files.Close()) })
	return files
}

// stripe gives a folder the one erasure coding policy that three DataNodes allow.
func stripe(t *testing.T, dir string) {
	const policy = "XOR-2-1-1024k"
	administer(t, pb.Method[pb.Only[string], pb.Empty]("enableErasureCodingPolicy"), pb.Wrap(policy))
	setOnFolder(t, "setErasureCodingPolicy", dir, policy)
}

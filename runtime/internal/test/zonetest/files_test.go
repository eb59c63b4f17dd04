//go:build cluster

package zonetest

import (
	"fmt"
	"io"
	"net"
	"regexp"
	"strings"
	"testing"

	"github.com/howdah/howdah/internal/config/setting"
	. "github.com/howdah/howdah/internal/test/clustertest/harness"
)

func TestClusterJavaReadsOursAndWeReadJavas(t *testing.T) {
	text := Words(1, 120_000) // Java's copies have several blocks.
	for _, key := range []string{"sales", "payroll"} {
		zone := newZone(t, key)
		if key == "payroll" {
			stripe(t, zone)
		}
		want := map[string]string{}
		for _, size := range []int{0, 1, 15, 16, 17, 8193, len(text)} {
			name := fmt.Sprint(size)
			want[name] = text[:size]
			wantEncrypted(t, Put(t, zone+"/ours/"+name, want[name]), key)
		}
		// Each copy leaves the zone, where two like mistakes could cancel out.
		plain := HDFSDir(t)
		Hadoop.Run(t, "hdfs", "-cp", zone+"/ours", plain)
		WantOutput(t, plain, want)
		Hadoop.Run(t, "hdfs", "-Ddfs.blocksize=1m", "-cp", plain, zone+"/javas")
		WantOutput(t, zone+"/javas", want)

		file, err := FS.OpenFile(t.Context(), fmt.Sprint(zone, "/javas/", len(text)), int64(len(text)))
		Must(t, err)
		for _, offset := range []int{len(text) - 100, 1<<20 - 7, 17, 16, 0} {
			if got, err := io.ReadAll(io.NewSectionReader(file, int64(offset), 100)); err != nil || string(got) != text[offset:offset+100] {
				t.Errorf("at offset %d: read %q, %v", offset, got, err)
			}
		}
		Must(t, file.Close())
	}
}

func TestClusterFilesOutliveTheirKeysVersion(t *testing.T) {
	zone := newZone(t, "sales")
	Put(t, zone+"/before", "one\n")
	Hadoop.Run(t, "java", "org.apache.hadoop.crypto.key.KeyShell", "roll", "sales", "-provider", provider(t))
	if got := Howdah(t, 0, "cat", zone+"/before").Stdout; got != "one\n" {
		t.Errorf("read %q", got)
	}
}

func TestClusterAUserWithoutTheKeyIsToldItsName(t *testing.T) {
	zone, plain := newZone(t, "forbidden"), Put(t, HDFSDir(t)+"/in", "text\n")
	const refusal = `may not use the key "forbidden"`
	WantText(t, Howdah(t, 1, countWords(plain, zone+"/out")...).Stderr, refusal, zone+"/out", "DECRYPT_EEK")
	WantText(t, Howdah(t, 1, countWords(plain, zone, "--overwrite")...).Stderr, refusal)
	WantText(t, Howdah(t, 1, "doctor", zone+"/out").Stdout, refusal)
	WantOutput(t, zone, map[string]string{".Trash/": ""})

	// Java makes the file, and only then finds that it lacks the key.
	if _, err := Hadoop.Output("hdfs", "-touchz", zone+"/in"); err == nil {
		t.Fatal("Java may use the key")
	}
	_, err := FS.Open(t.Context(), zone+"/in", 0)
	WantText(t, fmt.Sprint(err), refusal, zone+"/in")
}

func TestClusterDoctor(t *testing.T) {
	zone := newZone(t, "sales")
	WantText(t, Howdah(t, 0, "doctor", zone+"/out").Stdout, provider(t)+" accepts", `the key "sales", which you may use`)
	WantOutput(t, zone, map[string]string{".Trash/": ""})
}

func TestClusterAHostThatIsDownIsPassedOver(t *testing.T) {
	path := Put(t, newZone(t, "sales")+"/file", "text\n")
	broken, err := net.Listen("tcp", "127.0.0.2"+regexp.MustCompile(`:\d+`).FindString(provider(t)))
	Must(t, err)
	defer broken.Close()
	go func() {
		for conn, err := broken.Accept(); err == nil; conn, err = broken.Accept() {
			conn.Close()
		}
	}()
	pair := []string{
		"-D", setting.IgnoreNameNodesProvider.Key + "=true",
		"-D", setting.KeyProvider.Key + "=" + strings.Replace(provider(t), "@", "@127.0.0.2;", 1),
	}
	for range 8 { // Each starts at either host.
		WantText(t, Howdah(t, 0, append(pair, "cat", path)...).Stdout, "text")
	}
	WantText(t, Howdah(t, 0, append(pair, "doctor", path)...).Stdout, "only some hosts", "127.0.0.2")
}

func TestClusterConfFlagFindsTheTrustStore(t *testing.T) {
	path := Put(t, newZone(t, "sales")+"/file", "text\n")
	WantText(t, StartWith(t, []string{"HADOOP_CONF_DIR="}, "cat", path, "--conf", Hadoop.ConfDir()).Finish(t, 0).Stdout, "text")
}

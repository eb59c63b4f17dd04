package hdfs

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/hadoop/hdfsrpc"
	"github.com/howdah/howdah/runtime/internal/hadoop/hdfstest"
	"github.com/howdah/howdah/runtime/internal/hadoop/kmstest"
	"github.com/howdah/howdah/runtime/internal/hadoop/pb"
	"github.com/howdah/howdah/runtime/internal/hadoop/security"
	"github.com/howdah/howdah/runtime/internal/store"
)

// startZone returns a fixture whose folder is a zone with the key "payroll".
func startZone(t *testing.T) (*hdfstest.Cluster, *kmstest.Server, *fixture) {
	cluster, f := startFake(t, 1)
	server := kmstest.Start(t, false)
	cluster.KeyProvider = server.Provider()
	f.check(f.MkdirAll(t.Context(), f.dir))
	_, dir := Split(f.dir)
	cluster.SetFolder(dir, hdfstest.Folder{Key: "payroll"})
	return cluster, server, f
}

func TestEncryptedFiles(t *testing.T) {
	cluster, server, f := startZone(t)
	plain := bytes.Repeat([]byte("a secret line\n"), 100_000)
	path := f.write("file", plain)
	_, name := Split(path)
	if stored := cluster.Content(name); len(stored) != len(plain) || bytes.Contains(stored, []byte("secret")) {
		t.Errorf("the %d bytes that are stored are not the %d of the file, encrypted", len(stored), len(plain))
	}
	for _, offset := range []int{0, 15, 16, 17, mib - 1, mib, len(plain)} {
		f.wantContent(path, offset, plain)
	}
	small := f.write("small", plain[:100])
	file, err := f.OpenFile(t.Context(), small, 100)
	f.check(err)
	f.check(errors.Join(iotest.TestReader(io.NewSectionReader(file, 0, 100), plain[:100]), file.Close()))
	if requests := server.Requests.Load(); requests != 2 {
		t.Errorf("two files took %d requests for keys", requests)
	}
}

func TestWithoutTheKey(t *testing.T) {
	cluster, _, f := startZone(t)
	path := f.write("file", []byte("text"))
	t.Setenv("HADOOP_USER_NAME", kmstest.Stranger)
	stranger := connect(t, cluster.Settings())
	wantError(t, second(stranger.Open(t.Context(), path, 0)), fs.ErrPermission, path, `key "payroll"`)
	wantError(t, second(stranger.Create(t.Context(), path+"2")), fs.ErrPermission, path+"2", `key "payroll"`)
	wantError(t, second(stranger.Stat(t.Context(), path+"2")), fs.ErrNotExist)

	_, name := Split(path)
	cluster.Edit(name, func(s *hdfsrpc.Status) {
		s.Encryption = pb.Marshal(hdfsrpc.FileEncryption{Suite: hdfsrpc.SuiteAESCTR + 1, Version: hdfsrpc.VersionZones, KeyName: "payroll"})
	})
	wantError(t, second(f.Open(t.Context(), path, 0)), errors.ErrUnsupported, path, "another cipher")
}

func TestWhichKMS(t *testing.T) {
	cluster, named, f := startZone(t)
	own := kmstest.Start(t, false)
	tokenFor := func(f *fixture, want ...string) *security.Credentials {
		t.Helper()
		credentials := &security.Credentials{Tokens: map[string]security.Token{}, Secrets: map[string]security.Secret{}}
		f.check(f.AddKeyToken(t.Context(), f.dir, "yarn", credentials))
		if len(credentials.Tokens) != len(want) || len(want) > 0 && credentials.Tokens[want[0]].Service != want[0] {
			t.Errorf("got the tokens %v, want those of %q", credentials.Tokens, want)
		}
		return credentials
	}
	tokenFor(connect(t, settingsWith(cluster, setting.KeyProvider.Key, own.Provider())), named.Provider())
	job := tokenFor(connect(t, settingsWith(cluster, setting.KeyProvider.Key, own.Provider(), setting.IgnoreNameNodesProvider.Key, "true")), own.Provider())

	cluster.KeyProvider = ""
	tokenFor(connect(t, settingsWith(cluster, setting.KeyProvider.Key, own.Provider())), own.Provider())
	tokenFor(connect(t, settingsWith(cluster, setting.KeyProvider.Key, "jceks://file/keys")))
	tokenFor(f)
	wantError(t, second(f.Create(t.Context(), f.dir+"/x")), nil, `key "payroll"`, setting.KeyProvider.Key)

	file := t.TempDir() + "/tokens"
	f.check(store.WriteFile(t.Context(), store.Local{}, file, job.Marshal()))
	t.Setenv("HADOOP_TOKEN_FILE_LOCATION", file)
	tokenFor(connect(t, settingsWith(cluster, setting.KeyProvider.Key, named.Provider())), own.Provider())
}

func TestZoneChecks(t *testing.T) {
	cluster, server, f := startZone(t)
	want := func(check store.Check, words string) error {
		t.Helper()
		detail, err := check.Run(t.Context())
		if err != nil {
			detail = err.Error()
		}
		if !strings.Contains(detail, words) || words == "" && detail != "" {
			t.Errorf("%s: got %q, want %q", check.Subject, detail, words)
		}
		return err
	}
	f.check(want(f.checkKMS(f.dir), "accepts ann"))
	f.check(want(f.checkZoneKey(cluster.URL+"/elsewhere"), ""))
	f.check(want(f.checkZoneKey(f.dir+"/new/out"), `the key "payroll", which you may use`))
	if _, dir := Split(f.dir); len(cluster.Names(dir)) > 0 {
		t.Errorf("the check left %q", cluster.Names(dir))
	}
	f.write("file", nil)
	t.Setenv("HADOOP_USER_NAME", kmstest.Stranger)
	wantError(t, want(connect(t, cluster.Settings()).checkZoneKey(f.dir), "ask for DECRYPT_EEK"), fs.ErrPermission)
	server.Close()
	if _, doubt := errors.AsType[store.Doubt](want(f.checkKMS(f.dir), "check that the KMS runs")); !doubt {
		t.Error("a KMS that is down stops every job")
	}
}

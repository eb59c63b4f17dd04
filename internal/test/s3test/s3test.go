// Package s3test gives a test a bucket on loopback, behind a proxy that injects faults.
//
// The bucket is a fake in the test's process. If HOWDAH_TEST_S3 is set, it is instead on the real
// server of testdata/s3/server, whose endpoint that names. Only then does a test show compatibility.
package s3test

import (
	"bytes"
	"crypto/rand"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
)

// As in testdata/s3/server.
const (
	Bucket    = "howdah"
	AccessKey = "MADEUPACCESSKEY"
	SecretKey = "made-up-secret-key"
)

// The library pauses after a fault even where it is not to try again, which would only slow tests.
func init() { minio.DefaultRetryUnit = 0 }

// A Folder is a test's own part of the bucket. Its methods take names within it, and bypass the proxy.
type Folder struct {
	*Proxy
	// Endpoint is the proxy's, and URL the folder's, such as s3a://howdah/NAME.
	Endpoint, URL string
	IsReal        bool

	t      *testing.T
	prefix string
	client *minio.Core
}

// Start also hides the user's own AWS settings from the test and its children, and gives them the
// proxy as their only endpoint.
func Start(t *testing.T) *Folder {
	t.Helper()
	address := os.Getenv("HOWDAH_TEST_S3")
	f := &Folder{t: t, prefix: strings.ToLower(rand.Text()[:10]), IsReal: address != ""}
	if !f.IsReal {
		address = serve(t, &fake{objects: map[string]object{}, uploads: map[string]*upload{}})
	}
	endpoint, err := url.Parse(address)
	if err != nil || !net.ParseIP(endpoint.Hostname()).IsLoopback() {
		t.Fatalf("HOWDAH_TEST_S3 is %q: want http://127.0.0.1:PORT", address)
	}
	f.Proxy = NewProxy(endpoint)
	f.Endpoint, f.URL = serve(t, f.Proxy), "s3a://"+Bucket+"/"+f.prefix

	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_ENDPOINT_URL", f.Endpoint)
	t.Setenv("AWS_CONFIG_FILE", filepath.Join(t.TempDir(), "config"))
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", filepath.Join(t.TempDir(), "credentials"))

	f.client, err = minio.NewCore(endpoint.Host, &minio.Options{
		Creds: credentials.NewStaticV4(AccessKey, SecretKey, ""), Region: "us-east-1", BucketLookup: minio.BucketLookupPath, Transport: &http.Transport{},
	})
	f.check(err)
	return f
}

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL
}

func (f *Folder) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

// Settings reach the bucket through the proxy, and retry without delay.
func (f *Folder) Settings() formats.Settings {
	return formats.Settings{
		setting.S3Endpoint.Key: f.Endpoint, setting.S3AccessKey.Key: AccessKey, setting.S3SecretKey.Key: SecretKey, setting.S3RetryPause.Key: "1ms",
	}
}

// Put writes an object.
func (f *Folder) Put(name, content string) {
	f.t.Helper()
	options := minio.PutObjectOptions{DisableContentSha256: true}
	_, err := f.client.PutObject(f.t.Context(), Bucket, f.prefix+"/"+name, bytes.NewReader([]byte(content)), int64(len(content)), "", "", options)
	f.check(err)
}

// Get reads an object.
func (f *Folder) Get(name string) string {
	f.t.Helper()
	body, _, _, err := f.client.GetObject(f.t.Context(), Bucket, f.prefix+"/"+name, minio.GetObjectOptions{})
	f.check(err)
	defer body.Close()
	content, err := io.ReadAll(body)
	f.check(err)
	return string(content)
}

// Names returns the rest of each key that starts with the given text, in order.
func (f *Folder) Names(start string) (names []string) {
	f.t.Helper()
	start = f.prefix + "/" + start
	for object := range f.client.ListObjectsIter(f.t.Context(), Bucket, minio.ListObjectsOptions{Prefix: start, Recursive: true}) {
		f.check(object.Err)
		names = append(names, strings.TrimPrefix(object.Key, start))
	}
	slices.Sort(names)
	return names
}

func (f *Folder) uploads() []minio.ObjectMultipartInfo {
	f.t.Helper()
	listed, err := f.client.ListMultipartUploads(f.t.Context(), Bucket, f.prefix+"/", "", "", "", pageSize)
	f.check(err)
	return listed.Uploads
}

// Uploads returns the names of those that are neither completed nor aborted.
func (f *Folder) Uploads() (names []string) {
	f.t.Helper()
	for _, upload := range f.uploads() {
		names = append(names, strings.TrimPrefix(upload.Key, f.prefix+"/"))
	}
	slices.Sort(names)
	return names
}

// AbortUploads does what a bucket's lifecycle rule would.
func (f *Folder) AbortUploads() {
	f.t.Helper()
	for _, upload := range f.uploads() {
		f.check(f.client.AbortMultipartUpload(f.t.Context(), Bucket, upload.Key, upload.UploadID))
	}
}

package s3

import (
	"encoding/base64"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/test/s3test"
	"github.com/howdah/howdah/runtime/internal/store"
)

func send(t *testing.T, files *FileSystem, path string, content []byte) store.Upload {
	w := files.StartUpload(t.Context(), path, noNote)
	for chunk := range slices.Chunk(content, 300_001) {
		must(w.Write(chunk))
	}
	must(0, w.Close())
	return must(w.Wait())
}

func TestAnUploadShowsOnlyOnceItIsCompleted(t *testing.T) {
	folder, files := open(t)
	// As stores do that predate the checksums which Amazon's libraries now send by default.
	folder.Inject(s3test.When(func(r *http.Request) bool {
		return r.Header.Get("X-Amz-Trailer")+r.Header.Get("X-Amz-Sdk-Checksum-Algorithm")+r.Header.Get("Content-Encoding") != ""
	}, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		s3test.Refuse(w, http.StatusBadRequest, "InvalidArgument")
	}))
	for size, parts := range map[int64]int{0: 1, 1: 1, firstPartSize: 1, firstPartSize + 1: 2} {
		content := noise(size)
		upload := send(t, files, folder.URL+"/file", content)
		if len(upload.Parts) != parts || upload.Size != size || len(folder.Names("")) > 0 || len(folder.Uploads()) != 1 {
			t.Errorf("%d bytes made %+v, and show as %s", size, upload, folder.Names(""))
		}
		for range 2 {
			must(0, errors.Join(files.CheckUpload(t.Context(), upload), files.Complete(t.Context(), upload)))
		}
		must(0, files.Abort(t.Context(), upload))
		must(0, store.WriteFile(t.Context(), files, folder.URL+"/plain", content))
		if folder.Get("file") != string(content) || folder.Get("plain") != string(content) || len(folder.Uploads()) > 0 {
			t.Errorf("%d bytes came back changed", size)
		}
		if _, err := files.Create(t.Context(), folder.URL+"/plain"); !errors.Is(err, fs.ErrExist) {
			t.Errorf("got %v", err)
		}
		must(0, files.Delete(t.Context(), folder.URL+"/file", folder.URL+"/plain"))
	}
}

func TestPartsGrowEnoughForTheLargestFile(t *testing.T) {
	var total int64
	for i := range 10_000 {
		total += partSize(i)
	}
	if partSize(1999) != firstPartSize || partSize(2000) != 2*firstPartSize || partSize(9999) > 5<<30 || total < 4_000<<30 {
		t.Errorf("the last part has %d bytes, and all have %d", partSize(9999), total)
	}
}

func TestAnAbortedUploadDoesNotPassForAnOlderObject(t *testing.T) {
	folder, files := open(t)
	must(0, files.Complete(t.Context(), send(t, files, folder.URL+"/file", []byte("old"))))
	upload := send(t, files, folder.URL+"/file", []byte("new"))
	must(0, files.Abort(t.Context(), upload))
	for _, err := range []error{files.CheckUpload(t.Context(), upload), files.Complete(t.Context(), upload)} {
		if !errors.Is(err, store.ErrUploadGone) {
			t.Errorf("got %v", err)
		}
	}
}

func TestStatus200IsNotEnough(t *testing.T) {
	folder, files := open(t, setting.S3Retries.Key, "1")
	answer := func(body string) s3test.Fault {
		return func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
			must(io.Copy(io.Discard, r.Body))
			must(io.WriteString(w, body))
		}
	}
	for _, body := range []string{"  \n<Error><Code>InternalError</Code></Error>", "<Error><Code>Inter", "  ", ""} {
		must(0, files.Delete(t.Context(), folder.URL+"/file", folder.URL+"/copy"))
		upload := send(t, files, folder.URL+"/file", []byte("content"))
		for _, try := range []func() error{
			func() error { return files.Complete(t.Context(), upload) },
			func() error { return files.Copy(t.Context(), upload.Path, folder.URL+"/copy") },
		} {
			isWrite := func(r *http.Request) bool { return r.Method != http.MethodHead }
			if folder.Inject(s3test.When(isWrite, answer(body))); try() == nil {
				t.Errorf("%q passed for success", body)
			}
			folder.Inject(s3test.When(isWrite, s3test.Times(1, answer(body))))
			if err := try(); err != nil {
				t.Errorf("%q was not retried: %v", body, err)
			}
		}
		if got := folder.Get("copy"); got != "content" {
			t.Errorf("got %q", got)
		}
	}
}

func TestAWriteWhoseReplyIsLostStands(t *testing.T) {
	folder, files := open(t)
	upload, path := send(t, files, folder.URL+"/file", []byte("content")), folder.URL+"/lock"
	folder.Inject(s3test.Times(1, s3test.Cut))
	must(0, files.Complete(t.Context(), upload))
	folder.Inject(s3test.Times(1, s3test.Cut))
	first := must(files.Put(t.Context(), path, []byte("first"), store.PutOptions{IfAbsent: true}))
	folder.Inject(s3test.Times(1, s3test.Cut))
	must(files.Put(t.Context(), path, []byte("second"), store.PutOptions{IfVersion: first}))
	for _, condition := range []store.PutOptions{{IfAbsent: true}, {IfVersion: first}} {
		folder.Inject(s3test.Times(1, s3test.Cut))
		if _, err := files.Put(t.Context(), path, []byte("thirds"), condition); !errors.Is(err, fs.ErrExist) {
			t.Errorf("%+v: got %v", condition, err)
		}
	}
}

func TestAFailedPartFailsTheUpload(t *testing.T) {
	folder, files := open(t)
	folder.Inject(s3test.When(func(r *http.Request) bool { return r.URL.Query().Get("partNumber") == "1" },
		func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
			must(io.Copy(io.Discard, r.Body))
			s3test.Refuse(w, http.StatusForbidden, "AccessDenied")
		}))
	err := store.WriteFile(t.Context(), files, folder.URL+"/file", noise(firstPartSize+1))
	if !errors.Is(err, fs.ErrPermission) || len(folder.Names(""))+len(folder.Uploads()) > 0 {
		t.Errorf("got %v, and left %s and %s", err, folder.Names(""), folder.Uploads())
	}
}

func TestEncryption(t *testing.T) {
	key := base64.StdEncoding.EncodeToString(noise(32))
	const kind, customer = "X-Amz-Server-Side-Encryption", "X-Amz-Server-Side-Encryption-Customer-Key"
	for _, c := range []struct {
		algorithm, key, header, value string
		// requests are those that carry the header: of beginning, sending, completing, putting, copying and reading.
		requests string
	}{
		{"AES256", "", kind, "AES256", "POST PUT PUT"},
		{"SSE-KMS", "alias/made-up", kind + "-Aws-Kms-Key-Id", "alias/made-up", "POST PUT PUT"},
		{"DSSE-KMS", "", kind, "aws:kms:dsse", "POST PUT PUT"},
		{"SSE-C", key, customer, key, "POST PUT POST PUT GET POST PUT POST GET GET GET"},
	} {
		t.Run(c.algorithm, func(t *testing.T) {
			folder, files := open(t, "fs.s3a.bucket.howdah.server-side-encryption-algorithm", c.algorithm, setting.S3Encryption.Key, "CSE-KMS", setting.S3EncryptionKey.Key, c.key)
			if folder.IsReal && strings.Contains(c.algorithm, "KMS") {
				t.Skip("the server has no KMS")
			}
			carriers := make(chan string, 20)
			folder.Inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
				if r.Header.Get(c.header) == c.value {
					carriers <- r.Method
				}
				server.ServeHTTP(w, r)
			})
			must(0, files.Complete(t.Context(), send(t, files, folder.URL+"/upload", []byte("content"))))
			must(files.Put(t.Context(), folder.URL+"/put", []byte("content"), store.PutOptions{}))
			must(0, files.Copy(t.Context(), folder.URL+"/put", folder.URL+"/copy"))
			for _, file := range must(files.List(t.Context(), folder.URL)) {
				if got := must(readFrom(expect(t.Context(), file, 0, 0), files, file.Path, 2)); string(got) != "ntent" {
					t.Errorf("%s holds %q", file.Path, got)
				}
			}
			var got []string
			for len(carriers) > 0 {
				got = append(got, <-carriers)
			}
			if strings.Join(got, " ") != c.requests {
				t.Errorf("%s went with %s", c.header, got)
			}
		})
	}
}

func TestAnObjectThatItsWriterEncryptedIsRefused(t *testing.T) {
	folder, files := open(t)
	folder.Put("file", "cipher text")
	folder.Inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		w.Header().Set("X-Amz-Meta-X-Amz-Key-V2", "wrapped")
		server.ServeHTTP(w, r)
	})
	_, err := store.ReadFile(t.Context(), files, folder.URL+"/file")
	wantError(t, err, "its writer encrypted it")
}

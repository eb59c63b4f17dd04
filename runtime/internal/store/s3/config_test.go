package s3

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/test/s3test"
	"github.com/howdah/howdah/runtime/internal/store"
)

// parse reads KEY=VALUE words. A key in capitals is a variable, and any other follows "fs.s3a.".
func parse(t *testing.T, words string) formats.Settings {
	settings := formats.Settings{}
	for word := range strings.FieldsSeq(words) {
		if key, value, _ := strings.Cut(word, "="); key == strings.ToUpper(key) {
			t.Setenv(key, value)
		} else {
			settings[keyPrefix+key] = value
		}
	}
	return settings
}

func writeProfiles(config, credentials string) {
	must(0, os.WriteFile(os.Getenv("AWS_CONFIG_FILE"), []byte(config), 0o600))
	must(0, os.WriteFile(os.Getenv("AWS_SHARED_CREDENTIALS_FILE"), []byte(credentials), 0o600))
}

// These only read settings: no client is made.
func TestEndpointAndRegion(t *testing.T) {
	styles := map[minio.BucketLookupType]string{minio.BucketLookupPath: "path", minio.BucketLookupDNS: "host", minio.BucketLookupAuto: "auto"}
	for words, want := range map[string]string{
		"endpoint=127.0.0.1:1 AWS_ENDPOINT_URL=http://127.0.0.1:2":                   "https://127.0.0.1:1 us-east-1 path",
		"endpoint=localhost:1 connection.ssl.enabled=false AWS_REGION=here":          "http://localhost:1 here host",
		"endpoint=http://localhost:1/ path.style.access=true endpoint.region=r":      "http://localhost:1 r path",
		"endpoint=127.0.0.1:1 bucket.b.endpoint=127.0.0.1:2 bucket.b.c.endpoint=x:3": "https://127.0.0.1:2 us-east-1 path",
		"endpoint.region=r bucket.b.endpoint.region=own endpoint=127.0.0.1:1":        "https://127.0.0.1:1 own path",
		"AWS_ENDPOINT_URL=http://127.0.0.1:2 AWS_ENDPOINT_URL_S3=http://127.0.0.1:3": "http://127.0.0.1:3 us-east-1 path",
		"AWS_ENDPOINT_URL= AWS_PROFILE=work":                                         "http://127.0.0.1:4 far path",
		"endpoint=https://ann:made-up-password@127.0.0.1":                            "with no user or path",
		"block.size=32Q":               `"32Q": want a size`,
		"retry.interval=soon":          `"soon": want a time`,
		"encryption.algorithm=CSE-KMS": "not supported",
		"encryption.algorithm=SSE-C encryption.key=made-up-password": "32 bytes in base 64",
	} {
		t.Run(words, func(t *testing.T) {
			s3test.Start(t)
			writeProfiles("[profile work]\nregion = far\nendpoint_url = http://127.0.0.1:4\ns3 =\n  max_concurrent_requests = 2\n", "")
			c, err := readConfig("b", parse(t, words))
			got := fmt.Sprint(err)
			if err == nil {
				got = fmt.Sprint(c.endpoint, " ", c.region, " ", styles[c.lookup])
			}
			if !strings.Contains(got, want) || strings.Contains(got, "made-up-password") {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}

func TestSizesAndTimes(t *testing.T) {
	for text, want := range map[string]int64{"": 32 << 20, "5": 5, "64k": 64 << 10, "128M": 128 << 20, "1g": 1 << 30} {
		if got := must(setting.S3BlockSize.Get(parse(t, "block.size="+text))); got != want {
			t.Errorf("%q is %d", text, got)
		}
	}
	for text, want := range map[string]time.Duration{"200000": 200 * time.Second, "200s": 200 * time.Second, "5m": 5 * time.Minute, "0": 0} {
		if got := must(setting.S3Timeout.Get(parse(t, "connection.timeout="+text))); got != want {
			t.Errorf("%q is %v", text, got)
		}
	}
}

func TestWhoseKeysSign(t *testing.T) {
	const settings, environment = "access.key=SETTINGS secret.key=s ", "AWS_ACCESS_KEY_ID=ENVIRONMENT AWS_SECRET_ACCESS_KEY=s AWS_SESSION_TOKEN=TOKEN "
	const provider = "aws.credentials.provider="
	role := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"AccessKeyId": "ROLE", "SecretAccessKey": "s", "Token": "ROLES", "Expiration": "2200-01-01T00:00:00Z"}`)
	}))
	defer role.Close()
	for words, want := range map[string]string{
		settings + environment + "AWS_PROFILE=work":                                          "SETTINGS/",
		settings + "bucket.howdah.access.key=BUCKET bucket.howdah.session.token=OWN":         "BUCKET/OWN",
		settings + "bucket.other.access.key=BUCKET":                                          "SETTINGS/",
		environment + "AWS_PROFILE=work":                                                     "ENVIRONMENT/TOKEN",
		"AWS_PROFILE=work AWS_CONTAINER_CREDENTIALS_FULL_URI=" + role.URL:                    "PROFILE/",
		"AWS_CONTAINER_CREDENTIALS_FULL_URI=" + role.URL:                                     "ROLE/ROLES",
		settings + environment + provider + "a.Own,a.EnvironmentVariableCredentialsProvider": "ENVIRONMENT/TOKEN",
		settings + provider + "org.apache.hadoop.fs.s3a.AnonymousAWSCredentialsProvider":     "/",
		settings + provider + "org.apache.hadoop.fs.s3a.auth.AssumedRoleCredentialProvider":  "error: needs no Java",
		environment + "access.key=SETTINGS":                                                  "error: set both",
		"AWS_PROFILE=missing":                                                                "error: no such profile",
		"AWS_PROFILE=assumes":                                                                "error: assumes a role",
		"":                                                                                   "error: no keys were found",
	} {
		t.Run(want, func(t *testing.T) {
			folder := s3test.Start(t)
			writeProfiles("[profile assumes]\nrole_arn = made-up\n", "[work]\naws_access_key_id = PROFILE\naws_secret_access_key = s\n")
			signers := make(chan string, 2)
			folder.Inject(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
				_, scope, _ := strings.Cut(r.Header.Get("Authorization"), "Credential=")
				id, _, _ := strings.Cut(scope, "/")
				signers <- id + "/" + r.Header.Get("X-Amz-Security-Token")
				w.WriteHeader(http.StatusNoContent)
			})
			given, path := parse(t, words), folder.URL+"/file"
			files := New(given)
			err := files.Delete(t.Context(), path)
			if text, isError := strings.CutPrefix(want, "error: "); isError {
				wantError(t, err, text)
				return
			}
			must(0, err)
			// A task has neither the environment nor the profile, but the role is its node's too.
			onNode := must(files.TaskSettings(t.Context(), path))
			for key, value := range onNode {
				if strings.Contains(want, value) && value != "" && !IsSecret(key) {
					t.Errorf("%s is no secret", key)
				}
			}
			parse(t, "AWS_ACCESS_KEY_ID= AWS_SECRET_ACCESS_KEY= AWS_PROFILE= AWS_ENDPOINT_URL=http://127.0.0.1:1")
			maps.Copy(given, onNode)
			must(0, New(given).Delete(t.Context(), path))
			if here, there := <-signers, <-signers; here != want || there != want {
				t.Errorf("signed as %s, and on a node as %s", here, there)
			}
		})
	}
}

func TestErrorsHoldNoSecret(t *testing.T) {
	folder, files := open(t, setting.S3SessionToken.Key, "made-up-token")
	folder.Inject(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		http.Error(w, fmt.Sprint("\x1b[2J", r.Header), http.StatusBadRequest)
	})
	_, err := files.List(t.Context(), folder.URL)
	wantError(t, err, "[secret]")
	for _, unwanted := range []string{"made-up-token", s3test.AccessKey, s3test.SecretKey, "\x1b"} {
		if strings.Contains(err.Error(), unwanted) {
			t.Errorf("%q is in %v", unwanted, err)
		}
	}
}

func diagnose(t *testing.T, files *FileSystem, path string) (report string) {
	for _, check := range files.Checks(path) {
		detail, err := check.Run(t.Context())
		if _, isDoubt := errors.AsType[store.Doubt](err); isDoubt {
			report += fmt.Sprintf("warning %s: %v\n", check.Subject, err)
		} else if err != nil {
			return report + fmt.Sprintf("fault %s: %v\n", check.Subject, err)
		} else if detail != "" {
			report += fmt.Sprintf("ok %s: %s\n", check.Subject, detail)
		}
	}
	return report
}

func TestDoctor(t *testing.T) {
	folder, files := open(t)
	if report := diagnose(t, files, folder.URL); strings.Count(report, "ok ") != 5 || len(folder.Names(""))+len(folder.Uploads()) > 0 {
		t.Errorf("left %s and %s, and found:\n%s", folder.Names(""), folder.Uploads(), report)
	}
	folder.Put("file", "mine")
	wantError(t, errors.New(diagnose(t, files, folder.URL+"/file/below")), "fault uploads", "/file is a file")
	on := func(matches func(*http.Request) bool, status int, body string) s3test.Fault {
		return s3test.When(matches, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { http.Error(w, body, status) })
	}
	all := func(*http.Request) bool { return true }
	isConditional := func(r *http.Request) bool { return r.Header.Get("If-None-Match") != "" }
	for _, c := range []struct {
		words string
		fault s3test.Fault
		want  []string
	}{
		{"secret.key=", nil, []string{"fault S3 keys", "set both"}},
		{"access.key=WRONG", nil, []string{"fault bucket", "correct the keys from the fs.s3a settings"}},
		{"endpoint=" + strings.TrimPrefix(folder.Endpoint, "http://"), nil, []string{"fault bucket", "start fs.s3a.endpoint with http://"}},
		{"", on(all, 404, "<Error><Code>NoSuchBucket</Code></Error>"), []string{"fault bucket", "check the bucket's name"}},
		{"", on(all, 400, "<Error><Code>AuthorizationHeaderMalformed</Code><Region>far</Region></Error>"), []string{`set fs.s3a.bucket.howdah.endpoint.region to "far"`}},
		{"", on(all, 403, "<Error><Code>RequestTimeTooSkewed</Code></Error>"), []string{"this machine's clock"}},
		{"", on(func(r *http.Request) bool { return r.Method == http.MethodPost }, 403, ""), []string{"warning uploads", "s3:PutObject"}},
		{"", on(func(r *http.Request) bool { return r.Method == http.MethodDelete }, 403, ""), []string{"warning uploads", "s3:AbortMultipartUpload"}},
		{"", on(isConditional, 501, "<Error><Code>NotImplemented</Code></Error>"), []string{"fault conditions", "fs.s3a.create.conditional.enabled=false"}},
		{"create.conditional.enabled=false", on(isConditional, 501, ""), []string{"warning conditions", "one run at a time"}},
		{"", on(func(r *http.Request) bool { return r.Method == http.MethodGet && r.URL.Query().Has("uploads") }, 200,
			"<ListMultipartUploadsResult><Upload><Key>k</Key><Initiated>2001-02-03T00:00:00Z</Initiated></Upload></ListMultipartUploadsResult>"),
			[]string{"warning old uploads", "2001-02-03", "lifecycle rule"}},
	} {
		settings := folder.Settings()
		maps.Copy(settings, parse(t, c.words))
		folder.Inject(c.fault)
		wantError(t, errors.New(diagnose(t, New(settings), folder.URL)), c.want...)
	}
}

package s3

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/s3utils"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc"
)

const (
	connectTimeout  = 30 * time.Second
	idleConnections = 128
	// mostDoublings bounds the growth of the pause between tries.
	mostDoublings = 4
)

// A bucket is a client of one. It is safe for concurrent use.
type bucket struct {
	config
	name      string
	keySource keySource
	client    *minio.Core
	transport *http.Transport
}

func openBucket(ctx context.Context, name string, settings formats.Settings) (b *bucket, err error) {
	if err := s3utils.CheckValidBucketName(name); err != nil {
		return nil, err
	}
	b = &bucket{name: name}
	if b.config, err = readConfig(name, settings); err != nil {
		return nil, err
	}
	options := minio.Options{Secure: b.endpoint.Scheme == "https", Region: b.region, BucketLookup: b.lookup, MaxRetries: 1}
	if options.Creds, b.keySource, err = b.findKeys(ctx); err != nil {
		return nil, err
	}
	b.transport = &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: b.dial, TLSHandshakeTimeout: connectTimeout,
		MaxIdleConnsPerHost: idleConnections, IdleConnTimeout: 15 * time.Second,
		DisableCompression: true, // An object marked as gzip is wanted as it is stored.
	}
	options.Transport = b.transport
	if b.client, err = minio.NewCore(b.endpoint.Host, &options); err != nil {
		return nil, fmt.Errorf("setting %s: %w", setting.S3Endpoint, err)
	}
	b.client.SetS3EnableDualstack(false) // Such hosts bypass the endpoints of many private networks.
	return b, nil
}

func (b *bucket) dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: connectTimeout}).DialContext(ctx, network, address)
	if err != nil || b.timeout == 0 {
		return conn, err
	}
	return watchedConn{conn, b.timeout}, nil
}

// A watchedConn fails once nothing has moved either way for the timeout.
type watchedConn struct {
	net.Conn
	timeout time.Duration
}

func (c watchedConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.timeout)) // If that fails, so does the read.
	return c.Conn.Read(p)
}

func (c watchedConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.timeout))
	return c.Conn.Write(p)
}

// A final error is one of our own that no retry can mend.
type final struct{ error }

func (f final) Unwrap() error { return f.error }

// An advanced error ended a try that got somewhere, and so does not count against the limit.
type advanced struct{ error }

// retry makes a request until it succeeds. The library's own retries are off, since they do not
// cover a reply that breaks after its header.
func (b *bucket) retry(ctx context.Context, request func() error) error {
	var broken, throttled int64
	for {
		err := request()
		if ctx.Err() != nil { // The library ends some loops early without an error.
			return context.Cause(ctx)
		}
		if _, ok := errors.AsType[advanced](err); ok {
			broken, throttled = 0, 0
			continue
		}
		switch {
		case err == nil:
			return nil
		case isThrottling(err):
			throttled++
		case mayPass(err):
			broken++
		default:
			return b.explain(err)
		}
		if broken > b.retries || throttled > b.slowRetries {
			return fmt.Errorf("after %d tries: %w", broken+throttled, b.explain(err))
		}
		longest := b.retryPause << min(broken+throttled-1, mostDoublings)
		if err := ipc.Sleep(ctx, longest/4+rand.N(longest*3/4+1)); err != nil {
			return err
		}
	}
}

func reply(err error) (minio.ErrorResponse, bool) { return errors.AsType[minio.ErrorResponse](err) }

func isThrottling(err error) bool {
	r, _ := reply(err)
	return r.StatusCode == http.StatusServiceUnavailable || r.StatusCode == http.StatusTooManyRequests || r.Code == "SlowDown"
}

// mayPass reports whether another try could succeed.
func mayPass(err error) bool {
	if r, ok := reply(err); ok {
		switch r.Code {
		case "InternalError", "RequestTimeout", "OperationAborted", "ConditionalRequestConflict", "IncompleteBody", "BadDigest", "ServiceUnavailable":
			return true
		}
		// After status 200, the library takes a body that is cut for an error without a proper code.
		return r.StatusCode >= 500 && r.StatusCode != http.StatusNotImplemented || r.StatusCode == http.StatusRequestTimeout || strings.HasPrefix(r.Code, "200")
	}
	_, isFinal := errors.AsType[final](err)
	_, isUntrusted := errors.AsType[*tls.CertificateVerificationError](err)
	lookup, isLookup := errors.AsType[*net.DNSError](err)
	return !isFinal && !isUntrusted && (!isLookup || !lookup.IsNotFound) && !errors.Is(err, http.ErrSchemeMismatch)
}

// A refusal is the server's answer, with what to do about it.
type refusal struct {
	code, text string
	status     int
}

func (r refusal) Error() string { return r.text }

func (r refusal) Is(target error) bool {
	switch r.status {
	case http.StatusNotFound:
		return target == fs.ErrNotExist && r.code != minio.NoSuchBucket
	case http.StatusForbidden, http.StatusUnauthorized:
		return target == fs.ErrPermission
	case http.StatusPreconditionFailed:
		return target == fs.ErrExist
	}
	return false
}

func hasStatus(err error, status int) bool {
	r, _ := errors.AsType[refusal](err)
	return r.status == status
}

// explain adds the remedy to the library's error.
func (b *bucket) explain(err error) error {
	if own, ok := errors.AsType[final](err); ok {
		return own.error
	}
	r, isReply := reply(err)
	if !isReply {
		// Not wrapped, lest a connection's io.EOF pass for the end of a file.
		return fmt.Errorf("no answer from %s: %s%s", b.endpoint, b.withoutSecrets(err.Error()), b.connectionRemedy(err))
	}
	text := fmt.Sprintf("%s answered %s: %q", b.endpoint.Host, r.Code, b.withoutSecrets(r.Message))
	if remedy := b.remedy(r); remedy != "" {
		text += "; " + remedy
	}
	return refusal{r.Code, text, r.StatusCode}
}

func (b *bucket) connectionRemedy(err error) string {
	_, isUntrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, isLookup := errors.AsType[*net.DNSError](err)
	switch {
	case isUntrusted:
		return "; name the server's certificate authority in SSL_CERT_FILE"
	case errors.Is(err, http.ErrSchemeMismatch):
		return "; start " + setting.S3Endpoint.Key + " with http://"
	case isLookup && b.lookup == minio.BucketLookupDNS:
		return "; check " + setting.S3Endpoint.Key + ", or set " + setting.S3PathStyle.Key + "=true"
	}
	return "; check " + setting.S3Endpoint.Key
}

func (b *bucket) remedy(r minio.ErrorResponse) string {
	switch {
	case r.Code == minio.NoSuchBucket:
		return "check the bucket's name and " + setting.S3Endpoint.Key
	case r.Code == "RequestTimeTooSkewed":
		return "set this machine's clock"
	case r.Code == "ExpiredToken":
		return "renew the keys from " + string(b.keySource)
	case r.Code == "InvalidAccessKeyId", r.Code == "SignatureDoesNotMatch", r.Code == "InvalidToken":
		return "correct the keys from " + string(b.keySource)
	case r.Code == "InvalidObjectState":
		return "restore the object from its archive"
	case r.Region != "" && b.region != "" && r.Region != b.region:
		return fmt.Sprintf("set %s to %q", bucketKey(b.name, setting.S3Region.Key), r.Region)
	case r.StatusCode == http.StatusForbidden:
		return "check the rights of the keys from " + string(b.keySource)
	case r.StatusCode == http.StatusNotImplemented && b.conditions:
		return "if the store has no conditional writes, set " + setting.S3Conditions.Key + "=false"
	}
	return ""
}

// withoutSecrets serves for what a server says, which may quote the request.
func (b *bucket) withoutSecrets(text string) string {
	keys, _ := b.client.GetCreds() // Keys that cannot be had were not sent.
	for _, secret := range []string{keys.SessionToken, keys.SecretAccessKey, keys.AccessKeyID, setting.S3EncryptionKey.Get(b.settings)} {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "[secret]")
		}
	}
	return text
}

// failure names the path in an error, which may be nil.
func failure(operation, path string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: operation, Path: path, Err: err}
}

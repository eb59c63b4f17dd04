package s3

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/encrypt"
	"github.com/minio/minio-go/v7/pkg/s3utils"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
)

const keyPrefix = "fs.s3a."

var (
	oldKeys = map[string]string{
		"fs.s3a.server-side-encryption-algorithm": setting.S3Encryption.Key,
		"fs.s3a.server-side-encryption.key":       setting.S3EncryptionKey.Key,
	}
	secretKeys = regexp.MustCompile(`^fs\.s3a\..*((access|secret|encryption)\.key|session\.token|password)$`)
)

// IsSecret reports whether the value of a setting must stay out of job.xml.
func IsSecret(key string) bool { return secretKeys.MatchString(key) }

// bucketKey returns the form of a setting's key that holds for one bucket.
func bucketKey(bucket, key string) string {
	return setting.S3Bucket.Key + bucket + "." + strings.TrimPrefix(key, keyPrefix)
}

// settingsOf lays a bucket's own settings over the general ones, and at each level a key over its older name.
func settingsOf(bucket string, all formats.Settings) formats.Settings {
	merged := formats.Settings{}
	for _, prefix := range []string{keyPrefix, bucketKey(bucket, "")} {
		for old, current := range oldKeys {
			if value, ok := all[prefix+strings.TrimPrefix(old, keyPrefix)]; ok {
				merged[current] = value
			}
		}
		for key, value := range all {
			if rest, ok := strings.CutPrefix(key, prefix); ok {
				merged[keyPrefix+rest] = value
			}
		}
	}
	return merged
}

// A config says how to reach one bucket.
type config struct {
	settings formats.Settings
	profile  profile

	endpoint *url.URL
	// region is empty if Amazon is to be asked for it.
	region     string
	lookup     minio.BucketLookupType
	encryption encrypt.ServerSide

	blockSize            int64
	conditions           bool
	timeout, retryPause  time.Duration
	retries, slowRetries int64
}

func readConfig(bucket string, all formats.Settings) (config, error) {
	settings := settingsOf(bucket, all)
	read := setting.NewReader(settings)
	c := config{
		settings: settings, profile: readProfile(),
		blockSize: setting.S3BlockSize.From(read), conditions: setting.S3Conditions.From(read),
		timeout: setting.S3Timeout.From(read), retryPause: setting.S3RetryPause.From(read),
		retries: setting.S3Retries.From(read), slowRetries: setting.S3SlowRetries.From(read),
	}
	read.Note(c.findEndpoint(setting.S3TLS.From(read), setting.S3PathStyle.From(read)))
	var err error
	c.encryption, err = readEncryption(settings)
	read.Note(err)
	return c, read.Err()
}

func (c *config) findEndpoint(overTLS, pathStyle bool) (err error) {
	c.region = cmp.Or(setting.S3Region.Get(c.settings), os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"), c.profile.values["region"])
	address := cmp.Or(setting.S3Endpoint.Get(c.settings), os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"),
		c.profile.values["endpoint_url"], amazonHost(c.region))
	switch {
	case strings.Contains(address, "://"):
	case overTLS:
		address = "https://" + address
	default:
		address = "http://" + address
	}
	c.endpoint, err = url.Parse(strings.TrimRight(address, "/"))
	if err != nil || c.endpoint.Host == "" || c.endpoint.Path != "" || c.endpoint.User != nil || c.endpoint.Scheme != "http" && c.endpoint.Scheme != "https" {
		// The value is left out, for it may hold a password.
		return fmt.Errorf("setting %s, or $AWS_ENDPOINT_URL: want HOST, or http:// or https:// and HOST:PORT, with no user or path", setting.S3Endpoint)
	}
	isAmazon := s3utils.IsAmazonEndpoint(*c.endpoint)
	switch named := s3utils.GetRegionFromURL(*c.endpoint); {
	case setting.S3Region.IsSet(c.settings):
	case named != "":
		c.region = named
	case !isAmazon:
		c.region = cmp.Or(c.region, "us-east-1")
	default:
		c.region = "" // The user's usual region need not be the bucket's.
	}
	switch {
	case pathStyle || net.ParseIP(c.endpoint.Hostname()) != nil:
		c.lookup = minio.BucketLookupPath
	case !isAmazon: // For Amazon, the library knows which names of buckets cannot be hosts.
		c.lookup = minio.BucketLookupDNS
	}
	return nil
}

// amazonHost returns one that knows all buckets of the region's partition.
func amazonHost(region string) string {
	switch {
	case strings.HasPrefix(region, "cn-"):
		return "s3." + region + ".amazonaws.com.cn"
	case strings.HasPrefix(region, "us-gov-"):
		return "s3." + region + ".amazonaws.com"
	}
	return "s3.amazonaws.com"
}

// readEncryption returns nil if that is left to the bucket.
func readEncryption(settings formats.Settings) (encrypt.ServerSide, error) {
	key := setting.S3EncryptionKey.Get(settings)
	switch algorithm := strings.ToUpper(setting.S3Encryption.Get(settings)); algorithm {
	case "":
		return nil, nil
	case "AES256":
		return encrypt.NewSSE(), nil
	case "SSE-KMS":
		return kmsEncryption(key, settings)
	case "DSSE-KMS":
		single, err := kmsEncryption(key, settings)
		return doubleLayer{single}, err
	case "SSE-C":
		raw, err := base64.StdEncoding.DecodeString(key)
		if err != nil || len(raw) != 32 {
			return nil, fmt.Errorf("setting %s: for SSE-C, want 32 bytes in base 64", setting.S3EncryptionKey)
		}
		return encrypt.NewSSEC(raw)
	}
	return nil, setting.S3Encryption.Refuse(settings, "AES256, SSE-KMS, DSSE-KMS or SSE-C, since encryption in the client is not supported")
}

func kmsEncryption(key string, settings formats.Settings) (encrypt.ServerSide, error) {
	pairs := map[string]string{}
	for _, item := range setting.S3KeyContext.Items(settings) {
		name, value, found := strings.Cut(item, "=")
		if !found {
			return nil, setting.S3KeyContext.Refuse(settings, "pairs such as a=b,c=d")
		}
		pairs[strings.TrimSpace(name)] = strings.TrimSpace(value)
	}
	if len(pairs) == 0 {
		return encrypt.NewSSEKMS(key, nil)
	}
	return encrypt.NewSSEKMS(key, pairs)
}

// doubleLayer is DSSE-KMS, which differs from SSE-KMS only in its name.
type doubleLayer struct{ encrypt.ServerSide }

func (d doubleLayer) Marshal(header http.Header) {
	d.ServerSide.Marshal(header)
	header.Set(encrypt.SseGenericHeader, "aws:kms:dsse")
}

// customerKey returns the encryption if every request for an object must carry it, and else nil.
func (c *config) customerKey() encrypt.ServerSide {
	if c.encryption != nil && c.encryption.Type() == encrypt.SSEC {
		return c.encryption
	}
	return nil
}

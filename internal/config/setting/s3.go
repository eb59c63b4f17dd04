package setting

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// S3. Each can also be given for one bucket.
var (
	S3Bucket        = s3.text("fs.s3a.bucket.", "", "With a bucket's name and the rest of another `fs.s3a` key after it, that setting for one bucket")
	S3Endpoint      = s3.text("fs.s3a.endpoint", "", "The server, as a host or URL", byDefault("`$AWS_ENDPOINT_URL_S3`, `$AWS_ENDPOINT_URL`, the profile's, or Amazon's"))
	S3Region        = s3.text("fs.s3a.endpoint.region", "", "The bucket's region", byDefault("`$AWS_REGION`, or the profile's"))
	S3PathStyle     = s3.flag("fs.s3a.path.style.access", false, "Names the bucket in the path, not in the host")
	S3TLS           = s3.flag("fs.s3a.connection.ssl.enabled", true, "An endpoint without a scheme speaks TLS", asInHadoop)
	S3AccessKey     = s3.text("fs.s3a.access.key", "", "Who signs requests", asInHadoop)
	S3SecretKey     = s3.text("fs.s3a.secret.key", "", "What signs requests", asInHadoop)
	S3SessionToken  = s3.text("fs.s3a.session.token", "", "Goes with temporary keys", asInHadoop)
	S3Providers     = s3.text("fs.s3a.aws.credentials.provider", "", "Where keys are looked for, by the names of Hadoop's and Amazon's classes. `AnonymousAWSCredentialsProvider` reads a public bucket", byDefault("settings, environment, profile, the machine's role"))
	S3Encryption    = s3.text("fs.s3a.encryption.algorithm", "", "`AES256`, `SSE-KMS`, `DSSE-KMS` or `SSE-C`", byDefault("the bucket's"), was("fs.s3a.server-side-encryption-algorithm"))
	S3EncryptionKey = s3.text("fs.s3a.encryption.key", "", "A KMS key's ID, or for `SSE-C` the key in base 64", was("fs.s3a.server-side-encryption.key"), asInHadoop)
	S3KeyContext    = s3.text("fs.s3a.encryption.context", "", "Pairs for the KMS, as `a=b,c=d`", asInHadoop)
	S3BlockSize     = s3.size("fs.s3a.block.size", 32<<20, "The size of a split")
	S3Conditions    = s3.flag("fs.s3a.create.conditional.enabled", true, "Turn it off for a store that refuses conditional writes. Only one run at a time may then write an output")
	S3Timeout       = s3.duration("fs.s3a.connection.timeout", 200*time.Second, "How long the server may be silent", asInHadoop)
	S3Retries       = s3.whole("fs.s3a.retry.limit", 7, 0, math.MaxInt32, "How often a request that broke is tried again", asInHadoop)
	S3SlowRetries   = s3.whole("fs.s3a.retry.throttle.limit", 20, 0, math.MaxInt32, "How often a throttled request is tried again", asInHadoop)
	S3RetryPause    = s3.duration("fs.s3a.retry.interval", 500*time.Millisecond, "The longest pause before the first retry. It doubles up to 16 times that", asInHadoop)
)

// size is a positive number of bytes, which may end in k, m, g or t for a power of 1024.
func (s *Section) size(key string, fallback int64, meaning string, details ...detail) Parsed[int64] {
	s.text(key, strconv.FormatInt(fallback>>20, 10)+"M", meaning, details...)
	return Parsed[int64]{Name{key}, fallback, func(text string, _ int64) (int64, string) {
		shift := 10 * (1 + strings.Index("kmgt", strings.ToLower(text[len(text)-1:])))
		if shift > 0 {
			text = text[:len(text)-1]
		}
		if n, want := parseWhole(text, 1, math.MaxInt64>>shift); want == "" {
			return n << shift, ""
		}
		return 0, "a size such as 32M"
	}}
}

// duration is a time with its unit, or else in milliseconds.
func (s *Section) duration(key string, fallback time.Duration, meaning string, details ...detail) Parsed[time.Duration] {
	s.text(key, strconv.FormatInt(fallback.Milliseconds(), 10)+" ms", meaning, details...)
	return Parsed[time.Duration]{Name{key}, fallback, func(text string, _ time.Duration) (time.Duration, string) {
		if _, err := strconv.Atoi(text); err == nil {
			text += "ms"
		}
		if d, err := time.ParseDuration(strings.ToLower(text)); err == nil && d >= 0 {
			return d, ""
		}
		return 0, "a time such as 500ms or 30s"
	}}
}

package shuffle

import (
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"crypto/tls"
	"errors"
	"fmt"
	"hash"
	"io"
	"math"
	"strings"
	"time"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/runtime/internal/hadoop/ids"
)

const hashKey = "hadoop.security.secret-manager.key-generator.algorithm"

// Options says what one reduce fetches, and how.
type Options struct {
	Reduce ids.Task
	Maps   int
	// Secret is the job's shuffle secret.
	Secret []byte
	// TLS is set if the job demands TLS, and plain HTTP is then refused.
	TLS *tls.Config
	// Memory is the number of bytes that may be kept in memory. The rest goes to SpillDirs.
	Memory    int64
	SpillDirs []string
	// Output of maps that ran on LocalHost is read where it lies, if it is under one of LocalDirs.
	LocalHost string
	LocalDirs []string
	// Log gets a line for each failed fetch.
	Log io.Writer
	Tuning
}

// Tuning is the part of [Options] that comes from the job's settings.
type Tuning struct {
	Hash func() hash.Hash
	// Parallel is the number of nodes that are asked at once.
	Parallel                    int
	ConnectTimeout, ReadTimeout time.Duration
	// The wait after a failure starts at FirstDelay and doubles up to MaxDelay.
	FirstDelay, MaxDelay time.Duration
	// Grace is how long a node may be unreachable before its maps are blamed: time for a restart.
	Grace time.Duration
	// QuickestPoll is the least time between two requests for news. It grows with the number of
	// reduces, so that together they do not swamp the ApplicationMaster.
	QuickestPoll time.Duration
}

// ReadTuning reads the fetcher's settings.
func ReadTuning(settings formats.Settings) (Tuning, error) {
	var errs []error
	number := func(key string, fallback, low int64) int64 {
		n, err := settings.Int("mapreduce.reduce.shuffle."+key, fallback, low, math.MaxInt32)
		errs = append(errs, err)
		return n
	}
	millis := func(key string, fallback int64) time.Duration {
		return time.Duration(number(key, fallback, 0)) * time.Millisecond
	}
	tuning := Tuning{
		Parallel:       int(number("parallelcopies", 5, 1)),
		ConnectTimeout: millis("connect.timeout", 180_000),
		ReadTimeout:    millis("read.timeout", 180_000),
		FirstDelay:     250 * time.Millisecond,
		MaxDelay:       millis("retry-delay.max.ms", 60_000),
	}
	reduces, err := settings.Int("mapreduce.job.reduces", 1, 0, math.MaxInt32)
	errs = append(errs, err)
	tuning.QuickestPoll = time.Duration(20+2*reduces) * time.Millisecond
	nodesRecover, err := settings.Bool("yarn.nodemanager.recovery.enabled", false)
	errs = append(errs, err)
	awaitRestart, err := settings.Bool("mapreduce.reduce.shuffle.fetch.retry.enabled", nodesRecover)
	errs = append(errs, err)
	if awaitRestart {
		tuning.Grace = millis("fetch.retry.timeout-ms", 30_000)
	}
	switch name := settings.String(hashKey, "HmacSHA1"); strings.ToLower(name) {
	case "hmacsha1":
		tuning.Hash = sha1.New
	case "hmacsha256":
		tuning.Hash = sha256.New
	case "hmacsha512":
		tuning.Hash = sha512.New
	default:
		errs = append(errs, fmt.Errorf("setting %s is %q: want HmacSHA1, HmacSHA256 or HmacSHA512", hashKey, name))
	}
	return tuning, errors.Join(errs...)
}

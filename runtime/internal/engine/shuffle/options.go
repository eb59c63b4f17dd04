package shuffle

import (
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"crypto/tls"
	"hash"
	"io"
	"time"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/hadoop/ids"
)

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
	// Grace is how long any fault may last before a map is blamed. A node that gives no answer at
	// all has ConnectTimeout, if that is longer.
	Grace time.Duration
	// QuickestPoll is the least time between two requests for news. It grows with the number of
	// reduces, so that together they do not swamp the ApplicationMaster.
	QuickestPoll time.Duration
}

// ReadTuning reads the fetcher's settings.
func ReadTuning(settings formats.Settings) (Tuning, error) {
	read := setting.NewReader(settings)
	hashes := map[string]func() hash.Hash{"HmacSHA1": sha1.New, "HmacSHA256": sha256.New, "HmacSHA512": sha512.New}
	tuning := Tuning{
		Hash:           hashes[setting.ShuffleHash.From(read)],
		Parallel:       int(setting.ParallelFetches.From(read)),
		ConnectTimeout: setting.FetchConnectTimeout.From(read),
		ReadTimeout:    setting.FetchReadTimeout.From(read),
		FirstDelay:     250 * time.Millisecond,
		Grace:          5 * time.Second,
		MaxDelay:       setting.LongestFetchPause.From(read),
		QuickestPoll:   time.Duration(20+2*setting.Reducers.From(read)) * time.Millisecond,
	}
	if setting.AwaitNodeRestart.Or(setting.NodesRecover.From(read)).From(read) {
		tuning.Grace = max(tuning.Grace, setting.NodeRestartPatience.From(read))
	}
	return tuning, read.Err()
}

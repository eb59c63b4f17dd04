package hdfs

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/hadoop/datanode"
	"github.com/howdah/howdah/runtime/internal/hadoop/hdfsrpc"
	"github.com/howdah/howdah/runtime/internal/hadoop/security"
)

// A site holds the client's settings.
type site struct {
	blockSize, replication int64 // Zero means the NameNode's default.
	umask                  fs.FileMode
	useHostnames           bool

	transferSASL, encryptTransfer bool
	transferProtection            security.Protection

	readTimeout, writeTimeout time.Duration // Zero means none.
	readRetries, writeRetries int
	retryPause, leaseInterval time.Duration
	replacement               replacement
}

func readSite(settings formats.Settings) (site, error) {
	read := setting.NewReader(settings)
	s := site{
		replication:     setting.Replication.From(read),
		useHostnames:    setting.UseDataNodeHostnames.From(read),
		transferSASL:    len(setting.TransferProtection.Items(settings)) > 0,
		encryptTransfer: setting.EncryptTransfer.From(read),
		readTimeout:     setting.DataNodeReadTimeout.From(read),
		writeTimeout:    setting.DataNodeWriteTimeout.From(read),
		readRetries:     int(setting.BlockReadRetries.From(read)),
		writeRetries:    int(setting.BlockWriteRetries.From(read)),
		leaseInterval:   leaseInterval,
		replacement:     readReplacement(read),
		retryPause:      setting.BlockRetryPause.From(read),
	}
	var sizeErr, umaskErr, protectionErr error
	s.blockSize, sizeErr = parseBlockSize(setting.BlockSize.Get(settings))
	s.umask, umaskErr = parseUmask(setting.Umask.Get(settings))
	s.transferProtection, protectionErr = security.LeastProtection(settings, setting.TransferProtection)
	return s, errors.Join(read.Err(), sizeErr, umaskErr, protectionErr)
}

func parseBlockSize(text string) (int64, error) {
	if text == "" {
		return 0, nil
	}
	digits, shift := strings.ToLower(text), 0
	if unit := strings.IndexByte("kmgt", digits[len(digits)-1]); unit >= 0 {
		digits, shift = digits[:len(digits)-1], 10*(unit+1)
	}
	n, err := strconv.ParseInt(digits, 10, 64-shift)
	if n <<= shift; err != nil || n <= 0 || n%datanode.ChunkBytes != 0 {
		return 0, fmt.Errorf("setting %s is %q: want a multiple of %d, such as 128m", setting.BlockSize, text, datanode.ChunkBytes)
	}
	return n, nil
}

var umaskClause = regexp.MustCompile(`^([ugoa]*)([=+-])([rwx]*)$`)

// parseUmask takes octal bits to clear, or the bits to keep in the form u=rwx,g=rx,o=.
func parseUmask(text string) (fs.FileMode, error) {
	if bits, err := strconv.ParseUint(text, 8, 10); err == nil {
		return fs.FileMode(bits).Perm(), nil
	}
	letters := map[rune]fs.FileMode{'u': 0o700, 'g': 0o070, 'o': 0o007, 'a': 0o777, 'r': 0o444, 'w': 0o222, 'x': 0o111}
	union := func(word string) (bits fs.FileMode) {
		for _, letter := range word {
			bits |= letters[letter]
		}
		return bits
	}
	var kept fs.FileMode
	for clause := range strings.SplitSeq(text, ",") {
		parts := umaskClause.FindStringSubmatch(strings.TrimSpace(clause))
		if parts == nil {
			return 0, fmt.Errorf("setting %s is %q: want a form like 022 or u=rwx,g=rx,o=", setting.Umask, text)
		}
		who := union(parts[1])
		if who == 0 {
			who = fs.ModePerm
		}
		if parts[2] == "=" {
			kept &^= who
		}
		if bits := who & union(parts[3]); parts[2] == "-" {
			kept &^= bits
		} else {
			kept |= bits
		}
	}
	return fs.ModePerm &^ kept, nil
}

// permissions returns the two modes that a request to create takes: exact if it is not 0, or else
// usual with and without the umask. A folder's default ACL applies to the second.
func (s site) permissions(exact, usual fs.FileMode) (masked, unmasked hdfsrpc.Permission) {
	if exact != 0 {
		return permission(exact), permission(exact)
	}
	return permission(usual &^ s.umask), permission(usual)
}

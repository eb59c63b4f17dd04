// Package magic tells containers and compression by a file's first bytes.
package magic

import (
	"regexp"
	"strings"
)

const (
	// HeadSize is how many of a file's first bytes settle every doubt. Four settle most.
	HeadSize = 512

	// Avro starts an Avro container.
	Avro = "Obj\x01"
	// SequenceFile starts a SequenceFile. A byte for the version follows.
	SequenceFile = "SEQ"
	// SequenceFileVersion is the latest that Hadoop has.
	SequenceFileVersion = 6
	// Parquet and ORC start their files, but can start a line too.
	Parquet, ORC = "PAR1", "ORC"
	// EncryptedParquet takes the place of Parquet if the footer is encrypted too.
	EncryptedParquet = "PARE"
	// RCFile starts one.
	RCFile = "RCF\x01"
)

// IsSequenceFile reports whether head starts a SequenceFile of any version, and not a line of text.
func IsSequenceFile(head string) bool {
	rest, found := strings.CutPrefix(head, SequenceFile)
	return found && rest != "" && 1 <= rest[0] && rest[0] <= SequenceFileVersion && !isText(head)
}

// IsAvro reports whether head starts an Avro container, and not a line of text.
func IsAvro(head string) bool {
	return strings.HasPrefix(head, Avro) && (!isText(head) || strings.Contains(head, "avro."))
}

// IsRCFile reports whether head starts an RCFile, and not a line of text.
func IsRCFile(head string) bool { return strings.HasPrefix(head, RCFile) && !isText(head) }

// MayBeContainer reports whether head starts as any of the containers does.
func MayBeContainer(head string) bool {
	return IsSequenceFile(head) || IsAvro(head) || IsRCFile(head) || strings.HasPrefix(head, Parquet) || strings.HasPrefix(head, ORC)
}

// HasBinary reports whether head has a control byte that text has not. Hive writes the bytes 1 to 3
// between the fields of its rows.
func HasBinary(head string) bool {
	return strings.ContainsFunc(head, func(r rune) bool { return r < ' ' && !strings.ContainsRune("\x01\x02\x03\t\r\n", r) })
}

// isText tells rows from a header, which has binary sizes and flags unless it is cut short.
func isText(head string) bool {
	return !HasBinary(head) && (len(head) >= HeadSize || strings.Contains(head, "\n"))
}

var (
	// suffixes has the formats that no text starts like. Deflate, and Hadoop's own framing of Snappy
	// and LZ4, have no such mark.
	suffixes = map[string]string{
		"\x1f\x8b\x08": ".gz", "\x28\xb5\x2f\xfd": ".zst", "\x50\x2a\x4d\x18": ".zst", "\x04\x22\x4d\x18": ".lz4",
		"\xff\x06\x00\x00sNaPpY": ".snappy", "\xfd7zXZ\x00": ".xz", "PK\x03\x04": ".zip", "7z\xbc\xaf\x27\x1c": ".7z", "\x89LZO\x00": ".lzo",
	}
	// A bzip2 stream starts with a block, whose mark is all printable, or with its own end.
	bzip2 = regexp.MustCompile(`^BZh[1-9](1AY&SY|\x17rE8P)`)
)

// CompressionSuffix returns the usual suffix of a file that starts with head, such as ".gz", or ""
// if head shows no compression.
func CompressionSuffix(head string) string {
	for mark, suffix := range suffixes {
		if strings.HasPrefix(head, mark) {
			return suffix
		}
	}
	if bzip2.MatchString(head) && !isText(head) {
		return ".bz2"
	}
	return ""
}

// Package magic tells containers by their first four bytes.
package magic

import "strings"

const (
	// Avro starts an Avro container.
	Avro = "Obj\x01"
	// SequenceFile starts a SequenceFile. A byte for the version follows.
	SequenceFile = "SEQ"
	// SequenceFileVersion is the latest that Hadoop has.
	SequenceFileVersion = 6
)

// IsSequenceFile reports whether head starts a SequenceFile of any version, and not a line of text.
func IsSequenceFile(head string) bool {
	rest, found := strings.CutPrefix(head, SequenceFile)
	return found && rest != "" && 1 <= rest[0] && rest[0] <= SequenceFileVersion
}

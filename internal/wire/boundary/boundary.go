// Package boundary holds the types through which the SDK and the runtime use package plugins. Here,
// they are out of users' reach and free to change.
package boundary

import (
	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/wire/channel"
	"github.com/howdah/howdah/internal/wire/protocol"
)

// A Program is the plugin's side of the protocol. Package sdk implements it.
type Program interface {
	protocol.Catalog
	// Connect returns the service for the host at the other end of link.
	Connect(link *channel.Link, probe Probe) protocol.Control
}

// A Source is where plugins come from. It converts to and from a plugins.Source.
type Source struct {
	path    string
	program Program
	test    *TestRun
}

// Binary returns the source that runs the job binary at path.
func Binary(path string) Source { return Source{path: path} }

// InProcess returns a source that serves program from goroutines of this process, over the same
// link as a binary would.
func InProcess(program Program) Source { return Source{program: program} }

// Path is empty for a source in this process.
func (s Source) Path() string { return s.path }

// Program is nil for a binary.
func (s Source) Program() Program { return s.program }

// A Plugin is the host's end of a started plugin. It runs one task at a time.
type Plugin struct {
	protocol.Control
	Handle
	Link        *channel.Link
	Description protocol.Description
}

// A Handle is what a host can do with a plugin beside control calls and records.
type Handle interface {
	// InputFormat and OutputFormat return formats that the job has registered.
	InputFormat(job, name string) formats.InputFormat
	OutputFormat(job, name string) formats.OutputFormat
	// PID returns the ID of the plugin's process, or 0 if it has none of its own.
	PID() int
	// Postmortem ends a plugin that has closed its link or, if hung is set, has stopped advancing,
	// and explains what happened. The link's cursor still says where.
	Postmortem(hung bool) *protocol.Failure
	// Close ends the plugin. No goroutine may still be using its link.
	Close()
}

package protocol

import (
	"errors"
	"io/fs"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/serde"
)

// Calls to a format that lives in the plugin travel as gob on the link's format sockets. The host
// sends a FormatCall. The plugin sends FormatReplies: any number that Ask for a file's bytes, each
// of which the host meets with a FileAnswer, and then one that does not.

// A Catalog holds what a binary's jobs have registered. The host asks only for the names that the
// binary's [Description] lists.
type Catalog interface {
	InputFormat(job, name string) formats.InputFormat
	OutputFormat(job, name string) formats.OutputFormat
	Factory(job string, settings formats.Settings) *serde.Factory
}

// An Op selects the method of a [FormatCall] or a [FileQuestion].
type Op string

// The methods of formats, of their readers and writers, and of the host's file system.
const (
	OpSplits Op = "splits"
	OpOpen   Op = "open"
	OpRead   Op = "read"
	OpLayout Op = "layout"
	OpCreate Op = "create"
	OpWrite  Op = "write"
	OpClose  Op = "close"
	OpStat   Op = "stat"
	OpList   Op = "list"
	OpBlocks Op = "blocks"
)

// A FormatCall has only those fields set that its Op needs.
type FormatCall struct {
	Op          Op
	Job, Format string
	// Handle names an open reader or writer. The host chooses it.
	Handle     int
	Settings   formats.Settings
	Wants      formats.Wants
	File       formats.FileInfo
	Split      formats.Split
	Key, Value serde.Encoding
	// Records are to be written.
	Records []byte
}

// A FormatReply answers a [FormatCall].
type FormatReply struct {
	Ask        *FileQuestion
	Error      *Error
	Splits     []formats.Split
	Layout     formats.Layout
	Key, Value serde.Encoding
	// Records were read, and Offsets has the place of each. They come before any Error.
	Records []byte
	Offsets []int64
	End     bool
	// Written holds what a writer has added to its file.
	Written []byte
}

// A FileQuestion is a call to the host's file system.
type FileQuestion struct {
	Op     Op
	File   formats.FileInfo
	Offset int64
	Handle int
}

// A FileAnswer meets a [FileQuestion]. A read with no Data and no Error is at the file's end.
type FileAnswer struct {
	Error  *Error
	Files  []formats.FileInfo
	Blocks []formats.Block
	Handle int
	Data   []byte
}

// An Error is an error in transit, with what callers test for.
type Error struct {
	Message  string
	NotExist bool
	// Path is set for a [formats.DataError].
	Path   string
	Offset int64
}

// NewError prepares err for sending. It returns nil for nil.
func NewError(err error) *Error {
	if err == nil {
		return nil
	}
	if damage, ok := errors.AsType[*formats.DataError](err); ok {
		return &Error{Message: damage.Err.Error(), Path: damage.Path, Offset: damage.Offset}
	}
	return &Error{Message: err.Error(), NotExist: errors.Is(err, fs.ErrNotExist)}
}

// Err restores the error. It returns nil for nil.
func (e *Error) Err() error {
	switch {
	case e == nil:
		return nil
	case e.Path != "":
		return &formats.DataError{Path: e.Path, Offset: e.Offset, Err: errors.New(e.Message)}
	case e.NotExist:
		return notExistError(e.Message)
	default:
		return errors.New(e.Message)
	}
}

type notExistError string

func (e notExistError) Error() string      { return string(e) }
func (notExistError) Is(target error) bool { return target == fs.ErrNotExist }

package ipc

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"unicode"

	"github.com/howdah/howdah/runtime/internal/hadoop/security"
)

// ErrUnavailable matches the error of a call that found no server able to answer in time.
var ErrUnavailable = errors.New("unavailable")

// A Detail is the RPC layer's reason for an error.
type Detail int

// The details that callers tell apart.
const (
	DetailApplication     Detail = 1
	DetailNoSuchMethod    Detail = 2
	DetailNoSuchProtocol  Detail = 3
	DetailVersionMismatch Detail = 6
	DetailInvalidHeader   Detail = 12
	DetailDeserializing   Detail = 13
	DetailUnauthorized    Detail = 15
)

// A RemoteError is an exception thrown in the server. It matches fs.ErrNotExist, fs.ErrExist or
// fs.ErrPermission if its class means that.
type RemoteError struct {
	// Class is the exception's full Java name.
	Class string
	// Message is its text, often followed by a Java stack trace.
	Message string
	Detail  Detail
	// Fatal says that the server closed the connection.
	Fatal bool
}

// ShortClass returns the class without its package or outer class, such as "StandbyException".
func (e *RemoteError) ShortClass() string { return e.Class[strings.LastIndexAny(e.Class, ".$")+1:] }

// Error gives the message on one line, without the stack trace.
func (e *RemoteError) Error() string {
	text, _, _ := strings.Cut(e.Message, "\n\tat ")
	words := strings.FieldsFunc(fmt.Sprintf("%s (%s)", text, e.ShortClass()), unicode.IsControl)
	return strings.TrimSpace(strings.Join(words, " "))
}

// Is relates the class to the errors of package fs.
func (e *RemoteError) Is(target error) bool {
	switch e.ShortClass() {
	case "FileNotFoundException":
		return target == fs.ErrNotExist
	case "FileAlreadyExistsException", "AlreadyBeingCreatedException":
		return target == fs.ErrExist
	case "AccessControlException", "AuthorizationException":
		return target == fs.ErrPermission
	}
	return false
}

// IsClass reports whether err is or wraps a RemoteError whose ShortClass is name.
func IsClass(err error, name string) bool {
	remote, ok := errors.AsType[*RemoteError](err)
	return ok && remote.ShortClass() == name
}

// A linkError is a failure of the connection, which says nothing about the call.
type linkError struct{ error }

func (e linkError) Unwrap() error { return e.error }

type remedy int

const (
	giveUp remedy = iota
	trySame
	tryNext
)

func remedyFor(err error) remedy {
	if _, broken := errors.AsType[linkError](err); broken {
		return tryNext
	}
	if errors.Is(err, security.ErrKDCUnreachable) {
		return trySame
	}
	if remote, ok := errors.AsType[*RemoteError](err); ok {
		switch remote.ShortClass() {
		case "StandbyException", "ObserverRetryOnActiveException":
			return tryNext
		case "RetriableException", "SafeModeException", "NotReplicatedYetException":
			return trySame
		}
	}
	return giveUp
}

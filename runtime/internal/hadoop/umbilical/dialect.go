package umbilical

import (
	"context"
	"errors"
	"fmt"

	"github.com/howdah/howdah/runtime/internal/hadoop/ipc"
)

// ErrUnknownDialect matches the errors from an ApplicationMaster whose umbilical we do not speak.
var ErrUnknownDialect = errors.New("this cluster's ApplicationMaster speaks a task protocol that this Howdah does not know " +
	"(it knows TaskUmbilicalProtocol version 21 over Writable RPC, as in Hadoop 3.3.6, 3.4.2 and 3.5.0): upgrade Howdah, " +
	"or name one of those releases in mapreduce.application.framework.path")

// A dialect carries the umbilical's calls. Hadoop's releases differ in how they wrap a call, but
// not in the Writables inside it, which is what each []byte here holds.
type dialect interface {
	// getTask returns nil if there is no task yet.
	getTask(ctx context.Context, jvmContext []byte) (jvmTask []byte, err error)
	// statusUpdate with a nil status only asks whether the attempt is still wanted.
	statusUpdate(ctx context.Context, attempt, status []byte, isMap bool) (wanted bool, err error)
	commitPending(ctx context.Context, attempt, status []byte, isMap bool) error
	canCommit(ctx context.Context, attempt []byte) (bool, error)
	done(ctx context.Context, attempt []byte) error
	fatalError(ctx context.Context, attempt []byte, message string, fastFail bool) error
	getMapCompletionEvents(ctx context.Context, job, attempt []byte, from, most int32) (update []byte, err error)
}

const (
	javaPackage = "org.apache.hadoop.mapred."
	// Protocol is the name under which the ApplicationMaster offers the umbilical.
	Protocol = javaPackage + "TaskUmbilicalProtocol"
)

// A WritableCaller makes calls through Hadoop's Writable RPC engine.
type WritableCaller interface {
	CallWritable(ctx context.Context, protocol string, version int64, method string, parameters ...ipc.Object) (ipc.Result, error)
}

// writable21 is the dialect of Hadoop 3.1 to 3.5.0.
type writable21 struct{ server WritableCaller }

// call returns the result's fields, or nil for null and void.
func (d writable21) call(ctx context.Context, method string, parameters ...ipc.Object) ([]byte, error) {
	result, err := d.server.CallWritable(ctx, Protocol, 21, method, parameters...)
	if remote, ok := errors.AsType[*ipc.RemoteError](err); ok {
		switch remote.Detail {
		case ipc.DetailNoSuchMethod, ipc.DetailNoSuchProtocol, ipc.DetailVersionMismatch, ipc.DetailInvalidHeader:
			return nil, fmt.Errorf("%w: %w", ErrUnknownDialect, err)
		}
	}
	if err != nil || result.Class == "" {
		return nil, err
	}
	return result.Bytes(result.Len()), nil
}

// ask makes a call whose result starts with a boolean.
func (d writable21) ask(ctx context.Context, method string, parameters ...ipc.Object) (bool, error) {
	fields, err := d.call(ctx, method, parameters...)
	if err == nil && len(fields) == 0 {
		err = fmt.Errorf("%w: %s has no result", ErrUnknownDialect, method)
	}
	return err == nil && fields[0] != 0, err
}

func (d writable21) tell(ctx context.Context, method string, parameters ...ipc.Object) error {
	_, err := d.call(ctx, method, parameters...)
	return err
}

func object(class string, fields []byte) ipc.Object {
	return ipc.WritableObject(javaPackage+class, javaPackage+class, fields)
}

func attemptObject(attempt []byte) ipc.Object { return object("TaskAttemptID", attempt) }

func statusObject(status []byte, isMap bool) ipc.Object {
	const declared = javaPackage + "TaskStatus"
	switch {
	case status == nil:
		return ipc.NullObject(declared)
	case isMap:
		return ipc.WritableObject(declared, javaPackage+"MapTaskStatus", status)
	}
	return ipc.WritableObject(declared, javaPackage+"ReduceTaskStatus", status)
}

func (d writable21) getTask(ctx context.Context, jvmContext []byte) ([]byte, error) {
	return d.call(ctx, "getTask", object("JvmContext", jvmContext))
}

func (d writable21) statusUpdate(ctx context.Context, attempt, status []byte, isMap bool) (bool, error) {
	return d.ask(ctx, "statusUpdate", attemptObject(attempt), statusObject(status, isMap))
}

func (d writable21) commitPending(ctx context.Context, attempt, status []byte, isMap bool) error {
	return d.tell(ctx, "commitPending", attemptObject(attempt), statusObject(status, isMap))
}

func (d writable21) canCommit(ctx context.Context, attempt []byte) (bool, error) {
	return d.ask(ctx, "canCommit", attemptObject(attempt))
}

func (d writable21) done(ctx context.Context, attempt []byte) error {
	return d.tell(ctx, "done", attemptObject(attempt))
}

func (d writable21) fatalError(ctx context.Context, attempt []byte, message string, fastFail bool) error {
	return d.tell(ctx, "fatalError", attemptObject(attempt), ipc.StringObject(message), ipc.BoolObject(fastFail))
}

func (d writable21) getMapCompletionEvents(ctx context.Context, job, attempt []byte, from, most int32) ([]byte, error) {
	return d.call(ctx, "getMapCompletionEvents", object("JobID", job), ipc.IntObject(from), ipc.IntObject(most), attemptObject(attempt))
}

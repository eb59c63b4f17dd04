package commit

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/runtime/internal/hadoop/ids"
	"github.com/howdah/howdah/runtime/internal/store"
)

// ByUpload is the [Protocol] of a [store.ObjectStore]. Tasks upload each file under its final name,
// and leave the upload incomplete, so that it does not show. Committing completes those uploads.
type ByUpload struct{}

// Names in a job's _temporary. Nothing but these small objects is written twice.
const (
	// uploadsDir has a note of each upload, made as it begins, so that it can be aborted.
	uploadsDir = "uploads"
	// tasksDir has the list of each task's files, from the attempt that committed last.
	tasksDir = "tasks"
	// reportsDir has each attempt's bad records and profiles, which the submitter reads before it publishes.
	reportsDir = "reports"
)

// A heldFile is one that a task has written, and that does not show yet. It is stored as JSON.
type heldFile struct {
	// Name is relative to the output.
	Name string `json:"name"`
	// Source is an object to copy. If there is none, the file is Upload.
	Source string       `json:"source,omitempty"`
	Upload store.Upload `json:"upload,omitzero"`
}

func (f heldFile) show(ctx context.Context, objects store.ObjectStore, output string) error {
	if f.Source != "" {
		return objects.Copy(ctx, f.Source, store.Join(output, f.Name))
	}
	return objects.Complete(ctx, f.Upload)
}

// objectsOf panics unless the store of path is one for [ByUpload], as package scheme ensures.
func objectsOf(files store.FileSystem, path string) store.ObjectStore {
	return store.Behind(files, path).(store.ObjectStore)
}

// An uploader is the [Committer] of [ByUpload].
type uploader struct {
	Job
	objects store.ObjectStore
}

// Committer implements [Protocol].
func (ByUpload) Committer(job Job) Committer { return uploader{job, objectsOf(job.FS, job.Output)} }

// SetupJob has nothing to do, for folders need not be made.
func (uploader) SetupJob(context.Context) error { return nil }

// CommitJob may be repeated. If the job's output is a [Destination]'s Dir, the files wait for Publish.
func (u uploader) CommitJob(ctx context.Context) (err error) {
	if _, isRun := outputOfRun(u.Output); !isRun {
		return describe(u.showFiles(ctx), "committing the output", u.Output)
	}
	if u.OmitSuccess {
		_, err = u.objects.Put(ctx, store.Join(u.Output, unmarkedFile), nil, store.PutOptions{})
	}
	return describe(err, "committing the output", u.Output)
}

func (u uploader) showFiles(ctx context.Context) error {
	temporary := store.Join(u.Output, TemporaryDir)
	listed, err := u.objects.Objects(ctx, temporary)
	if err != nil {
		return err
	}
	files, err := readTasks(ctx, u.objects, u.Output, listed)
	if err != nil {
		return err
	}
	if err := requestEach(ctx, files, func(ctx context.Context, f heldFile) error { return f.show(ctx, u.objects, u.Output) }); err != nil {
		return err
	}
	// A list must not outlast the reports that it names, or the commit could not be repeated.
	if err := u.objects.Delete(ctx, pathsOf(within(listed, store.Join(temporary, tasksDir)))...); err != nil {
		return err
	}
	if err := clearAway(ctx, u.objects, listed, files); err != nil {
		return err
	}
	if u.OmitSuccess {
		return u.objects.MkdirAll(ctx, u.Output)
	}
	_, err = u.objects.Put(ctx, store.Join(u.Output, SuccessFile), nil, store.PutOptions{})
	return err
}

// AbortJob leaves a [Destination]'s Dir to Discard, which knows whether its publication has begun.
func (u uploader) AbortJob(ctx context.Context) error {
	if _, isRun := outputOfRun(u.Output); isRun {
		return nil
	}
	ctx, cancel := cleanupContext(ctx)
	defer cancel()
	listed, err := u.objects.Objects(ctx, store.Join(u.Output, TemporaryDir))
	if err == nil {
		err = clearAway(ctx, u.objects, listed, nil)
	}
	return describe(err, "cleaning up the output", u.Output)
}

// readTasks returns, by name, the files of the tasks that have committed in a job's folder.
func readTasks(ctx context.Context, objects store.ObjectStore, dir string, listed []formats.FileInfo) ([]heldFile, error) {
	type list struct {
		path  string
		files []heldFile
	}
	var lists []*list
	for _, object := range within(listed, store.Join(dir, TemporaryDir, tasksDir)) {
		if !object.IsDir {
			lists = append(lists, &list{path: object.Path})
		}
	}
	err := requestEach(ctx, lists, func(ctx context.Context, l *list) error { return readJSON(ctx, objects, l.path, &l.files) })
	byName := map[string]heldFile{}
	for _, l := range lists {
		for _, file := range l.files {
			byName[file.Name] = file
		}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b heldFile) int { return cmp.Compare(a.Name, b.Name) }), err
}

// clearAway deletes working objects. It first aborts the uploads of which they tell, but for those that were completed.
func clearAway(ctx context.Context, objects store.ObjectStore, listed []formats.FileInfo, shown []heldFile) error {
	completed := map[string]bool{}
	for _, file := range shown {
		completed[file.Upload.Tag] = true
	}
	err := requestEach(ctx, listed, func(ctx context.Context, note formats.FileInfo) error {
		if note.IsDir || !strings.HasSuffix(store.Dir(note.Path), "/"+TemporaryDir+"/"+uploadsDir) || completed[store.Base(note.Path)] {
			return nil
		}
		var upload store.Upload
		if err := readJSON(ctx, objects, note.Path, &upload); err != nil {
			return ignoreMissing(err)
		}
		return objects.Abort(ctx, upload)
	})
	if err != nil {
		return err
	}
	return objects.Delete(ctx, pathsOf(listed)...)
}

// RemoveWork deletes a folder in which jobs may have been cut off, with all that they held back.
func RemoveWork(ctx context.Context, files store.FileSystem, dir string) error {
	objects, isObjectStore := store.Behind(files, dir).(store.ObjectStore)
	if !isObjectStore {
		return files.RemoveAll(ctx, dir)
	}
	listed, err := objects.Objects(ctx, dir)
	if err != nil {
		return err
	}
	return clearAway(ctx, objects, listed, nil)
}

func (u uploader) Attempt(id ids.Attempt) Attempt { return &uploadedAttempt{job: u, id: id} }

type uploadedAttempt struct {
	job     uploader
	id      ids.Attempt
	files   []heldFile
	writers []store.UploadWriter // by file, and nil for a report
	// stops end the requests of all writers.
	stops []context.CancelFunc
}

func (a *uploadedAttempt) path(names ...string) string {
	return store.Join(store.Join(a.job.Output, TemporaryDir), names...)
}

func (a *uploadedAttempt) Create(ctx context.Context, name string) (io.WriteCloser, error) {
	name = path.Clean("/" + name)[1:]
	if top, _, _ := strings.Cut(name, "/"); top == BadRecordsDir || top == ProfilesDir {
		source := a.path(reportsDir, a.id.String(), name)
		a.files, a.writers = append(a.files, heldFile{Name: name, Source: source}), append(a.writers, nil)
		return a.job.objects.Create(ctx, source)
	}
	output, _ := outputOfRun(a.job.Output)
	// The last part is sent after Close, when the caller may be done with ctx.
	sending, stop := context.WithCancel(context.WithoutCancel(ctx))
	writer := a.job.objects.StartUpload(sending, store.Join(output, name), func(ctx context.Context, upload store.Upload) error {
		_, err := writeJSON(ctx, a.job.objects, a.path(uploadsDir, upload.Tag), upload, store.PutOptions{})
		return err
	})
	a.files, a.writers, a.stops = append(a.files, heldFile{Name: name}), append(a.writers, writer), append(a.stops, stop)
	return heldWriter{writer, context.AfterFunc(ctx, stop)}, nil
}

// A heldWriter is governed by its creator's context until it is closed.
type heldWriter struct {
	io.WriteCloser
	detach func() bool
}

func (w heldWriter) Close() error {
	defer w.detach()
	return w.WriteCloser.Close()
}

func (a *uploadedAttempt) stopSending() {
	for _, stop := range a.stops {
		stop()
	}
}

// awaitUploads returns once nothing more is being sent.
func (a *uploadedAttempt) awaitUploads() (err error) {
	for i, writer := range a.writers {
		if writer != nil {
			var failure error
			a.files[i].Upload, failure = writer.Wait()
			err = cmp.Or(err, failure)
		}
	}
	return err
}

func (a *uploadedAttempt) Commit(ctx context.Context, awaitTurn func(context.Context) error) error {
	if len(a.files) == 0 {
		return nil
	}
	detach := context.AfterFunc(ctx, a.stopSending)
	err := a.awaitUploads()
	detach()
	if a.stopSending(); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	if err := awaitTurn(ctx); err != nil {
		return err
	}
	// Even after an error the list may have been written, so from here on only the job may abort these files.
	files := a.files
	*a = uploadedAttempt{job: a.job, id: a.id}
	_, err = writeJSON(ctx, a.job.objects, a.path(tasksDir, a.id.Task.String()), files, store.PutOptions{})
	return describe(err, "committing", a.id.String())
}

func (a *uploadedAttempt) Abort(ctx context.Context) error {
	ctx, cancel := cleanupContext(ctx)
	defer cancel()
	a.stopSending()
	_ = a.awaitUploads() // They were just told to fail.
	files := a.files
	*a = uploadedAttempt{job: a.job, id: a.id}
	err := requestEach(ctx, files, func(ctx context.Context, file heldFile) error {
		if err := a.job.objects.Abort(ctx, file.Upload); err != nil {
			return err
		}
		return a.job.objects.Delete(ctx, cmp.Or(file.Source, a.path(uploadsDir, file.Upload.Tag)))
	})
	return describe(err, "deleting the output of", a.id.String())
}

// requestEach keeps many requests under way, since each is small and slow.
func requestEach[T any](ctx context.Context, items []T, do func(context.Context, T) error) error {
	return inParallelUpTo(ctx, 32, items, do)
}

// within returns the objects that lie below a folder.
func within(objects []formats.FileInfo, dir string) []formats.FileInfo {
	return slices.DeleteFunc(slices.Clone(objects), func(object formats.FileInfo) bool { return !strings.HasPrefix(object.Path, dir+"/") })
}

func pathsOf(objects []formats.FileInfo) (paths []string) {
	for _, object := range objects {
		paths = append(paths, object.Path)
	}
	return paths
}

func writeJSON[T any](ctx context.Context, objects store.ObjectStore, path string, value T, options store.PutOptions) (version string, err error) {
	encoded, err := json.Marshal(value)
	if err != nil {
		return "", err
	}
	return objects.Put(ctx, path, encoded, options)
}

func readJSON[T any](ctx context.Context, objects store.ObjectStore, path string, value *T) error {
	encoded, err := store.ReadFile(ctx, objects, path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(encoded, value); err != nil {
		return fmt.Errorf("%s is damaged: %w", path, err)
	}
	return nil
}

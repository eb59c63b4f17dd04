package yarn

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/gobuild"
	"github.com/howdah/howdah/runtime/internal/engine/jobsplit"
	"github.com/howdah/howdah/runtime/internal/hadoop/ids"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc"
	"github.com/howdah/howdah/runtime/internal/hadoop/yarnrpc"
	"github.com/howdah/howdah/runtime/internal/schedule/eval"
	"github.com/howdah/howdah/runtime/internal/schedule/yarn/container"
	"github.com/howdah/howdah/runtime/internal/store/hdfs"
	"github.com/howdah/howdah/runtime/internal/store/s3"
	"github.com/howdah/howdah/runtime/internal/store/viewfs"
	"github.com/howdah/howdah/runtime/storage"
)

// withdrawTime bounds the undoing of a submission that failed or was interrupted.
const withdrawTime = 20 * time.Second

// An Executor runs each stage as a job on the cluster that its settings describe.
type Executor struct {
	FS *storage.Storage
	// Binary gives the job's plugin for the nodes, or "" for the identity job.
	Binary func(ctx context.Context, platform gobuild.Platform) (string, error)
}

// Sizing implements [eval.Executor]. A container takes as long to start as a map does to combine half a block.
func (Executor) Sizing(formats.Settings) (eval.Sizing, error) {
	return eval.Sizing{Workers: 8, CombinedBlocks: 1, NearBlocks: 8}, nil
}

// A submission is one job on its way to the cluster.
type submission struct {
	*session
	eval.Submission
	binary  func(ctx context.Context, platform gobuild.Platform) (string, error)
	staging *stagingArea
	id      ids.Job
	folders folders
	// traces is set once the job may have left any.
	traces *traces
}

// folders are where a job writes.
type folders struct{ staging, output string }

// Submit stages a job and returns once YARN has accepted it. After an error nothing of it is left.
func (e Executor) Submit(ctx context.Context, job eval.Submission) (eval.Execution, error) {
	job.Conf = job.Conf.Clone()
	startReducesInTime(job.Conf, len(job.Maps))
	settings := job.Conf.Settings()
	if err := cmp.Or(checkSupported(settings), adaptToMaster(job.Conf)); err != nil {
		return nil, err
	}
	cluster, err := NewCluster(e.FS, settings)
	if err != nil {
		return nil, err
	}
	s := &submission{Submission: job, binary: e.Binary}
	if s.staging, err = cluster.openStaging(ctx); err != nil {
		return nil, err
	}
	defer func() { _ = s.staging.hdfs.Close() }()
	// A silent group is failing over or wrongly named. Only a site that asks for it waits long to find out.
	if s.session, err = cluster.connect(len(cluster.rm.Addresses) > 1 && setting.RMPatience.IsSet(settings)); err != nil {
		return nil, err
	}
	defer s.close()

	reserved, err := s.rm.NewApplication(ctx)
	if err != nil {
		return nil, err
	}
	if err := sizeContainers(job.Conf, reserved.Largest); err != nil {
		return nil, err
	}
	s.id = reserved.ID
	s.folders = folders{staging: storage.Join(s.staging.path, s.id.String()), output: settings[setting.OutputDir.Key]}
	application, err := s.prepare(ctx)
	if err != nil {
		return nil, errors.Join(err, s.withdraw(ctx, false))
	}
	if err := s.start(ctx, application); err != nil {
		return nil, errors.Join(err, s.withdraw(ctx, true))
	}
	return &Job{cluster: cluster, id: s.id, own: s.traces}, nil
}

// prepare fills the job's staging folder.
func (s *submission) prepare(ctx context.Context) (yarnrpc.Application, error) {
	var none yarnrpc.Application
	application, err := describeApplication(s.Conf.Settings())
	if err != nil {
		return none, err
	}
	application.ID = s.id
	if application.Files, err = s.frameworkArchive(ctx); err != nil {
		return none, err
	}
	if err := s.setFolders(ctx); err != nil {
		return none, err
	}
	if s.traces, err = s.describeOutput(); err != nil {
		return none, err
	}
	if err := s.staging.hdfs.MkdirAllPerm(ctx, s.folders.staging, privateDir); err != nil {
		return none, err
	}
	if err := s.stageFiles(ctx); err != nil {
		return none, err
	}
	credentials, err := s.credentials(ctx, application.Files)
	if err != nil {
		return none, err
	}
	application.Tokens = credentials.Marshal()
	if application.RenewerSettings, err = renewerSettings(s.Conf.Settings()); err != nil {
		return none, err
	}
	// Tokens that were handed to us, as by Oozie, are still their owner's when the job ends.
	application.CancelTokens = application.CancelTokens && len(s.user.Credentials().Tokens) == 0

	var xml bytes.Buffer
	if err := s.Conf.WriteXML(&xml); err != nil {
		return none, err
	}
	info, err := s.staging.write(ctx, storage.Join(s.folders.staging, jobFile), &xml)
	application.Files = append(application.Files, localFile(jobFile, info))
	return application, err
}

// setFolders sets the paths on which the ApplicationMaster acts. It deletes one and commits to
// another, so it must read them just as we do.
func (s *submission) setFolders(ctx context.Context) error {
	output := s.folders.output
	if storage.IsLocal(output) {
		output = "file://" + output
	} else if s3.Has(output) {
		output = s.decoyOutput()
	} else if hdfs.Has(output) {
		if _, err := s.resolveForHadoop(ctx, output); err != nil {
			return err
		}
		if err := s.staging.hdfs.CheckWritable(ctx, output); err != nil {
			return err
		}
	}
	defaultFS, err := storage.Qualify("/", s.settings)
	if err != nil {
		return err
	}
	s.Conf.Set(setting.Maps.Key, strconv.Itoa(len(s.Maps)))
	s.Conf.SetLiteral(setting.JobUser.Key, s.staging.user)
	s.Conf.Unset("mapreduce.job.credentials.binary")
	for key, path := range map[string]string{
		setting.DefaultFS.Key: viewfs.ToHadoop(defaultFS, s.settings), setting.OutputDir.Key: output,
		setting.StagingDir.Key: storage.Dir(storage.Dir(s.staging.onDefaultFS)), setting.JobDir.Key: storage.Join(s.staging.onDefaultFS, s.id.String()),
	} {
		s.Conf.SetLiteral(key, path)
		if err := s.Conf.CheckLiteral(key); err != nil {
			return err
		}
	}
	return nil
}

// stageFiles uploads the splits, the side files and both binaries.
func (s *submission) stageFiles(ctx context.Context) error {
	platform, err := gobuild.NodePlatform(s.settings)
	read := setting.NewReader(s.settings)
	maxHosts := setting.MaxSplitHosts.From(read)
	if err := cmp.Or(err, read.Err()); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	group.Go(func() error {
		pruneNotes(ctx, s.fs, s.staging.path)
		return s.traces.setUp(ctx)
	})
	var host, plugin yarnrpc.LocalFile
	group.Go(func() error {
		path, err := gobuild.Host(ctx, setting.HostBinary.Get(s.settings), platform)
		if err != nil {
			return err
		}
		info, err := s.staging.cacheBinary(ctx, path, "howdah")
		host = localFile(container.HostLink, info)
		return err
	})
	group.Go(func() error {
		path, err := s.binary(ctx, platform)
		if err != nil || path == "" {
			return err
		}
		if err := gobuild.CheckJob(path, platform, true); err != nil {
			return err
		}
		info, err := s.staging.cacheBinary(ctx, path, "job")
		plugin = localFile(container.JobLink, info)
		return err
	})
	splits, metaInfo, _ := jobsplit.Encode(s.Maps, int(maxHosts))
	for name, content := range map[string][]byte{"job.split": splits, "job.splitmetainfo": metaInfo} {
		group.Go(func() error {
			_, err := s.staging.write(ctx, storage.Join(s.folders.staging, name), bytes.NewReader(content))
			return err
		})
	}
	files, names := make([]yarnrpc.LocalFile, len(s.Files)), make([]string, len(s.Files))
	for i, file := range s.Files {
		group.Go(func() error {
			if target, err := s.resolveForHadoop(ctx, file.Path); err == nil && storage.Base(target) == storage.Base(file.Path) {
				file.Path = target // Otherwise it is copied.
			}
			info, err := s.staging.stageSideFile(ctx, s.fs, file, storage.Join(s.folders.staging, "side-"+strconv.Itoa(i)))
			files[i], names[i] = localFile(container.SideFileLink(i), info), file.Name
			files[i].Archive = file.Archive
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	files = append(files, host)
	if plugin.URL != nil {
		files = append(files, plugin)
	}
	setDistributedCache(s.Conf, files)
	s.Conf.Set(setting.SideNames.Key, container.JoinNames(names))
	return nil
}

// start returns once the ResourceManager has stored the application and a queue has taken it.
func (s *submission) start(ctx context.Context, application yarnrpc.Application) error {
	refused := func(reason string) error {
		return fmt.Errorf("the ResourceManager refused the job: %s", explain(reason, setting.MasterMB.Key))
	}
	known := false
	return ipc.Poll(ctx, func() (bool, error) {
		if !known {
			err := s.rm.Submit(ctx, application)
			if remote, ok := errors.AsType[*ipc.RemoteError](err); ok && !errors.Is(err, ipc.ErrUnavailable) {
				return false, refused(remote.Error())
			} else if err != nil {
				return false, err
			}
		}
		report, err := s.rm.Report(ctx, s.id)
		known = !ipc.IsClass(err, "ApplicationNotFoundException")
		switch {
		case !known: // A failover came before the application was stored.
			return false, nil
		case report.State == yarnrpc.Failed || report.State == yarnrpc.Killed:
			return false, refused(report.Diagnostics)
		}
		return report.State >= yarnrpc.Accepted, err
	})
}

// withdraw undoes a submission, even if ctx has ended.
func (s *submission) withdraw(ctx context.Context, sent bool) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), withdrawTime)
	defer cancel()
	if sent {
		if _, err := s.rm.Kill(ctx, s.id, "Withdrawn by its submitter."); err != nil && !ipc.IsClass(err, "ApplicationNotFoundException") {
			return fmt.Errorf("%s may still start, and could not be killed: %w", s.id, err)
		}
	}
	if s.traces == nil {
		return nil
	}
	return s.traces.erase(ctx, false)
}

package yarn

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"net"
	"regexp"
	"slices"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/warn"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc"
	"github.com/howdah/howdah/runtime/internal/hadoop/security"
	"github.com/howdah/howdah/runtime/internal/hadoop/yarnrpc"
	"github.com/howdah/howdah/runtime/internal/schedule/yarn/container"
	"github.com/howdah/howdah/runtime/internal/store/hdfs"
	"github.com/howdah/howdah/runtime/internal/store/viewfs"
	"github.com/howdah/howdah/runtime/storage"
)

// credentials gathers the job's secrets, and a token for every file system that it touches.
func (s *submission) credentials(ctx context.Context, masterFiles []yarnrpc.LocalFile) (*security.Credentials, error) {
	secretSettings, err := takeSecrets(s.Conf)
	if err == nil {
		err = s.addBuckets(ctx, secretSettings)
	}
	if err != nil {
		return nil, err
	}
	credentials := &security.Credentials{Tokens: map[string]security.Token{}, Secrets: map[string]security.Secret{
		container.ShuffleSecret:  []byte(rand.Text()),
		container.SettingsSecret: container.EncodeSettings(secretSettings),
	}}
	if !s.user.Secure() {
		return credentials, nil
	}
	if setting.RMPrincipal.Get(s.settings) == "" {
		return nil, fmt.Errorf("%s is not set, so the job's tokens cannot name the ResourceManager as their renewer", setting.RMPrincipal)
	}
	authorities, err := s.fileSystems(ctx, masterFiles)
	if err != nil {
		return nil, err
	}
	for _, authority := range authorities {
		if err := s.addToken(ctx, credentials, authority); err != nil {
			return nil, err
		}
	}
	// NodeManagers store the logs with the job's tokens. As in Hadoop, the job can do without that.
	if authority := s.logFileSystem(ctx); authority != "" && !slices.Contains(authorities, authority) {
		if err := s.addToken(ctx, credentials, authority); err != nil {
			warn.Printf(ctx, "the job's logs may not be aggregated in %s: %v", setting.LogDir.Key, err)
		}
	}
	return credentials, nil
}

func (s *submission) addToken(ctx context.Context, credentials *security.Credentials, authority string) error {
	renewer := security.ExpandPrincipal(setting.RMPrincipal.Get(s.settings), s.Cluster.rm.Addresses[0])
	host, _, _ := net.SplitHostPort(ipc.WithPort(authority, "0"))
	if slices.Contains(setting.UnrenewedServers.Items(s.settings), host) {
		renewer = ""
	}
	token, err := s.staging.hdfs.DelegationToken(ctx, hdfs.Scheme+authority+"/", renewer)
	if err != nil || token == nil {
		return err
	}
	credentials.Tokens[token.Service] = *token
	// A job that keeps out of the zones needs no KMS.
	if err := s.staging.hdfs.AddKeyToken(ctx, hdfs.Scheme+authority+"/", renewer, credentials); err != nil {
		warn.Printf(ctx, "the job's tasks will fail to %v", err)
	}
	return nil
}

// touched returns real paths that cover all that the job reads or writes. fs.defaultFS is always among
// them, for the job's own code may use any path without a scheme. Of a view, that is the user's home.
func (s *submission) touched(ctx context.Context) ([]string, error) {
	paths := []string{s.folders.staging, s.folders.output}
	for _, m := range s.Maps {
		for _, split := range m.Splits {
			paths = append(paths, split.Path)
		}
	}
	for _, file := range s.Files {
		paths = append(paths, file.Path)
	}
	for _, server := range setting.TokenServers.Items(s.settings) {
		path, err := storage.Qualify(server, s.settings)
		if err != nil {
			return nil, fmt.Errorf("setting %s: %w", setting.TokenServers, err)
		}
		paths = append(paths, path)
	}
	mounts := viewfs.NewMounts(s.settings, s.fs)
	var touched []string
	for _, path := range slices.Compact(paths) {
		targets, err := mounts.Targets(ctx, path)
		if err != nil {
			return nil, err
		}
		touched = append(touched, targets...)
	}
	history := setting.HistoryHandoverDir.Or(setting.StagingDir.Get(s.settings) + "/history/done_intermediate").Get(s.settings)
	tables, _ := viewfs.CentralPath(s.settings) // The staging folder was found by it.
	touched = append(touched, s.realPath(ctx, "."), s.realPath(ctx, history), tables)
	slices.Sort(touched)
	return slices.DeleteFunc(slices.Compact(touched), func(path string) bool { return path == "" }), nil
}

// realPath returns where a path in a setting leads, or "" if nowhere.
func (c *Cluster) realPath(ctx context.Context, path string) string {
	path, err := storage.Qualify(path, c.settings)
	if err != nil {
		return ""
	}
	path, _ = viewfs.NewMounts(c.settings, c.fs).Resolve(ctx, path)
	return path
}

// fileSystems returns the authority of every HDFS that the job touches.
func (s *submission) fileSystems(ctx context.Context, masterFiles []yarnrpc.LocalFile) ([]string, error) {
	paths, err := s.touched(ctx)
	seen := map[string]bool{}
	for _, path := range paths {
		if hdfs.Has(path) {
			authority, _ := hdfs.Split(path)
			seen[authority] = true
		}
	}
	for _, file := range masterFiles {
		seen[file.URL.Host] = true
	}
	return slices.Sorted(maps.Keys(seen)), err
}

// logFileSystem returns the authority of the HDFS on which logs are aggregated, or "" if there is none.
func (c *Cluster) logFileSystem(ctx context.Context) string {
	aggregated, _ := setting.AggregatesLogs.Get(c.settings)
	dir := c.realPath(ctx, setting.LogDir.Get(c.settings))
	if !aggregated || !hdfs.Has(dir) {
		return ""
	}
	authority, _ := hdfs.Split(dir)
	return authority
}

// renewerSettings picks the settings that the job sends to the ResourceManager, which needs them to
// renew the token of a name service that only the job knows.
func renewerSettings(settings formats.Settings) (formats.Settings, error) {
	wanted := setting.RenewerSettings.Get(settings)
	if wanted == "" {
		return nil, nil
	}
	pattern, err := regexp.Compile("^(?:" + wanted + ")$")
	if err != nil {
		return nil, fmt.Errorf("setting %s: %w", setting.RenewerSettings, err)
	}
	picked := maps.Clone(settings)
	maps.DeleteFunc(picked, func(key, _ string) bool { return !pattern.MatchString(key) })
	return picked, nil
}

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
	"github.com/howdah/howdah/runtime/storage"
)

// credentials gathers the job's secrets, and a token for every file system that it touches.
func (s *submission) credentials(ctx context.Context, masterFiles []yarnrpc.LocalFile) (*security.Credentials, error) {
	secretSettings, err := takeSecrets(s.Conf)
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
	authorities, err := s.fileSystems(masterFiles)
	if err != nil {
		return nil, err
	}
	for _, authority := range authorities {
		if err := s.addToken(ctx, credentials, authority); err != nil {
			return nil, err
		}
	}
	// NodeManagers store the logs with the job's tokens. As in Hadoop, the job can do without that.
	if authority := logFileSystem(s.settings); authority != "" && !slices.Contains(authorities, authority) {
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
	if err == nil && token != nil {
		credentials.Tokens[token.Service] = *token
	}
	return err
}

// fileSystems returns the authority of every HDFS that the job touches. The default one is always
// among them, for the ApplicationMaster and the job's own code may use any path without a scheme.
func (s *submission) fileSystems(masterFiles []yarnrpc.LocalFile) ([]string, error) {
	seen := map[string]bool{}
	add := func(path string) {
		if hdfs.Has(path) {
			authority, _ := hdfs.Split(path)
			seen[authority] = true
		}
	}
	add(s.folders.staging)
	add(s.folders.output)
	for _, m := range s.Maps {
		for _, split := range m.Splits {
			add(split.Path)
		}
	}
	for _, file := range s.Files {
		add(file.Path)
	}
	for _, file := range masterFiles {
		seen[file.URL.Host] = true
	}
	for _, server := range append(setting.TokenServers.Items(s.settings), "/") {
		path, err := storage.Qualify(server, s.settings)
		if err != nil {
			return nil, fmt.Errorf("setting %s: %w", setting.TokenServers, err)
		}
		add(path)
	}
	return slices.Sorted(maps.Keys(seen)), nil
}

// logFileSystem returns the authority of the HDFS on which logs are aggregated, or "" if there is none.
func logFileSystem(settings formats.Settings) string {
	aggregated, _ := setting.AggregatesLogs.Get(settings)
	dir, err := storage.Qualify(setting.LogDir.Get(settings), settings)
	if !aggregated || err != nil || !hdfs.Has(dir) {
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

package hdfs

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/data/aesctr"
	"github.com/howdah/howdah/runtime/internal/hadoop/hdfsrpc"
	"github.com/howdah/howdah/runtime/internal/hadoop/kms"
	"github.com/howdah/howdah/runtime/internal/hadoop/pb"
	"github.com/howdah/howdah/runtime/internal/hadoop/security"
)

var errNoKMS = fmt.Errorf("neither the NameNode nor %s names a KMS", setting.KeyProvider)

// providerSecret is the name under which a job's credentials say which KMS serves a file system.
func providerSecret(path string) string {
	authority, _ := Split(path)
	return "dfs-kms-" + Scheme + authority
}

// keyProvider looks where Java does: in the credentials, at the NameNode, and in the settings.
func (nn *namenode) keyProvider(ctx context.Context, path string) (string, error) {
	if provider := nn.identity.Credentials().Secrets[providerSecret(path)]; len(provider) > 0 {
		return string(provider), nil
	}
	defaults, err := nn.serverDefaults(ctx)
	if err != nil {
		return "", err
	}
	ignored, err := setting.IgnoreNameNodesProvider.Get(nn.settings)
	if provider := strings.TrimSpace(defaults.KeyProvider); err != nil || provider != "" && !ignored {
		return provider, err
	}
	if !setting.KeyProvider.IsSet(nn.settings) {
		return "", errNoKMS
	}
	return setting.KeyProvider.Get(nn.settings), nil
}

// keyServer returns the client of the KMS that serves a path.
func (nn *namenode) keyServer(ctx context.Context, path string) (*kms.Client, error) {
	if known := nn.kms.Load(); known != nil {
		return known, nil
	}
	provider, err := nn.keyProvider(ctx, path)
	if err != nil {
		return nil, err
	}
	client, err := kms.New(provider, nn.identity, nn.settings)
	if err != nil {
		return nil, err
	}
	if nn.kms.CompareAndSwap(nil, client) {
		context.AfterFunc(nn.closed, client.Close)
	}
	return nn.kms.Load(), nil
}

// cipherOf takes the Encryption that the NameNode gave for the file at path.
func (nn *namenode) cipherOf(ctx context.Context, path string, encryption []byte) (aesctr.Cipher, error) {
	var file hdfsrpc.FileEncryption
	if err := pb.Unmarshal(encryption, &file); err != nil {
		return aesctr.Cipher{}, err
	}
	if file.Suite != hdfsrpc.SuiteAESCTR || file.Version != hdfsrpc.VersionZones {
		return aesctr.Cipher{}, fmt.Errorf("it is encrypted under the key %q with another cipher than AES/CTR/NoPadding: %w", file.KeyName, errors.ErrUnsupported)
	}
	server, err := nn.keyServer(ctx, path)
	if err != nil {
		return aesctr.Cipher{}, fmt.Errorf("it is encrypted under the key %q: %w", file.KeyName, err)
	}
	key, err := server.Unseal(ctx, kms.SealedKey{Name: file.KeyName, Version: file.KeyVersion, IV: file.IV, Material: file.SealedKey})
	if err != nil {
		return aesctr.Cipher{}, err
	}
	return aesctr.New(key, file.IV)
}

// AddKeyToken gives a job's credentials a token, which renewer may renew, for the KMS of the file
// system that holds path. It does nothing if there is no KMS, or if they have its token.
func (f *FileSystem) AddKeyToken(ctx context.Context, path, renewer string, credentials *security.Credentials) error {
	return f.do("reach the encryption zones of", path, func(nn *namenode, _ string) error {
		server, err := nn.keyServer(ctx, path)
		if errors.Is(err, errNoKMS) || errors.Is(err, kms.ErrNotKMS) {
			return nil
		} else if err != nil {
			return err
		}
		// NodeManagers lack the job's settings, and must yet find this KMS and no other.
		credentials.Secrets[providerSecret(path)] = security.Secret(server.String())
		if _, held := credentials.Tokens[server.String()]; held {
			return nil
		}
		token, err := server.DelegationToken(ctx, renewer)
		if err == nil {
			credentials.Tokens[server.String()] = token
		}
		return err
	})
}

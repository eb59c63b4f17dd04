package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/minio/minio-go/v7/pkg/credentials"
	"gopkg.in/ini.v1"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
)

// A profile is the user's section of Amazon's config and credentials files.
type profile struct {
	name   string
	values map[string]string
	// err matters only if keys are looked for here.
	err error
}

func readProfile() profile {
	p := profile{name: cmp.Or(os.Getenv("AWS_PROFILE"), "default"), values: map[string]string{}}
	for _, source := range [][2]string{{"AWS_CONFIG_FILE", "config"}, {"AWS_SHARED_CREDENTIALS_FILE", "credentials"}} {
		path := os.Getenv(source[0])
		if home, err := os.UserHomeDir(); path == "" && err == nil {
			path = filepath.Join(home, ".aws", source[1])
		}
		file, err := ini.LoadSources(ini.LoadOptions{Loose: true, AllowNestedValues: true}, path)
		if err != nil { // It quotes the line, which may hold a key.
			p.err = fmt.Errorf("%s cannot be read as a file of profiles", path)
			continue
		}
		for _, name := range []string{p.name, "profile " + p.name} {
			maps.Copy(p.values, file.Section(name).KeysHash())
		}
	}
	return p
}

// A keySource is a place where keys may be. Its text completes "keys from".
type keySource string

const (
	fromSettings    keySource = "the fs.s3a settings"
	fromEnvironment keySource = "the environment"
	fromProfile     keySource = "the AWS profile"
	fromRole        keySource = "the machine's role"
	fromNowhere     keySource = "nowhere: requests are anonymous"
)

var (
	usualSources = []keySource{fromSettings, fromEnvironment, fromProfile, fromRole}
	// providerClasses goes by how the names of Hadoop's and Amazon's classes start, in both of Amazon's libraries.
	providerClasses = map[string][]keySource{
		"SimpleAWS": {fromSettings}, "TemporaryAWS": {fromSettings}, "EnvironmentVariable": {fromEnvironment}, "Profile": {fromProfile},
		"IAMInstance": {fromRole}, "InstanceProfile": {fromRole}, "Container": {fromRole}, "EC2Container": {fromRole},
		"WebIdentityToken": {fromRole}, "Anonymous": {fromNowhere}, "Default": usualSources[1:],
	}
)

// keySources passes over the Java classes that it does not know, as long as it knows one.
func keySources(settings formats.Settings) (sources []keySource, err error) {
	if !setting.S3Providers.IsSet(settings) {
		return usualSources, nil
	}
	for _, class := range setting.S3Providers.Items(settings) {
		for start, known := range providerClasses {
			if strings.HasPrefix(class[strings.LastIndex(class, ".")+1:], start) {
				sources = append(sources, known...)
			}
		}
	}
	if len(sources) == 0 {
		return nil, setting.S3Providers.Refuse(settings, "a provider that needs no Java, such as SimpleAWSCredentialsProvider or EnvironmentVariableCredentialsProvider")
	}
	return sources, nil
}

// findKeys takes the first source that has any. One that has faulty keys is an error, lest the job act as somebody else.
func (c *config) findKeys(ctx context.Context) (*credentials.Credentials, keySource, error) {
	sources, err := keySources(c.settings)
	if err != nil {
		return nil, "", err
	}
	var lookedAt []string
	for _, source := range sources {
		keys, err := c.keysFrom(source)
		if err != nil {
			return nil, "", err
		}
		place := string(source)
		if keys != nil {
			value, err := keys.GetWithContext(&credentials.CredContext{Context: ctx})
			if err == nil && (value.AccessKeyID != "" || source == fromNowhere) {
				return keys, source, nil
			} else if err != nil && source != fromRole {
				return nil, "", fmt.Errorf("getting keys from %s: %w", source, err)
			} else if err != nil {
				place += " (" + err.Error() + ")"
			}
		}
		lookedAt = append(lookedAt, place)
	}
	return nil, "", fmt.Errorf("no keys were found in %s: set %s and %s, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE",
		strings.Join(slices.Compact(lookedAt), ", "), setting.S3AccessKey, setting.S3SecretKey)
}

// keysFrom returns nil if the source has none.
func (c *config) keysFrom(source keySource) (*credentials.Credentials, error) {
	switch source {
	case fromSettings:
		id, secret := setting.S3AccessKey.Get(c.settings), setting.S3SecretKey.Get(c.settings)
		if (id == "") != (secret == "") {
			return nil, fmt.Errorf("only one of %s and %s is set: set both", setting.S3AccessKey, setting.S3SecretKey)
		}
		return credentials.NewStaticV4(id, secret, setting.S3SessionToken.Get(c.settings)), nil
	case fromEnvironment:
		if (os.Getenv("AWS_ACCESS_KEY_ID") == "") != (os.Getenv("AWS_SECRET_ACCESS_KEY") == "") {
			return nil, errors.New("only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set: set both")
		}
		return credentials.NewEnvAWS(), nil
	case fromProfile:
		return c.profile.keys()
	case fromRole:
		return roleKeys(), nil
	}
	return credentials.NewStaticV4("", "", ""), nil
}

func (p profile) keys() (*credentials.Credentials, error) {
	switch {
	case p.err != nil:
		return nil, p.err
	case p.values["role_arn"] != "":
		return nil, fmt.Errorf("the AWS profile %q assumes a role, which Howdah cannot do: export the keys that `aws configure export-credentials --format env` prints", p.name)
	case len(p.values) > 0:
		return credentials.NewFileAWSCredentials("", p.name), nil
	case p.name != "default":
		return nil, fmt.Errorf("AWS_PROFILE is %q, and there is no such profile", p.name)
	}
	return nil, nil
}

// metadataTimeout is short because most machines have no such service, and say nothing.
const metadataTimeout = 2 * time.Second

// roleKeys asks for those of a container, a web identity or an EC2 instance, and again when they expire.
func roleKeys() *credentials.Credentials {
	if cmp.Or(os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE"), os.Getenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"), os.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI")) != "" {
		return credentials.New(&credentials.IAM{Client: &http.Client{Timeout: time.Minute}})
	}
	if strings.EqualFold(os.Getenv("AWS_EC2_METADATA_DISABLED"), "true") {
		return nil
	}
	direct := &http.Client{Timeout: metadataTimeout, Transport: &http.Transport{DisableKeepAlives: true}}
	return credentials.New(&credentials.IAM{Client: direct, Endpoint: os.Getenv("AWS_EC2_METADATA_SERVICE_ENDPOINT")})
}

// TaskSettings returns the settings with which another machine reaches the bucket of a path as this
// one does, without this one's environment and profile. Some are secret. A role's keys are left out:
// they expire, and each node has its own.
func (f *FileSystem) TaskSettings(ctx context.Context, path string) (formats.Settings, error) {
	b, _, err := f.locate(ctx, path)
	if err != nil {
		return nil, failure("open", path, err)
	}
	settings := formats.Settings{bucketKey(b.name, setting.S3Endpoint.Key): b.endpoint.String()}
	if b.region != "" {
		settings[bucketKey(b.name, setting.S3Region.Key)] = b.region
	}
	if b.keySource != fromEnvironment && b.keySource != fromProfile {
		return settings, nil
	}
	keys, err := b.client.GetCreds()
	for key, value := range map[setting.Text]string{
		setting.S3AccessKey: keys.AccessKeyID, setting.S3SecretKey: keys.SecretAccessKey, setting.S3SessionToken: keys.SessionToken,
		setting.S3Providers: "SimpleAWSCredentialsProvider",
	} {
		settings[bucketKey(b.name, key.Key)] = value
	}
	return settings, failure("open", path, err)
}

package container

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"strconv"
	"strings"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/conf"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/engine/task"
	"github.com/howdah/howdah/runtime/internal/hadoop/security"
)

// An environment is what the NodeManager has laid out for a container.
type environment struct {
	dir, container string
	appAttempt     int
	// localDirs are the application's folders on the node's disks. They outlive the container.
	localDirs     []string
	site          nodeSite
	settings      formats.Settings
	jobToken      *security.Token
	shuffleSecret []byte
}

var containerPattern = regexp.MustCompile(`^container_(?:e\d+_)?\d+_\d+_(\d{1,9})_\d+$`)

func loadEnvironment() (env environment, err error) {
	if env.dir, err = os.Getwd(); err != nil {
		return env, err
	}
	env.container = os.Getenv("CONTAINER_ID")
	for dir := range strings.FieldsFuncSeq(os.Getenv("LOCAL_DIRS"), func(r rune) bool { return r == ',' }) {
		env.localDirs = append(env.localDirs, filepath.Clean(dir))
	}
	match := containerPattern.FindStringSubmatch(env.container)
	if match == nil || len(env.localDirs) == 0 {
		return env, errors.New("this is not a YARN container: CONTAINER_ID or LOCAL_DIRS is missing")
	}
	env.appAttempt, _ = strconv.Atoi(match[1])

	credentials, err := security.ReadCredentials(os.Getenv("HADOOP_TOKEN_FILE_LOCATION"))
	if err != nil {
		return env, err
	}
	token, ok := credentials.Tokens["JobToken"]
	if !ok {
		return env, errors.New("the container's token file has no job token")
	}
	env.jobToken, env.shuffleSecret = &token, credentials.Secrets[ShuffleSecret]
	env.site = loadNodeSite(os.Getenv("CLASSPATH"), os.Stderr)
	env.settings, err = loadSettings(env.site, env.path("job.xml"), credentials.Secrets[SettingsSecret])
	return env, err
}

func (e environment) path(name string) string { return filepath.Join(e.dir, name) }

func loadSettings(site nodeSite, jobFile string, packedSecrets []byte) (formats.Settings, error) {
	c := conf.New()
	if err := c.AddFile(jobFile); err != nil {
		return nil, err
	}
	secrets, err := decodeSettings(packedSecrets)
	if err != nil {
		return nil, fmt.Errorf("the job's secret settings: %w", err)
	}
	for key, value := range secrets {
		c.SetLiteral(key, value)
	}
	if err := site.underlie(c); err != nil {
		return nil, err
	}
	settings := c.Settings()
	// Java needs the scheme on a local path, and a qualified path has none.
	settings[setting.OutputDir.Key] = strings.TrimPrefix(settings[setting.OutputDir.Key], "file://")
	return settings, nil
}

// enterWorkDir makes and enters a folder that holds the side files and nothing of Hadoop's.
func (e environment) enterWorkDir() (string, error) {
	dir := e.path("work")
	if err := os.Mkdir(dir, 0o700); err != nil {
		return "", err
	}
	for i, escaped := range setting.SideNames.Items(e.settings) {
		name, err := url.QueryUnescape(escaped)
		if err != nil || !filepath.IsLocal(name) {
			return "", task.Permanent(fmt.Errorf("a side file cannot be called %q", escaped))
		}
		if err := os.Symlink(e.path(SideFileLink(i)), filepath.Join(dir, name)); err != nil {
			return "", err
		}
	}
	return dir, cmp.Or(os.Setenv("TMPDIR", e.path("tmp")), os.Setenv("PWD", dir), os.Chdir(dir))
}

// makeSpillDirs makes a folder on each disk that works, inside one that the NodeManager deletes
// with the container. Their order is random, so that a node's tasks do not all start on one disk.
func (e environment) makeSpillDirs() (dirs []string, err error) {
	for _, i := range rand.Perm(len(e.localDirs)) {
		dir := filepath.Join(e.localDirs[i], e.container, "spills")
		if err = os.MkdirAll(dir, 0o700); err == nil {
			dirs = append(dirs, dir)
		}
	}
	if len(dirs) == 0 {
		return nil, err
	}
	return dirs, nil
}

// limitMemory shares the container between the garbage collectors of this process and of the
// job's, so that each works harder before the NodeManager would kill both.
func limitMemory(settings formats.Settings, isMap bool) error {
	const hostOverhead = 192 << 20
	containerMB, err := Size(isMap).Get(settings)
	if err != nil {
		return err
	}
	var buffers int64
	if isMap {
		buffers, err = setting.SortMB.Get(settings)
		buffers <<= 20
	} else {
		buffers, err = fetchMemory(settings)
	}
	if err != nil {
		return err
	}
	debug.SetMemoryLimit(max(buffers+hostOverhead, containerMB<<20/2))
	if os.Getenv("GOMEMLIMIT") != "" {
		return nil
	}
	return os.Setenv("GOMEMLIMIT", strconv.FormatInt(max(containerMB<<20-buffers-hostOverhead, containerMB<<20/4), 10))
}

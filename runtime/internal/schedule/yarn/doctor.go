package yarn

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/howdah/howdah/internal/config/conf"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/gobuild"
	"github.com/howdah/howdah/runtime/internal/engine/shuffle"
	"github.com/howdah/howdah/runtime/internal/hadoop/ids"
	"github.com/howdah/howdah/runtime/internal/hadoop/security"
	"github.com/howdah/howdah/runtime/internal/hadoop/yarnrpc"
	"github.com/howdah/howdah/runtime/internal/store"
	"github.com/howdah/howdah/runtime/storage"
)

const (
	checkTimeout, probeTimeout = 30 * time.Second, 5 * time.Second
	mostNodesProbed            = 10
)

// A Verdict is the outcome of one check.
type Verdict string

// After a Warning jobs can still run, but with some loss or risk. After a Fault they cannot.
const OK, Warning, Fault Verdict = "ok", "warning", "fault"

// A Finding is the result of one check.
type Finding struct {
	Subject string
	// Detail says what was found, or what is wrong and how to mend it.
	Detail  string
	Verdict Verdict
}

// A doubt is an error that need not stop jobs.
type doubt struct{ error }

// Diagnose checks, in turn, all that a job depends on. It passes over a check that an earlier fault
// has made pointless. All that it leaves behind is the user's staging area.
func Diagnose(ctx context.Context, fs *storage.Storage, c *conf.Configuration) iter.Seq[Finding] {
	return func(yield func(Finding) bool) {
		d := &doctor{fs: fs, conf: c.Clone()}
		defer d.close()
		d.conf.Unset(setting.RMPatience.Key) // A ResourceManager that is down is news at once.
		runChecks(ctx, yield, check{subject: "configuration", run: d.configuration, then: []check{
			{subject: "login", run: bounded(d.login), then: []check{
				{subject: "mount table", run: bounded(d.mountTable)},
				{subject: "HDFS", run: bounded(d.hdfs)},
				{subject: "ResourceManager", run: bounded(d.resourceManager), then: []check{
					{subject: "queue", run: bounded(d.queue)},
					{subject: "containers", run: bounded(d.containers)},
					{subject: "shuffle service", run: bounded(d.shuffle)},
				}},
				{subject: "history server", run: bounded(d.history)},
				{subject: "task host", run: d.host},
			}},
		}})
	}
}

// StagingArea returns the folder in which the user's jobs are staged. [Diagnose] makes it.
func (c *Cluster) StagingArea() (string, error) { return stagingPath(c.settings, c.user.ShortName()) }

// A check comes with those that a fault in it would make pointless.
type check struct {
	subject string
	run     func(context.Context) (detail string, err error)
	then    []check
}

// runChecks goes through the tree from its root, until ctx ends or yield has had enough.
func runChecks(ctx context.Context, yield func(Finding) bool, root check) {
	for pending := []check{root}; len(pending) > 0 && ctx.Err() == nil; {
		next := pending[0]
		pending = pending[1:]
		detail, err := next.run(ctx)
		finding := Finding{Subject: next.subject, Detail: detail, Verdict: OK}
		if err != nil {
			finding.Detail, finding.Verdict = err.Error(), Fault
		}
		if errors.As(err, new(doubt)) || errors.As(err, new(store.Doubt)) {
			finding.Verdict = Warning
		}
		if finding.Verdict != Fault {
			pending = slices.Concat(next.then, pending)
		}
		if ctx.Err() != nil || finding.Detail != "" && !yield(finding) {
			return
		}
	}
}

func bounded(check func(context.Context) (string, error)) func(context.Context) (string, error) {
	return func(ctx context.Context) (string, error) {
		ctx, cancel := context.WithTimeoutCause(ctx, checkTimeout, fmt.Errorf("no answer within %s", checkTimeout))
		defer cancel()
		return check(ctx)
	}
}

// A doctor holds what earlier checks have found for later ones.
type doctor struct {
	fs      *storage.Storage
	conf    *conf.Configuration
	session *session
	nodes   []yarnrpc.Node
}

func (d *doctor) close() {
	if d.session != nil {
		d.session.close()
	}
}

func (d *doctor) configuration(context.Context) (string, error) {
	settings := d.conf.Settings()
	_, serverErr := resourceManagerServer(settings)
	_, stagingErr := stagingPath(settings, "user")
	_, launchErr := describeApplication(settings)
	if err := cmp.Or(serverErr, stagingErr, launchErr, checkSupported(settings), adaptToMaster(d.conf)); err != nil {
		return "", err
	}
	warnings := append(security.Warnings(settings), slices.Sorted(maps.Values(setting.Ignored(settings)))...)
	if err := findUnexpanded(settings, setting.TaskAdminEnv, setting.TaskEnv, setting.MapEnv, setting.ReduceEnv); err != nil {
		warnings = append(warnings, "unless the nodes know better, no task can start: "+err.Error())
	}
	if name, _ := setting.Framework.Get(settings); name != "yarn" {
		warnings = append(warnings, fmt.Sprintf("%s is %s, so jobs go to the cluster only with --yarn", setting.Framework, cmp.Or(settings[setting.Framework.Key], name)))
	}
	if len(warnings) > 0 {
		return "", doubt{errors.New(strings.Join(warnings, "; "))}
	}
	return "jobs run on YARN, with files on " + setting.DefaultFS.Get(settings), nil
}

func (d *doctor) login(ctx context.Context) (string, error) {
	cluster, err := NewCluster(d.fs, d.conf.Settings())
	if err != nil {
		return "", err
	}
	expires, err := cluster.user.Check(ctx)
	if err != nil {
		return "", err
	}
	d.session, err = cluster.connect(false)
	if expires.IsZero() {
		return cluster.user.String(), err
	}
	return fmt.Sprintf("%s, until %s", cluster.user, expires.Local().Format(time.DateTime)), err
}

func (d *doctor) hdfs(ctx context.Context) (string, error) {
	staging, err := d.session.openStaging(ctx)
	if err != nil {
		return "", err
	}
	defer func() { _ = staging.hdfs.Close() }()
	name := "howdah-doctor-" + rand.Text()
	path := storage.Join(staging.path, name)
	defer func() { _ = staging.hdfs.RemoveAll(ctx, path) }()
	if _, err := staging.write(ctx, path, strings.NewReader(name)); err != nil {
		return "", fmt.Errorf("the NameNode answers, but a file cannot be written (are the DataNodes up, and reachable from here?): %w", err)
	}
	if content, err := store.ReadFile(ctx, staging.hdfs, path); err != nil || string(content) != name {
		return "", cmp.Or(err, fmt.Errorf("%s does not read back as it was written", path))
	}
	_, err = d.session.frameworkArchive(ctx)
	return "wrote and read a file in " + staging.path, err
}

func (d *doctor) resourceManager(ctx context.Context) (_ string, err error) {
	d.nodes, err = d.session.rm.Nodes(ctx)
	if err != nil {
		return "", err
	}
	if len(d.nodes) == 0 {
		return "", errors.New("it has no running NodeManager, so jobs would wait for ever: start one, or see why it is unhealthy with: yarn node -list -all")
	}
	var memory int64
	for _, node := range d.nodes {
		memory += node.Capacity.MemoryMB
	}
	return fmt.Sprintf("%s, running NodeManagers: %d, with %d MB", strings.Join(d.session.Cluster.rm.Addresses, ", "), len(d.nodes), memory), nil
}

func (d *doctor) queue(ctx context.Context) (string, error) {
	queue := setting.Queue.Get(d.session.settings)
	queues, err := d.session.rm.Queues(ctx)
	leaf := func(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }
	if err != nil || slices.ContainsFunc(queues, func(name string) bool { return leaf(name) == leaf(queue) }) {
		return queue, err
	}
	err = fmt.Errorf("there is no queue %q: set %s to one of %s", queue, setting.Queue, strings.Join(queues, ", "))
	if queue == "default" {
		return "", doubt{fmt.Errorf("%w, unless the scheduler places jobs by itself", err)}
	}
	return "", err
}

func (d *doctor) containers(ctx context.Context) (string, error) {
	reserved, err := d.session.rm.NewApplication(ctx)
	if err == nil {
		err = sizeContainers(d.conf, reserved.Largest)
	}
	if err != nil {
		return "", err
	}
	settings := d.conf.Settings()
	// The client's copy of the nodes' settings may be old, and stands only if a node will not tell.
	if web, err := d.session.newWebClient(probeTimeout, d.session.usesHTTPS(setting.NodeWebPolicy)); err == nil {
		for _, name := range virtualMemoryKeys {
			value, err := d.nodeSetting(ctx, web, d.nodes[0], setting.Text{Name: name})
			if err != nil {
				break
			}
			settings[name.Key] = cmp.Or(value, settings[name.Key])
		}
	}
	read := setting.NewReader(settings)
	mapMB, reduceMB, masterMB := setting.MapMB.From(read), setting.ReduceMB.From(read), setting.MasterMB.From(read)
	return fmt.Sprintf("%d MB for a map, %d for a reduce and %d for the ApplicationMaster, of at most %d",
		mapMB, reduceMB, masterMB, reserved.Largest.MemoryMB), cmp.Or(read.Err(), checkVirtualMemory(settings, reserved.Largest.MemoryMB))
}

func (d *doctor) shuffle(ctx context.Context) (string, error) {
	useTLS, _ := shuffle.WantsTLS(d.session.settings) // The configuration has been checked.
	web, err := d.session.newWebClient(probeTimeout, useTLS || d.session.usesHTTPS(setting.NodeWebPolicy))
	if err != nil {
		return "", doubt{err} // The nodes have their own trust store.
	}
	nodes := d.nodes[:min(len(d.nodes), mostNodesProbed)]
	var group errgroup.Group
	errs := make([]error, len(nodes))
	for i, node := range nodes {
		group.Go(func() error {
			errs[i] = d.probeShuffle(ctx, web, node, useTLS)
			if _, ok := errors.AsType[doubt](errs[i]); ok {
				return nil
			}
			return errs[i]
		})
	}
	return fmt.Sprintf("answers on each node that was asked (%d of %d)", len(nodes), len(d.nodes)), cmp.Or(group.Wait(), cmp.Or(errs...))
}

// nodeSetting returns the client's value along with the error, if the node does not show its own.
func (d *doctor) nodeSetting(ctx context.Context, web webClient, node yarnrpc.Node, key setting.Text) (string, error) {
	body, err := web.get(ctx, d.session.nodeSite(node.WebAddress), "/conf", "application/json", url.Values{"name": {key.Key}})
	if err != nil {
		return key.Get(d.session.settings), err
	}
	defer body.Close()
	var reply struct{ Property struct{ Value string } }
	err = json.NewDecoder(io.LimitReader(body, 1<<20)).Decode(&reply)
	return strings.TrimSpace(reply.Property.Value), err
}

// probeShuffle asks a node how it is set up, and then knocks at its shuffle port.
func (d *doctor) probeShuffle(ctx context.Context, web webClient, node yarnrpc.Node, useTLS bool) error {
	services, err := d.nodeSetting(ctx, web, node, setting.NodeServices)
	if !strings.Contains(services, "mapreduce_shuffle") {
		missing := fmt.Errorf("the NodeManager at %s has none: add mapreduce_shuffle to %s, and restart it", node.WebAddress, setting.NodeServices)
		if err == nil || errors.Is(err, errWebNotFound) {
			return missing
		}
		return doubt{fmt.Errorf("cannot tell whether %s has mapreduce_shuffle on the nodes: %w", setting.NodeServices, err)}
	}
	port, _ := d.nodeSetting(ctx, web, node, setting.ShufflePort)
	site := url.URL{Scheme: "http", Host: net.JoinHostPort(node.Host, cmp.Or(port, setting.ShufflePort.Default)), Path: "/mapOutput"}
	if useTLS {
		site.Scheme = "https"
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, site.String(), nil)
	if err != nil {
		return err
	}
	response, err := web.Do(request)
	if err != nil {
		return doubt{fmt.Errorf("no answer at %s (%s, %s), though only the nodes need to reach it: %w", site.Host, setting.ShufflePort, setting.ShuffleTLS, errors.Unwrap(err))}
	}
	_ = response.Body.Close()
	if response.Header.Get("name") != "mapreduce" {
		return fmt.Errorf("what answers at %s (%s) is not Hadoop's shuffle service", site.Host, setting.ShufflePort)
	}
	return nil
}

func (d *doctor) history(ctx context.Context) (string, error) {
	server := historyServer(d.session.settings)
	client, err := d.session.open(server)
	if err == nil {
		_, err = yarnrpc.Job{Caller: client, ID: ids.Job{Cluster: "0"}}.Report(ctx)
	}
	if err != nil {
		return "", doubt{fmt.Errorf("jobs can run, but their counters and logs cannot be had once they have ended: %w", err)}
	}
	return server.Addresses[0], nil
}

func (d *doctor) host(ctx context.Context) (string, error) {
	platform, err := gobuild.NodePlatform(d.session.settings)
	if err != nil {
		return "", err
	}
	path, err := gobuild.Host(ctx, setting.HostBinary.Get(d.session.settings), platform)
	return fmt.Sprintf("%s, for nodes that run %s (%s)", path, platform, setting.ClusterPlatform), err
}

// Package yarntest runs a ResourceManager, ApplicationMasters, a history server and a NodeManager's
// web pages in the test's process. They speak Hadoop's wire on loopback, without security, and inject
// faults. No task runs: the test says what becomes of each application. They show no compatibility.
package yarntest

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/runtime/internal/hadoop/ids"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc/ipctest"
	"github.com/howdah/howdah/runtime/internal/hadoop/pb"
	"github.com/howdah/howdah/runtime/internal/hadoop/yarnrpc"
)

const host = "127.0.0.1"

// A Cluster has one node of 8 GiB, and the queues "default" and "nightly".
type Cluster struct {
	RM, History *ipctest.Service
	// Submitted yields each application that a queue has taken.
	Submitted chan *App

	t       testing.TB
	webPort int

	mu           sync.Mutex
	reserved     int
	apps         []*App
	logs         map[string]string // By container and file.
	nodeSettings formats.Settings
}

// Start starts a cluster that lasts as long as the test.
func Start(t testing.TB) *Cluster {
	c := &Cluster{t: t, Submitted: make(chan *App, 1000), logs: map[string]string{}}
	web := httptest.NewServer(c.nodePages())
	t.Cleanup(web.Close)
	c.webPort = web.Listener.Addr().(*net.TCPAddr).Port
	c.SetOnNode("yarn.nodemanager.aux-services", "mapreduce_shuffle")
	c.RM, c.History = ipctest.NewService(t, &c.mu), ipctest.NewService(t, &c.mu)
	c.serveResourceManager()
	serveJobs(c.History, func(id ids.Job) *App {
		if app := c.find(id); app != nil && app.job.State > yarnrpc.JobRunning {
			return app
		}
		return nil
	})
	return c
}

// Settings returns a client's settings, with which it looks at a job often.
func (c *Cluster) Settings() formats.Settings {
	return formats.Settings{
		"mapreduce.framework.name": "yarn", "yarn.resourcemanager.address": c.RM.Address,
		"mapreduce.jobhistory.address": c.History.Address, "mapreduce.jobhistory.webapp.address": c.webAddress(),
		"mapreduce.client.progressmonitor.pollinterval": "2", "yarn.resourcemanager.webapp.address": c.webAddress(),
	}
}

func (c *Cluster) webAddress() string { return net.JoinHostPort(host, strconv.Itoa(c.webPort)) }

// SetOnNode changes a setting that the NodeManager shows.
func (c *Cluster) SetOnNode(key, value string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.nodeSettings == nil {
		c.nodeSettings = formats.Settings{"mapreduce.shuffle.port": strconv.Itoa(c.webPort)}
	}
	c.nodeSettings[key] = value
}

func (c *Cluster) nodePages() http.Handler {
	pages := http.NewServeMux()
	pages.HandleFunc("/conf", func(w http.ResponseWriter, r *http.Request) {
		c.mu.Lock()
		defer c.mu.Unlock()
		fmt.Fprintf(w, `{"property":{"value":%q}}`, c.nodeSettings[r.FormValue("name")])
	})
	pages.HandleFunc("/mapOutput", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("name", "mapreduce")
		w.WriteHeader(http.StatusBadRequest)
	})
	pages.HandleFunc("/ws/v1/node/containers/{container}/logs/{file}", func(w http.ResponseWriter, r *http.Request) {
		c.mu.Lock()
		defer c.mu.Unlock()
		log, ok := c.logs[r.PathValue("container")+"/"+r.PathValue("file")]
		if !ok {
			http.NotFound(w, r)
			return
		}
		fmt.Fprintf(w, "LogType:%s\nLogLength:%d\nLogContents:\n%s\nEnd of LogType\n", r.PathValue("file"), len(log), log)
	})
	pages.HandleFunc("/ws/v1/cluster/apps/{application}/appattempts", func(w http.ResponseWriter, r *http.Request) {
		c.mu.Lock()
		defer c.mu.Unlock()
		var masters []string
		for _, app := range c.apps {
			for i, master := range app.job.Masters {
				if yarnrpc.ApplicationName(app.ID) == r.PathValue("application") {
					masters = append(masters, fmt.Sprintf(`{"id":%d,"containerId":%q,"nodeHttpAddress":%q}`, i+1, master.ContainerID, c.webAddress()))
				}
			}
		}
		fmt.Fprintf(w, `{"appAttempts":{"appAttempt":[%s]}}`, strings.Join(masters, ","))
	})
	return pages
}

// Add accepts an application as if another client had submitted it.
func (c *Cluster) Add(user, name string) *App {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.accept(user, yarnrpc.Submission{ID: c.reserve(), Name: name, Queue: "default"})
}

func (c *Cluster) reserve() ids.Job {
	c.reserved++
	return ids.Job{Cluster: "1700000000000", Number: c.reserved}
}

var queues = []pb.Only[string]{{Value: "default"}, {Value: "nightly"}}

func (c *Cluster) accept(user string, s yarnrpc.Submission) *App {
	app := &App{Submission: s, cluster: c}
	app.report = yarnrpc.Report{ID: s.ID, User: user, Name: s.Name, Queue: s.Queue, State: yarnrpc.Accepted, Start: time.Now(), TrackingURL: "N/A"}
	app.job = yarnrpc.JobReport{User: user, Name: s.Name, Start: app.report.Start}
	c.apps = append(c.apps, app)
	return app
}

func (c *Cluster) find(id ids.Job) *App {
	if i := slices.IndexFunc(c.apps, func(app *App) bool { return app.ID == id }); i >= 0 {
		return c.apps[i]
	}
	return nil
}

// remembered finds an application that the ResourceManager knows.
func (c *Cluster) remembered(id ids.Job) (*App, error) {
	if app := c.find(id); app != nil && !app.forgotten {
		return app, nil
	}
	return nil, ipctest.Throw("org.apache.hadoop.yarn.exceptions.ApplicationNotFoundException", "Application with id '%s' doesn't exist in RM.", yarnrpc.ApplicationName(id))
}

func (c *Cluster) serveResourceManager() {
	capacity := yarnrpc.Resource{MemoryMB: 8192, Cores: 4}
	ipctest.Handle(c.RM, yarnrpc.GetNewApplication, func(ipctest.Call, pb.Empty) (yarnrpc.NewApplication, error) {
		return yarnrpc.NewApplication{ID: c.reserve(), Largest: capacity}, nil
	})
	ipctest.Handle(c.RM, yarnrpc.SubmitApplication, func(call ipctest.Call, s pb.Only[yarnrpc.Submission]) (pb.Empty, error) {
		if c.find(s.Value.ID) != nil {
			return pb.Empty{}, nil
		}
		if app := c.accept(call.User, s.Value); slices.Contains(queues, pb.Wrap(app.Queue)) {
			c.Submitted <- app
		} else {
			app.end(yarnrpc.Failed, "Application submitted by user "+call.User+" to unknown queue: "+app.Queue)
		}
		return pb.Empty{}, nil
	})
	ipctest.Handle(c.RM, yarnrpc.GetApplicationReport, func(_ ipctest.Call, id pb.Only[ids.Job]) (reply pb.Only[yarnrpc.Report], _ error) {
		app, err := c.remembered(id.Value)
		if err != nil {
			return reply, err
		}
		return pb.Wrap(app.report), nil
	})
	ipctest.Handle(c.RM, yarnrpc.KillApplication, func(_ ipctest.Call, r yarnrpc.KillRequest) (pb.Only[bool], error) {
		app, err := c.remembered(r.ID)
		if err == nil && app.report.State <= yarnrpc.Running {
			app.end(yarnrpc.Killed, r.Reason)
		}
		return pb.Wrap(true), err
	})
	ipctest.Handle(c.RM, yarnrpc.GetApplications, func(_ ipctest.Call, r yarnrpc.ListRequest) (reply pb.Only[[]yarnrpc.Report], _ error) {
		for _, app := range slices.Backward(c.apps) { // YARN promises no order.
			if !app.forgotten && (len(r.States) == 0 || slices.Contains(r.States, app.report.State)) {
				reply.Value = append(reply.Value, app.report)
			}
		}
		return reply, nil
	})
	ipctest.Handle(c.RM, yarnrpc.GetClusterNodes, func(ipctest.Call, pb.Only[int]) (pb.Only[[]yarnrpc.Node], error) {
		return pb.Wrap([]yarnrpc.Node{{NodeID: yarnrpc.NodeID{Host: host}, WebAddress: c.webAddress(), Capacity: capacity}}), nil
	})
	ipctest.Handle(c.RM, yarnrpc.GetQueues, func(ipctest.Call, pb.Empty) (pb.Only[[]pb.Only[string]], error) { return pb.Wrap(queues), nil })
}

package yarn

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strconv"
	"strings"

	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/warn"
	"github.com/howdah/howdah/runtime/internal/hadoop/yarnrpc"
)

func masterLogSource(number int, container yarnrpc.Container) logSource {
	return logSource{title: "ApplicationMaster " + strconv.Itoa(number), container: container, files: []string{launchLog, "stdout", "stderr", "syslog"}}
}

// writeSilentMasters is for a job whose ApplicationMasters neither answer nor have left a history. If
// none has seen the job to its end, what YARN says of them is answer enough, should their logs be lost.
func (w *watcher) writeSilentMasters(ctx context.Context, web webClient, out io.Writer) error {
	diagnostics := strings.TrimSpace(w.report.Diagnostics)
	if diagnostics != "" {
		lines := append([]string{diagnostics}, remediesFor(diagnostics, setting.MasterMB.Key)...)
		fmt.Fprintf(out, "==> %s diagnostics <==\n%s\n\n", yarnrpc.ApplicationName(w.id), strings.Join(lines, "\n"))
	}
	sources, err := w.listMasters(ctx, web)
	if err != nil {
		err = fmt.Errorf("cannot find the ApplicationMasters of %s: %w; %s", w.id, err, w.logAdvice())
	} else if err = w.copyLogs(ctx, web, out, sources); len(sources) == 0 {
		warn.Printf(ctx, "no ApplicationMaster of %s has been given a container", w.id)
	}
	if err != nil && ctx.Err() == nil && diagnostics != "" && w.report.State != yarnrpc.Running && w.report.State != yarnrpc.Finished {
		warn.Printf(ctx, "%v", err)
		return nil
	}
	return err
}

// listMasters asks the ResourceManager's web service, since its RPC forgets a container that has ended.
func (w *watcher) listMasters(ctx context.Context, web webClient) (sources []logSource, err error) {
	var body io.ReadCloser
	for _, site := range w.resourceManagerSites() {
		var siteErr error
		if body, siteErr = web.get(ctx, site, "/ws/v1/cluster/apps/"+yarnrpc.ApplicationName(w.id)+"/appattempts", "application/json", url.Values{}); siteErr == nil {
			break
		}
		err = errors.Join(err, siteErr)
	}
	if body == nil {
		return nil, err
	}
	defer body.Close()
	var reply struct {
		AppAttempts struct {
			AppAttempt []struct {
				ID                           int
				ContainerID, NodeHTTPAddress string
			}
		}
	}
	err = json.NewDecoder(io.LimitReader(body, 16<<20)).Decode(&reply)
	for _, master := range reply.AppAttempts.AppAttempt {
		if master.ContainerID != "" {
			sources = append(sources, masterLogSource(master.ID, yarnrpc.Container{Name: master.ContainerID, WebAddress: master.NodeHTTPAddress}))
		}
	}
	return sources, err
}

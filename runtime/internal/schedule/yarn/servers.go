package yarn

import (
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc"
	"github.com/howdah/howdah/runtime/internal/hadoop/security"
	"github.com/howdah/howdah/runtime/internal/hadoop/yarnrpc"
)

var errNoCluster = errors.New("no cluster is configured: set HADOOP_CONF_DIR, or give --conf, to the folder that holds its core-site.xml and yarn-site.xml")

// resourceManagerServer says where the ResourceManager is, or where all of them are.
func resourceManagerServer(settings formats.Settings) (ipc.Server, error) {
	server := ipc.Server{
		Name: "the ResourceManager", Protocol: yarnrpc.ResourceManagerProtocol,
		TokenKind: security.RMTokenKind, PrincipalKey: setting.RMPrincipal.Key,
	}
	add := func(suffix string) bool {
		for _, key := range []string{setting.RMAddress.Key + suffix, setting.RMHost.Key + suffix} {
			// Site files often spell out Hadoop's default, which refers to a host name that may be unset.
			if address := settings.String(key, ""); address != "" && !strings.Contains(address, "${"+setting.RMHost.Key+"}") {
				server.Addresses = append(server.Addresses, ipc.WithPort(address, "8032"))
				server.AddressKey = strings.TrimPrefix(server.AddressKey+", "+key, ", ")
				return true
			}
		}
		return false
	}
	ha, err := setting.SeveralRMs.Get(settings)
	switch {
	case err != nil:
		return server, err
	case ha && len(setting.RMIDs.Items(settings)) == 0:
		return server, fmt.Errorf("%s is true, but %s is not set", setting.SeveralRMs, setting.RMIDs)
	case ha:
		for _, id := range setting.RMIDs.Items(settings) {
			if !add("." + id) {
				return server, fmt.Errorf("%s names %s, but neither %s.%[2]s nor %[4]s.%[2]s is set", setting.RMIDs, id, setting.RMAddress, setting.RMHost)
			}
		}
	case add(""):
	case !setting.DefaultFS.IsSet(settings):
		return server, errNoCluster
	default:
		server.Addresses, server.AddressKey = []string{"0.0.0.0:8032"}, setting.RMAddress.Key+" is not set"
	}
	return server, nil
}

func historyServer(settings formats.Settings) ipc.Server {
	return ipc.Server{
		Name: "the job history server", Protocol: yarnrpc.HistoryProtocol,
		Addresses: []string{ipc.WithPort(setting.HistoryAddress.Get(settings), "10020")}, AddressKey: setting.HistoryAddress.Key,
		TokenKind: security.HistoryTokenKind, PrincipalKey: setting.HistoryPrincipal.Key, Patience: 5 * time.Second,
	}
}

// masterServer says where a running job's ApplicationMaster is. Calls are not retried there: the
// ResourceManager knows better whether it is alive.
func masterServer(report yarnrpc.Report) ipc.Server {
	server := ipc.Server{
		Name: "the ApplicationMaster", Protocol: yarnrpc.MasterProtocol, Patience: ipc.NoRetry,
		Addresses: []string{net.JoinHostPort(report.MasterHost, strconv.Itoa(report.MasterPort))},
	}
	if len(report.MasterToken.Identifier) > 0 {
		server.Token = &report.MasterToken
	}
	return server
}

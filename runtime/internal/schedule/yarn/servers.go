package yarn

import (
	"cmp"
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
	ha, err := setting.SeveralRMs.Get(settings)
	if err != nil {
		return server, err
	}
	if !ha {
		address, key := resourceManagerAddress(settings, setting.RMAddress, setting.RMHost)
		if address == "" && !setting.DefaultFS.IsSet(settings) {
			return server, errNoCluster
		}
		server.Addresses, server.AddressKey = []string{cmp.Or(address, "0.0.0.0:8032")}, cmp.Or(key, setting.RMAddress.Key+" is not set")
		return server, nil
	}
	var keys []string
	for _, id := range setting.RMIDs.Items(settings) {
		address, key := resourceManagerAddress(settings, setting.RMAddress.For(id), setting.RMHost.For(id))
		if address == "" {
			return server, fmt.Errorf("%s names %s, but neither %s nor %s is set", setting.RMIDs, id, setting.RMAddress.For(id), setting.RMHost.For(id))
		}
		server.Addresses, keys = append(server.Addresses, address), append(keys, key)
	}
	if len(keys) == 0 {
		return server, fmt.Errorf("%s is true, but %s is not set", setting.SeveralRMs, setting.RMIDs)
	}
	server.AddressKey = strings.Join(keys, ", ")
	return server, nil
}

// resourceManagerAddress returns the first of the choices that is set, and its key.
func resourceManagerAddress(settings formats.Settings, choices ...setting.Text) (address, key string) {
	for _, choice := range choices {
		if address := choice.Get(settings); address != "" {
			return ipc.WithPort(address, "8032"), choice.Key
		}
	}
	return "", ""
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

package yarn

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/engine/shuffle"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc"
)

// A webClient reads the web services of YARN and of the history server.
type webClient struct {
	*http.Client
	user string
}

func (c *Cluster) newWebClient(timeout time.Duration, useTLS bool) (webClient, error) {
	transport := &http.Transport{DisableKeepAlives: true, ResponseHeaderTimeout: timeout, TLSHandshakeTimeout: timeout, DialContext: (&net.Dialer{Timeout: timeout}).DialContext}
	var err error
	if useTLS {
		transport.TLSClientConfig, err = shuffle.LoadTLSConfig(c.settings)
	}
	return webClient{&http.Client{Transport: transport}, c.user.ShortName()}, err
}

func (c *Cluster) usesHTTPS(policy setting.Text) bool {
	return strings.EqualFold(policy.Get(c.settings), "HTTPS_ONLY")
}

// nodeSite returns the root of a NodeManager's web pages.
func (c *Cluster) nodeSite(address string) url.URL {
	if c.usesHTTPS(setting.NodeWebPolicy) {
		return url.URL{Scheme: "https", Host: address}
	}
	return url.URL{Scheme: "http", Host: address}
}

// resourceManagerSites returns the root of each ResourceManager's web pages.
func (c *Cluster) resourceManagerSites() (sites []url.URL) {
	scheme, address, port := "http", setting.RMWebAddress, "8088"
	if c.usesHTTPS(setting.NodeWebPolicy) {
		scheme, address, port = "https", setting.RMTLSAddress, "8090"
	}
	areSeveral, _ := setting.SeveralRMs.Get(c.settings) // NewCluster has read it.
	for i, server := range c.rm.Addresses {
		host, _, _ := net.SplitHostPort(server)
		key := address
		if areSeveral {
			key = address.For(setting.RMIDs.Items(c.settings)[i])
		}
		sites = append(sites, url.URL{Scheme: scheme, Host: ipc.WithPort(key.Or(host).Get(c.settings), port)})
	}
	return sites
}

func (c *Cluster) historySite() url.URL {
	host, _, _ := net.SplitHostPort(historyServer(c.settings).Addresses[0])
	if c.usesHTTPS(setting.HistoryWebPolicy) {
		return url.URL{Scheme: "https", Host: ipc.WithPort(setting.HistoryTLSAddress.Or(host).Get(c.settings), "19890")}
	}
	return url.URL{Scheme: "http", Host: ipc.WithPort(setting.HistoryWebAddress.Or(host).Get(c.settings), "19888")}
}

var (
	errWebLogin    = errors.New("its web pages want a Kerberos login, which Howdah cannot give them")
	errWebNotFound = errors.New("not found")
)

// get returns the body of a page, which the caller must close.
func (w webClient) get(ctx context.Context, site url.URL, path, accept string, query url.Values) (io.ReadCloser, error) {
	query.Set("user.name", w.user)
	site.Path, site.RawQuery = path, query.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, site.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", accept)
	response, err := w.Do(request)
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("%s: %w", site.Host, wrapped.Err)
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	_ = response.Body.Close()
	switch response.StatusCode {
	case http.StatusUnauthorized:
		return nil, fmt.Errorf("%s: %w", site.Host, errWebLogin)
	case http.StatusNotFound:
		return nil, fmt.Errorf("%s: %w", site.Host, errWebNotFound)
	}
	return nil, fmt.Errorf("%s answered with status %d", site.Host, response.StatusCode)
}

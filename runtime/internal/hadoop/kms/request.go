package kms

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/sethvargo/go-retry"

	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc"
	"github.com/howdah/howdah/runtime/internal/hadoop/security"
)

const (
	tokenHeader   = "X-Hadoop-Delegation-Token"
	maxReplyBytes = 1 << 20

	firstPause, longestPause = 100 * time.Millisecond, 2 * time.Second
)

// A request's path is escaped, and follows ROOT/v1/.
type request struct {
	method, path string
	query        url.Values
	body         []byte
}

// A hostError is a fault that another host may not have, or that may pass.
type hostError struct{ error }

func (e hostError) Unwrap() error { return e.error }

// call asks the hosts in turn, and pauses each time that all have failed.
func (c *Client) call(ctx context.Context, r request) (reply []byte, err error) {
	hosts := uint64(len(c.roots))
	host := c.host.Load()
	backoff := func(failures uint64) (time.Duration, bool) {
		host++
		c.host.Store(host)
		if (failures+1)%hosts != 0 {
			return 0, failures == c.retries
		}
		return min(firstPause<<min(failures/hosts, 8), longestPause), failures == c.retries
	}
	err = ipc.Retry(ctx, backoff, func() (err error) {
		reply, err = c.ask(ctx, c.roots[host%hosts], r)
		if _, passing := errors.AsType[hostError](err); passing {
			return retry.RetryableError(err)
		}
		return err
	})
	return reply, err
}

// ask puts a request to one host. As in Java, the server's first refusal says how to log in.
//
//nolint:bodyclose // exchange has closed it.
func (c *Client) ask(ctx context.Context, root url.URL, r request) ([]byte, error) {
	withKerberos := c.wantsKerberos.Load()
	response, reply, err := c.exchange(ctx, root, r, withKerberos)
	if err == nil && !withKerberos && c.token == nil && security.WantsKerberos(response) {
		c.wantsKerberos.Store(true)
		response, reply, err = c.exchange(ctx, root, r, true)
	}
	if err == nil && response.StatusCode != http.StatusOK {
		err = c.explain(response, reply)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", root.Host, err)
	}
	return reply, nil
}

func (c *Client) exchange(ctx context.Context, root url.URL, r request, withKerberos bool) (*http.Response, []byte, error) {
	query := c.caller(withKerberos)
	maps.Copy(query, r.query)
	sent, err := http.NewRequestWithContext(ctx, r.method, root.String()+"/v1/"+r.path+"?"+query.Encode(), bytes.NewReader(r.body))
	if err != nil {
		return nil, nil, err
	}
	sent.Header.Set("Content-Type", "application/json")
	verify := func(*http.Response) error { return nil }
	if c.token != nil {
		sent.Header.Set(tokenHeader, encodeToken(*c.token))
	} else if withKerberos {
		if verify, err = c.identity.Negotiate(ctx, sent); err != nil { // Each host is a principal of its own.
			return nil, nil, hostError{fmt.Errorf("it wants a Kerberos login or a delegation token: %w", err)}
		}
	}
	response, err := c.web.Do(sent)
	if err != nil {
		return nil, nil, hostError{explainLink(err)}
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	if err != nil {
		return nil, nil, hostError{err}
	}
	if response.StatusCode == http.StatusOK {
		err = verify(response)
	}
	return response, reply, err
}

// caller returns the parameters that say who asks, as far as the login does not.
func (c *Client) caller(withKerberos bool) url.Values {
	query := url.Values{}
	if c.token != nil {
		return query
	}
	name := c.identity.ShortName()
	if real := c.identity.RealName(); real != "" {
		query.Set("doAs", name)
		name = real
	}
	if !withKerberos {
		query.Set("user.name", name)
	}
	return query
}

func explainLink(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return fmt.Errorf("its certificate is not trusted, so check %s: %w", setting.TrustStore, err)
	}
	return fmt.Errorf("it does not answer, so check that the KMS runs there, and whether it speaks http or https: %w", err)
}

func (c *Client) explain(response *http.Response, reply []byte) error {
	var thrown struct {
		RemoteException struct{ Message, JavaClassName string }
	}
	var err error = &ipc.RemoteError{Class: "HTTP", Message: response.Status}
	if json.Unmarshal(reply, &thrown) == nil && thrown.RemoteException.JavaClassName != "" {
		err = &ipc.RemoteError{Class: thrown.RemoteException.JavaClassName, Message: thrown.RemoteException.Message}
	}
	refused := response.StatusCode == http.StatusForbidden || response.StatusCode == http.StatusUnauthorized
	switch {
	case response.StatusCode >= http.StatusInternalServerError, response.StatusCode == http.StatusTooManyRequests:
		return hostError{err}
	case !refused:
		return err
	case strings.Contains(err.Error(), "impersonate") || strings.Contains(err.Error(), "super-user"):
		// It must not pass for a want of the key.
		return fmt.Errorf("%s may not act for others there, so see hadoop.kms.proxyuser in kms-site.xml: %s", c.identity.RealName(), err.Error())
	case ipc.IsClass(err, "AuthorizationException") || ipc.IsClass(err, "AccessControlException"):
		return err
	case c.token != nil:
		return hostError{fmt.Errorf("it refuses our delegation token, which may have expired, or be unknown to a host that has restarted or shares no tokens: %w", err)}
	}
	return hostError{fmt.Errorf("it refuses the login of %s: %w", c.identity, err)}
}

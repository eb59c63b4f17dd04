package shuffle

import (
	"bufio"
	"context"
	"crypto/hmac"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/engine/ifile"
	"github.com/howdah/howdah/runtime/internal/hadoop/ids"
	"github.com/howdah/howdah/serde/writable"
)

const (
	protocolName    = "mapreduce"
	protocolVersion = "1.0.0"
	maxSegmentBytes = 1 << 50
)

// A busyError is the ShuffleHandler's request to come back later. It is no failure of the map.
type busyError struct{ wait time.Duration }

func (busyError) Error() string { return "the shuffle service is busy" }

// An unreachableError is a failure that concerns every map of a node alike.
type unreachableError struct{ error }

func (e unreachableError) Unwrap() error { return e.error }

func newHTTPClient(options Options) *http.Client {
	dialer := net.Dialer{Timeout: options.ConnectTimeout}
	return &http.Client{
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			DisableKeepAlives:  true,
			DisableCompression: true,
			TLSClientConfig:    options.TLS,
			DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
				conn, err := dialer.DialContext(ctx, network, address)
				if err != nil {
					return nil, err
				}
				return stallConn{conn, options.ReadTimeout}, nil
			},
		},
	}
}

// A stallConn fails a read that gets no byte in time.
type stallConn struct {
	net.Conn
	timeout time.Duration
}

func (c stallConn) Read(p []byte) (int, error) {
	if c.timeout > 0 {
		if err := c.SetReadDeadline(time.Now().Add(c.timeout)); err != nil {
			return 0, err
		}
	}
	return c.Conn.Read(p)
}

// download fetches the outputs of attempts from one node. It returns the segments of those that
// came before any failure.
func (f *fetcher) download(ctx context.Context, node string, attempts []ids.Attempt) ([]ifile.Segment, error) {
	body, err := f.request(ctx, node, attempts)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	r := bufio.NewReader(body)
	var segments []ifile.Segment
	for _, attempt := range attempts {
		segment, err := readHeader(r, attempt.String(), f.Reduce.Number)
		if err == nil {
			segment, err = f.store.keep(r, segment)
		}
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return segments, err
		}
		segments = append(segments, segment)
	}
	return segments, nil
}

func (f *fetcher) request(ctx context.Context, node string, attempts []ids.Attempt) (io.ReadCloser, error) {
	names := make([]string, len(attempts))
	for i, attempt := range attempts {
		names[i] = attempt.String()
	}
	target := fmt.Sprintf("/mapOutput?job=%s&reduce=%d&map=%s", f.Reduce.Job, f.Reduce.Number, strings.Join(names, ","))
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, node+target, nil)
	if err != nil {
		return nil, unreachableError{err}
	}
	urlHash := f.sign(request.URL.Port() + target)
	request.Header = http.Header{"name": {protocolName}, "version": {protocolVersion}, "UrlHash": {urlHash}}
	response, err := f.client.Do(request)
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return nil, unreachableError{wrapped.Err}
	}
	if err := f.checkReply(response, urlHash); err != nil {
		_ = response.Body.Close()
		return nil, err
	}
	return response.Body, nil
}

func (f *fetcher) checkReply(response *http.Response, urlHash string) error {
	switch {
	case response.StatusCode == http.StatusTooManyRequests:
		millis, _ := strconv.ParseInt(response.Header.Get("Retry-After"), 10, 32) // Hadoop sends milliseconds.
		return busyError{time.Duration(millis) * time.Millisecond}
	case response.StatusCode == http.StatusUnauthorized:
		return unreachableError{fmt.Errorf("the shuffle service does not know this job or its secret (compare %s here and on that node)", setting.ShuffleHash)}
	case response.StatusCode != http.StatusOK:
		return fmt.Errorf("the shuffle service answered with status %d", response.StatusCode)
	case response.Header.Get("name") != protocolName || response.Header.Get("version") != protocolVersion:
		return unreachableError{errors.New("the server is not Hadoop's shuffle service, version " + protocolVersion)}
	case !hmac.Equal([]byte(response.Header.Get("ReplyHash")), []byte(f.sign(urlHash))):
		return unreachableError{errors.New("the reply's hash is wrong, so the server does not hold this job's secret")}
	}
	return nil
}

func (o Options) sign(message string) string {
	mac := hmac.New(o.Hash, o.Secret)
	mac.Write([]byte(message))
	return base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

// readHeader reads the ShuffleHeader before a segment, which must be the one asked for.
func readHeader(r *bufio.Reader, attempt string, partition int) (ifile.Segment, error) {
	// The reply may end within the longest possible header, but not within a whole one.
	const longestNumbers = 9 + 9 + 5
	want := writable.AppendText(nil, attempt)
	header, readErr := r.Peek(len(want) + longestNumbers)
	d := writable.NewDecoder(header)
	if name := d.Bytes(len(want)); d.Err() == nil && string(name) != string(want) {
		return ifile.Segment{}, errors.New("the reply holds something other than this map's output")
	}
	segment := ifile.Segment{StoredLength: d.VLong(), RawLength: d.VLong()}
	got := int(d.VInt())
	switch {
	case d.Err() != nil && readErr != nil:
		return ifile.Segment{}, readErr
	case d.Err() != nil || segment.StoredLength < checksumSize || segment.StoredLength > maxSegmentBytes || segment.RawLength < 0:
		return ifile.Segment{}, errors.New("the reply's header is damaged")
	case got != partition:
		return ifile.Segment{}, fmt.Errorf("the reply holds partition %d, not %d", got, partition)
	}
	_, err := r.Discard(len(header) - d.Len())
	return segment, err
}

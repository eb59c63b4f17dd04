package shuffle

import (
	"bufio"
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"slices"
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
	maxHeaderBytes  = 1 << 20
)

// A busyError is the ShuffleHandler's request to come back later. It is no failure of the map.
type busyError struct{ wait time.Duration }

func (busyError) Error() string { return "the shuffle service is busy" }

// A fault is a kind of failure. Each must last for its own time before a map is blamed.
type fault int

const (
	// badOutput concerns one map, and the others all maps of a node alike.
	badOutput fault = iota
	// refusal is an answer, but not that of a shuffle service which knows the job.
	refusal
	// outage is no answer at all.
	outage
	faultKinds
)

// A nodeError is a [refusal] or an [outage].
type nodeError struct {
	error
	fault fault
}

func (e nodeError) Unwrap() error { return e.error }

// unanswered tells a connection that failed from a peer that TLS or HTTP cannot agree with.
func unanswered(err error) nodeError {
	failed, isNetwork := errors.AsType[*net.OpError](err)
	if isNetwork && slices.Contains([]string{"dial", "read", "write"}, failed.Op) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nodeError{err, outage}
	}
	return nodeError{err, refusal}
}

// exchange sends a request on a connection of its own, which lasts until the request's context ends.
//
// A busy ShuffleHandler answers as soon as it accepts, and hangs up. http.Transport would drop that
// answer, for it comes before the request.
func (o Options) exchange(request *http.Request) (*http.Response, error) {
	dialer := net.Dialer{Timeout: o.ConnectTimeout}
	raw, err := dialer.DialContext(request.Context(), "tcp", request.URL.Host)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(request.Context(), func() { _ = raw.Close() })
	var conn net.Conn = stallConn{raw, o.ReadTimeout}
	if request.URL.Scheme == "https" {
		config := cmp.Or(o.TLS, &tls.Config{}).Clone()
		config.ServerName = cmp.Or(config.ServerName, request.URL.Hostname())
		conn = tls.Client(conn, config)
	}
	writeErr := request.Write(conn)
	limited := &io.LimitedReader{R: conn, N: maxHeaderBytes}
	response, err := http.ReadResponse(bufio.NewReader(limited), request)
	if err != nil {
		return nil, cmp.Or(writeErr, err)
	}
	limited.N = math.MaxInt64
	return response, nil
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
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	body, err := f.request(ctx, node, attempts)
	if err != nil {
		return nil, err
	}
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

func (f *fetcher) request(ctx context.Context, node string, attempts []ids.Attempt) (io.Reader, error) {
	names := make([]string, len(attempts))
	for i, attempt := range attempts {
		names[i] = attempt.String()
	}
	target := fmt.Sprintf("/mapOutput?job=%s&reduce=%d&map=%s", f.Reduce.Job, f.Reduce.Number, strings.Join(names, ","))
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, node+target, nil)
	if err != nil {
		return nil, nodeError{err, refusal}
	}
	urlHash := f.sign(request.URL.Port() + target)
	request.Header = http.Header{"name": {protocolName}, "version": {protocolVersion}, "UrlHash": {urlHash}}
	request.Close = true
	response, err := f.exchange(request) //nolint:bodyclose // Closing it would read it to its end.
	if err != nil {
		return nil, unanswered(err)
	}
	return response.Body, f.checkReply(response, urlHash)
}

func (f *fetcher) checkReply(response *http.Response, urlHash string) error {
	switch {
	case response.StatusCode == http.StatusTooManyRequests:
		millis, _ := strconv.ParseInt(response.Header.Get("Retry-After"), 10, 32) // Hadoop sends milliseconds.
		return busyError{time.Duration(millis) * time.Millisecond}
	case response.StatusCode == http.StatusUnauthorized:
		return nodeError{fmt.Errorf("the shuffle service does not know this job or its secret (compare %s here and on that node)", setting.ShuffleHash), refusal}
	case response.StatusCode != http.StatusOK:
		return fmt.Errorf("the shuffle service answered with status %d", response.StatusCode)
	case response.Header.Get("name") != protocolName || response.Header.Get("version") != protocolVersion:
		return nodeError{errors.New("the server is not Hadoop's shuffle service, version " + protocolVersion), refusal}
	case !hmac.Equal([]byte(response.Header.Get("ReplyHash")), []byte(f.sign(urlHash))):
		return nodeError{errors.New("the reply's hash is wrong, so the server does not hold this job's secret"), refusal}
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

package shuffle

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/tls"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/engine/ifile"
	"github.com/howdah/howdah/runtime/internal/hadoop/ids"
	"github.com/howdah/howdah/runtime/internal/hadoop/umbilical"
	"github.com/howdah/howdah/serde/writable"
)

const testPartition = 1

var testJob = ids.Job{Cluster: "1", Number: 1}

func mapAttempt(task, try int) ids.Attempt {
	return ids.Attempt{Task: ids.Task{Job: testJob, IsMap: true, Number: task}, Number: try}
}

// stored is the segment that an attempt has for the partition under test.
func stored(attempt string) []byte {
	payload := bytes.Repeat([]byte(attempt), 40)
	return binary.BigEndian.AppendUint32(payload, crc32.ChecksumIEEE(payload))
}

func testOptions(t *testing.T, maps int) Options {
	return Options{
		Reduce: ids.Task{Job: testJob, Number: testPartition}, Maps: maps, Secret: []byte("12345678"),
		Memory: 1 << 20, SpillDirs: []string{t.TempDir()}, Log: io.Discard,
		Tuning: Tuning{Hash: sha1.New, Parallel: 2, ReadTimeout: time.Minute, FirstDelay: time.Millisecond, MaxDelay: time.Millisecond, QuickestPoll: 2 * time.Millisecond},
	}
}

// A reply is what a fake shuffle service is about to send.
type reply struct {
	attempts []string
	status   int
	header   http.Header
	body     []byte
	stall    bool // after the body
	silent   bool // from the start
}

// fakeHandler speaks the ShuffleHandler's protocol, and lets spoil alter each reply.
func fakeHandler(options Options, spoil func(*reply)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, port, _ := strings.Cut(r.Host, ":")
		if r.Header.Get("UrlHash") != options.sign(port+r.RequestURI) {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		out := reply{attempts: strings.Split(r.FormValue("map"), ","), status: http.StatusOK, header: w.Header()}
		out.header.Set("name", "mapreduce")
		out.header.Set("version", "1.0.0")
		out.header.Set("ReplyHash", options.sign(r.Header.Get("UrlHash")))
		for _, attempt := range out.attempts {
			out.body = append(appendHeader(out.body, attempt, int64(len(stored(attempt))), testPartition), stored(attempt)...)
		}
		if spoil != nil {
			spoil(&out)
		}
		if out.silent {
			<-r.Context().Done()
			return
		}
		w.WriteHeader(out.status)
		_, _ = w.Write(out.body)
		if out.stall {
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		}
	}
}

func appendHeader(dst []byte, attempt string, length, partition int64) []byte {
	return writable.AppendVLong(writable.AppendVLong(writable.AppendVLong(writable.AppendText(dst, attempt), length), length-4), partition)
}

func serve(t *testing.T, options Options, spoil func(*reply)) string {
	server := httptest.NewServer(fakeHandler(options, spoil))
	t.Cleanup(server.Close)
	return server.URL
}

// A fakeMaster runs a map again on the node rerunOn, if set, after three reports.
type fakeMaster struct {
	mu      sync.Mutex
	events  []umbilical.Event
	reports map[ids.Attempt]int
	rerunOn string
}

func newMaster(node string, maps int) *fakeMaster {
	m := &fakeMaster{reports: map[ids.Attempt]int{}}
	for i := range maps {
		m.events = append(m.events, umbilical.Event{Attempt: mapAttempt(i, 0), Node: node})
	}
	return m
}

func (m *fakeMaster) MapEvents(context.Context) ([]umbilical.Event, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	events := m.events
	m.events = nil
	return events, nil
}

func (m *fakeMaster) FetchFailed(attempt ids.Attempt) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.reports[attempt]++; m.reports[attempt] == 3 && m.rerunOn != "" {
		m.rerun(attempt)
	}
}

func (m *fakeMaster) rerun(attempt ids.Attempt) {
	m.events = append(m.events, umbilical.Event{Attempt: attempt, Outcome: umbilical.Withdrawn}, umbilical.Event{Attempt: mapAttempt(attempt.Task.Number, 1), Node: m.rerunOn})
}

// fetchAll checks that each map's segment is that of the given try, or of its first.
func fetchAll(t *testing.T, master Master, options Options, tries map[int]int) [][]ifile.Segment {
	t.Helper()
	last := 0
	all, err := Fetch(t.Context(), master, options, func(fetched, _ int) { last = fetched })
	if err != nil || len(all) != options.Maps || last != options.Maps {
		t.Fatalf("got %d maps, progress %d and error %v; want %d", len(all), last, err, options.Maps)
	}
	for i, segments := range all {
		data := segments[0].Data
		if data == nil {
			file, err := os.ReadFile(segments[0].Path)
			if err != nil {
				t.Fatal(err)
			}
			data = file[segments[0].Offset:][:segments[0].StoredLength]
		}
		if want := stored(mapAttempt(i, tries[i]).String()); len(segments) != 1 || !bytes.Equal(data, want) || segments[0].RawLength != int64(len(want)-4) {
			t.Errorf("map %d: got %.40q, want %.40q", i, data, want)
		}
	}
	return all
}

func TestFetchKeepsWithinItsMemory(t *testing.T) {
	options := testOptions(t, 45)
	options.Memory = 10*int64(len(stored(mapAttempt(0, 0).String()))) + 1
	node := serve(t, options, func(r *reply) {
		if len(r.attempts) > mapsPerRequest {
			t.Errorf("a request for %d maps", len(r.attempts))
		}
	})
	inMemory := 0
	for _, segments := range fetchAll(t, newMaster(node, 45), options, nil) {
		if segments[0].Data != nil {
			inMemory++
		}
	}
	if inMemory != 10 {
		t.Errorf("%d segments are in memory, want 10", inMemory)
	}
}

var faults = map[string]struct {
	spoil func(*reply)
	want  string
}{
	"cut in the header":   {func(r *reply) { r.body = r.body[:10] }, "unexpected EOF"},
	"cut in the data":     {func(r *reply) { r.body = r.body[:100] }, "unexpected EOF"},
	"cut in the checksum": {func(r *reply) { r.body = r.body[:len(r.body)-1] }, "unexpected EOF"},
	"empty":               {func(r *reply) { r.body = nil }, "unexpected EOF"},
	"corrupt":             {func(r *reply) { r.body[100] ^= 1 }, "checksum"},
	"stall":               {func(r *reply) { r.body, r.stall = r.body[:100], true }, "timeout"},
	"server error":        {func(r *reply) { r.status = 500 }, "status 500"},
	"unknown job":         {func(r *reply) { r.status = 401 }, "secret"},
	"wrong reply hash":    {func(r *reply) { r.header.Set("ReplyHash", "AAAA") }, "hash is wrong"},
	"no reply hash":       {func(r *reply) { r.header.Del("ReplyHash") }, "hash is wrong"},
	"other version":       {func(r *reply) { r.header.Set("version", "2") }, "not Hadoop's shuffle service"},
	"other map":           {func(r *reply) { r.body[20] ^= 1 }, "other than this map's output"},
	"other partition":     {func(r *reply) { r.body = appendHeader(nil, r.attempts[0], 6, 7) }, "partition 7"},
	"negative length":     {func(r *reply) { r.body = appendHeader(nil, r.attempts[0], -6, 1) }, "damaged"},
	"huge length":         {func(r *reply) { r.body = appendHeader(nil, r.attempts[0], 1<<40, 1) }, "unexpected EOF"},
}

func forEachFault(t *testing.T, test func(t *testing.T, options Options, spoil func(*reply), want string)) {
	for name, fault := range faults {
		for _, memory := range []int64{0, 1 << 20} {
			t.Run(fmt.Sprintf("%s/memory=%d", name, memory), func(t *testing.T) {
				t.Parallel()
				options := testOptions(t, 3)
				options.Memory = memory
				if name == "stall" {
					options.ReadTimeout = 100 * time.Millisecond
				}
				test(t, options, fault.spoil, fault.want)
			})
		}
	}
}

func TestFetchOutlivesPassingFaults(t *testing.T) {
	forEachFault(t, func(t *testing.T, options Options, spoil func(*reply), _ string) {
		var requests atomic.Int32
		node := serve(t, options, func(r *reply) {
			if requests.Add(1) <= 2 {
				spoil(r)
			}
		})
		fetchAll(t, newMaster(node, 3), options, nil)
		if files, _ := os.ReadDir(options.SpillDirs[0]); len(files) > 3 {
			t.Errorf("%d files are left for 3 segments", len(files))
		}
	})
}

func TestFetchGivesUpAndSaysWhy(t *testing.T) {
	forEachFault(t, func(t *testing.T, options Options, spoil func(*reply), want string) {
		options.Maps = 1
		node := serve(t, options, spoil)
		master := newMaster(node, 1)
		_, err := Fetch(t.Context(), master, options, func(int, int) {})
		for _, part := range []string{want, node, mapAttempt(0, 0).String()} {
			if err == nil || !strings.Contains(err.Error(), part) {
				t.Errorf("got %v, want it to hold %q", err, part)
			}
		}
		if got := master.reports[mapAttempt(0, 0)]; got != maxFailuresPerOutput {
			t.Errorf("the master got %d reports", got)
		}
	})
}

func TestFetchBlamesOnlyTheLostOutput(t *testing.T) {
	options := testOptions(t, 5)
	lost := mapAttempt(3, 0)
	node := serve(t, options, func(r *reply) {
		if slices.Contains(r.attempts, lost.String()) {
			r.status = 500
		}
	})
	master := newMaster(node, 5)
	master.rerunOn = node
	fetchAll(t, master, options, map[int]int{3: 1})
	if len(master.reports) != 1 {
		t.Errorf("reports: %v", master.reports)
	}
}

func TestFetchReportsEveryMapOfANodeThatRefuses(t *testing.T) {
	options := testOptions(t, 30)
	dead := httptest.NewServer(nil)
	master := newMaster(dead.URL, 30)
	master.rerunOn = serve(t, options, nil)
	dead.Close()
	tries := map[int]int{}
	for i := range 30 {
		tries[i] = 1
	}
	fetchAll(t, master, options, tries)
}

func TestFetchBlamesNobodyWhileANodeIsBusyOrRestarts(t *testing.T) {
	for _, status := range []int{http.StatusTooManyRequests, http.StatusUnauthorized} {
		t.Run(strconv.Itoa(status), func(t *testing.T) {
			t.Parallel()
			options := testOptions(t, 1)
			options.Grace = time.Hour
			var requests atomic.Int32
			master := newMaster(serve(t, options, func(r *reply) {
				if requests.Add(1) <= maxFailuresPerOutput {
					r.status = status
				}
			}), 1)
			fetchAll(t, master, options, nil)
			if len(master.reports) > 0 {
				t.Errorf("reports: %v", master.reports)
			}
		})
	}
}

func TestFetchLeavesAStalledNodeOnceItsOutputIsWithdrawn(t *testing.T) {
	options := testOptions(t, 1)
	options.Parallel, options.ReadTimeout = 1, time.Hour
	master := newMaster("", 1)
	master.rerunOn = serve(t, options, nil)
	master.events[0].Node = serve(t, options, func(r *reply) {
		r.body, r.stall = nil, true
		master.mu.Lock()
		defer master.mu.Unlock()
		master.rerun(mapAttempt(0, 0))
	})
	fetchAll(t, master, options, map[int]int{0: 1})
}

func TestFetchFailsAtOnce(t *testing.T) {
	for want, change := range map[string]func(*Options, *umbilical.Event){
		"input is missing":     func(_ *Options, e *umbilical.Event) { e.Outcome = umbilical.Abandoned },
		"not one of the job's": func(_ *Options, e *umbilical.Event) { e.Attempt = mapAttempt(1, 0) },
		setting.ShuffleTLS.Key: func(o *Options, _ *umbilical.Event) { o.TLS = &tls.Config{} },
		"keeping fetched map output": func(o *Options, _ *umbilical.Event) {
			o.Memory, o.SpillDirs[0] = 0, filepath.Join(o.SpillDirs[0], "gone")
		},
	} {
		options := testOptions(t, 1)
		master := newMaster(serve(t, options, nil), 1)
		change(&options, &master.events[0])
		if _, err := Fetch(t.Context(), master, options, func(int, int) {}); err == nil || !strings.Contains(err.Error(), want) || len(master.reports) > 0 {
			t.Errorf("got %v and reports %v, want %q and none", err, master.reports, want)
		}
	}
}

func TestFetchEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	options := testOptions(t, 1)
	node := serve(t, options, func(r *reply) { r.body, r.stall = nil, true; cancel() })
	if _, err := Fetch(ctx, newMaster(node, 1), options, func(int, int) {}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestFetchReadsSoundLocalOutputInPlace(t *testing.T) {
	options := testOptions(t, 2)
	options.LocalHost, options.LocalDirs = "127.0.0.1", []string{t.TempDir(), t.TempDir()}
	var paths []string
	for i := range 2 {
		segment, path := stored(mapAttempt(i, 0).String()), OutputPath(options.LocalDirs[1], mapAttempt(i, 0))
		segment[0] ^= byte(i) // The second is damaged on disk.
		length := int64(len(segment))
		file := ifile.File{Path: path, Segments: []ifile.Segment{{RawLength: 2, StoredLength: 6}, {Offset: 6, RawLength: length - 4, StoredLength: length}}}
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, append(make([]byte, 6), segment...), 0o600), Serve(file)); err != nil {
			t.Fatal(err)
		}
		paths = append(paths, path)
	}
	all := fetchAll(t, newMaster(serve(t, options, nil), 2), options, nil)
	if all[0][0].Path != paths[0] || all[1][0].Data == nil {
		t.Errorf("segments are at %q and %q", all[0][0].Path, all[1][0].Path)
	}
}

// The expected values come from Hadoop 3.4.2's SpillRecord and SecureShuffleUtils.
func TestIndexAndHashesAreHadoops(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file.out")
	if err := errors.Join(os.WriteFile(path, nil, 0o600), Serve(ifile.File{Path: path, Segments: []ifile.Segment{{RawLength: 10, StoredLength: 14}}})); err != nil {
		t.Fatal(err)
	}
	index, _ := os.ReadFile(path + ".index")
	if got, want := hex.EncodeToString(index), "0000000000000000000000000000000a000000000000000e00000000d1576db9"; got != want {
		t.Errorf("index %s, want %s", got, want)
	}
	for _, name := range []string{path, path + ".index"} {
		if info, err := os.Stat(name); err != nil || info.Mode() != 0o640 {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
	options := testOptions(t, 0)
	urlHash := options.sign("13562/mapOutput?job=job_1_0001&reduce=0&map=attempt_1_0001_m_000000_0")
	if replyHash := options.sign(urlHash); urlHash != "e8yjRkESR9NDthOfLGibjRlrFr0=" || replyHash != "PT8qgKKtYWOVF6tcMT9revz3UzM=" {
		t.Errorf("hashes %s and %s", urlHash, replyHash)
	}
}

func FuzzReply(f *testing.F) {
	f.Add(append(appendHeader(nil, "a", int64(len(stored("a"))), 1), stored("a")...))
	f.Fuzz(func(t *testing.T, body []byte) {
		r := bufio.NewReader(bytes.NewReader(body))
		segment, err := readHeader(r, "a", 1)
		if err == nil && verify(r, segment.StoredLength) == nil && segment.StoredLength > int64(len(body)) {
			t.Errorf("a segment of %d bytes in a reply of %d", segment.StoredLength, len(body))
		}
	})
}

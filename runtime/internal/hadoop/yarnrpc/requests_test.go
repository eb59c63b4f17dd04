package yarnrpc

import (
	"context"
	"encoding/hex"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/howdah/howdah/runtime/internal/hadoop/ids"
)

// A recorder notes each call, and gives an empty reply.
type recorder []string

func (r *recorder) Call(_ context.Context, method string, request []byte) ([]byte, error) {
	*r = append(*r, strings.TrimSpace(method+" "+hex.EncodeToString(inOrder(request))))
	return nil, nil
}

// inOrder sorts the fields of all that looks like a message, as their order means nothing.
func inOrder(message []byte) []byte {
	var fields [][]byte
	for rest := message; len(rest) > 0; {
		number, kind, size := protowire.ConsumeField(rest)
		if size < 0 {
			return message
		}
		field := rest[:size]
		if tag := protowire.AppendTag(nil, number, kind); kind == protowire.BytesType {
			body, _ := protowire.ConsumeBytes(field[len(tag):])
			field = protowire.AppendBytes(tag, inOrder(body))
		}
		fields, rest = append(fields, field), rest[size:]
	}
	slices.SortStableFunc(fields, func(a, b []byte) int { return int(a[0]) - int(b[0]) })
	return slices.Concat(fields...)
}

// The fakes share the messages' types, so they would not notice a wrong number. The file holds the
// requests of release 1, which Hadoop accepts.
func TestRequestsAreThoseThatHadoopAccepts(t *testing.T) {
	ctx, id, sent := t.Context(), ids.Job{Cluster: "1700000000000", Number: 7}, new(recorder)
	rm, job := ResourceManager{sent}, Job{sent, id}
	_, _ = rm.NewApplication(ctx)
	_ = rm.Submit(ctx, Application{ID: id})
	_ = rm.Submit(ctx, Application{
		ID: id, Name: "name", Queue: "queue", Priority: new(int64(0)), Tags: []string{"a", "b"}, NodeLabel: "gpu", MasterLabel: "core",
		Attempts: 2, Size: Resource{1536, 1}, Command: "java", Env: map[string]string{"B": "2", "A": "1"}, Tokens: []byte("HDTS"),
		CancelTokens: true, RenewerSettings: map[string]string{"k": "v"}, ViewACL: "ann", ModifyACL: "bob",
		Files: []LocalFile{
			{Link: "job.xml", URL: &url.URL{Scheme: "hdfs", Host: "nn:8020", Path: "/j"}, Size: 3, ModTime: time.UnixMilli(5)},
			{Link: "mr", URL: &url.URL{Scheme: "hdfs", Host: "pair", Path: "/mr.tgz"}, ModTime: time.UnixMilli(6), Archive: true, Shared: true},
		},
	})
	_, _ = rm.Kill(ctx, id, "why")
	_, _ = rm.Report(ctx, id)
	_, _ = rm.Reports(ctx, true)
	_, _ = rm.Reports(ctx, false)
	_, _ = rm.Nodes(ctx)
	_, _ = rm.Queues(ctx)
	_, _ = job.Report(ctx)
	_, _ = job.Counters(ctx)
	_ = job.Kill(ctx)
	_, _ = job.Tasks(ctx, false)
	_, _ = job.Endings(ctx)
	_, _ = job.Attempt(ctx, ids.Attempt{Task: ids.Task{Job: id, IsMap: true, Number: 3}, Number: 1})
	want, err := os.ReadFile("testdata/requests.txt")
	if got := strings.Join(*sent, "\n") + "\n"; err != nil || got != string(want) {
		t.Errorf("%v; sent:\n%s", err, got)
	}
}

//go:build cluster

package securetest

import (
	"crypto/rand"
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	. "github.com/howdah/howdah/internal/test/clustertest/harness"
	"github.com/howdah/howdah/runtime/internal/hadoop/ipc/ipctest"
	"github.com/howdah/howdah/runtime/internal/hadoop/security"
	"github.com/howdah/howdah/runtime/storage"
)

// testFailure crashes a mapper. Its report, which names the input, is what the umbilical must hide.
func testFailure(t *testing.T) {
	umbilical, throughRelay := relayUmbilical(t)
	as, password := fromTokens(t), rand.Text()
	job := newWordCount(t, 0, mapping, 1)
	run := job.start(t, as, throughRelay, "db.password="+password, "db.url=db://etl:${db.password}@host", "mapreduce.map.maxattempts=1")
	held, ok := job.await(run)
	if !ok {
		t.Fatalf("no map ran: %v", run.Finish(t, 1))
	}
	jobFile := Read(t, held.containerFile(t, "job.xml"))
	secrets := append(containerSecrets(t, held), append(as.secrets, security.Secret(password))...)
	Must(t, syscall.Kill(held.plugin, syscall.SIGQUIT))

	result := run.Finish(t, 1)
	WantText(t, result.Report(t).Error, "the mapper failed", job.input)
	wantOnWire(t, umbilical.Load(), storage.Base(job.input), "job.split")

	texts := logsOf(t, held.job)
	texts["job.xml"], texts["the terminal"] = jobFile, result.Stdout+result.Stderr
	for command, want := range map[string]string{"status": "FAILED", "logs --failed": "SIGQUIT", "logs --master": "the mapper failed"} {
		printed := as.start(t, strings.Fields("job "+command+" "+held.job)...).Finish(t, 0)
		texts[command] = printed.Stdout + printed.Stderr
		WantText(t, texts[command], want)
	}
	wantNoSecrets(t, texts, secrets)
}

// relayUmbilical returns a setting that sends a job's maps to their ApplicationMaster through a relay,
// which exists once the first has started. They get its address on their command line, where Java's
// options are shell text, so these end that command and give the rest of it to a script.
func relayUmbilical(t *testing.T) (*atomic.Pointer[ipctest.Relay], string) {
	var relay atomic.Pointer[ipctest.Relay]
	directory := ipctest.Listen(t, func(conn net.Conn) {
		var master string
		if _, err := fmt.Fscanln(conn, &master); err == nil {
			relay.CompareAndSwap(nil, ipctest.NewRelay(t, master))
			fmt.Fprintln(conn, relay.Load().Address)
		}
	})
	script := Put(t, t.TempDir()+"/relayed", `# The arguments end with HOST PORT ATTEMPT JVM.
exec 3<>/dev/tcp/`+strings.Replace(directory, ":", "/", 1)+`
echo "${@: -4:1}:${@: -3:1}" >&3
IFS=: read -r host port <&3
exec "$JAVA_HOME/bin/java" "${@:1:$#-4}" "$host" "$port" "${@: -2}" 3>&-
`)
	return &relay, "mapreduce.map.java.opts=; bash " + script
}

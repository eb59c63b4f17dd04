package streaming

import (
	"io"
	"os/exec"
	"syscall"
	"testing"
	"time"
)

func TestAGroupWorksOnlyWhileAMemberRuns(t *testing.T) {
	shell := exec.CommandContext(t.Context(), "sh", "-c", "read line; while :; do :; done &")
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	stdin, err := shell.StdinPipe()
	if err == nil {
		err = shell.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	group := shell.Process.Pid
	defer func() { _ = syscall.Kill(-group, syscall.SIGKILL) }()
	await := func(want bool) {
		t.Helper()
		for deadline := time.Now().Add(time.Minute); tendGroup(group) != want; time.Sleep(pause) {
			if time.Now().After(deadline) {
				t.Fatalf("tendGroup never gave %t", want)
			}
		}
	}
	await(false)
	_, _ = io.WriteString(stdin, "\n")
	if err := shell.Wait(); err != nil {
		t.Fatal(err)
	}
	await(true)
}

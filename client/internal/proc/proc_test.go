//go:build linux || darwin

package proc

import (
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/tfwho/tfwho/internal/testing/rig"
)

func TestOnlyAnEnginesOwnBinaryIsOne(t *testing.T) {
	self, err := os.Executable()
	rig.Must(t, err)
	for _, path := range []string{self, "/bin/sh", "/etc/hosts", "/", "/no/such/file"} {
		if IsEngine(path) {
			t.Errorf("%s passed for an engine", path)
		}
	}
	rig.EachEngine(t, func(t *testing.T, engine string) {
		if !IsEngine(engine) {
			t.Errorf("%s was not recognised", engine)
		}
	})
}

func TestAProcessIsKnownByItsStartTime(t *testing.T) {
	child := exec.Command("sleep", "600")
	rig.Must(t, child.Start())
	t.Cleanup(func() {
		_ = child.Process.Kill()
		_ = child.Wait()
	})
	id := Identify(child.Process.Pid)
	earlier := ID{PID: id.PID, Start: id.Start - 1}
	if id.Gone() || !earlier.Gone() {
		t.Fatalf("gone: the process %v, an earlier one with its PID %v", id.Gone(), earlier.Gone())
	}

	ended := make(chan syscall.WaitStatus)
	go func() {
		status, _ := AwaitExit(id)
		ended <- status
	}()
	earlier.Signal(syscall.SIGKILL)
	id.Signal(syscall.SIGSTOP)
	rig.Eventually(t, "it has stopped", func() bool {
		info, _ := id.Info()
		return info.Stopped
	})
	id.Signal(syscall.SIGTERM)
	id.Signal(syscall.SIGCONT)
	if status := <-ended; status.Signal() != syscall.SIGTERM || !id.Gone() {
		t.Errorf("it ended by %v", status.Signal())
	}
}

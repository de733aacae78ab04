package rig

import (
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// RunServer starts a server with Env besides its own, waits until it is ready and
// stops it with the test. If it ends before that, the test fails with its log.
func RunServer(t T, command *exec.Cmd, stop os.Signal, ready func() bool) {
	t.Helper()
	name := filepath.Base(command.Path)
	log, err := os.Create(filepath.Join(t.TempDir(), name+".log"))
	Must(t, err)
	defer log.Close()
	command.Env, command.Stdout, command.Stderr = append(Env(t), command.Env...), log, log
	Must(t, command.Start())
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = command.Wait()
	}()
	t.Cleanup(func() {
		_ = command.Process.Signal(stop)
		<-exited
	})
	Eventually(t, name+" is ready", func() bool {
		select {
		case <-exited:
			said, _ := os.ReadFile(log.Name())
			t.Fatalf("%s ended:\n%s", name, said)
		default:
		}
		return ready()
	})
}

func portOf(address string) string {
	_, port, _ := net.SplitHostPort(address)
	return port
}

// callWithToken returns the status of a call, or zero if there was no answer.
func callWithToken(client *http.Client, token, method, url, body string) (code int, answer string) {
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	if err != nil {
		return 0, err.Error()
	}
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

// Listens reports whether something accepts connections at address.
func Listens(address string) bool {
	conn, err := net.Dial("tcp", address)
	return err == nil && conn.Close() == nil
}

// FreeAddress returns a loopback address that nothing listens on.
func FreeAddress(t T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

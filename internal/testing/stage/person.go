package stage

import (
	"context"
	"io"
	"net/http"
	"os"
	"os/exec"
	"os/user"
	"slices"
	"strings"
	"syscall"

	"google.golang.org/grpc"

	"github.com/tfwho/tfwho/client"
	"github.com/tfwho/tfwho/internal/testing/rig"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

// Person is someone at their own machine, with their own home folder.
type Person struct {
	Name, Token string
	// Env is their whole environment, and Dir their current folder.
	Env []string
	Dir string
	// Conn calls the daemon as them.
	Conn *grpc.ClientConn

	t           rig.T
	url, binDir string
	// launcher is what their commands are run through, if anything.
	launcher []string
}

// Who returns the Who that engines write on this machine.
func Who(t rig.T) string {
	t.Helper()
	account, err := user.Current()
	rig.Must(t, err)
	host, err := os.Hostname()
	rig.Must(t, err)
	return account.Username + "@" + host
}

// Person has the admin make a token. To be trusted for this machine's locks,
// the person needs Who among the patterns.
func (s *Stage) Person(name, role string, who ...string) Person {
	s.t.Helper()
	args := []string{"token", "create", name, "--role", role}
	for _, pattern := range who {
		args = append(args, "--who", pattern)
	}
	return s.WithToken(name, strings.TrimSpace(s.Admin.Run(args...).Want(0).Stdout))
}

// WithToken returns a person who holds token.
func (s *Stage) WithToken(name, token string) Person {
	s.t.Helper()
	conn, err := client.Dial(s.URL, token)
	rig.Must(s.t, err)
	s.t.Cleanup(func() { conn.Close() })
	person := Person{
		Name: name, Token: token, Dir: s.t.TempDir(), Conn: conn, t: s.t, url: s.URL, binDir: s.options.BinDir,
		Env: append(rig.Env(s.t), "TFWHO_SERVER="+s.URL, "TFWHO_TOKEN="+token),
	}
	// An engine or provider that one test left would be a rival for the next one's locks.
	s.t.Cleanup(func() {
		for _, pid := range person.Processes(func([]string) bool { return true }) {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	})
	return person
}

// In returns the person with dir as their current folder.
func (p Person) In(dir string) Person {
	p.Dir = dir
	return p
}

// With returns the person with more in their environment.
func (p Person) With(env ...string) Person {
	p.Env = slices.Concat(p.Env, env)
	return p
}

// Bare returns a command that runs any program as the person.
func (p Person) Bare(program string, args ...string) *exec.Cmd {
	words := slices.Concat(p.launcher, []string{program}, args)
	command := exec.Command(words[0], words[1:]...)
	command.Dir, command.Env = p.Dir, p.Env
	return command
}

// Command returns a command that runs tfwho as the person.
func (p Person) Command(args ...string) *exec.Cmd {
	return p.Bare(binaryIn(p.t, p.binDir, "tfwho"), args...)
}

// Start starts tfwho and leaves it running.
func (p Person) Start(args ...string) *Process {
	p.t.Helper()
	return Launch(p.t, p.Command(args...))
}

// Run runs tfwho to its end, with nothing to read on stdin.
func (p Person) Run(args ...string) Result {
	p.t.Helper()
	command := p.Command(args...)
	command.Stdin = strings.NewReader("")
	return Launch(p.t, command).Wait()
}

// Lock returns the lock on state, read afresh, or nil.
func (p Person) Lock(state string) *pb.Lock {
	p.t.Helper()
	list, err := pb.NewLockServiceClient(p.Conn).ListLocks(context.Background(), &pb.ListLocksRequest{Ref: state}, grpc.WaitForReady(true))
	rig.Must(p.t, err)
	if len(list.GetLocks()) == 0 {
		return nil
	}
	return list.GetLocks()[0]
}

// AwaitLock waits until state has a lock that passes test, or with a nil test, none.
func (p Person) AwaitLock(state, what string, test func(*pb.Lock) bool) (lock *pb.Lock) {
	p.t.Helper()
	passed := false
	defer func() {
		if !passed {
			p.t.Logf("the lock was last: %v", lock)
		}
	}()
	rig.Eventually(p.t, "the lock on "+state+" is "+what, func() bool {
		if lock = p.Lock(state); test == nil {
			return lock == nil
		}
		return lock != nil && test(lock)
	})
	passed = true
	return lock
}

// AwaitVerdict waits until the lock on state has a verdict.
func (p Person) AwaitVerdict(state string, verdict pb.Verdict) *pb.Lock {
	p.t.Helper()
	return p.AwaitLock(state, verdict.String(), func(lock *pb.Lock) bool { return lock.GetVerdict() == verdict && !lock.GetAwaitingRead() })
}

// AwaitBound waits until the lock on state is bound to a run.
func (p Person) AwaitBound(state string) *pb.Lock {
	p.t.Helper()
	return p.AwaitLock(state, "bound", (*pb.Lock).GetBound)
}

// REST calls a route as the person.
func (p Person) REST(method, path, body string) (code int, answer string) {
	p.t.Helper()
	request, err := http.NewRequest(method, p.url+path, strings.NewReader(body))
	rig.Must(p.t, err)
	if p.Token != "" {
		request.Header.Set("Authorization", "Bearer "+p.Token)
	}
	response, err := rig.Client.Do(request)
	rig.Must(p.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	rig.Must(p.t, err)
	return response.StatusCode, string(text)
}

package rig

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
)

// ConsulToken may do anything on a Consul rig. Without a token nothing is allowed.
const ConsulToken = "00000000-0000-0000-0000-00000000a11a"

// Consul is a Consul agent on loopback.
type Consul struct{ Address string }

// StartConsul starts a one-node Consul with ACLs on.
func StartConsul(t T) Consul {
	t.Helper()
	program, agent := Program(t, "consul"), Consul{Address: FreeAddress(t)}
	command := exec.Command(program, "agent", "-dev", "-log-level", "warn", "-node", "rig",
		"-bind", "127.0.0.1", "-client", "127.0.0.1", "-advertise", "127.0.0.1", "-http-port", portOf(agent.Address),
		"-server-port", portOf(FreeAddress(t)), "-serf-lan-port", portOf(FreeAddress(t)),
		"-serf-wan-port=-1", "-dns-port=-1", "-grpc-port=-1", "-hcl", "disable_update_check=true",
		"-hcl", fmt.Sprintf(`acl { enabled=true default_policy="deny" tokens { master=%q agent=%[1]q } }`, ConsulToken))
	RunServer(t, command, os.Kill, func() bool {
		// Engines' sessions are tied to this check.
		_, checks := callWithToken(Client, ConsulToken, http.MethodGet, "http://"+agent.Address+"/v1/health/state/passing", "")
		return strings.Contains(checks, "serfHealth")
	})
	return agent
}

// Call makes a call that must succeed, with ConsulToken.
func (c Consul) Call(t T, method, path, body string) string {
	t.Helper()
	code, answer := callWithToken(Client, ConsulToken, method, "http://"+c.Address+path, body)
	if code != http.StatusOK {
		t.Fatalf("%s %s: %d %s", method, path, code, answer)
	}
	return answer
}

// Backend returns a terraform block that keeps state at path.
func (c Consul) Backend(path string) string {
	return fmt.Sprintf("terraform {\n  backend \"consul\" {\n    address = %q\n    path    = %q\n  }\n}\n", c.Address, path)
}

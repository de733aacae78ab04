package proc

import (
	"crypto/sha256"
	"fmt"
	"os"
	"slices"
	"time"
)

// Machine says where PIDs mean something. A home folder can be shared, so what
// is found there may come from another machine or another container.
type Machine struct {
	Hostname string `json:"hostname"`
	// Install tells this system from others across restarts. It is empty in a
	// container, whose image and name other containers can share.
	Install string `json:"install"`
	// Hardware has a hash for each network card and for the board. A copy of
	// the disk has the same Install, and none of these.
	Hardware []string `json:"hardware,omitempty"`
	// Boot changes with each restart.
	Boot string `json:"boot"`
	// Namespace is the PID namespace.
	Namespace string `json:"namespace"`
}

// ThisMachine describes where this process runs.
func ThisMachine() Machine {
	machine := thisSystem()
	machine.Hostname, _ = os.Hostname()
	return machine
}

// Sees reports whether a process started on then would be visible from m.
func (m Machine) Sees(then Machine) bool {
	return m.Boot != "" && m.Namespace != "" && m.Boot == then.Boot && m.Namespace == then.Namespace
}

// SharesHardware reports whether m is known to be on the hardware of then.
func (m Machine) SharesHardware(then Machine) bool {
	return slices.ContainsFunc(m.Hardware, func(part string) bool { return slices.Contains(then.Hardware, part) })
}

// RestartedSince reports whether m is the system then, or a copy of it, started
// after the last sign of life from there.
func (m Machine) RestartedSince(then Machine, lastSign time.Time) bool {
	return m.Install != "" && m.Install == then.Install && m.Hostname == then.Hostname &&
		m.Boot != "" && then.Boot != "" && m.Boot != then.Boot && bootTime().After(lastSign)
}

// Uptime returns how long ago this machine started, or zero if that is not known.
func Uptime() time.Duration {
	if booted := bootTime(); !booted.IsZero() {
		return time.Since(booted)
	}
	return 0
}

// Disguise returns a hash that stands for one of a machine's identifiers, since
// other programs take those for secrets.
func Disguise(identifier string) string {
	if identifier == "" {
		return ""
	}
	return fmt.Sprintf("%.12x", sha256.Sum256([]byte("tfwho machine "+identifier)))
}

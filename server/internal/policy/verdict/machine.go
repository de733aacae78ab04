package verdict

import (
	"regexp"
	"slices"
	"strings"
	"time"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

// bootSlack allows for the time that a report of a machine's uptime is on its way.
const bootSlack = 2 * time.Second

// Machine is one boot of a machine. Its JSON names are stored format.
type Machine struct {
	Install  string   `json:"install,omitempty"`
	Hardware []string `json:"hardware,omitempty"`
	Boot     string   `json:"boot,omitempty"`
	// Booted and Heard, on the daemon's clock, are a span in which it was up.
	Booted time.Time `json:"booted"`
	Heard  time.Time `json:"heard"`
}

// MachineOf converts a machine's description of itself, which has just arrived.
func MachineOf(machine *pb.Machine, now time.Time) Machine {
	return Machine{
		Install: machine.GetInstall(), Hardware: machine.GetHardware(), Boot: machine.GetBoot(),
		Booted: now.Add(-machine.GetUptime().AsDuration()), Heard: now,
	}
}

// Is reports whether both are one machine, in one boot or in two. A copy of a
// disk gives itself away by its hardware, or by being up at the same time.
func (m Machine) Is(other Machine) bool {
	if m.Boot == other.Boot {
		return m.SameBoot(other)
	}
	// One machine can gain or lose a network card. Two that each have a part which the
	// other lacks are copies.
	sameHardware := m.hasAllPartsOf(other) || other.hasAllPartsOf(m)
	return m.Install != "" && m.Install == other.Install && sameHardware && (m.BootedAfter(other.Heard) || other.BootedAfter(m.Heard))
}

// SameBoot reports whether both are one boot of one machine. A copy of a running
// VM keeps its boot ID, and a container knows nothing of the hardware.
func (m Machine) SameBoot(other Machine) bool {
	sharesAPart := slices.ContainsFunc(m.Hardware, func(part string) bool { return slices.Contains(other.Hardware, part) })
	return m.Boot != "" && m.Boot == other.Boot && (sharesAPart || len(m.Hardware) == 0 || len(other.Hardware) == 0)
}

func (m Machine) hasAllPartsOf(other Machine) bool {
	return len(other.Hardware) > 0 && !slices.ContainsFunc(other.Hardware, func(part string) bool { return !slices.Contains(m.Hardware, part) })
}

// BootedAfter reports whether the machine can have started after that moment.
func (m Machine) BootedAfter(moment time.Time) bool { return m.Booted.Add(bootSlack).After(moment) }

// SplitWho returns the account and the host that a Who names. An account's name
// can be an e-mail address, and a host's has no @.
func SplitWho(who string) (account, host string) {
	at := strings.LastIndexByte(who, '@')
	if at < 0 {
		return who, ""
	}
	return who[:at], who[at+1:]
}

// commonHosts matches the names that systems give to machines which nobody has named.
var commonHosts = regexp.MustCompile(`(?i)^(` + strings.Join([]string{
	`localhost\d*|\(none\)|default|unknown|linux`,
	`ubuntu(-server|-desktop)?|debian|fedora|centos|rocky|almalinux|archlinux|manjaro|nixos|alpine|kali|pop-os|raspberrypi|penguin`,
	`docker-desktop|moby|colima|lima-[\w-]+|minikube|rancher-desktop|orbstack|buildkitsandbox|vagrant|cloudshell`,
	`(macbook|imac|mac)(-?(pro|air|mini|studio))?(-\d+)?`,
	// Clouds name a machine after its private address, which each network has anew.
	`ip(-\d{1,3}){4}|\d{1,3}(\.\d{1,3}){3}`,
}, "|") + `)(\..*)?$`)

// isCommonHost reports whether many machines have this host name.
func isCommonHost(host string) bool { return host == "" || commonHosts.MatchString(host) }

package look

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2/maybe"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/tfwho/tfwho/client/internal/proc"
	"github.com/tfwho/tfwho/internal/home"
	"github.com/tfwho/tfwho/internal/inert"
	"github.com/tfwho/tfwho/internal/input"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

const (
	// hostsFile has the names that this machine has had. A laptop can get a new
	// one from each network. The file's name carries its format's version.
	hostsFile = "hosts.v1.json"
	keepHost  = 30 * 24 * time.Hour
	// renewHost spares the disk a write with each command.
	renewHost    = 24 * time.Hour
	maxHostsSize = 1 << 20
)

// The API's limits.
const maxHosts, maxHardware, maxHostSize = 16, 16, 255

// pastHost is a name that a machine had. A home folder can be shared or copied,
// so it says which machine.
type pastHost struct {
	Machine proc.Machine `json:"machine"`
	Time    time.Time    `json:"time"`
}

// Describe returns here as the API has it.
func Describe(here proc.Machine) *pb.Machine {
	return &pb.Machine{
		Hosts: hostsOf(here, time.Now()), Install: proc.Disguise(here.Install), Hardware: here.Hardware[:min(len(here.Hardware), maxHardware)],
		Boot: proc.Disguise(here.Boot), PidNamespace: here.Namespace, Uptime: durationpb.New(proc.Uptime()),
	}
}

// madeOn reports whether a lock's Who has a host name that the machine has or has had.
func madeOn(machine *pb.Machine, lock *pb.Lock) bool {
	return lock.GetHold() == nil && slices.ContainsFunc(machine.GetHosts(), func(host string) bool {
		return strings.HasSuffix(strings.ToLower(lock.GetWho()), "@"+strings.ToLower(host))
	})
}

// hostsOf returns the machine's name and then its earlier ones, and notes the
// first. A file that is damaged or cannot be written costs only the earlier ones.
func hostsOf(here proc.Machine, now time.Time) []string {
	hosts := []string{inert.Clip(here.Hostname, maxHostSize)}
	dir, err := home.Dir()
	if err != nil || len(here.Hardware) == 0 {
		return hosts
	}
	path := filepath.Join(dir, hostsFile)
	var all []pastHost
	content, _ := input.ReadRegular(path, maxHostsSize)
	_ = json.Unmarshal(content, &all)

	isHere := func(past pastHost) bool {
		return past.Machine.Install == here.Install && here.SharesHardware(past.Machine)
	}
	isCurrent := func(past pastHost) bool { return isHere(past) && past.Machine.Hostname == here.Hostname }
	noted := slices.ContainsFunc(all, func(past pastHost) bool { return isCurrent(past) && now.Sub(past.Time) < renewHost })
	all = slices.DeleteFunc(all, func(past pastHost) bool { return isCurrent(past) || now.Sub(past.Time) > keepHost })
	for _, past := range slices.Backward(all) {
		if isHere(past) && len(hosts) < maxHosts {
			hosts = append(hosts, inert.Clip(past.Machine.Hostname, maxHostSize))
		}
	}
	if !noted && os.MkdirAll(dir, 0o700) == nil {
		content, _ = json.Marshal(append(all, pastHost{here, now}))
		_ = maybe.WriteFile(path, content, 0o600)
	}
	return hosts
}

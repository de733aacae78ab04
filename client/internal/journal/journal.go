// Package journal keeps a private file for each run, so that its end can be
// reported when its witness has died too, and so that what a dead apply created
// can be found again. A journal that fails never fails a run.
package journal

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/tfwho/tfwho/client/internal/phase"
	"github.com/tfwho/tfwho/client/internal/proc"
	"github.com/tfwho/tfwho/internal/home"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

const formatVersion = 1

// A run's files share a stem, and end in one of these.
const (
	// openExt is an entry whose end the daemon has not been told.
	openExt = ".run"
	// keptExt is a finished entry, kept for tfwho recover.
	keptExt = ".recover"
	// tetherExt is the file on which the run's processes hold a lock.
	tetherExt = ".tether"
)

// Header is what an entry says of a run before it starts.
type Header struct {
	Machine proc.Machine `json:"machine"`
	// Server is the daemon that the run reported to. No other is told of it.
	Server string `json:"server"`
	// SignedIn says that the run had a token, so that daemon may know of it.
	SignedIn bool `json:"signedIn,omitempty"`
	// Engine is the path of the program that was wrapped.
	Engine string `json:"engine"`
	// Inode is that of the entry's own file, which a copy does not have.
	Inode uint64 `json:"inode,omitempty"`
	// Wrapper is set in CI, where a signal to it is one interrupt however often it comes.
	Wrapper proc.ID `json:"wrapper,omitzero"`
}

// Change is the start or the end of a change to one resource.
type Change struct {
	Address string       `json:"address"`
	Action  phase.Action `json:"action"`
	ID      string       `json:"id,omitempty"`
	Done    bool         `json:"done,omitempty"`
}

// record is one line of an entry. Lines are only ever added, so a crash can
// spoil the last one and no other.
type record struct {
	Version      int             `json:"version,omitempty"`
	Header       *Header         `json:"header,omitempty"`
	Info         json.RawMessage `json:"info,omitempty"`
	Process      *proc.ID        `json:"process,omitempty"`
	Status       json.RawMessage `json:"status,omitempty"`
	Change       *Change         `json:"change,omitempty"`
	Reported     bool            `json:"reported,omitempty"`
	Acknowledged bool            `json:"acknowledged,omitempty"`
}

// Journal is the folder of entries. The zero Journal keeps nothing.
type Journal struct{ Dir string }

// Find returns this account's journal.
func Find() Journal {
	dir, err := home.Dir()
	if err != nil {
		return Journal{}
	}
	return Journal{Dir: filepath.Join(dir, "journal")}
}

// statePrefix opens the names of a state's files, so that a run finds those of
// its own state without reading the rest.
func statePrefix(state string) string {
	// A witness gets the state as JSON, which replaces each byte that is not UTF-8.
	sum := sha256.Sum256([]byte(string([]rune(state))))
	return fmt.Sprintf("%x-", sum[:6])
}

func (j Journal) stem(info *pb.RunInfo) string {
	return filepath.Join(j.Dir, statePrefix(info.GetState())+info.GetId())
}

func (j Journal) create(info *pb.RunInfo, ext string) (*os.File, error) {
	if err := os.MkdirAll(j.Dir, 0o700); err != nil {
		return nil, err
	}
	return os.OpenFile(j.stem(info)+ext, os.O_RDWR|os.O_CREATE|os.O_EXCL|os.O_APPEND, 0o600)
}

func (j Journal) files() []string {
	entries, _ := os.ReadDir(j.Dir)
	paths := make([]string, len(entries))
	for i, entry := range entries {
		paths[i] = filepath.Join(j.Dir, entry.Name())
	}
	return paths
}

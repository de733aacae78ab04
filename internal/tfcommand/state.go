package tfcommand

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tfwho/tfwho/internal/input"
	"github.com/tfwho/tfwho/internal/savedplan"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

const (
	defaultWorkspace = "default"
	// maxSettingsSize bounds a backend file or a kubeconfig.
	maxSettingsSize = 16 << 20
)

// State is the stored state that a command works on.
type State struct {
	// Address is its URL, workspace included.
	Address string
	// Locks are the locks that the command takes on it.
	Locks []pb.LockKind
	// Lockless says that its backend has locking off, whatever the command's flags.
	Lockless bool
	// Stores say where its backend keeps each kind of lock, even under
	// -lock=false. A kind is left out if that is not certain.
	Stores []*pb.Store
	// Guessed says that the command may really work on another state, so its
	// output must never count as holding this one's lock.
	Guessed bool
}

// Here returns the address of the state that a plan in dir would lock.
func Here(dir string, environ []string) (state string, err error) {
	found, err := StateHere(dir, environ)
	return found.Address, err
}

// StateHere returns the state that a plan in dir would lock.
func StateHere(dir string, environ []string) (State, error) {
	plan, err := planIn(dir, environ)
	if err != nil {
		return State{}, err
	}
	return plan.State()
}

// planIn returns a plan in dir, if that is a root.
func planIn(dir string, environ []string) (Command, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Command{}, err
	}
	plan := Parse(changeDir(dir, "."), []string{"plan"}, environ)
	if _, err := os.Stat(plan.backendFile()); err != nil && !plan.hasLocalState() {
		return Command{}, fmt.Errorf("%s has no initialised backend and no local state", dir)
	}
	return plan, nil
}

func (c Command) hasLocalState() bool {
	_, err := os.Stat(c.localPath(settings{}, c.workspace()))
	return err == nil
}

// State returns the state that the command works on.
func (c Command) State() (State, error) {
	chosen, guessed, err := c.backend()
	if err != nil {
		return State{}, err
	}
	state, err := c.locate(chosen, c.workspace())
	if err != nil {
		return State{}, err
	}
	state.Guessed = state.Guessed || guessed
	state.Stores = c.stores(chosen, state)
	state.Lockless = len(state.Locks) == 0
	if c.LockingOff() {
		state.Locks = nil
	}
	return state, nil
}

// backend is a backend's type and those of its settings that lead to a state.
type backend struct {
	Type   string   `json:"type"`
	Config settings `json:"config"`
	route  route
}

func (c Command) backend() (chosen backend, guessed bool, err error) {
	if file := c.PlanFile(); file != "" {
		if chosen, err = planBackend(file); err == nil {
			return chosen, false, nil
		}
		// An encrypted plan is opaque, but was most likely made here.
		guessed = true
	}
	content, err := readSettings(c.backendFile())
	if errors.Is(err, fs.ErrNotExist) {
		return backend{Type: "local"}, guessed, nil
	}
	if err != nil {
		return backend{}, false, err
	}
	var file struct {
		Backend    backend   `json:"backend"`
		StateStore *struct{} `json:"state_store"`
	}
	// The decoder's message is left out: it can quote a secret.
	if json.Unmarshal(content, &file) != nil {
		return backend{}, false, fmt.Errorf("%s is not a backend file that tfwho can read; run init again", c.backendFile())
	}
	if file.StateStore != nil {
		return backend{}, false, errors.New("tfwho does not know where a state_store keeps its state")
	}
	file.Backend.Type, file.Backend.route = cmp.Or(file.Backend.Type, "local"), routeInFile(content)
	return file.Backend, guessed, nil
}

// planBackend returns the backend that a saved plan was made against, which an
// apply uses whatever the directory has been initialised with since.
func planBackend(path string) (backend, error) {
	plan, err := savedplan.Read(path)
	if err != nil {
		return backend{}, err
	}
	kind, config := plan.Backend()
	if kind == "" {
		return backend{}, errors.New("the plan names no backend")
	}
	found := backend{Type: kind, route: routeInPlan(config)}
	err = decodePlanned(config, &found.Config)
	return found, err
}

func (c Command) dataDir() string { return c.path(cmp.Or(c.getenv("TF_DATA_DIR"), ".terraform")) }

func (c Command) backendFile() string { return filepath.Join(c.dataDir(), "terraform.tfstate") }

func (c Command) workspace() string {
	if strings.HasPrefix(c.Name, "workspace ") && len(c.Operands) > 0 {
		return c.Operands[0]
	}
	if name := c.getenv("TF_WORKSPACE"); name != "" {
		return name
	}
	return c.selectedWorkspace()
}

func (c Command) selectedWorkspace() string {
	// The engine, too, takes a file that it cannot read for the default.
	selected, _ := readSettings(filepath.Join(c.dataDir(), "environment"))
	return cmp.Or(strings.TrimSpace(string(selected)), defaultWorkspace)
}

func readSettings(path string) ([]byte, error) { return input.ReadRegular(path, maxSettingsSize) }

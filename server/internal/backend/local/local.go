// Package local watches the file locks that the local backend takes on states
// on the daemon's own machine. It opens a state, and never reads from it.
package local

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/tfwho/tfwho/internal/input"
	"github.com/tfwho/tfwho/internal/stateaddr"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/backend"
	"github.com/tfwho/tfwho/server/internal/wait"
)

const (
	workspaceState = "terraform.tfstate"
	// infoDelay allows for the engine's second step, which writes its info.
	infoDelay = 50 * time.Millisecond
	// nobody is the PID of a free file's holder. Zero is one in another PID namespace.
	nobody = -1
)

// Root is the states of one Terraform root.
type Root struct {
	hostname, defaultState, workspaceDir string

	mu sync.Mutex
	// authors has, by state file, the holder that its info was first seen with.
	authors map[string]author
}

type author struct {
	lockID string
	pid    int
}

// New watches the state at one absolute path, and the other workspaces under another.
func New(hostname, defaultState, workspaceDir string) *Root {
	return &Root{hostname: hostname, defaultState: defaultState, workspaceDir: workspaceDir, authors: map[string]author{}}
}

// Name returns the address of its default state.
func (r *Root) Name() string { return stateaddr.File(r.hostname, r.defaultState) }

// Kind implements backend.Backend.
func (*Root) Kind() pb.LockKind { return pb.LockKind_LOCK_KIND_LOCAL }

// Place implements backend.Backend.
func (*Root) Place() string { return "" }

// Covers implements backend.Backend.
func (r *Root) Covers(state string) bool { return r.file(state) != "" }

// file returns the path of a state that it covers. It builds the path and
// compares addresses, so that no address can lead elsewhere.
func (r *Root) file(state string) string {
	for _, file := range []string{r.defaultState, r.workspaceFile(filepath.Base(filepath.Dir(state)))} {
		if stateaddr.File(r.hostname, file) == state && (file == r.defaultState || filepath.Dir(filepath.Dir(file)) == r.workspaceDir) {
			return file
		}
	}
	return ""
}

func (r *Root) workspaceFile(name string) string {
	return filepath.Join(r.workspaceDir, name, workspaceState)
}

// List implements backend.Backend.
func (r *Root) List(context.Context) (map[string]backend.Version, error) {
	workspaces, err := os.ReadDir(r.workspaceDir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("listing workspaces: %w", err)
	}
	files := []string{r.defaultState}
	for _, workspace := range workspaces {
		if workspace.IsDir() {
			files = append(files, r.workspaceFile(workspace.Name()))
		}
	}
	versions := map[string]backend.Version{}
	for _, file := range files {
		if lock, err := r.find(file); err == nil {
			versions[lock.State] = lock.Version
		} else if !errors.Is(err, backend.ErrGone) {
			return nil, err
		}
	}
	return versions, nil
}

// Read implements backend.Backend.
func (r *Root) Read(ctx context.Context, state string) (backend.Lock, error) {
	file := r.file(state)
	if file == "" {
		return backend.Lock{}, fmt.Errorf("%s is not a state of %s", state, r.Name())
	}
	lock, err := r.find(file)
	if err == nil && lock.Unreadable != "" && wait.For(ctx, infoDelay, nil) {
		return r.find(file)
	}
	return lock, err
}

const heldByAProcess = "a local state is locked by a running process, and is free as soon as that ends; stop the run instead"

// find asks the kernel. The info file proves nothing: a killed run leaves it.
func (r *Root) find(file string) (backend.Lock, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	// The info comes first, so that it can only be older than the holder.
	info, unreadable := readInfo(filepath.Join(filepath.Dir(file), "."+filepath.Base(file)+".lock.info"))
	pid, err := holderOf(file)
	if err != nil {
		return backend.Lock{}, fmt.Errorf("reading the lock on a local state: %w", err)
	}
	if unreadable == nil && r.authors[file].lockID != info.ID {
		r.authors[file] = author{info.ID, pid}
	}
	if pid == nobody {
		return backend.Lock{}, backend.ErrGone
	}
	if unreadable == nil && r.authors[file].pid != pid {
		info, unreadable = backend.Info{}, errors.New("its info file was left by an earlier run")
	}
	lock := backend.Lock{
		State: stateaddr.File(r.hostname, file), Kind: r.Kind(), Version: backend.Version(fmt.Sprint(pid, " ", info.ID)), Info: info,
		Remark: fmt.Sprintf("The system frees it when %s ends.", r.process(pid)), Unreleasable: heldByAProcess, ProvesHolder: true,
	}
	if unreadable != nil {
		lock.Unreadable = unreadable.Error()
	}
	return lock, nil
}

func (r *Root) process(pid int) string {
	if pid == 0 {
		return "the process that holds it"
	}
	return fmt.Sprintf("process %d on %s", pid, r.hostname)
}

func readInfo(path string) (backend.Info, error) {
	file, err := input.OpenRegular(path)
	if errors.Is(err, fs.ErrNotExist) {
		return backend.Info{}, errors.New("it has no info file")
	}
	if err != nil {
		return backend.Info{}, errors.New("its info file cannot be opened by the daemon's account")
	}
	defer file.Close()
	payload, err := io.ReadAll(io.LimitReader(file, backend.MaxInfoSize+1))
	if err != nil {
		return backend.Info{}, err
	}
	return backend.ParseInfo(payload)
}

// Release implements backend.Backend.
func (*Root) Release(context.Context, backend.Lock) error {
	return backend.Unsupported(heldByAProcess)
}

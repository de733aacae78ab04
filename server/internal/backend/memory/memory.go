// Package memory is a backend for tests that keeps its locks in a map.
package memory

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/backend"
)

// Prefix starts the address of every state that the backend covers.
const Prefix = "mem://"

// Backend behaves as S3 lock files do. Its zero value is ready to use.
type Backend struct {
	// StoredAs, if set, is the kind of lock that it passes for.
	StoredAs pb.LockKind

	mu      sync.Mutex
	locks   map[string]backend.Lock
	states  []string
	written int
	failure error
}

// Put locks state with payload, replacing any lock that it has.
func (b *Backend) Put(state string, payload []byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.put(state, payload)
}

func (b *Backend) put(state string, payload []byte) {
	if b.locks == nil {
		b.locks = map[string]backend.Lock{}
	}
	b.written++
	b.locks[state] = backend.Lock{State: state, Kind: b.Kind(), Version: backend.Version(strconv.Itoa(b.written))}.WithPayload(payload)
}

// Remove unlocks state, whoever holds it.
func (b *Backend) Remove(state string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.locks, state)
}

// Fail makes every call return err, until it is called with nil.
func (b *Backend) Fail(err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.failure = err
}

// Kind implements backend.Backend.
func (b *Backend) Kind() pb.LockKind { return cmp.Or(b.StoredAs, pb.LockKind_LOCK_KIND_S3_FILE) }

// Place implements backend.Backend.
func (*Backend) Place() string { return "" }

// Covers implements backend.Backend.
func (*Backend) Covers(state string) bool { return strings.HasPrefix(state, Prefix) }

// List implements backend.Backend.
func (b *Backend) List(context.Context) (map[string]backend.Version, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.failure != nil {
		return nil, b.failure
	}
	versions := map[string]backend.Version{}
	for state, lock := range b.locks {
		versions[state] = lock.Version
	}
	return versions, nil
}

// Read implements backend.Backend.
func (b *Backend) Read(_ context.Context, state string) (backend.Lock, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.read(state)
}

func (b *Backend) read(state string) (backend.Lock, error) {
	lock, locked := b.locks[state]
	switch {
	case b.failure != nil:
		return backend.Lock{}, b.failure
	case !locked:
		return backend.Lock{}, backend.ErrGone
	}
	return lock, nil
}

// Release implements backend.Backend.
func (b *Backend) Release(_ context.Context, seen backend.Lock) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	current, err := b.read(seen.State)
	if err != nil {
		return err
	}
	if current.Version != seen.Version {
		return backend.ErrChanged
	}
	delete(b.locks, seen.State)
	return nil
}

// States implements backend.Holder.
func (b *Backend) States(context.Context) ([]string, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.states), b.failure
}

// Create makes a state exist.
func (b *Backend) Create(state string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.states = append(b.states, state)
}

// Take implements backend.Holder.
func (b *Backend) Take(_ context.Context, state string, info backend.Info) (backend.Lock, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if _, err := b.read(state); !errors.Is(err, backend.ErrGone) {
		return backend.Lock{}, cmp.Or(err, backend.ErrLocked)
	}
	b.put(state, info.Payload())
	return b.read(state)
}

package backendtest

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/server/internal/backend"
)

// WantNotice checks that a Notifier tells of a new lock, and stops when asked.
func WantNotice(t *testing.T, r Rig) {
	t.Helper()
	// Some servers start by telling of what they have, which shows that they listen.
	r.Lock(r.State("first", "default"), Info(1))
	state := r.State("second", "default")
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	listings, ended := make(chan int, 100), make(chan error, 1)
	go func() {
		ended <- r.Backend.(backend.Notifier).Notify(ctx, func() {
			listed, _ := r.Backend.List(ctx)
			listings <- len(listed)
		})
	}()
	told := func(locks int) func() bool {
		return func() bool { return len(listings) > 0 && <-listings == locks }
	}
	rig.Eventually(t, "it listens", told(1))
	r.Lock(state, Info(2))
	rig.Eventually(t, "it tells of the lock", told(2))
	stop()
	rig.Eventually(t, "it stops", func() bool { return len(ended) > 0 })
}

// WantDenied checks that exactly these of a Checker's permissions are missing.
func WantDenied(t *testing.T, checker backend.Checker, want ...string) {
	t.Helper()
	var denied []string
	for _, permission := range checker.Permissions() {
		if err := permission.Try(t.Context()); errors.Is(err, backend.ErrDenied) {
			denied = append(denied, permission.Name)
		} else if err != nil && !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("trying %s: %v", permission.Name, err)
		}
	}
	if !slices.Equal(denied, want) {
		t.Errorf("denied %q, want %q", denied, want)
	}
}

// WantFailure checks that neither a listing nor a read passes for "no lock".
func WantFailure(t *testing.T, b backend.Backend, state string) {
	t.Helper()
	if listed, err := b.List(t.Context()); err == nil {
		t.Errorf("listed %v, want an error", listed)
	}
	if _, err := b.Read(t.Context(), state); err == nil || errors.Is(err, backend.ErrGone) {
		t.Errorf("reading: got %v, want a failure", err)
	}
}

// WantRelease checks what a release of seen returns.
func WantRelease(t *testing.T, b backend.Backend, seen backend.Lock, want error) {
	t.Helper()
	if err := b.Release(t.Context(), seen); !errors.Is(err, want) {
		t.Fatalf("releasing: got %v, want %v", err, want)
	}
}

// MustRead returns the lock on state, or ends the test.
func MustRead(t *testing.T, b backend.Backend, state string) backend.Lock {
	t.Helper()
	lock, err := b.Read(t.Context(), state)
	if err != nil {
		t.Fatalf("reading %s: %v", state, err)
	}
	return lock
}

// Read is MustRead with the rig's backend.
func (r Rig) Read(t *testing.T, state string) backend.Lock {
	t.Helper()
	return MustRead(t, r.Backend, state)
}

// WantLocked checks that these states are locked, and no other. A listing and a
// read must agree, or every poll would read again.
func (r Rig) WantLocked(t *testing.T, states ...string) {
	t.Helper()
	listed, err := r.Backend.List(t.Context())
	if err != nil || len(listed) != len(states) {
		t.Fatalf("listed %v, %v; want %v", listed, err, states)
	}
	for _, state := range states {
		if lock := r.Read(t, state); listed[state] != lock.Version || lock.Version == "" || !r.Backend.Covers(state) {
			t.Errorf("%s: listed version %q, read %q, covered %t", state, listed[state], lock.Version, r.Backend.Covers(state))
		}
	}
}

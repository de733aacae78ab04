package consul

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/hashicorp/consul/api"

	"github.com/tfwho/tfwho/server/internal/backend"
)

const (
	holdSessionName = "tfwho hold"
	tidyTimeout     = 5 * time.Second
)

// Take implements backend.Holder.
func (t *Tree) Take(ctx context.Context, state string, info backend.Info) (backend.Lock, error) {
	session, err := t.beginHoldSession(ctx)
	if err != nil {
		return backend.Lock{}, fmt.Errorf("locking %s: %w", state, err)
	}
	info.ID, info.Path = session, t.key(state)
	err = t.transact(ctx,
		// Engines refuse to wait for a lock key that lacks these flags.
		&api.KVTxnOp{Verb: api.KVLock, Key: t.key(state) + lockSuffix, Session: session, Flags: api.LockFlagValue},
		&api.KVTxnOp{Verb: api.KVSet, Key: t.key(state) + infoSuffix, Value: info.Payload()},
	)
	if err == nil {
		return t.Read(ctx, state)
	}
	t.destroy(ctx, session)
	if errors.Is(err, errRolledBack) {
		return backend.Lock{}, backend.ErrLocked
	}
	return backend.Lock{}, fmt.Errorf("locking %s: %w", state, err)
}

// States implements backend.Holder. A token that may not read a state cannot list it either.
func (t *Tree) States(ctx context.Context) (states []string, _ error) {
	keys, _, err := t.keys(ctx, 0)
	if err != nil {
		return nil, fmt.Errorf("listing %s: %w", t.Name(), err)
	}
	for _, key := range keys {
		// A large state is stored in pieces, at PATH/tfstate.HASH/N.
		if state := t.address + strings.TrimSuffix(strings.TrimSuffix(key, lockSuffix), infoSuffix); t.Covers(state) && !statePiece.MatchString(key) {
			states = append(states, state)
		}
	}
	return states, nil
}

var statePiece = regexp.MustCompile(`/tfstate\.[[:xdigit:]]{32}/\d+$`)

// beginHoldSession makes a session with no TTL and no health check, which
// lasts while the daemon is down.
func (t *Tree) beginHoldSession(ctx context.Context) (string, error) {
	session, _, err := t.client.Session().CreateNoChecks(&api.SessionEntry{Name: holdSessionName}, (&api.WriteOptions{}).WithContext(ctx))
	return session, markDenied(err)
}

// endHoldSession removes a released hold's session, which would never expire.
func (t *Tree) endHoldSession(ctx context.Context, session string) {
	entry, _, err := t.client.Session().Info(session, (&api.QueryOptions{}).WithContext(ctx))
	if err == nil && entry != nil && entry.Name == holdSessionName {
		t.destroy(ctx, session)
	}
}

// destroy is best effort: a session that holds no key blocks nothing.
func (t *Tree) destroy(ctx context.Context, session string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyTimeout)
	defer cancel()
	_, _ = t.client.Session().Destroy(session, (&api.WriteOptions{}).WithContext(ctx))
}

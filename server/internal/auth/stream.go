package auth

import "sync"

// streams are the open calls that must not outlive their tokens. Their lock is
// never held during a commit.
type streams struct {
	mu   sync.Mutex
	open map[*stream]struct{}
}

type stream struct {
	token TokenHash
	tell  func()
}

// OnEnd calls tell, which must not block, when a token is revoked, or at once
// if it has been. Expiry does not count.
func (d *Directory) OnEnd(hash TokenHash, tell func()) (stop func()) {
	s, call := &d.streams, &stream{token: hash, tell: tell}
	s.mu.Lock()
	defer s.mu.Unlock()
	// The snapshot is read under the lock. Otherwise a revocation could come
	// between the check and the registration, and the stream would never be told.
	if d.read().tokens.revoked(hash) {
		tell()
	} else {
		s.open[call] = struct{}{}
	}
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.open, call)
	}
}

func (s *streams) endRevoked(current tokens) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for call := range s.open {
		if current.revoked(call.token) {
			delete(s.open, call)
			call.tell()
		}
	}
}

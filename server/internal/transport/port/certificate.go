package port

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"sync"
	"time"
)

// rereadAfter is how long a renewed certificate can go unnoticed.
const rereadAfter = time.Second

// certificate serves the pair that is in its files now, so a renewal needs no restart.
type certificate struct {
	certFile, keyFile string
	log               *slog.Logger

	mu      sync.Mutex
	current *tls.Certificate
	read    time.Time
	failing bool
}

func (c *certificate) load() error {
	pair, err := tls.LoadX509KeyPair(c.certFile, c.keyFile)
	if c.read = time.Now(); err != nil {
		return fmt.Errorf("cannot load the certificate %s with the key %s: %w", c.certFile, c.keyFile, err)
	}
	c.current = &pair
	return nil
}

func (c *certificate) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.read) > rereadAfter {
		// Between the writes of a renewal's two files they do not match.
		err := c.load()
		if err != nil && !c.failing {
			c.log.Warn("still serving the earlier certificate", "error", err)
		}
		c.failing = err != nil
	}
	return c.current, nil
}

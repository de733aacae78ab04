package limit

import (
	"container/list"
	"errors"
	"net"
	"sync"

	"google.golang.org/grpc/credentials"
)

const (
	// anonymousArrival is the largest request without a token, with space for its framing.
	anonymousArrival = smallSize + 16<<10
	// unfinishedSize is well above what bulkAtOnce requests put on one connection together.
	unfinishedSize = 128 << 20
)

var errUnfinished = errors.New("the connection has sent too much without finishing a request")

// meter counts the bytes that arrive on a gRPC connection. gRPC has one size
// limit for all callers, and shows a request only once it is whole. What its
// connection has carried meanwhile is the only bound on what it holds until then.
type meter struct {
	net.Conn

	mu sync.Mutex
	// total counts every byte, and unfinished those since the last whole request.
	total, unfinished int64
	// alarms holds each alarm that has not rung, the earliest first.
	alarms list.List
}

type alarm struct {
	total int64
	ring  func()
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.Conn.Read(p)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.total += int64(n)
	for m.alarms.Len() > 0 && m.alarms.Front().Value.(alarm).total < m.total {
		m.alarms.Remove(m.alarms.Front()).(alarm).ring()
	}
	if m.unfinished += int64(n); m.unfinished > unfinishedSize {
		return 0, errUnfinished
	}
	return n, err
}

// setAlarm calls ring if more than anonymousArrival arrives before stop is called.
func (m *meter) setAlarm(ring func()) (stop func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	place := m.alarms.PushBack(alarm{total: m.total + anonymousArrival, ring: ring})
	return func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.alarms.Remove(place)
	}
}

func (m *meter) finishRequest() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.unfinished = 0
}

// AuthType makes a meter the AuthInfo of its connection, which is how a call finds it.
func (*meter) AuthType() string { return "metered" }

// metering gives each connection a meter. It adds no security: the port does TLS.
type metering struct {
	credentials.TransportCredentials
}

func (metering) ServerHandshake(conn net.Conn) (net.Conn, credentials.AuthInfo, error) {
	metered := &meter{Conn: conn}
	return metered, metered, nil
}

func (m metering) Clone() credentials.TransportCredentials { return m }

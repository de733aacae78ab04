package stateaddr

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/pem"
	"net"
	"net/netip"
	"net/url"
	"strings"
)

// Store names what a state's address leaves open: which server has its lock.
// It holds no credential. The empty Store is one that is not known.
type Store string

// Fingerprint returns what a run reports in place of the name, or nothing for
// a store that is not known. Clients of one release talk to daemons of another,
// so neither the hash nor any spelling that goes into it may change.
func (s Store) Fingerprint() string {
	if s == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(s))
	return hex.EncodeToString(sum[:12])
}

// endpoint is a server's URL, spelled one way. The port stands for the scheme.
type endpoint struct{ host, port, path string }

// parseEndpoint takes a URL, or a host that is reached by https. It refuses a
// query, which can hold a token and can also choose the store.
func parseEndpoint(text string) (_ endpoint, ok bool) {
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	parsed, err := ParseURL(text)
	if err != nil || parsed.Hostname() == "" || parsed.RawQuery != "" {
		return endpoint{}, false
	}
	usualPort, isWeb := map[string]string{"http": "80", "https": "443"}[parsed.Scheme]
	return endpoint{hostName(parsed.Hostname()), cmp.Or(parsed.Port(), usualPort), strings.TrimRight(parsed.EscapedPath(), "/")}, isWeb
}

func (e endpoint) store() Store { return Store(net.JoinHostPort(e.host, e.port) + e.path) }

func hostName(name string) string {
	name = strings.TrimSuffix(strings.ToLower(name), ".")
	if address, err := netip.ParseAddr(name); err == nil {
		name = address.String()
	}
	if name == "127.0.0.1" || name == "::1" {
		return "localhost"
	}
	return name
}

// LoopbackSpellings returns each way to write a server that is on this
// machine, and nothing for any other. Server is a host, with or without its port.
func LoopbackSpellings(server string) []string {
	address := url.URL{Host: server}
	if hostName(address.Hostname()) != "localhost" {
		return nil
	}
	port := strings.TrimSuffix(":"+address.Port(), ":")
	return []string{"localhost" + port, "127.0.0.1" + port, "[::1]" + port}
}

// ConsulScope is what chooses among the key-value stores that one agent serves.
type ConsulScope struct{ Datacenter, Namespace, Partition string }

// ConsulStore returns the store that an agent serves. The server is a URL or a
// host with its port. A path in it is a reverse proxy's, and so names the agent.
func ConsulStore(server string, scope ConsulScope) Store {
	agent, err := url.Parse("//" + afterUser(server))
	if err != nil || agent.Host == "" {
		return ""
	}
	name := strings.TrimSuffix(net.JoinHostPort(hostName(agent.Hostname()), agent.Port()), ":") + strings.TrimRight(agent.EscapedPath(), "/")
	if scope.Datacenter != "" {
		name += ";datacenter=" + strings.ToLower(scope.Datacenter)
	}
	if scope.Namespace != "" && scope.Namespace != "default" {
		name += ";namespace=" + scope.Namespace
	}
	if scope.Partition != "" && scope.Partition != "default" {
		name += ";partition=" + scope.Partition
	}
	return Store(name)
}

// ClusterStores names a Kubernetes cluster by each certificate of its authority.
// Pods reach their own cluster at an address that other clusters use too.
func ClusterStores(authority []byte) (stores []Store) {
	for block, rest := pem.Decode(authority); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" {
			sum := sha256.Sum256(block.Bytes)
			stores = append(stores, Store(hex.EncodeToString(sum[:])))
		}
	}
	return stores
}

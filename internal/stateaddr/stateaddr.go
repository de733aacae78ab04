// Package stateaddr spells the URL of a stored state. The wrapper and the
// daemon must spell it alike, since it is how a run finds its lock.
package stateaddr

import (
	"net"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfwho/tfwho/internal/redact"
)

// S3 returns the address of the state stored at key. The key is not escaped,
// so that the address reads as the backend block does.
func S3(bucket, key string) string { return "s3://" + bucket + "/" + key }

// SplitS3 undoes S3.
func SplitS3(state string) (bucket, key string, ok bool) {
	rest, isS3 := strings.CutPrefix(state, "s3://")
	bucket, key, _ = strings.Cut(rest, "/")
	return bucket, key, isS3 && bucket != "" && key != ""
}

// GCS returns the address of the state stored in an object.
func GCS(bucket, object string) string { return "gs://" + bucket + "/" + object }

// Azure returns the address of the state stored in a blob. As Azure does, it
// takes a backslash for a slash and drops "./", which Terragrunt's keys can have.
func Azure(account, container, blob string) string {
	segments := strings.Split(strings.ReplaceAll(blob, `\`, "/"), "/")
	segments = slices.DeleteFunc(segments, func(segment string) bool { return segment == "." })
	return "azurerm://" + account + "/" + container + "/" + strings.Join(segments, "/")
}

// Kubernetes returns the address of the state stored in a secret. The API
// server is a URL or a host, as a kubeconfig has it. Its path is kept, since
// that is what tells apart the clusters behind a proxy such as Rancher.
func Kubernetes(server, namespace, secret string) string {
	var cluster string
	if address, err := url.Parse("//" + afterUser(server)); err == nil && strings.Contains(server, "://") {
		cluster = strings.TrimRight(address.EscapedPath(), "/")
	}
	return "kubernetes://" + host(server, "443") + cluster + "/" + namespace + "/" + secret
}

// Consul returns the address of the state stored at key. The server is a URL
// or a host with its port.
func Consul(server, key string) string {
	return "consul://" + host(server, "") + "/" + strings.Trim(key, "/")
}

// Postgres returns the address of a workspace's row. The server is a host,
// with or without its port.
func Postgres(server, database, schema, workspace string) string {
	return "postgres://" + host(server, "5432") + "/" + database + "/" + schema + "/" + workspace
}

// File returns the address of the state at an absolute path on one machine.
func File(hostname, path string) string {
	return "file://" + hostname + "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")
}

// HTTP returns an http backend's address without the parts that can hold a
// credential: the user, the query, the fragment, and a token in the path.
func HTTP(address *url.URL) string {
	return redact.State(address.Scheme + "://" + strings.ToLower(address.Host) + address.EscapedPath())
}

// host spells a server one way: in lower case, with no scheme, user, path, query
// or default port.
func host(server, defaultPort string) string {
	server = strings.ToLower(afterUser(server))
	if end := strings.IndexAny(server, "/?#"); end >= 0 {
		server = server[:end]
	}
	if _, port, err := net.SplitHostPort(server); err == nil && port == defaultPort {
		return strings.TrimSuffix(server, ":"+port)
	}
	return server
}

// afterUser cuts at the last @, so that no character in a password can hide it.
func afterUser(server string) string {
	if _, rest, found := strings.Cut(server, "://"); found {
		server = rest
	}
	return server[strings.LastIndexByte(server, '@')+1:]
}

package source

import (
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	consulapi "github.com/hashicorp/consul/api"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/tfwho/tfwho/internal/stateaddr"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

// Anyone's repository can have a .terraform folder. So in a directory that the
// operator did not name, a server that only such a folder names is read without
// any of the daemon's credentials.

// leadsHome reports whether the daemon's own settings, with no word from the
// root, lead to the server that the root names.
func (c coverage) leadsHome(n need) bool {
	scheme, location, _ := strings.Cut(n.URL, "://")
	switch n.kind {
	case pb.LockKind_LOCK_KIND_LOCAL, pb.LockKind_LOCK_KIND_KUBERNETES:
		// A cluster is reached only through a context of the daemon's own.
		return true
	case pb.LockKind_LOCK_KIND_S3_FILE, pb.LockKind_LOCK_KIND_DYNAMODB, pb.LockKind_LOCK_KIND_GCS:
		own := spec{}
		own.URL = scheme + "://any"
		// Amazon's hosts are one store on any port, and a session token must not go in clear.
		inClear := n.Endpoint != "" && stateaddr.IsAWS(n.Endpoint) && !strings.HasPrefix(strings.ToLower(n.Endpoint), "https://")
		return !inClear && serverOf(c.storeOf(n.spec)) == serverOf(c.storeOf(own))
	case pb.LockKind_LOCK_KIND_AZURE:
		account, _, _ := strings.Cut(location, "/")
		return strings.EqualFold(n.Endpoint, stateaddr.AzureService(account, os.Getenv("ARM_ENVIRONMENT"), ""))
	case pb.LockKind_LOCK_KIND_CONSUL:
		return isOwnAgent(n.URL)
	case pb.LockKind_LOCK_KIND_POSTGRES:
		return isOwnDatabaseServer(n.URL)
	default:
		return false
	}
}

// serverOf leaves out a table's region and name.
func serverOf(store stateaddr.Store) string {
	server := string(store)
	if end := strings.LastIndexByte(server, ';'); end >= 0 {
		return server[:end]
	}
	return server
}

func isOwnAgent(source string) bool {
	named, err := url.Parse(source)
	if err != nil {
		return false
	}
	own := consulapi.DefaultConfig()
	ownTLS := own.Scheme == "https" || strings.HasPrefix(strings.ToLower(own.Address), "https://")
	return stateaddr.ConsulStore(named.Host, stateaddr.ConsulScope{}) == stateaddr.ConsulStore(own.Address, stateaddr.ConsulScope{}) &&
		(!ownTLS || !strings.EqualFold(named.Query().Get("scheme"), "http"))
}

func isOwnDatabaseServer(source string) bool {
	own, named := databaseServers(os.Getenv("PG_CONN_STR")), databaseServers(source)
	return len(named) > 0 && !slices.ContainsFunc(named, func(server string) bool { return !slices.Contains(own, server) })
}

// databaseServers returns every server that the driver would try.
func databaseServers(conn string) (servers []string) {
	settings, err := pgconn.ParseConfig(conn)
	if err != nil {
		return nil
	}
	for _, at := range append(settings.Fallbacks, &pgconn.FallbackConfig{Host: settings.Host, Port: settings.Port}) {
		server := net.JoinHostPort(at.Host, strconv.Itoa(int(at.Port)))
		if spellings := stateaddr.LoopbackSpellings(server); spellings != nil {
			server = spellings[0]
		}
		servers = append(servers, server)
	}
	return servers
}

// keepOwnPassword leaves a connection only the password that its URL has. The
// driver fills in the rest from PGPASSWORD, ~/.pgpass and ~/.postgresql.
func keepOwnPassword(settings *pgconn.Config, address *url.URL) {
	settings.Password, _ = address.User.Password()
	if inQuery := address.Query().Get("password"); inQuery != "" {
		settings.Password = inQuery
	}
	for _, at := range append(slices.Clone(settings.Fallbacks), &pgconn.FallbackConfig{TLSConfig: settings.TLSConfig}) {
		if at.TLSConfig != nil {
			at.TLSConfig.Certificates = nil
		}
	}
}

// anonymousConsul returns a client with no certificate, token or password.
// Clearing the settings is not enough: the library reads the environment again.
func anonymousConsul(settings *consulapi.Config) (*http.Client, error) {
	tls := settings.TLSConfig
	tls.CertFile, tls.KeyFile = "", ""
	client, err := consulapi.NewHttpClient(settings.Transport, tls)
	if err == nil {
		client.Transport = withoutCredentials{client.Transport}
	}
	return client, err
}

type withoutCredentials struct{ next http.RoundTripper }

func (w withoutCredentials) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Del("X-Consul-Token")
	request.Header.Del("Authorization")
	return w.next.RoundTrip(request)
}

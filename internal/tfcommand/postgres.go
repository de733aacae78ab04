package tfcommand

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"strings"
	"sync"

	"github.com/tfwho/tfwho/internal/stateaddr"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

// connPair matches one key=value of a libpq connection string.
var connPair = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(\w+)\s*=\s*(?:'((?:\\.|[^'\\])*)'|((?:\\.|\S)*))`)
})

func (c Command) postgresState(s settings, workspace string) (State, error) {
	conn, err := connSettings(c.connString(s))
	if err != nil {
		return State{}, err
	}
	host := cmp.Or(conn.Get("host"), c.getenv("PGHOST"), "localhost")
	if strings.HasPrefix(host, "/") {
		host = "localhost"
	}
	server := net.JoinHostPort(host, cmp.Or(conn.Get("port"), c.getenv("PGPORT"), "5432"))
	database := cmp.Or(conn.Get("dbname"), c.getenv("PGDATABASE"), conn.Get("user"), c.getenv("PGUSER"), c.getenv("USER"))
	// Mistakes such as "host=db;password=x" leave the rest of the string in one value.
	if names := server + database; strings.Contains(names, "=") || strings.Contains(names, "://") {
		return State{}, errors.New("the pg backend's conn_str is neither a URL nor key=value pairs with spaces between")
	}
	schema := cmp.Or(s.SchemaName, c.getenv("PG_SCHEMA_NAME"), "terraform_remote_state")
	state := locked(stateaddr.Postgres(server, database, schema, workspace), pb.LockKind_LOCK_KIND_POSTGRES)
	// The address has no place for OpenTofu's choice of table.
	state.Guessed = cmp.Or(s.TableName, c.getenv("PG_TABLE_NAME"), "states") != "states"
	return state, nil
}

func (c Command) connString(s settings) string { return cmp.Or(s.ConnStr, c.getenv("PG_CONN_STR")) }

func isConnURL(conn string) bool {
	return strings.HasPrefix(conn, "postgres://") || strings.HasPrefix(conn, "postgresql://")
}

// connSettings reads a connection string in either of its forms. pgx can too,
// but would add its start-up time to every wrapped command.
func connSettings(conn string) (url.Values, error) {
	if !isConnURL(conn) {
		values := url.Values{}
		for _, pair := range connPair().FindAllStringSubmatch(conn, -1) {
			values.Set(pair[1], pair[2]+pair[3])
		}
		return values, nil
	}
	parsed, err := stateaddr.ParseURL(conn)
	if err != nil {
		return nil, fmt.Errorf("the pg backend's conn_str is %w", err)
	}
	values := parsed.Query()
	values.Add("host", parsed.Hostname())
	values.Add("port", parsed.Port())
	values.Add("dbname", strings.TrimPrefix(parsed.Path, "/"))
	values.Add("user", parsed.User.Username())
	return values, nil
}

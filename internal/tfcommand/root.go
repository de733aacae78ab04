package tfcommand

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"strings"
)

// Root is where an initialised folder keeps its locks, in all of its
// workspaces. Each backend sets only its own fields.
type Root struct {
	// Backend is the backend's type, and State the default workspace's address.
	Backend, State string

	Lockfile                            bool
	Region, RoleARN, WorkspaceKeyPrefix string
	Endpoint, Table, TableEndpoint      string

	// MetadataHost is set, in place of Endpoint, for a private Azure cloud.
	MetadataHost string
	// Scheme and Datacenter are Consul's.
	Scheme, Datacenter string
	// ConnectionURL is PostgreSQL's. It alone can hold a secret.
	ConnectionURL string
	// StateFile and WorkspaceDir are the local backend's absolute paths.
	StateFile, WorkspaceDir string
}

// ReadRoot reads the absolute folder dir for a program that runs no engine
// there. Environ fills in the settings that the folder leaves to it.
func ReadRoot(dir string, environ []string) (Root, error) {
	// TF_DATA_DIR and its like are about one root, and this is any of many.
	c := Parse(dir, nil, slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		return strings.HasPrefix(entry, "TF_") && !strings.HasPrefix(entry, "TF_HTTP_")
	}))
	chosen, _, err := c.backend()
	if err != nil {
		return Root{}, err
	}
	state, err := c.locate(chosen, defaultWorkspace)
	if err != nil {
		return Root{}, err
	}
	root, s, way := Root{Backend: chosen.Type, State: state.Address}, chosen.Config, chosen.route
	switch chosen.Type {
	case "s3":
		root.Lockfile, root.Table = s.UseLockfile, s.DynamoDBTable
		root.Region, root.RoleARN = way.Region, c.roleARN()
		root.Endpoint, root.TableEndpoint = cmp.Or(way.Endpoints.S3, way.OldEndpoint), cmp.Or(way.Endpoints.DynamoDB, way.OldTableEndpoint)
		if s.WorkspaceKeyPrefix != nil {
			root.WorkspaceKeyPrefix = *s.WorkspaceKeyPrefix
		}
	case "gcs":
		root.Endpoint = way.StorageEndpoint
	case "azurerm":
		metadataHost := c.azureMetadataHost(way)
		if root.Endpoint = c.azureService(s.StorageAccountName, way, metadataHost); root.Endpoint == "" {
			root.MetadataHost = metadataHost
		}
	case "consul":
		address := cmp.Or(s.Address, c.getenv("CONSUL_HTTP_ADDR"))
		if address == "" {
			return Root{}, errors.New("it leaves Consul's address to CONSUL_HTTP_ADDR, which is not set here")
		}
		if root.Scheme, root.Datacenter = way.Scheme, way.Datacenter; strings.HasPrefix(address, "https://") {
			root.Scheme = "https"
		}
	case "pg":
		root.ConnectionURL, err = c.connectionURL(s, state)
	case "local":
		root.StateFile, root.WorkspaceDir = c.localPath(s, defaultWorkspace), c.path(cmp.Or(s.WorkspaceDir, "terraform.tfstate.d"))
	}
	return root, err
}

func (c Command) roleARN() string {
	type role struct {
		ARN string `json:"role_arn"`
	}
	var file struct {
		Backend struct {
			Config struct {
				role
				Assumed role `json:"assume_role"`
			}
		}
	}
	content, _ := readSettings(c.backendFile())
	// The file has been read once already. A setting of another shape, as old
	// engines wrote assume_role, is left out and the rest still decoded.
	_ = json.Unmarshal(content, &file)
	return cmp.Or(file.Backend.Config.Assumed.ARN, file.Backend.Config.ARN)
}

func (c Command) connectionURL(s settings, state State) (string, error) {
	conn, err := connSettings(c.connString(s))
	switch {
	case err != nil:
		return "", err
	case state.Guessed:
		return "", errors.New("it keeps its states in a table that is not named states")
	case cmp.Or(conn.Get("host"), c.getenv("PGHOST")) == "":
		return "", errors.New("it leaves the database's host to PG_CONN_STR or PGHOST, which are not set here")
	}
	if given := c.connString(s); isConnURL(given) {
		return given, nil
	}
	conn.Set("host", cmp.Or(conn.Get("host"), c.getenv("PGHOST")))
	// The driver, like libpq, does not take + for a space.
	return (&url.URL{Scheme: "postgres", Path: "/", RawQuery: strings.ReplaceAll(conn.Encode(), "+", "%20")}).String(), nil
}

package tfcommand

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/tfwho/tfwho/internal/stateaddr"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

// settings is the allow-list of backend settings. A backend file holds
// credentials in clear, so nothing else is ever decoded.
type settings struct {
	Bucket             string  `json:"bucket"`
	Key                string  `json:"key"`
	WorkspaceKeyPrefix *string `json:"workspace_key_prefix"`
	UseLockfile        bool    `json:"use_lockfile"`
	DynamoDBTable      string  `json:"dynamodb_table"`

	Prefix string `json:"prefix"`

	StorageAccountName string `json:"storage_account_name"`
	ContainerName      string `json:"container_name"`

	SecretSuffix         string   `json:"secret_suffix"`
	Namespace            string   `json:"namespace"`
	Host                 string   `json:"host"`
	InClusterConfig      *bool    `json:"in_cluster_config"`
	ConfigPath           string   `json:"config_path"`
	ConfigPaths          []string `json:"config_paths"`
	ConfigContext        string   `json:"config_context"`
	ConfigContextCluster string   `json:"config_context_cluster"`

	Address     string `json:"address"`
	LockAddress string `json:"lock_address"`
	Lock        *bool  `json:"lock"`

	// ConnStr can hold a password. Only its host and database are kept.
	ConnStr    string `json:"conn_str"`
	SchemaName string `json:"schema_name"`
	TableName  string `json:"table_name"`

	Path         string `json:"path"`
	WorkspaceDir string `json:"workspace_dir"`
}

func (c Command) locate(b backend, workspace string) (State, error) {
	s := b.Config
	switch b.Type {
	case "s3":
		return s3State(s, workspace), nil
	case "gcs":
		object := path.Join(strings.TrimLeft(s.Prefix, "/"), workspace+".tfstate")
		return locked(stateaddr.GCS(s.Bucket, object), pb.LockKind_LOCK_KIND_GCS), nil
	case "azurerm":
		blob := s.Key + workspaceSuffix("env:", workspace)
		return locked(stateaddr.Azure(s.StorageAccountName, s.ContainerName, blob), pb.LockKind_LOCK_KIND_AZURE), nil
	case "kubernetes":
		return c.kubernetesState(s, workspace)
	case "consul":
		return c.consulState(s, workspace), nil
	case "pg":
		return c.postgresState(s, workspace)
	case "http":
		return c.httpState(s)
	case "local":
		hostname, err := os.Hostname()
		return locked(stateaddr.File(hostname, c.localPath(s, workspace)), pb.LockKind_LOCK_KIND_LOCAL), err
	default:
		return State{}, fmt.Errorf("tfwho does not follow locks on the %q backend", b.Type)
	}
}

func locked(address string, kind pb.LockKind) State {
	return State{Address: address, Locks: []pb.LockKind{kind}}
}

func workspaceSuffix(separator, workspace string) string {
	if workspace == defaultWorkspace {
		return ""
	}
	return separator + workspace
}

func s3State(s settings, workspace string) State {
	key := s.Key
	if workspace != defaultWorkspace {
		prefix := "env:"
		if s.WorkspaceKeyPrefix != nil {
			prefix = *s.WorkspaceKeyPrefix
		}
		key = path.Join(prefix, workspace, key)
	}
	state := State{Address: stateaddr.S3(s.Bucket, key)}
	if s.UseLockfile {
		state.Locks = append(state.Locks, pb.LockKind_LOCK_KIND_S3_FILE)
	}
	if s.DynamoDBTable != "" {
		state.Locks = append(state.Locks, pb.LockKind_LOCK_KIND_DYNAMODB)
	}
	return state
}

func (c Command) consulAgent(s settings) string {
	return cmp.Or(s.Address, c.getenv("CONSUL_HTTP_ADDR"), "127.0.0.1:8500")
}

func (c Command) consulState(s settings, workspace string) State {
	address := stateaddr.Consul(c.consulAgent(s), s.Path+workspaceSuffix("-env:", workspace))
	if s.Lock != nil && !*s.Lock {
		return State{Address: address}
	}
	return locked(address, pb.LockKind_LOCK_KIND_CONSUL)
}

func (c Command) httpState(s settings) (State, error) {
	address, err := stateaddr.ParseURL(cmp.Or(s.Address, c.getenv("TF_HTTP_ADDRESS")))
	if err != nil {
		return State{}, fmt.Errorf("the http backend's address is %w", err)
	}
	if address.Host == "" {
		return State{}, errors.New("the http backend's address is missing or names no host")
	}
	// A query is dropped, since it can hold a token, but it may also be what
	// tells one state from another.
	state := State{Address: stateaddr.HTTP(address), Guessed: address.RawQuery != ""}
	if cmp.Or(s.LockAddress, c.getenv("TF_HTTP_LOCK_ADDRESS")) != "" {
		state.Locks = []pb.LockKind{pb.LockKind_LOCK_KIND_HTTP}
	}
	return state, nil
}

func (c Command) localPath(s settings, workspace string) string {
	// For "workspace new", -state names a state to copy, not the one to lock.
	if override := c.Flag("state"); override != "" && c.Name != "workspace new" {
		return c.path(override)
	}
	if workspace == defaultWorkspace {
		return c.path(cmp.Or(s.Path, "terraform.tfstate"))
	}
	return c.path(filepath.Join(cmp.Or(s.WorkspaceDir, "terraform.tfstate.d"), workspace, "terraform.tfstate"))
}

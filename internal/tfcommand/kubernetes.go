package tfcommand

import (
	"cmp"
	"errors"
	"net"
	"path/filepath"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tfwho/tfwho/internal/input"
	"github.com/tfwho/tfwho/internal/stateaddr"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

// kubeconfig is the part of a kubeconfig file that leads to an API server.
type kubeconfig struct {
	CurrentContext string `yaml:"current-context"`
	Contexts       []struct {
		Name    string
		Context struct{ Cluster string }
	}
	Clusters []struct {
		Name    string
		Cluster struct{ Server string }
	}
}

func (c Command) kubernetesState(s settings, workspace string) (State, error) {
	server := cmp.Or(s.Host, c.getenv("KUBE_HOST"))
	if server == "" {
		server = c.kubernetesServer(s)
	}
	if server == "" {
		return State{}, errors.New("the kubernetes backend's settings and kubeconfig name no API server")
	}
	namespace := cmp.Or(s.Namespace, c.getenv("KUBE_NAMESPACE"), "default")
	secret := "tfstate-" + workspace + "-" + s.SecretSuffix
	return locked(stateaddr.Kubernetes(server, namespace, secret), pb.LockKind_LOCK_KIND_KUBERNETES), nil
}

func (c Command) kubernetesServer(s settings) string {
	inCluster, _ := strconv.ParseBool(c.getenv("KUBE_IN_CLUSTER_CONFIG"))
	if s.InClusterConfig != nil {
		inCluster = *s.InClusterConfig
	}
	if host := c.getenv("KUBERNETES_SERVICE_HOST"); inCluster && host != "" {
		return net.JoinHostPort(host, c.getenv("KUBERNETES_SERVICE_PORT"))
	}
	config := c.mergedKubeconfig(s)
	context := cmp.Or(s.ConfigContext, c.getenv("KUBE_CTX"), config.CurrentContext)
	cluster := cmp.Or(s.ConfigContextCluster, c.getenv("KUBE_CTX_CLUSTER"))
	for _, candidate := range config.Contexts {
		if candidate.Name == context {
			cluster = cmp.Or(cluster, candidate.Context.Cluster)
		}
	}
	for _, candidate := range config.Clusters {
		if candidate.Name == cluster {
			return candidate.Cluster.Server
		}
	}
	return ""
}

// mergedKubeconfig joins the files in order, since the first to name a thing wins.
func (c Command) mergedKubeconfig(s settings) kubeconfig {
	paths := s.ConfigPaths
	if single := cmp.Or(s.ConfigPath, c.getenv("KUBE_CONFIG_PATH")); single != "" {
		paths = []string{single}
	} else if len(paths) == 0 {
		paths = filepath.SplitList(c.getenv("KUBE_CONFIG_PATHS"))
	}
	var merged kubeconfig
	for _, path := range paths {
		if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
			path = filepath.Join(cmp.Or(c.getenv("HOME"), c.getenv("USERPROFILE")), rest)
		}
		var config kubeconfig
		content, err := readSettings(c.path(path))
		if err != nil || yaml.Unmarshal(input.UTF8(content), &config) != nil {
			continue
		}
		merged.CurrentContext = cmp.Or(merged.CurrentContext, config.CurrentContext)
		merged.Contexts = append(merged.Contexts, config.Contexts...)
		merged.Clusters = append(merged.Clusters, config.Clusters...)
	}
	return merged
}

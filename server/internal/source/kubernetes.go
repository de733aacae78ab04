package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/tfwho/tfwho/internal/stateaddr"
	"github.com/tfwho/tfwho/server/internal/backend"
	"github.com/tfwho/tfwho/server/internal/backend/kubernetes"
)

// kubeconfig is kubectl's chain: KUBECONFIG, ~/.kube/config, then the pod's own account.
func kubeconfig(context string) clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	// Migration would write to the account's home folder.
	rules.MigrationRules = nil
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: context})
}

func openKubernetes(_ context.Context, source request, location string) (backend.Backend, *identity, error) {
	location, options, err := splitOptions(location, "api_host")
	if err != nil {
		return nil, nil, err
	}
	// A context's name can hold slashes, as those of EKS do.
	location = strings.TrimRight(location, "/")
	cut := strings.LastIndexByte(location, '/')
	if cut < 0 || len(validation.IsDNS1123Label(location[cut+1:])) > 0 {
		return nil, nil, errors.New("it names no namespace; write it as kubernetes://CONTEXT/NAMESPACE, or kubernetes:///NAMESPACE for the current context")
	}
	settings, err := kubeconfig(location[:cut]).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, nil, errors.New("no cluster is configured; set KUBECONFIG, or run the daemon in a pod")
	}
	if err != nil {
		return nil, nil, fmt.Errorf("cannot load the kubeconfig: %w", err)
	}
	namespace, err := kubernetes.New(settings, cmp.Or(options.Get("api_host"), settings.Host), location[cut+1:])
	if err != nil {
		return nil, nil, fmt.Errorf("cannot use the kubeconfig: %w", err)
	}
	id := &identity{name: namespace.Name(), prefix: namespace.Name() + "/", aliases: stateaddr.ClusterStores(authorityOf(settings))}
	return namespace, id, id.addHosts(source.Aliases, []string{"http", "https"}, func(alias *url.URL) string {
		return stateaddr.Kubernetes("https://"+alias.Host+alias.EscapedPath(), location[cut+1:], "")
	})
}

// authorityOf returns the certificates by which a run in a pod names its cluster.
func authorityOf(settings *rest.Config) []byte {
	if len(settings.CAData) > 0 {
		return settings.CAData
	}
	// With no such file, runs in pods count as being in another cluster.
	authority, _ := os.ReadFile(settings.CAFile)
	return authority
}

// kubernetesURL finds a state's cluster among the daemon's own contexts. The
// kubeconfig that a root names is not used, since one can run any program.
func kubernetesURL(state string) (string, error) {
	parts := strings.Split(strings.TrimPrefix(state, "kubernetes://"), "/")
	known, err := kubeconfig("").RawConfig()
	if err != nil || len(parts) < 3 {
		return "", errors.New("the daemon's kubeconfig cannot be read")
	}
	server, namespace, secret := strings.Join(parts[:len(parts)-2], "/"), parts[len(parts)-2], parts[len(parts)-1]
	for _, name := range append([]string{known.CurrentContext}, slices.Sorted(maps.Keys(known.Contexts))...) {
		if context := known.Contexts[name]; context != nil && known.Clusters[context.Cluster] != nil &&
			stateaddr.Kubernetes(known.Clusters[context.Cluster].Server, namespace, secret) == state {
			return "kubernetes://" + name + "/" + namespace, nil
		}
	}
	return "", fmt.Errorf("no context in the daemon's kubeconfig leads to %s", server)
}

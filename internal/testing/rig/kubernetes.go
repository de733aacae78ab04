package rig

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// The users of a Kubernetes rig. Each one's token is its name.
const (
	KubernetesAdmin = "admin"
	// KubernetesDaemon may do only what Namespace has allowed.
	KubernetesDaemon = "tfwhod"
)

// Kubernetes is an API server with its etcd, and no nodes.
type Kubernetes struct {
	URL, CAFile string
	// Transport trusts the server.
	Transport http.RoundTripper
}

// StartKubernetes starts an API server with RBAC on.
func StartKubernetes(t T) *Kubernetes {
	t.Helper()
	etcd, apiserver, dir := Program(t, "etcd"), Program(t, "kube-apiserver"), t.TempDir()
	store, peer, address := "http://"+FreeAddress(t), "http://"+FreeAddress(t), FreeAddress(t)
	RunServer(t, exec.Command(etcd, "--data-dir", filepath.Join(dir, "etcd"), "--unsafe-no-fsync",
		"--listen-client-urls", store, "--advertise-client-urls", store,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer,
	), os.Kill, func() bool {
		code, _ := callWithToken(Client, "", http.MethodGet, store+"/version", "")
		return code == http.StatusOK
	})

	key, tokens := filepath.Join(dir, "accounts.key"), filepath.Join(dir, "tokens.csv")
	WriteFile(t, key, signingKey(t))
	WriteFile(t, tokens, fmt.Sprintf("%[1]s,%[1]s,1,system:masters\n%[2]s,%[2]s,2\n", KubernetesAdmin, KubernetesDaemon))
	cluster := &Kubernetes{URL: "https://" + address, CAFile: filepath.Join(dir, "apiserver.crt")}
	RunServer(t, exec.Command(apiserver, "--etcd-servers", store, "--cert-dir", dir,
		"--bind-address", "127.0.0.1", "--advertise-address", "127.0.0.1", "--secure-port", portOf(address),
		"--endpoint-reconciler-type", "none", "--service-cluster-ip-range", "10.0.0.0/24",
		"--token-auth-file", tokens, "--authorization-mode", "RBAC", "--disable-admission-plugins", "ServiceAccount",
		"--service-account-issuer", cluster.URL, "--service-account-key-file", key, "--service-account-signing-key-file", key,
	), os.Kill, cluster.ready)
	return cluster
}

func signingKey(t T) string {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	Must(t, err)
	encoded, err := x509.MarshalECPrivateKey(key)
	Must(t, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: encoded}))
}

func (k *Kubernetes) ready() bool {
	// The server writes its own certificate as it starts.
	certificate, _ := os.ReadFile(k.CAFile)
	trusted := x509.NewCertPool()
	trusted.AppendCertsFromPEM(certificate)
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: trusted}}
	defer transport.CloseIdleConnections()
	k.Transport = transport
	code, _ := k.call(KubernetesAdmin, http.MethodGet, "/readyz", "")
	return code == http.StatusOK
}

func (k *Kubernetes) call(user, method, path, body string) (int, string) {
	return callWithToken(&http.Client{Transport: k.Transport}, user, method, k.URL+path, body)
}

// Create makes an object from its JSON.
func (k *Kubernetes) Create(t T, path, object string) {
	t.Helper()
	if code, answer := k.call(KubernetesAdmin, http.MethodPost, path, object); code != http.StatusCreated {
		t.Fatalf("POST %s: %d %s", path, code, answer)
	}
}

// Namespace makes one, and lets KubernetesDaemon use these verbs on its leases.
// They must include list, if there are any.
func (k *Kubernetes) Namespace(t T, name string, verbs ...string) {
	t.Helper()
	k.Create(t, "/api/v1/namespaces", fmt.Sprintf(`{"metadata":{"name":%q}}`, name))
	if len(verbs) == 0 {
		return
	}
	rbac := "/apis/rbac.authorization.k8s.io/v1/namespaces/" + name
	k.Create(t, rbac+"/roles", `{"metadata":{"name":"tfwhod"},
		"rules":[{"apiGroups":["coordination.k8s.io"],"resources":["leases"],"verbs":["`+strings.Join(verbs, `","`)+`"]}]}`)
	k.Create(t, rbac+"/rolebindings", `{"metadata":{"name":"tfwhod"},"roleRef":{"kind":"Role","name":"tfwhod"},
		"subjects":[{"kind":"User","name":"`+KubernetesDaemon+`"}]}`)
	Eventually(t, "the role applies", func() bool {
		code, _ := k.call(KubernetesDaemon, http.MethodGet, "/apis/coordination.k8s.io/v1/namespaces/"+name+"/leases", "")
		return code == http.StatusOK
	})
}

// Kubeconfig writes one for a user. Its only context is named as EKS names them.
func (k *Kubernetes) Kubeconfig(t T, user string) (path, context string) {
	t.Helper()
	path, context = filepath.Join(t.TempDir(), "kubeconfig"), "arn:aws:eks:us-east-1:0:cluster/rig"
	WriteFile(t, path, fmt.Sprintf(`{"apiVersion": "v1", "kind": "Config", "current-context": %q,
"contexts": [{"name": %[1]q, "context": {"cluster": "rig", "user": "rig"}}],
"clusters": [{"name": "rig", "cluster": {"server": %q, "certificate-authority": %q}}],
"users": [{"name": "rig", "user": {"token": %q}}]}`, context, k.URL, k.CAFile, user))
	return path, context
}

// Backend returns a terraform block that keeps state in a namespace, with the suffix "app".
func (k *Kubernetes) Backend(t T, namespace string) string {
	t.Helper()
	path, _ := k.Kubeconfig(t, KubernetesAdmin)
	return fmt.Sprintf("terraform {\n  backend \"kubernetes\" {\n    secret_suffix = \"app\"\n    namespace     = %q\n    config_path   = %q\n  }\n}\n",
		namespace, path)
}

package azurerig

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"github.com/tfwho/tfwho/internal/testing/rig"
)

const (
	storageSuffix = "azurite.test"
	blobHost      = Account + ".blob." + storageSuffix
)

// Cloud lets engines reach a Server. They build https://ACCOUNT.blob.SUFFIX
// themselves, so it describes a cloud with its own suffix, and is the proxy for
// that one name.
type Cloud struct {
	// Env is what an engine needs in its environment.
	Env  []string
	host string
}

// Cloud starts one, which is stopped when the test ends.
func (s Server) Cloud(t rig.T) Cloud {
	t.Helper()
	azurite, err := url.Parse(s.URL)
	rig.Must(t, err)
	blobs := rig.Proxy(azurite)
	front := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.Host, blobHost) {
			blobs.ServeHTTP(w, r)
		} else {
			describeCloud(w, r)
		}
	}))
	front.TLS = &tls.Config{Certificates: []tls.Certificate{certificate(t)}}
	front.StartTLS()
	t.Cleanup(front.Close)
	proxy := httptest.NewServer(tunnel(front.Listener.Addr().String()))
	t.Cleanup(proxy.Close)

	trusted := filepath.Join(t.TempDir(), "cert.pem")
	rig.WriteFile(t, trusted, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw})))
	return Cloud{host: front.Listener.Addr().String(), Env: []string{"HTTPS_PROXY=" + proxy.URL, "HTTP_PROXY=" + proxy.URL, "NO_PROXY=127.0.0.1", "SSL_CERT_FILE=" + trusted}}
}

// MetadataHost is how a backend block names the cloud.
func (c Cloud) MetadataHost() string { return c.host }

// Backend returns a terraform block that keeps state in a blob.
func (c Cloud) Backend(container, key string) string {
	return fmt.Sprintf(`terraform {
  backend "azurerm" {
    storage_account_name = %q
    container_name       = %q
    key                  = %q
    access_key           = %q
    metadata_host        = %q
    use_cli              = false
    use_msi              = false
  }
}
`, Account, container, key, Key, c.host)
}

func describeCloud(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"name":"local","resourceManager":%[1]q,"microsoftGraphResourceId":%[1]q,"suffixes":{"storage":%[2]q},`+
		`"authentication":{"loginEndpoint":%[1]q,"audiences":[%[1]q],"tenant":"common","identityProvider":"AAD"}}`, "https://"+r.Host+"/", storageSuffix)
}

// tunnel refuses every other name, so that no engine gets past loopback.
func tunnel(address string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect || r.Host != blobHost+":443" {
			http.Error(w, "only "+blobHost+" is routed", http.StatusForbidden)
			return
		}
		server, err := net.Dial("tcp", address)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		defer server.Close()
		client, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() {
			defer client.Close()
			_, _ = io.Copy(client, server)
		}()
		_, _ = io.Copy(server, client)
	}
}

func certificate(t rig.T) tls.Certificate {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	rig.Must(t, err)
	template := &x509.Certificate{
		DNSNames: []string{blobHost}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(24 * time.Hour),
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	rig.Must(t, err)
	return tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: key}
}

// Package azurerig gives tests Azurite, Microsoft's emulator of Azure Storage.
// It is apart from rig so that other tests do not link Azure's libraries.
package azurerig

import (
	"context"
	"net"
	"os"
	"os/exec"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"github.com/tfwho/tfwho/internal/testing/rig"
)

// The one account, and its dummy key. Terraform cannot use Azurite's default account.
const (
	Account = "tfacct"
	Key     = "ZHVtbXlrZXk="
)

// Server is Azurite's blob service on loopback.
type Server struct{ URL string }

// Start starts a server, which is stopped when the test ends.
func Start(t rig.T) Server {
	t.Helper()
	program, address := rig.Program(t, "azurite-blob"), rig.FreeAddress(t)
	host, port, _ := net.SplitHostPort(address)
	server := exec.Command(program, "--blobHost", host, "--blobPort", port,
		"--inMemoryPersistence", "--disableTelemetry", "--skipApiVersionCheck", "--silent")
	server.Dir, server.Env = t.TempDir(), []string{"AZURITE_ACCOUNTS=" + Account + ":" + Key}
	rig.RunServer(t, server, os.Kill, func() bool { return rig.Listens(address) })
	return Server{URL: "http://" + address}
}

// Endpoint returns the account's address.
func (s Server) Endpoint() string { return s.URL + "/" + Account }

// Container creates a container, and returns a client for it.
func (s Server) Container(t rig.T, name string) *container.Client {
	t.Helper()
	credential, err := container.NewSharedKeyCredential(Account, Key)
	rig.Must(t, err)
	client, err := container.NewClientWithSharedKeyCredential(s.Endpoint()+"/"+name, credential, nil)
	rig.Must(t, err)
	_, err = client.Create(context.Background(), nil)
	rig.Must(t, err)
	return client
}

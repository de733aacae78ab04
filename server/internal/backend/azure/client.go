package azure

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/bloberror"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"github.com/tfwho/tfwho/internal/stateaddr"
	"github.com/tfwho/tfwho/server/internal/backend"
)

// Location says which container to watch.
type Location struct {
	Account, Container string
	// Endpoint, if set, is the account's blob service outside the public cloud.
	Endpoint string
	// Place is set if a container of this name is watched in another cloud too.
	Place string
	// Anonymous keeps the daemon's credentials from the endpoint.
	Anonymous bool
}

// Service returns the account's blob service.
func (at Location) Service() string {
	return cmp.Or(at.Endpoint, stateaddr.AzureService(at.Account, "public", ""))
}

// cloud returns where to sign in for a sovereign cloud, which takes no token of
// the public one. It is zero where the SDK's own choice is right.
func (at Location) cloud() cloud.Configuration {
	for name, sovereign := range map[string]cloud.Configuration{"usgovernment": cloud.AzureGovernment, "china": cloud.AzureChina} {
		there := stateaddr.AzureStore(at.Account, at.Service()) == stateaddr.AzureStore(at.Account, stateaddr.AzureService(at.Account, name, ""))
		if there && os.Getenv("AZURE_AUTHORITY_HOST") == "" {
			return sovereign
		}
	}
	return cloud.Configuration{}
}

// New watches a container with the account's access key, or without one, with
// the SDK's default credentials.
func New(at Location, key string) (*Container, error) {
	address := strings.TrimSuffix(at.Service(), "/") + "/" + at.Container
	// The default pauses outlast a read, and would hide the cause behind a timeout.
	options := &container.ClientOptions{ClientOptions: azcore.ClientOptions{
		Retry: policy.RetryOptions{MaxRetries: 2, RetryDelay: 200 * time.Millisecond, MaxRetryDelay: 3 * time.Second},
	}}
	if at.Anonymous {
		client, err := container.NewClientWithNoCredential(address, options)
		return &Container{at: at, client: client}, err
	}
	if key != "" {
		credential, err := container.NewSharedKeyCredential(at.Account, key)
		if err != nil {
			return nil, errors.New("the access key in AZURE_STORAGE_KEY or ARM_ACCESS_KEY is not base64; copy it again from the storage account")
		}
		client, err := container.NewClientWithSharedKeyCredential(address, credential, options)
		return &Container{at: at, client: client}, err
	}
	credential, err := azidentity.NewDefaultAzureCredential(&azidentity.DefaultAzureCredentialOptions{ClientOptions: azcore.ClientOptions{Cloud: at.cloud()}})
	if err != nil {
		return nil, fmt.Errorf("cannot load the Azure settings: %w", err)
	}
	client, err := container.NewClient(address, credential, options)
	return &Container{at: at, client: client}, err
}

// explain keeps only the code of an answer. The SDK's text is a page long, and
// can quote the request's signature.
func explain(err error) error {
	answer, ok := errors.AsType[*azcore.ResponseError](err)
	if !ok {
		return err
	}
	summary := strings.TrimSpace(fmt.Sprintf("Azure answered %d %s", answer.StatusCode, answer.ErrorCode))
	switch bloberror.Code(answer.ErrorCode) {
	case bloberror.AuthorizationPermissionMismatch, bloberror.InsufficientAccountPermissions:
		return fmt.Errorf("%w: %s", backend.ErrDenied, summary)
	case bloberror.AuthorizationFailure:
		return errors.New(summary + "; check that the account's firewall lets the daemon in, and that its credentials are for this account")
	case bloberror.AuthenticationFailed:
		return errors.New(summary + "; check the daemon's credentials and its clock")
	default:
		return errors.New(summary)
	}
}

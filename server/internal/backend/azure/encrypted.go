package azure

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/bloberror"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"github.com/tfwho/tfwho/server/internal/backend"
)

// OpenTofu's customer_provided_key encrypts a blob's metadata too, and with it
// the lock's info. Without the key only a listing shows the lease.

const (
	usesCustomerKey bloberror.Code = "BlobUsesCustomerSpecifiedEncryption"

	needsKey = "its info is encrypted with a customer-provided key; give the daemon that key in ARM_CUSTOMER_PROVIDED_KEY, or use tofu force-unlock"
)

var errEncrypted = errors.New("the blob is encrypted with a customer-provided key that is not the daemon's ARM_CUSTOMER_PROVIDED_KEY")

// UseKey gives it a key, in base64, to try on each blob that needs one.
func (c *Container) UseKey(encoded string) error {
	key, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || len(key) != sha256.Size {
		return errors.New("ARM_CUSTOMER_PROVIDED_KEY is not 32 bytes in base64; give it the value of the backend's customer_provided_key")
	}
	sum := sha256.Sum256(key)
	c.key = &blob.CPKInfo{
		EncryptionKey: &encoded, EncryptionKeySHA256: new(base64.StdEncoding.EncodeToString(sum[:])),
		EncryptionAlgorithm: new(blob.EncryptionAlgorithmTypeAES256),
	}
	return nil
}

// properties also returns the key that the blob needs, if any. Azure refuses a
// key for a blob that has none, so the first call goes without.
func (c *Container) properties(ctx context.Context, state string) (blob.GetPropertiesResponse, *blob.CPKInfo, error) {
	found, err := c.blob(state).GetProperties(ctx, nil)
	if !bloberror.HasCode(err, usesCustomerKey) {
		return found, nil, err
	}
	if c.key == nil {
		return found, nil, errEncrypted
	}
	found, err = c.blob(state).GetProperties(ctx, &blob.GetPropertiesOptions{CPKInfo: c.key})
	if status := statusOf(err); status == http.StatusForbidden || status == http.StatusConflict {
		err = errEncrypted
	}
	return found, c.key, err
}

// lookInListing is for a blob that the daemon has no key for.
func (c *Container) lookInListing(ctx context.Context, state string) (backend.Lock, error) {
	name := c.name(state)
	for pages := c.client.NewListBlobsFlatPager(&container.ListBlobsFlatOptions{Prefix: &name}); pages.More(); {
		page, err := pages.NextPage(ctx)
		if err == nil && page.Segment == nil {
			err = errEncrypted
		}
		if err != nil {
			return backend.Lock{}, fmt.Errorf("reading the lock on %s: %w", state, explain(err))
		}
		for _, item := range page.Segment.BlobItems {
			if value(item.Name) == name && item.Properties != nil && leased(item.Properties.LeaseStatus) {
				lock := c.nameless(state, item.Properties.ETag, "the blob is encrypted with a customer-provided key")
				lock.Unreleasable = needsKey
				return lock, nil
			}
		}
	}
	return backend.Lock{}, backend.ErrGone
}

package azurerig

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/sas"

	"github.com/tfwho/tfwho/internal/testing/rig"
)

var listedMetadata = regexp.MustCompile(`<Metadata>.*?</Metadata>`)

// Encrypted returns a URL at which every blob acts as if it was written with this
// customer-provided key, which Azurite does not have. Leases need no key.
func (s Server) Encrypted(t rig.T, key string) string {
	t.Helper()
	azurite, err := url.Parse(s.URL)
	rig.Must(t, err)
	blobs, access := rig.Proxy(azurite), sharedAccess(t)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		refuse := func(code string) {
			w.Header().Set("X-Ms-Error-Code", code)
			w.WriteHeader(http.StatusConflict)
		}
		switch call, given := r.URL.Query().Get("comp"), r.Header.Get("X-Ms-Encryption-Key"); {
		case call == "list":
			listing := httptest.NewRecorder()
			blobs.ServeHTTP(listing, r)
			w.Header().Set("Content-Type", "application/xml")
			w.WriteHeader(listing.Code)
			_, _ = w.Write(listedMetadata.ReplaceAll(listing.Body.Bytes(), []byte(`<Metadata Encrypted="true" />`)))
		case call == "lease" || given == key:
			// Azurite refuses a key, and the caller's signature covers it.
			for _, header := range []string{"Authorization", "X-Ms-Encryption-Key", "X-Ms-Encryption-Key-Sha256", "X-Ms-Encryption-Algorithm"} {
				r.Header.Del(header)
			}
			r.URL.RawQuery = strings.TrimPrefix(r.URL.RawQuery+"&"+access, "&")
			blobs.ServeHTTP(w, r)
		case given == "":
			refuse("BlobUsesCustomerSpecifiedEncryption")
		default:
			refuse("BlobCustomerSpecifiedEncryptionMismatch")
		}
	}))
	t.Cleanup(front.Close)
	return front.URL
}

// sharedAccess returns a query that allows any call on the account's blobs.
func sharedAccess(t rig.T) string {
	t.Helper()
	credential, err := container.NewSharedKeyCredential(Account, Key)
	rig.Must(t, err)
	signed, err := sas.AccountSignatureValues{ExpiryTime: time.Now().UTC().Add(time.Hour), Permissions: "rw", ResourceTypes: "o"}.SignWithSharedKey(credential)
	rig.Must(t, err)
	return signed.Encode()
}

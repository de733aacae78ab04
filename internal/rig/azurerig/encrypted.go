package azurerig

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"

	"github.com/tfwho/tfwho/internal/rig"
)

var listedMetadata = regexp.MustCompile(`<Metadata>.*?</Metadata>`)

// Encrypted returns a URL at which every blob acts as if it was written with this
// customer-provided key, which Azurite does not have. Leases need no key.
func (s Server) Encrypted(t rig.T, key string) string {
	t.Helper()
	azurite, err := url.Parse(s.URL)
	rig.Must(t, err)
	blobs := rig.Proxy(azurite)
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

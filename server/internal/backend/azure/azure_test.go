package azure

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/lease"

	"github.com/tfwho/tfwho/internal/stateaddr"
	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/internal/testing/rig/azurerig"
	"github.com/tfwho/tfwho/server/internal/backend"
	"github.com/tfwho/tfwho/server/internal/backend/backendtest"
)

// corner is a new container, and an engine's moves in it.
type corner struct {
	t      *testing.T
	server azurerig.Server
	name   string
	client *container.Client
}

func (c corner) watching(url string) *Container {
	watched, err := New(Location{Account: azurerig.Account, Container: c.name, Endpoint: url + "/" + azurerig.Account}, azurerig.Key)
	rig.Must(c.t, err)
	return watched
}

func (c corner) meddled(handle func(http.ResponseWriter, *http.Request, http.Handler)) *Container {
	return c.watching(backendtest.Meddle(c.t, c.server.URL, handle))
}

func (c corner) address(name string) string { return stateaddr.Azure(azurerig.Account, c.name, name) }

func (c corner) blob(state string) *blockblob.Client {
	return c.client.NewBlockBlobClient(strings.TrimPrefix(state, c.address("")))
}

func (c corner) state(name string) string {
	_, err := c.blob(c.address(name)).UploadBuffer(c.t.Context(), []byte(backendtest.Contents), &blockblob.UploadBufferOptions{Metadata: metadata{"owner": new("ana")}})
	rig.Must(c.t, err)
	return c.address(name)
}

func (c corner) lease(state, id string) {
	rig.Must(c.t, withLease(c.blob(state).BlobClient(), id, func(l *lease.BlobClient) error {
		_, err := l.AcquireLease(c.t.Context(), forever, nil)
		return err
	}))
}

func asHolder(id string) *blob.AccessConditions {
	return &blob.AccessConditions{LeaseAccessConditions: &blob.LeaseAccessConditions{LeaseID: &id}}
}

func stored(key string, info backend.Info) metadata {
	return metadata{"owner": new("ana"), key: new(base64.StdEncoding.EncodeToString(info.Payload()))}
}

func (c corner) writeInfo(state, key string, info backend.Info) {
	_, err := c.blob(state).SetMetadata(c.t.Context(), stored(key, info), &blob.SetMetadataOptions{AccessConditions: asHolder(info.ID)})
	rig.Must(c.t, err)
}

func (c corner) lock(state string, info backend.Info) {
	c.lease(state, info.ID)
	c.writeInfo(state, infoKey, info)
}

// breakLease leaves the info behind, as the portal's button does.
func (c corner) breakLease(state string) {
	rig.Must(c.t, withLease(c.blob(state).BlobClient(), "", func(l *lease.BlobClient) error {
		_, err := l.BreakLease(c.t.Context(), &lease.BlobBreakOptions{BreakPeriod: new(int32(0))})
		return err
	}))
}

func TestOnAzurite(t *testing.T) {
	server := azurerig.Start(t)
	var corners atomic.Int32
	newCorner := func(t *testing.T) corner {
		name := fmt.Sprintf("states%d", corners.Add(1))
		return corner{t: t, server: server, name: name, client: server.Container(t, name)}
	}
	t.Run("conformance", func(t *testing.T) {
		backendtest.Run(t, func(t *testing.T) backendtest.Rig { return newRig(newCorner(t)) })
	})
	for name, test := range map[string]func(*testing.T, corner){
		"a run that locks at the last instant is spared":      lastInstant,
		"a new lease does not pass for the old info's":        leftoverInfo,
		"a lease without info is never broken":                withoutInfo,
		"a read between an engine's two steps sees the lock":  betweenSteps,
		"saving the state does not make it another lock":      savedState,
		"a hold and a release keep the blob and its metadata": blobIsKept,
		"tidying up spares the next run's info":               tidyingUp,
		"a missing blob is free, and a missing container not": missing,
		"an encrypted blob's lock is shown, key or no key":    customerKey,
		"a missing permission is named":                       permissions,
	} {
		t.Run(name, func(t *testing.T) { test(t, newCorner(t)) })
	}
}

func newRig(c corner) backendtest.Rig {
	wire := backendtest.NewHTTPWire(c.t, c.server.URL, nil)
	return backendtest.Rig{
		Backend: c.watching(wire.URL), Wire: wire,
		State: func(name, workspace string) string {
			if name = "team/" + name + " é+.tfstate"; workspace != "default" {
				name += "env:" + workspace
			}
			return c.state(name)
		},
		Outside: c.address("../other/app.tfstate"),
		Lock:    c.lock,
		Unlock:  c.breakLease,
		Garble:  func(state string) { c.lease(state, backendtest.Info(1).ID) },
	}
}

func lastInstant(t *testing.T, c corner) {
	state := c.state("app")
	c.lock(state, backendtest.Info(1))
	watched := c.meddled(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodPut {
			c.breakLease(state)
			c.lock(state, backendtest.Info(2))
		}
		next.ServeHTTP(w, r)
	})
	if err := watched.Release(t.Context(), backendtest.MustRead(t, watched, state)); !errors.Is(err, backend.ErrChanged) {
		t.Errorf("got %v, want ErrChanged", err)
	}
	if lock := backendtest.MustRead(t, watched, state); lock.Info.ID != backendtest.Info(2).ID {
		t.Errorf("read %+v", lock)
	}
}

func leftoverInfo(t *testing.T, c corner) {
	state, watched := c.state("app"), c.watching(c.server.URL)
	c.lock(state, backendtest.Info(1))
	dead := backendtest.MustRead(t, watched, state)
	c.breakLease(state)
	c.lease(state, backendtest.Info(2).ID)
	if lock := backendtest.MustRead(t, watched, state); lock.Info.ID != "" || lock.Version == dead.Version {
		t.Errorf("read %+v, want a lock with no info", lock)
	}
	if err := watched.Release(t.Context(), dead); !errors.Is(err, backend.ErrChanged) {
		t.Errorf("got %v, want ErrChanged", err)
	}
}

func withoutInfo(t *testing.T, c corner) {
	state, watched := c.state("app"), c.watching(c.server.URL)
	c.lease(state, backendtest.Info(1).ID)
	if err := watched.Release(t.Context(), backendtest.MustRead(t, watched, state)); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("got %v, want ErrUnsupported", err)
	}
	if why := backendtest.MustRead(t, watched, state).Unreleasable; !strings.Contains(why, "lease break --account-name "+azurerig.Account) {
		t.Errorf("the lock is unreleasable because %q", why)
	}
}

func betweenSteps(t *testing.T, c corner) {
	state := c.state("app")
	c.lease(state, backendtest.Info(1).ID)
	var looks atomic.Int32
	watched := c.meddled(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if looks.Add(1) == 2 {
			c.writeInfo(state, "TerraformLockId", backendtest.Info(1))
		}
		next.ServeHTTP(w, r)
	})
	lock := backendtest.MustRead(t, watched, state)
	if listed, err := watched.List(t.Context()); err != nil || lock.Info.ID != backendtest.Info(1).ID || listed[state] != lock.Version {
		t.Errorf("read %+v; listed %v, %v", lock, listed, err)
	}
}

func savedState(t *testing.T, c corner) {
	state, watched, info := c.state("app"), c.watching(c.server.URL), backendtest.Info(1)
	c.lock(state, info)
	seen := backendtest.MustRead(t, watched, state)
	_, err := c.blob(state).UploadBuffer(t.Context(), []byte("newer"), &blockblob.UploadBufferOptions{Metadata: stored(infoKey, info), AccessConditions: asHolder(info.ID)})
	rig.Must(t, err)
	rig.Must(t, watched.Release(t.Context(), seen))
}

func blobIsKept(t *testing.T, c corner) {
	state, watched := c.state("app"), c.watching(c.server.URL)
	held, err := watched.Take(t.Context(), state, backendtest.Info(1))
	rig.Must(t, err)
	rig.Must(t, watched.Release(t.Context(), held))
	after, err := c.blob(state).GetProperties(t.Context(), nil)
	if err != nil || value(after.ContentLength) != int64(len(backendtest.Contents)) || len(after.Metadata) != 1 || value(after.Metadata["Owner"]) != "ana" {
		t.Errorf("the blob has %d bytes and %v; %v", value(after.ContentLength), after.Metadata, err)
	}
}

func tidyingUp(t *testing.T, c corner) {
	state := c.state("app")
	c.lock(state, backendtest.Info(1))
	var once sync.Once
	watched := c.meddled(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Query().Get("comp") == "metadata" {
			once.Do(func() { c.lock(state, backendtest.Info(2)) })
		}
		next.ServeHTTP(w, r)
	})
	rig.Must(t, watched.Release(t.Context(), backendtest.MustRead(t, watched, state)))
	if lock := backendtest.MustRead(t, watched, state); lock.Info.ID != backendtest.Info(2).ID {
		t.Errorf("read %+v", lock)
	}
}

func missing(t *testing.T, c corner) {
	watched := c.watching(c.server.URL)
	if _, err := watched.Take(t.Context(), c.address("typo"), backendtest.Info(1)); err == nil || !strings.Contains(err.Error(), "there is no blob") {
		t.Errorf("holding: got %v", err)
	}
	if _, err := watched.Read(t.Context(), c.address("typo")); !errors.Is(err, backend.ErrGone) {
		t.Errorf("reading: got %v, want ErrGone", err)
	}
	c.name = "absent"
	backendtest.WantFailure(t, c.watching(c.server.URL), c.address("app"))
}

func permissions(t *testing.T, c corner) {
	backendtest.WantDenied(t, c.watching(c.server.URL))
	reader := c.meddled(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodPut {
			w.Header().Set("X-Ms-Error-Code", "AuthorizationPermissionMismatch")
			w.WriteHeader(http.StatusForbidden)
		} else {
			next.ServeHTTP(w, r)
		}
	})
	backendtest.WantDenied(t, reader, "Microsoft.Storage/storageAccounts/blobServices/containers/blobs/write")
}

// Azurite's page is 5,000 blobs, and it never sends an empty one, as Azure can.
func TestListingFollowsEveryMarker(t *testing.T) {
	page := func(name, next string) string {
		if name != "" {
			name = "<Blob><Name>" + name + "</Name><Properties><LeaseStatus>locked</LeaseStatus></Properties></Blob>"
		}
		return "<EnumerationResults><Blobs>" + name + "</Blobs><NextMarker>" + next + "</NextMarker></EnumerationResults>"
	}
	pages := map[string]string{"": page("aaa", "2"), "2": page("", "3"), "3": page("zzz", "")}
	watched := corner{t: t, name: "states"}.meddled(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		fmt.Fprint(w, pages[r.URL.Query().Get("marker")])
	})
	if listed, err := watched.List(t.Context()); err != nil || len(listed) != 2 {
		t.Errorf("listed %v, %v", listed, err)
	}
}

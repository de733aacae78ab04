package dynamodb

import (
	"errors"
	"fmt"
	"net/http"
	"path"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/server/internal/backend"
	"github.com/tfwho/tfwho/server/internal/backend/backendtest"
)

const (
	appID    = "tfstate/app.tfstate"
	appState = scheme + appID
)

func watching(endpoint, table string) *Table {
	return New(aws.Config{Region: "us-east-1", Credentials: credentials.NewStaticCredentialsProvider("test", "test", "")}, Location{Table: table, Endpoint: endpoint})
}

func calls(r *http.Request, operation string) bool {
	return strings.HasSuffix(r.Header.Get("X-Amz-Target"), "."+operation)
}

func refuse(w http.ResponseWriter, code, message string) {
	http.Error(w, fmt.Sprintf(`{"__type":"com.amazon.coral.service#%s","message":%q}`, code, message), http.StatusBadRequest)
}

func TestOnMoto(t *testing.T) {
	server, tables := rig.Moto(t), 0
	newTable := func(t *testing.T) rig.Table {
		tables++
		return server.Table(t, fmt.Sprintf("locks%d", tables))
	}
	t.Run("conformance", func(t *testing.T) {
		backendtest.Run(t, func(t *testing.T) backendtest.Rig { return newRig(t, server, newTable(t)) })
	})
	for name, test := range map[string]func(*testing.T, rig.S3, rig.Table){
		"a run that locks at the last instant is spared": lastInstant,
		"an item without info blocks, and is released":   withoutInfo,
		"a checksum is neither listed nor covered":       checksum,
		"a table in another region says what to set":     otherRegion,
		"each missing permission is named":               permissions,
		"two sources on one table share a hold":          sharedHold,
	} {
		t.Run(name, func(t *testing.T) { test(t, server, newTable(t)) })
	}
}

func newRig(t *testing.T, server rig.S3, table rig.Table) backendtest.Rig {
	wire := backendtest.NewHTTPWire(t, server.URL, nil)
	id := func(state string) string { return strings.TrimPrefix(state, scheme) }
	return backendtest.Rig{
		Backend: watching(wire.URL, table.Name),
		State: func(name, workspace string) string {
			key := name + " é+.tfstate"
			if workspace != "default" {
				key = path.Join("env:", workspace, key)
			}
			table.Put(t, "tfstate/"+key+digestSuffix, "Digest", "d41d8cd9")
			return scheme + "tfstate/" + key
		},
		Outside: "gs://tfstate/default.tfstate",
		Lock:    func(state string, info backend.Info) { table.Put(t, id(state), "Info", string(info.Payload())) },
		Unlock:  func(state string) { table.Delete(t, id(state)) },
		Garble:  func(state string) { table.Put(t, id(state), "Info", "<html>") },
		// A page is 1 MB before the filter, so these make pages with nothing in them.
		Crowd: func() {
			for i := range 8 {
				table.Put(t, fmt.Sprintf("tfstate/m%d-md5", i), "Digest", strings.Repeat("0", 390_000))
			}
		},
		Wire: wire,
	}
}

func lastInstant(t *testing.T, server rig.S3, table rig.Table) {
	for _, first := range []string{"Info", "Other"} {
		table.Put(t, appID, first, string(backendtest.Info(1).Payload()))
		locks := watching(backendtest.Meddle(t, server.URL, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if calls(r, "DeleteItem") {
				table.Put(t, appID, "Info", string(backendtest.Info(2).Payload()))
			}
			next.ServeHTTP(w, r)
		}), table.Name)
		if err := locks.Release(t.Context(), backendtest.MustRead(t, locks, appState)); !errors.Is(err, backend.ErrChanged) || !table.Has(t, appID) {
			t.Errorf("%s: got %v, want ErrChanged and the item kept", first, err)
		}
	}
}

func withoutInfo(t *testing.T, server rig.S3, table rig.Table) {
	table.Put(t, appID, "Note", "do not touch")
	locks := watching(server.URL, table.Name)
	listed, err := locks.List(t.Context())
	lock := backendtest.MustRead(t, locks, appState)
	if err != nil || listed[appState] != lock.Version || lock.Unreadable == "" {
		t.Errorf("listed %v, %v; read %+v", listed, err, lock)
	}
	if err := locks.Release(t.Context(), lock); err != nil || table.Has(t, appID) {
		t.Errorf("releasing: %v", err)
	}
}

func checksum(t *testing.T, server rig.S3, table rig.Table) {
	table.Put(t, appID+digestSuffix, "Digest", "d41d8cd9")
	locks := watching(server.URL, table.Name)
	if listed, err := locks.List(t.Context()); err != nil || len(listed) != 0 || locks.Covers(appState+digestSuffix) {
		t.Errorf("listed %v, %v; covered %t", listed, err, locks.Covers(appState+digestSuffix))
	}
}

func otherRegion(t *testing.T, server rig.S3, table rig.Table) {
	locks := New(aws.Config{Region: "eu-west-1", Credentials: credentials.NewStaticCredentialsProvider("test", "test", "")}, Location{Table: table.Name, Endpoint: server.URL})
	backendtest.WantFailure(t, locks, appState)
	if _, err := locks.List(t.Context()); err == nil || !strings.Contains(err.Error(), "in eu-west-1; check its name, or set the source's region") {
		t.Errorf("got %v", err)
	}
}

func permissions(t *testing.T, server rig.S3, table rig.Table) {
	for _, denied := range []string{"Scan", "GetItem", "DeleteItem", "PutItem"} {
		locks := watching(backendtest.Meddle(t, server.URL, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if calls(r, denied) {
				refuse(w, "AccessDeniedException", "not authorized")
			} else {
				next.ServeHTTP(w, r)
			}
		}), table.Name)
		backendtest.WantDenied(t, locks, "dynamodb:"+denied)
	}
}

func sharedHold(t *testing.T, server rig.S3, table rig.Table) {
	for _, name := range []string{table.Name, "arn:aws:dynamodb:us-east-1:123456789012:table/" + table.Name} {
		if lock, err := watching(server.URL, name).Take(t.Context(), appState, backendtest.Info(1)); err != nil || lock.Info.Path != appID {
			t.Errorf("took %+v, %v", lock, err)
		}
	}
}

func TestARefusedSignatureDoesNotShowTheSessionToken(t *testing.T) {
	endpoint := backendtest.Meddle(t, "", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		refuse(w, "InvalidSignatureException", "The Canonical String should have been x-amz-security-token:hunter2")
	})
	if _, err := watching(endpoint, "locks").List(t.Context()); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}

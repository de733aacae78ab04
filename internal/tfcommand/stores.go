package tfcommand

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/tfwho/tfwho/internal/stateaddr"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

// podAuthority is where Kubernetes gives a pod its cluster's certificate authority.
var podAuthority = "/var/run/secrets/kubernetes.io/serviceaccount/ca.crt"

// stores returns where the engine will keep each of a state's locks. It leaves
// out any that is not certain: a wrong one could get a live lock called dead.
func (c Command) stores(b backend, state State) (stores []*pb.Store) {
	if state.Guessed || b.route.unreadable {
		return nil
	}
	for _, kind := range state.Locks {
		if store, inAddress := c.store(kind, b, state.Address); store != "" || inAddress {
			stores = append(stores, &pb.Store{Kind: kind, Fingerprint: store.Fingerprint()})
		}
	}
	return stores
}

// store returns the store of one kind of lock, or says that address names it.
func (c Command) store(kind pb.LockKind, b backend, address string) (_ stateaddr.Store, inAddress bool) {
	switch s, way := b.Config, b.route; kind {
	case pb.LockKind_LOCK_KIND_S3_FILE:
		if endpoint, known := c.awsEndpoint(way, "s3", cmp.Or(way.Endpoints.S3, way.OldEndpoint)); known {
			return stateaddr.S3Store(endpoint, c.awsRegion(way)), false
		}
	case pb.LockKind_LOCK_KIND_DYNAMODB:
		if endpoint, known := c.awsEndpoint(way, "dynamodb", cmp.Or(way.Endpoints.DynamoDB, way.OldTableEndpoint)); known {
			return stateaddr.DynamoDBStore(endpoint, c.awsRegion(way), s.DynamoDBTable), false
		}
	case pb.LockKind_LOCK_KIND_GCS:
		return c.gcsStore(way), false
	case pb.LockKind_LOCK_KIND_AZURE:
		return c.azureStore(s.StorageAccountName, way), false
	case pb.LockKind_LOCK_KIND_CONSUL:
		scope := stateaddr.ConsulScope{Datacenter: way.Datacenter, Namespace: c.getenv("CONSUL_NAMESPACE"), Partition: c.getenv("CONSUL_PARTITION")}
		return stateaddr.ConsulStore(c.consulAgent(s), scope), false
	case pb.LockKind_LOCK_KIND_KUBERNETES:
		return c.kubernetesStore(address)
	case pb.LockKind_LOCK_KIND_POSTGRES:
		return "", c.connectsToItsHost(s)
	case pb.LockKind_LOCK_KIND_HTTP:
		return "", c.locksAtItsAddress(s, address)
	case pb.LockKind_LOCK_KIND_LOCAL:
		return "", true
	case pb.LockKind_LOCK_KIND_UNSPECIFIED:
	}
	return "", false
}

func (c Command) gcsStore(way route) stateaddr.Store {
	endpoint := cmp.Or(way.StorageEndpoint, c.getenv("GOOGLE_BACKEND_STORAGE_CUSTOM_ENDPOINT"), c.getenv("GOOGLE_STORAGE_CUSTOM_ENDPOINT"))
	emulator := c.getenv("STORAGE_EMULATOR_HOST")
	if endpoint != "" || emulator != "" {
		return stateaddr.GCSStore(endpoint, emulator)
	}
	if way.UniverseDomain != "" {
		return stateaddr.GCSStore("storage."+way.UniverseDomain, "")
	}
	// Only some engines and versions heed these.
	for _, name := range []string{"GOOGLE_BACKEND_UNIVERSE_DOMAIN", "GOOGLE_CLOUD_UNIVERSE_DOMAIN"} {
		if domain := c.getenv(name); domain != "" && domain != "googleapis.com" {
			return ""
		}
	}
	return stateaddr.GCSStore("", "")
}

func (c Command) azureStore(account string, way route) stateaddr.Store {
	behind := func(metadataHost string) stateaddr.Store {
		return stateaddr.AzureStore(account, cmp.Or(c.azureService(account, way, metadataHost), metadataHost))
	}
	// Terraform reads ARM_METADATA_HOSTNAME and OpenTofu does not.
	store := behind(c.azureMetadataHost(way))
	if store != behind(cmp.Or(way.MetadataHost, c.getenv("ARM_METADATA_HOST"))) {
		return ""
	}
	return store
}

func (c Command) azureMetadataHost(way route) string {
	return cmp.Or(way.MetadataHost, c.getenv("ARM_METADATA_HOSTNAME"), c.getenv("ARM_METADATA_HOST"))
}

func (c Command) azureService(account string, way route, metadataHost string) string {
	return stateaddr.AzureService(account, cmp.Or(way.Environment, c.getenv("ARM_ENVIRONMENT")), metadataHost)
}

// kubernetesStore names the cluster where the address only says "this pod's own".
func (c Command) kubernetesStore(address string) (_ stateaddr.Store, inAddress bool) {
	parsed, err := url.Parse(address)
	if err != nil {
		return "", false
	}
	if host := parsed.Hostname(); host != c.getenv("KUBERNETES_SERVICE_HOST") && host != "kubernetes" && !strings.HasPrefix(host+".", "kubernetes.default.") {
		return "", true
	}
	authority, _ := readSettings(podAuthority)
	return cmp.Or(stateaddr.ClusterStores(authority)...), false
}

// connectsToItsHost reports whether nothing sends the driver to another server
// than the one in the state's address.
func (c Command) connectsToItsHost(s settings) bool {
	conn, err := connSettings(c.connString(s))
	return err == nil && !strings.Contains(cmp.Or(conn.Get("host"), c.getenv("PGHOST")), ",") &&
		cmp.Or(conn.Get("hostaddr"), conn.Get("service"), c.getenv("PGHOSTADDR"), c.getenv("PGSERVICE")) == ""
}

// locksAtItsAddress reports whether an http backend's lock is its own state's.
// A lock_address that was copied from another root locks that root's.
func (c Command) locksAtItsAddress(s settings, address string) bool {
	lock, err := stateaddr.ParseURL(cmp.Or(s.LockAddress, c.getenv("TF_HTTP_LOCK_ADDRESS")))
	return err == nil && lock.RawQuery == "" && (stateaddr.HTTP(lock) == address || stateaddr.HTTP(lock) == address+"/lock")
}

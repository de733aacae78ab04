// Package gcs watches the .tflock objects that the gcs backend writes.
package gcs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"

	"cloud.google.com/go/storage"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/iterator"
	"google.golang.org/api/option"

	"github.com/tfwho/tfwho/internal/stateaddr"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/backend"
)

// A workspace's state and lock differ only in these.
const (
	stateSuffix = ".tfstate"
	lockSuffix  = ".tflock"
)

const (
	maxNameSize = 1024
	attempts    = 3

	errNoGeneration backend.Unsupported = "the store gives its objects no generation, so a lock there cannot be removed safely; " +
		"once you are sure that nothing runs, delete its .tflock object"
)

// Location is the part of a bucket to watch.
type Location struct {
	Bucket string
	// Prefix is whole path segments, or empty.
	Prefix string
	// Endpoint, if set, replaces Google's. A plain http one is sent no credentials.
	Endpoint string
	// Place is set if a bucket of this name is watched in another store too.
	Place string
	// Anonymous keeps the daemon's credentials from any endpoint.
	Anonymous bool
}

// Bucket is the lock files under one prefix of one bucket.
type Bucket struct {
	at Location

	mu     sync.Mutex
	client *storage.Client
}

// New watches a location. It looks for credentials on first use, so that their
// absence makes one source stale and does not stop the daemon.
func New(at Location) *Bucket {
	if at.Prefix = strings.Trim(at.Prefix, "/"); at.Prefix != "" {
		at.Prefix += "/"
	}
	return &Bucket{at: at}
}

func (b *Bucket) handle(ctx context.Context) (*storage.BucketHandle, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.client == nil {
		options := []option.ClientOption{storage.WithJSONReads()}
		if b.at.Endpoint != "" {
			root := strings.TrimSuffix(strings.TrimSuffix(b.at.Endpoint, "/"), "/storage/v1")
			options = append(options, option.WithEndpoint(root+"/storage/v1/"))
		}
		if b.at.Anonymous || strings.HasPrefix(strings.ToLower(b.at.Endpoint), "http:") {
			options = append(options, option.WithoutAuthentication())
		}
		// The client refreshes its token under this context for good.
		client, err := storage.NewClient(context.WithoutCancel(ctx), options...)
		if err != nil {
			return nil, fmt.Errorf("finding the daemon's Google credentials: %w", err)
		}
		// By default it retries until the deadline, which would hide the cause.
		client.SetRetry(storage.WithMaxAttempts(attempts))
		b.client = client
	}
	return b.client.Bucket(b.at.Bucket), nil
}

// Kind implements backend.Backend.
func (*Bucket) Kind() pb.LockKind { return pb.LockKind_LOCK_KIND_GCS }

// Place implements backend.Backend.
func (b *Bucket) Place() string { return b.at.Place }

// Covers implements backend.Backend.
func (b *Bucket) Covers(state string) bool {
	name, inBucket := strings.CutPrefix(state, stateaddr.GCS(b.at.Bucket, ""))
	// A proxy may resolve dots, and so leave the prefix.
	return inBucket && strings.HasPrefix(name, b.at.Prefix) && strings.HasSuffix(name, stateSuffix) &&
		len(name) <= maxNameSize && !strings.Contains("/"+name, "/../") && !backend.IsScratch(name)
}

func (b *Bucket) lockName(state string) string {
	return strings.TrimSuffix(strings.TrimPrefix(state, stateaddr.GCS(b.at.Bucket, "")), stateSuffix) + lockSuffix
}

// List implements backend.Backend.
func (b *Bucket) List(ctx context.Context) (map[string]backend.Version, error) {
	// Emulators ignore the glob, so the names are checked here too.
	objects, err := b.list(ctx, &storage.Query{Prefix: b.at.Prefix, MatchGlob: "**" + lockSuffix}, lockSuffix)
	if err != nil {
		return nil, fmt.Errorf("listing %s: %w", stateaddr.GCS(b.at.Bucket, b.at.Prefix), explain(err))
	}
	versions := map[string]backend.Version{}
	for name, object := range objects {
		if state := stateaddr.GCS(b.at.Bucket, strings.TrimSuffix(name, lockSuffix)+stateSuffix); b.Covers(state) {
			versions[state] = versionOf(object)
		}
	}
	return versions, nil
}

// States implements backend.Holder.
func (b *Bucket) States(ctx context.Context) (states []string, _ error) {
	objects, err := b.list(ctx, &storage.Query{Prefix: b.at.Prefix, MatchGlob: "**" + stateSuffix}, stateSuffix)
	if err != nil {
		return nil, fmt.Errorf("listing %s: %w", stateaddr.GCS(b.at.Bucket, b.at.Prefix), explain(err))
	}
	for name := range objects {
		if state := stateaddr.GCS(b.at.Bucket, name); b.Covers(state) {
			states = append(states, state)
		}
	}
	return states, nil
}

// list returns the objects that query finds and whose names have suffix, by name.
func (b *Bucket) list(ctx context.Context, query *storage.Query, suffix string) (map[string]*storage.ObjectAttrs, error) {
	bucket, err := b.handle(ctx)
	if err != nil {
		return nil, err
	}
	if err := query.SetAttrSelection([]string{"Name", "Generation", "Created"}); err != nil {
		return nil, err
	}
	query.Projection = storage.ProjectionNoACL
	found := map[string]*storage.ObjectAttrs{}
	for objects := bucket.Objects(ctx, query); ; {
		object, err := objects.Next()
		if errors.Is(err, iterator.Done) {
			return found, nil
		}
		if err != nil {
			return nil, err
		}
		if strings.HasSuffix(object.Name, suffix) {
			found[object.Name] = object
		}
	}
}

// Read implements backend.Backend. It finds the lock by listing its name, which
// is strongly consistent: asked for one object, GCS answers 404 for a missing
// bucket too, and that must not read as a free state.
func (b *Bucket) Read(ctx context.Context, state string) (backend.Lock, error) {
	name := b.lockName(state)
	for range attempts {
		objects, err := b.list(ctx, &storage.Query{Prefix: name}, lockSuffix)
		if err != nil {
			return backend.Lock{}, fmt.Errorf("reading the lock on %s: %w", state, explain(err))
		}
		object := objects[name]
		if object == nil {
			return backend.Lock{}, backend.ErrGone
		}
		lock := backend.Lock{State: state, Kind: b.Kind(), Version: versionOf(object), Taken: object.Created}
		if object.Generation <= 0 {
			lock.Unreleasable = errNoGeneration.Error()
		}
		switch payload, err := b.fetch(ctx, object); {
		case err == nil:
			if lock = lock.WithPayload(payload); lock.Unreadable == "" {
				// The engines print the generation as the ID, and never the stored one.
				lock.Info.ID = string(lock.Version)
			}
			return lock, nil
		case statusOf(err) == http.StatusForbidden:
			lock.Unreadable = "GCS refused to return it (403)"
			return lock, nil
		case !errors.Is(err, storage.ErrObjectNotExist):
			return backend.Lock{}, fmt.Errorf("reading the lock on %s: %w", state, explain(err))
		}
	}
	return backend.Lock{}, fmt.Errorf("reading the lock on %s: it changed during each of %d tries", state, attempts)
}

// fetch reads the listed generation, lest one run's info get another's ID.
func (b *Bucket) fetch(ctx context.Context, object *storage.ObjectAttrs) ([]byte, error) {
	bucket, err := b.handle(ctx)
	if err != nil {
		return nil, err
	}
	reader, err := bucket.Object(object.Name).Generation(object.Generation).NewReader(ctx)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	return io.ReadAll(io.LimitReader(reader, backend.MaxInfoSize+1))
}

// Release implements backend.Backend.
func (b *Bucket) Release(ctx context.Context, seen backend.Lock) error {
	generation, err := strconv.ParseInt(string(seen.Version), 10, 64)
	if err != nil || generation <= 0 {
		return errNoGeneration
	}
	// The condition below is the guarantee, but emulators ignore it.
	if err := backend.StillThere(ctx, b, seen); err != nil {
		return err
	}
	return backend.RemoveIfSame(ctx, b, seen, func(ctx context.Context) error {
		return explain(b.delete(ctx, b.lockName(seen.State), generation))
	})
}

func (b *Bucket) delete(ctx context.Context, name string, generation int64) error {
	bucket, err := b.handle(ctx)
	if err != nil {
		return err
	}
	return bucket.Object(name).If(storage.Conditions{GenerationMatch: generation}).Delete(ctx)
}

// Take implements backend.Holder.
func (b *Bucket) Take(ctx context.Context, state string, info backend.Info) (backend.Lock, error) {
	info.Path = stateaddr.GCS(b.at.Bucket, b.lockName(state))
	object, err := b.create(ctx, b.lockName(state), info)
	if statusOf(err) == http.StatusPreconditionFailed {
		return backend.OwnLock(ctx, b, state, info)
	}
	if err != nil {
		return backend.Lock{}, fmt.Errorf("locking %s: %w", state, explain(err))
	}
	info.ID = string(versionOf(object))
	return backend.Lock{State: state, Kind: b.Kind(), Version: versionOf(object), Taken: object.Created, Info: info}, nil
}

func (b *Bucket) create(ctx context.Context, name string, info backend.Info) (*storage.ObjectAttrs, error) {
	bucket, err := b.handle(ctx)
	if err != nil {
		return nil, err
	}
	writer := bucket.Object(name).If(storage.Conditions{DoesNotExist: true}).NewWriter(ctx)
	// The default buffer is 16 MiB.
	writer.ChunkSize, writer.ContentType = googleapi.MinUploadChunkSize, "application/json"
	_, _ = writer.Write(info.Payload()) // Close returns its error.
	if err := writer.Close(); err != nil {
		return nil, err
	}
	return writer.Attrs(), nil
}

func versionOf(object *storage.ObjectAttrs) backend.Version {
	return backend.Version(strconv.FormatInt(object.Generation, 10))
}

func statusOf(err error) int {
	if answer, ok := errors.AsType[*googleapi.Error](err); ok {
		return answer.Code
	}
	return 0
}

func explain(err error) error {
	if statusOf(err) == http.StatusForbidden {
		return fmt.Errorf("%w: %w", backend.ErrDenied, err)
	}
	return err
}

package source

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/tfwho/tfwho/internal/stateaddr"
	"github.com/tfwho/tfwho/internal/tfcommand"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/config"
)

// root is an initialised folder.
type root struct {
	dir string
	tfcommand.Root
}

// sameState reports whether two roots keep one state in one store.
func (r root) sameState(other root) bool {
	return r.State == other.State && r.Endpoint == other.Endpoint && r.TableEndpoint == other.TableEndpoint && r.Datacenter == other.Datacenter
}

// findRoots reads the roots under dir.
func findRoots(dir string) (roots []root, remarks []string) {
	dirs, remarks := scan(dir, scanLimits)
	for _, dir := range dirs {
		if found, err := tfcommand.ReadRoot(dir, os.Environ()); err == nil {
			roots = append(roots, root{dir, found})
		} else {
			remarks = append(remarks, notWatched(dir, err))
		}
	}
	return roots, remarks
}

func notWatched(dir string, why error) string { return fmt.Sprintf("%s is not watched: %v", dir, why) }

// spec is all that a backend is opened from. It is comparable, so that a
// backend is kept for as long as its spec stays the same.
type spec struct {
	config.Source
	// stateFile and workspaceDir are set, in place of a URL, for a local root.
	stateFile, workspaceDir string
	// anonymous says that its server gets none of the daemon's credentials.
	anonymous bool
}

// need is one place where a root keeps locks.
type need struct {
	spec
	kind pb.LockKind
	// prefix, which follows the URL's path, is shortened to take in other roots.
	prefix string
}

// needs returns where the root keeps its locks, under the rules of its directory.
func (r root) needs(rules config.Source) ([]need, error) {
	scheme, rest, _ := strings.Cut(r.State, "://")
	top, key, _ := strings.Cut(rest, "/")
	found := need{spec: spec{Source: rules}}
	found.URL, found.Endpoint = scheme+"://"+top, r.Endpoint
	var err error
	switch r.Backend {
	case "s3":
		found.Region, found.RoleARN = r.Region, r.RoleARN
		return r.awsNeeds(found, key)
	case "gcs":
		found.kind, found.prefix = pb.LockKind_LOCK_KIND_GCS, path.Dir(key)
	case "azurerm":
		container, _, _ := strings.Cut(key, "/")
		found.kind, found.URL = pb.LockKind_LOCK_KIND_AZURE, found.URL+"/"+container
		if r.MetadataHost != "" {
			found.Endpoint = "https://" + r.MetadataHost
			err = errors.New("only its metadata_host knows where its blobs are; name the container as a source, with its endpoint, and that host as an alias")
		}
	case "kubernetes":
		found.kind = pb.LockKind_LOCK_KIND_KUBERNETES
		found.URL, err = kubernetesURL(r.State)
	case "consul":
		found.kind, found.prefix = pb.LockKind_LOCK_KIND_CONSUL, key
		if options := nonEmpty(url.Values{"scheme": {r.Scheme}, "datacenter": {r.Datacenter}}); options != "" {
			found.URL += "?" + options
		}
	case "pg":
		found.kind, found.URL = pb.LockKind_LOCK_KIND_POSTGRES, r.ConnectionURL
	case "local":
		found.kind, found.URL, found.stateFile, found.workspaceDir = pb.LockKind_LOCK_KIND_LOCAL, "", r.StateFile, r.WorkspaceDir
	default:
		// GITLAB_TOKEN goes only to a host that the operator has named.
		found.kind, err = pb.LockKind_LOCK_KIND_HTTP, errors.New("an http backend cannot list its locks; if it is GitLab's, add the source gitlab://HOST/GROUP")
	}
	return []need{found}, err
}

func (r root) awsNeeds(base need, key string) (needs []need, err error) {
	if r.Lockfile {
		files := base
		files.kind, files.prefix, files.WorkspaceKeyPrefix = pb.LockKind_LOCK_KIND_S3_FILE, path.Dir(key), r.WorkspaceKeyPrefix
		needs = append(needs, files)
	}
	if r.Table != "" {
		base.kind, base.URL, base.Endpoint = pb.LockKind_LOCK_KIND_DYNAMODB, "dynamodb://"+r.Table, r.TableEndpoint
		needs = append(needs, base)
	}
	if len(needs) == 0 {
		return nil, errors.New("its s3 backend takes no lock; set use_lockfile = true")
	}
	return needs, nil
}

func nonEmpty(options url.Values) string {
	for name := range options {
		if options.Get(name) == "" {
			options.Del(name)
		}
	}
	return options.Encode()
}

// coverage says which roots the sources that the operator named take in.
type coverage struct {
	named []Opened
	// storeOf returns where the daemon would look for a root's locks.
	storeOf func(spec) stateaddr.Store
}

func newCoverage(ctx context.Context, named []Opened) coverage {
	stores := map[spec]stateaddr.Store{}
	return coverage{named, func(key spec) stateaddr.Store {
		if _, tried := stores[key]; !tried {
			stores[key] = ""
			if trial, err := key.open(ctx, ""); err == nil {
				stores[key] = trial.identity.store
				Set{}.closeUnlessOwn(key, trial)
			}
		}
		return stores[key]
	}}
}

// meets reports whether a named source has these locks of the root's. A
// narrower one must not be added then: its rules would win.
func (c coverage) meets(n need, r root) bool {
	// A table claims every state, so only its name tells.
	return n.kind != pb.LockKind_LOCK_KIND_DYNAMODB && slices.ContainsFunc(c.named, func(source Opened) bool {
		id := source.identity
		return source.Backend.Kind() == n.kind && source.Backend.Covers(id.names(nil).Address(r.State)) &&
			(id.store == "" || id.answersTo(c.storeOf(n.spec)))
	})
}

// wanted is a source for one or more roots.
type wanted struct {
	spec
	// dir is the first of them.
	dir string
}

// sourcesFor gives roots that share a bucket or an agent one source, on the
// folder that they have in common, so that a poll's cost does not grow with them.
func sourcesFor(roots []root, rules config.Source, named coverage) (sources []wanted, remarks []string) {
	prefixes := map[spec]string{}
	for _, r := range roots {
		needs, err := r.needs(rules)
		if err != nil {
			if len(needs) == 0 || !named.meets(needs[0], r) {
				remarks = append(remarks, notWatched(r.dir, err))
			}
			continue
		}
		for _, n := range needs {
			if named.meets(n, r) {
				continue
			}
			if n.anonymous = rules.Unnamed && !named.leadsHome(n); n.anonymous {
				n.RoleARN = ""
			}
			if prefix, seen := prefixes[n.spec]; seen {
				n.prefix = commonFolder(prefix, n.prefix)
			} else {
				sources = append(sources, wanted{n.spec, r.dir})
			}
			prefixes[n.spec] = n.prefix
		}
	}
	for i, source := range sources {
		if prefix := prefixes[source.spec]; prefix != "" && prefix != "." {
			place, options, hasOptions := strings.Cut(source.URL, "?")
			if sources[i].URL = place + "/" + prefix; hasOptions {
				sources[i].URL += "?" + options
			}
		}
	}
	return sources, remarks
}

func commonFolder(a, b string) string {
	for a != "" && !strings.HasPrefix(b+"/", a+"/") {
		a = a[:max(0, strings.LastIndexByte(a, '/'))]
	}
	return a
}

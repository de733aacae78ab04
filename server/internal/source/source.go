// Package source turns the URLs that an operator names into backends.
package source

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/tfwho/tfwho/server/internal/backend"
	"github.com/tfwho/tfwho/server/internal/config"
	"github.com/tfwho/tfwho/server/internal/source/poll"
)

// Opened is a source that is ready to be watched.
type Opened struct {
	poll.Source
	Config config.Source

	identity *identity
}

// An opener returns a source's backend and its identity. Location is what
// follows "://". It connects to nothing.
type opener func(ctx context.Context, settings request, location string) (backend.Backend, *identity, error)

// request is a source to open.
type request struct {
	config.Source
	// place is set if the source's states are watched in another store too.
	place string
	// anonymous is as in a spec.
	anonymous bool
}

var openers = map[string]opener{
	"s3":       openS3,
	"dynamodb": openDynamoDB,
	"gs":       openGCS,
	"azurerm":  openAzure,

	"kubernetes": openKubernetes,
	"consul":     openConsul,
	"postgres":   openPostgres,
	"postgresql": openPostgres,
	"gitlab":     openGitLab,
}

func open(ctx context.Context, settings request) (backend.Backend, *identity, error) {
	scheme, location, _ := strings.Cut(strings.TrimSpace(settings.URL), "://")
	openScheme, known := openers[strings.ToLower(scheme)]
	if !known {
		return nil, nil, errors.New("this kind of source cannot be watched; name a directory, or start it with " + schemes())
	}
	return openScheme(ctx, settings, location)
}

func schemes() string {
	return "one of " + strings.Join(slices.Sorted(maps.Keys(openers)), "://, ") + "://"
}

package source

import (
	"context"
	"os"

	"github.com/tfwho/tfwho/internal/stateaddr"
	"github.com/tfwho/tfwho/server/internal/backend"
	"github.com/tfwho/tfwho/server/internal/backend/gcs"
)

func openGCS(_ context.Context, settings request, location string) (backend.Backend, *identity, error) {
	name, bucket, prefix, err := splitBucket("gs", location)
	if err != nil {
		return nil, nil, err
	}
	endpoint, emulator := settings.Endpoint, os.Getenv("STORAGE_EMULATOR_HOST")
	if universe := os.Getenv("GOOGLE_CLOUD_UNIVERSE_DOMAIN"); endpoint == "" && emulator == "" && universe != "" {
		endpoint = "storage." + universe
	}
	id := &identity{name: name, store: stateaddr.GCSStore(endpoint, emulator), reach: []string{bucket + "/" + prefix}}
	files := gcs.New(gcs.Location{Bucket: bucket, Prefix: prefix, Endpoint: settings.Endpoint, Place: settings.place, Anonymous: settings.anonymous})
	return files, id, id.addEndpoints(settings.Aliases, func(alias string) stateaddr.Store { return stateaddr.GCSStore(alias, "") })
}

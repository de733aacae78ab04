package source

import (
	"cmp"
	"context"
	"errors"
	"os"
	"regexp"
	"strings"

	"github.com/tfwho/tfwho/internal/stateaddr"
	"github.com/tfwho/tfwho/server/internal/backend"
	"github.com/tfwho/tfwho/server/internal/backend/azure"
)

var accountAndContainer = regexp.MustCompile(`^([a-z0-9]{3,24})/([a-z0-9$][a-z0-9-]{2,62})/?$`)

func openAzure(_ context.Context, settings request, location string) (backend.Backend, *identity, error) {
	// Azure allows only lower case in both names.
	names := accountAndContainer.FindStringSubmatch(strings.ToLower(location))
	if names == nil {
		return nil, nil, errors.New("write it as azurerm://ACCOUNT/CONTAINER, with the storage account's name alone and nothing after the container")
	}
	at := azure.Location{Account: names[1], Container: names[2], Endpoint: settings.Endpoint, Place: settings.place, Anonymous: settings.anonymous}
	container, err := azure.New(at, azureKey(at.Account))
	if key := strings.TrimSpace(os.Getenv("ARM_CUSTOMER_PROVIDED_KEY")); err == nil && key != "" && !at.Anonymous {
		err = container.UseKey(key)
	}
	if err != nil {
		return nil, nil, err
	}
	path := at.Account + "/" + at.Container
	id := &identity{name: "azurerm://" + path, store: stateaddr.AzureStore(at.Account, at.Service()), reach: []string{path}}
	return container, id, id.addEndpoints(settings.Aliases, func(alias string) stateaddr.Store { return stateaddr.AzureStore(at.Account, alias) })
}

// azureKey returns the access key that the Azure CLI or the engines would use.
func azureKey(account string) string {
	if named := os.Getenv("AZURE_STORAGE_ACCOUNT"); named != "" && !strings.EqualFold(named, account) {
		return ""
	}
	return strings.TrimSpace(cmp.Or(os.Getenv("AZURE_STORAGE_KEY"), os.Getenv("ARM_ACCESS_KEY")))
}

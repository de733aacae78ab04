package stateaddr

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// amazonHost leaves out load balancers and instances, whose names end alike and
// lead to whatever store a team runs there. Its one group is the region.
var amazonHost = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|\.)(?:s3|dynamodb|ddb)(?:-[a-z0-9-]+)?(?:\.dualstack)?(?:\.([a-z]+(?:-[a-z]+)+-\d+))?(?:\.vpce)?` +
		`\.(?:amazonaws\.com(?:\.cn)?|amazonaws\.eu|api\.aws|api\.amazonwebservices\.com\.cn)$`)
})

// IsAWS reports whether an endpoint is Amazon's own, as an empty one is.
func IsAWS(address string) bool {
	at, ok := parseEndpoint(address)
	return address == "" || ok && amazonHost().MatchString(at.host)
}

// awsServer returns the server at an endpoint, which is a whole partition for
// Amazon's own, and the region that requests to it reach.
func awsServer(address, region string) (Store, string) {
	if address != "" {
		at, ok := parseEndpoint(address)
		if !ok {
			return "", ""
		}
		own := amazonHost().FindStringSubmatch(at.host)
		if own == nil || at.path != "" {
			return at.store(), region
		}
		region = cmp.Or(own[1], region)
	}
	if region = strings.ToLower(region); region == "" {
		return "", ""
	}
	for _, separate := range []string{"cn", "us-gov", "us-iso", "us-isob", "us-isof", "eu-isoe", "eusc"} {
		if strings.HasPrefix(region, separate+"-") {
			return Store("aws-" + separate), region
		}
	}
	return "aws", region
}

// S3Store returns the store at an endpoint, or with none, Amazon's for the
// region. A bucket's name is unique within a partition.
func S3Store(address, region string) Store {
	server, _ := awsServer(address, region)
	return server
}

// DynamoDBStore returns a table, given by name or ARN, as a store. The account
// is left out, since a run seldom knows it without asking AWS.
func DynamoDBStore(address, region, table string) Store {
	if arn := strings.SplitN(table, ":", 6); len(arn) == 6 {
		region, table = arn[3], strings.TrimPrefix(arn[5], "table/")
	}
	server, region := awsServer(address, region)
	if server == "" || region == "" {
		return ""
	}
	return server + Store(";"+region+"/"+table)
}

// GCSStore returns the store at an endpoint, or with none, at the emulator that
// STORAGE_EMULATOR_HOST names, or with neither, Google's.
func GCSStore(address, emulator string) Store {
	emulated := address == "" && emulator != ""
	if emulated && !strings.Contains(emulator, "://") {
		emulator = "http://" + emulator
	}
	at, ok := parseEndpoint(cmp.Or(address, emulator, "storage.googleapis.com"))
	// The SDK replaces an emulator's path.
	if at.path = strings.TrimSuffix(at.path, "/storage/v1"); emulated {
		at.path = ""
	}
	switch {
	case !ok:
		return ""
	case strings.HasSuffix(at.host, ".googleapis.com"):
		return "google"
	}
	return at.store()
}

// azureClouds has each cloud's names for the backend's environment setting, its
// metadata host, and how its accounts' hosts end, the usual way first.
var azureClouds = []struct {
	environments []string
	metadataHost string
	suffixes     []string
}{
	{[]string{"public", "global", "canary", ""}, "management.azure.com", []string{"blob.core.windows.net", "blob.storage.azure.net"}},
	{[]string{"usgovernment", "usgovernmentl4", "usgovernmentl5", "dod"}, "management.usgovcloudapi.net", []string{"blob.core.usgovcloudapi.net"}},
	{[]string{"china"}, "management.chinacloudapi.cn", []string{"blob.core.chinacloudapi.cn"}},
}

// AzureService returns an account's blob service under the backend's settings
// of these names. It is empty for a cloud that only its metadata host describes.
func AzureService(account, environment, metadataHost string) string {
	for _, cloud := range azureClouds {
		if strings.EqualFold(metadataHost, cloud.metadataHost) || metadataHost == "" && slices.Contains(cloud.environments, strings.ToLower(environment)) {
			return "https://" + account + "." + cloud.suffixes[0]
		}
	}
	return ""
}

// AzureStore returns the store at an account's blob service, or behind a
// metadata host. An account's name is unique within a cloud.
func AzureStore(account, address string) Store {
	at, ok := parseEndpoint(address)
	if !ok {
		return ""
	}
	for _, cloud := range azureClouds {
		inCloud := slices.ContainsFunc(cloud.suffixes, func(suffix string) bool { return strings.HasSuffix(at.host, "."+suffix) })
		if at.host == cloud.metadataHost || inCloud && at.path == "" && strings.HasPrefix(at.host, strings.ToLower(account)+".") {
			return Store("azure-" + cloud.environments[0])
		}
	}
	return at.store()
}

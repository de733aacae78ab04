package tfcommand

import (
	"bytes"
	"encoding/json"

	"github.com/vmihailenco/msgpack/v5"
)

// route is the allow-list of settings that say how to reach a backend. It is
// decoded apart from those that name the state, so that a setting of an
// unforeseen shape leaves only the store unknown.
type route struct {
	Region    string `json:"region"`
	Endpoints struct {
		S3       string `json:"s3"`
		DynamoDB string `json:"dynamodb"`
	} `json:"endpoints"`
	OldEndpoint        string   `json:"endpoint"`
	OldTableEndpoint   string   `json:"dynamodb_endpoint"`
	Profile            string   `json:"profile"`
	ConfigFiles        []string `json:"shared_config_files"`
	CredentialsFiles   []string `json:"shared_credentials_files"`
	OldCredentialsFile string   `json:"shared_credentials_file"`

	StorageEndpoint string `json:"storage_custom_endpoint"`
	UniverseDomain  string `json:"universe_domain"`

	Environment  string `json:"environment"`
	MetadataHost string `json:"metadata_host"`

	Scheme     string `json:"scheme"`
	Datacenter string `json:"datacenter"`

	// unreadable says that some of these could not be decoded.
	unreadable bool
	// oldS3 says that an engine before 1.10 wrote them.
	oldS3 bool
}

func routeInFile(content []byte) route {
	var file struct{ Backend struct{ Config route } }
	err := json.Unmarshal(content, &file)
	way := file.Backend.Config
	way.unreadable, way.oldS3 = err != nil, isOldS3(content)
	return way
}

func routeInPlan(config []byte) (way route) {
	err := decodePlanned(config, &way)
	way.unreadable, way.oldS3 = err != nil, isOldS3(config)
	return way
}

func decodePlanned(config []byte, into any) error {
	decoder := msgpack.NewDecoder(bytes.NewReader(config))
	decoder.SetCustomStructTag("json")
	return decoder.Decode(into)
}

// isOldS3 relies on an engine storing the name of every setting that it knows,
// whether set or not.
func isOldS3(encoded []byte) bool {
	return bytes.Contains(encoded, []byte("force_path_style")) && !bytes.Contains(encoded, []byte("use_lockfile"))
}

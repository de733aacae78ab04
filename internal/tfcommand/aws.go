package tfcommand

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"gopkg.in/ini.v1"
)

func (c Command) awsRegion(way route) string {
	return cmp.Or(way.Region, c.getenv("AWS_REGION"), c.getenv("AWS_DEFAULT_REGION"))
}

// awsEndpoint returns where the s3 backend will reach a service, given the
// backend's own setting for it. An empty endpoint is Amazon's.
func (c Command) awsEndpoint(way route, service, setting string) (endpoint string, known bool) {
	if setting != "" {
		return setting, true
	}
	variable, old := "AWS_ENDPOINT_URL_"+strings.ToUpper(service), c.getenv("AWS_"+strings.ToUpper(service)+"_ENDPOINT")
	if endpoint = cmp.Or(c.getenv(variable), old); endpoint == "" {
		if endpoint, known = c.sdkEndpoint(way, service, variable); !known {
			return "", false
		}
	}
	// Engines took up the other ways to set it one by one, from 1.6 on.
	return endpoint, !way.oldS3 || endpoint == old
}

// sdkEndpoint follows the AWS SDK, to which an engine leaves the choice when
// neither a setting nor the service's own variable makes it.
func (c Command) sdkEndpoint(way route, service, variable string) (endpoint string, known bool) {
	profile, known := c.awsProfile(way, service)
	if !known {
		return "", false
	}
	if strings.EqualFold(cmp.Or(c.getenv("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS"), profile.ignoreEndpoints), "true") {
		return "", true
	}
	general := cmp.Or(c.getenv("AWS_ENDPOINT_URL"), profile.endpoint)
	// The SDK asks whether these are set, even to nothing.
	if c.isSet("AWS_ENDPOINT_URL") && !c.isSet(variable) {
		return general, true
	}
	return cmp.Or(profile.serviceEndpoint, general), true
}

// awsProfile is what the shared configuration says of one service's endpoint.
type awsProfile struct{ endpoint, serviceEndpoint, ignoreEndpoints string }

// awsProfile reads the profile in use. Where the SDK would have to merge two
// sections or files for it, the profile is not known.
func (c Command) awsProfile(way route, service string) (_ awsProfile, known bool) {
	configs, readConfigs := c.awsFiles(way.ConfigFiles, "config", "AWS_SHARED_CONFIG_FILE", "AWS_CONFIG_FILE")
	if len(way.CredentialsFiles) == 0 && way.OldCredentialsFile != "" {
		way.CredentialsFiles = []string{way.OldCredentialsFile}
	}
	credentials, readCredentials := c.awsFiles(way.CredentialsFiles, "credentials", "AWS_SHARED_CREDENTIALS_FILE")
	if !readConfigs || !readCredentials {
		return awsProfile{}, false
	}
	mentionsEndpoint := func(content []byte) bool { return bytes.Contains(bytes.ToLower(content), []byte("endpoint_url")) }
	if !slices.ContainsFunc(slices.Concat(configs, credentials), mentionsEndpoint) {
		return awsProfile{}, true
	}

	name := cmp.Or(way.Profile, c.getenv("AWS_PROFILE"), c.getenv("AWS_DEFAULT_PROFILE"), "default")
	inCredentials, known := onlySection(credentials, name)
	if !known || slices.ContainsFunc([]string{"endpoint_url", "services", "ignore_configured_endpoint_urls"}, inCredentials.HasKey) {
		return awsProfile{}, false
	}
	titles := []string{"profile " + name}
	if name == "default" {
		titles = append(titles, name)
	}
	section, known := onlySection(configs, titles...)
	if !known {
		return awsProfile{}, false
	}
	profile := awsProfile{endpoint: section.Key("endpoint_url").Value(), ignoreEndpoints: section.Key("ignore_configured_endpoint_urls").Value()}
	services, known := onlySection(configs, "services "+section.Key("services").Value())
	if !known {
		return awsProfile{}, false
	}
	for _, line := range services.Key(service).NestedValues() {
		if cut := strings.IndexAny(line, "=:"); cut >= 0 && strings.EqualFold(strings.TrimSpace(line[:cut]), "endpoint_url") {
			profile.serviceEndpoint = strings.Trim(line[cut+1:], " \t\"'")
		}
	}
	return profile, true
}

// onlySection returns the one section with any of the titles, which is empty if
// there is none. It fails if there are several, or a file cannot be parsed.
func onlySection(files [][]byte, titles ...string) (_ *ini.Section, ok bool) {
	options := ini.LoadOptions{
		AllowNestedValues: true, AllowNonUniqueSections: true, InsensitiveKeys: true, IgnoreContinuation: true,
		SpaceBeforeInlineComment: true, SkipUnrecognizableLines: true,
		// By default, the profile "a.b" would inherit from the profile "a".
		ChildSectionDelimiter: "\n",
	}
	var found []*ini.Section
	for _, content := range files {
		file, err := ini.LoadSources(options, content)
		if err != nil {
			return nil, false
		}
		for _, section := range file.Sections() {
			if slices.Contains(titles, strings.Join(strings.Fields(section.Name()), " ")) {
				found = append(found, section)
			}
		}
	}
	if len(found) == 0 {
		return ini.Empty().Section(""), true
	}
	return found[0], len(found) == 1
}

// awsFiles reads the shared files that the backend names, or else the first of
// the variables that is set, or else the usual one. A missing file is empty.
func (c Command) awsFiles(paths []string, usual string, variables ...string) (contents [][]byte, ok bool) {
	for _, name := range variables {
		if path := c.getenv(name); len(paths) == 0 && path != "" {
			paths = []string{path}
		}
	}
	if len(paths) == 0 {
		paths = []string{"~/.aws/" + usual}
	}
	for _, path := range paths {
		if path = os.Expand(path, c.getenv); strings.HasPrefix(filepath.ToSlash(path), "~/") {
			path = filepath.Join(c.awsHome(), path[1:])
		}
		// AWS_CONFIG_FILE=/dev/null is the usual way to have none.
		if path == os.DevNull {
			continue
		}
		content, err := readSettings(c.path(path))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, false
		}
		contents = append(contents, content)
	}
	return contents, true
}

func (c Command) awsHome() string {
	home := c.getenv("HOME")
	if runtime.GOOS == "windows" {
		home = c.getenv("USERPROFILE")
	}
	if home != "" {
		return home
	}
	if account, err := user.Current(); err == nil {
		return account.HomeDir
	}
	return ""
}

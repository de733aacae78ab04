package tfcommand

import (
	"errors"
	"fmt"
)

// ReadableState says how the command's state, which must exist, can be read with
// no lock: from the file that it returns, or with none by `state pull`. It fails
// where that would take a lock, or might.
func (c Command) ReadableState() (file string, err error) {
	chosen, _, err := c.backend()
	if err != nil {
		return "", err
	}
	switch chosen.Type {
	case "local":
		return c.localPath(chosen.Config, c.workspace()), nil
	case "consul":
		if lock := chosen.Config.Lock; c.workspace() != defaultWorkspace && (lock == nil || *lock) {
			return "", errors.New("reading a workspace's state from Consul takes its lock")
		}
		return "", nil
	case "s3", "gcs", "azurerm", "kubernetes", "pg", "http", "oci", "oss", "cos":
		return "", nil
	default:
		return "", fmt.Errorf("tfwho does not read states on the %q backend", chosen.Type)
	}
}

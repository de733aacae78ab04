package backend

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/tfwho/tfwho/internal/inert"
	"github.com/tfwho/tfwho/internal/redact"
)

// MaxInfoSize is the largest lock payload that is read. Real ones are under 1 kB.
const MaxInfoSize = 64 << 10

// Info is what an engine writes into its lock, under the engine's own names.
// Anyone who can lock can forge all of it.
type Info struct {
	ID        string
	Operation string
	Info      string
	Who       string
	Version   string
	// Created is when the run began trying to lock, on the run's own clock.
	Created time.Time
	Path    string
}

// ParseInfo reads a lock's payload, masks its secrets, and cuts each field to a size fit to show.
func ParseInfo(payload []byte) (Info, error) {
	if len(payload) > MaxInfoSize {
		return Info{}, fmt.Errorf("it is larger than %d KiB", MaxInfoSize>>10)
	}
	var info Info
	// The parser's own error is dropped because it can quote the payload.
	if json.Unmarshal(payload, &info) != nil || info.ID == "" {
		return Info{}, errors.New("it does not hold Terraform's lock info")
	}
	info.Created = info.Created.UTC()
	if year := info.Created.Year(); year < 1 || year > 9999 {
		info.Created = time.Time{}
	}
	info.Who, info.Info, info.Path = redact.Who(info.Who), redact.Text(info.Info), redact.Name(redact.State(info.Path))
	info.ID, info.Operation, info.Version = redact.Name(info.ID), redact.Name(info.Operation), redact.Name(info.Version)
	for field, limit := range map[*string]int{
		&info.ID: 256, &info.Operation: 64, &info.Info: 2048, &info.Who: 512, &info.Version: 64, &info.Path: 2048,
	} {
		*field = inert.Clip(*field, limit)
	}
	return info, nil
}

// WithPayload returns the lock with its Info, or with why it has none.
func (l Lock) WithPayload(payload []byte) Lock {
	var err error
	if l.Info, err = ParseInfo(payload); err != nil {
		l.Unreadable = err.Error()
	}
	return l
}

// Payload returns the info as an engine would store it.
func (i Info) Payload() []byte {
	payload, _ := json.Marshal(i) // Strings and a time that the daemon chose always encode.
	return payload
}

package config

import (
	"cmp"
	"errors"
	"time"

	"github.com/tfwho/tfwho/server/internal/policy/ping"
)

// Pings replaces some of the ping policy's times. A nil one keeps its default.
type Pings struct {
	Idle        *time.Duration `yaml:"idle"`
	IdleBlocked *time.Duration `yaml:"idle_blocked"`
	Silent      *time.Duration `yaml:"silent"`
	Unknown     *time.Duration `yaml:"unknown"`
	Escalate    *time.Duration `yaml:"escalate"`
	Remind      *time.Duration `yaml:"remind"`
	Gather      *time.Duration `yaml:"gather"`
}

// Times returns the times that apply.
func (p Pings) Times() ping.Times {
	usual := ping.Defaults()
	return ping.Times{
		Idle: *cmp.Or(p.Idle, &usual.Idle), IdleBlocked: *cmp.Or(p.IdleBlocked, &usual.IdleBlocked),
		Silent: *cmp.Or(p.Silent, &usual.Silent), Unknown: *cmp.Or(p.Unknown, &usual.Unknown),
		Escalate: *cmp.Or(p.Escalate, &usual.Escalate), Remind: *cmp.Or(p.Remind, &usual.Remind), Gather: *cmp.Or(p.Gather, &usual.Gather),
	}
}

func (p Pings) check() error {
	if t := p.Times(); min(t.Idle, t.IdleBlocked, t.Silent, t.Unknown, t.Escalate, t.Remind, t.Gather) < 0 {
		return errors.New("pings: a time is negative; 0s means at once")
	}
	return nil
}

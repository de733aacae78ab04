package server

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/tfwho/tfwho/server/internal/config"
	"github.com/tfwho/tfwho/server/internal/source"
	"github.com/tfwho/tfwho/server/internal/source/poll"
)

// sources is what the daemon watches, and the list that it came from.
type sources struct {
	mu         sync.Mutex
	configured []config.Source
	set        source.Set
	// changed has the rescans start over, at a pace that may be new.
	changed chan struct{}
}

func (s *sources) current() source.Set {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.set
}

// wantedSources adds the flags' sources to the file's. With neither it is the
// current directory, unless that is the top of the disk, where a service starts.
func wantedSources(inFile []config.Source, watch []string) []config.Source {
	all := slices.Clone(inFile)
	for _, url := range watch {
		all = append(all, config.Source{URL: url})
	}
	if dir, err := os.Getwd(); len(all) == 0 && err == nil && dir != filepath.Dir(dir) {
		return []config.Source{{URL: dir, Unnamed: true}}
	}
	return all
}

// setSources takes the configuration file's list of sources, at the start or
// at any later time. After an error, what was watched still is.
func (d *daemon) setSources(ctx context.Context, inFile []config.Source) error {
	d.sources.mu.Lock()
	defer d.sources.mu.Unlock()
	if err := d.reopenSources(ctx, wantedSources(inFile, d.options.Watch)); err != nil {
		return err
	}
	select {
	case d.sources.changed <- struct{}{}:
	default:
	}
	return nil
}

// reopenSources needs d.sources.mu.
func (d *daemon) reopenSources(ctx context.Context, configured []config.Source) error {
	before := d.sources.set
	after, err := before.Reopen(ctx, configured)
	if err != nil {
		return err
	}
	if d.monitor != nil {
		if err := d.monitor.SetSources(watched(after)); err != nil {
			after.Discard(before)
			return err
		}
	}
	for _, remark := range after.Remarks {
		if !slices.Contains(before.Remarks, remark) {
			d.log.Info(remark)
		}
	}
	d.sources.configured, d.sources.set = configured, after
	return nil
}

func watched(set source.Set) []poll.Source {
	sources := make([]poll.Source, len(set.Sources))
	for i, opened := range set.Sources {
		sources[i] = opened.Source
	}
	return sources
}

// rescan looks for roots that have been initialised since the last search.
func (d *daemon) rescan(ctx context.Context) error {
	for {
		var due <-chan time.Time
		if span := d.sources.current().Rescan; span > 0 {
			due = time.After(span)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-d.sources.changed:
		case <-due:
			d.sources.mu.Lock()
			if err := d.reopenSources(ctx, d.sources.configured); err != nil {
				d.log.Warn("cannot search the directories again", "error", err)
			}
			d.sources.mu.Unlock()
		}
	}
}

// CheckSources tries what a daemon with these options would need of each source,
// and writes the findings to Out. It touches no lock or state, and writes nothing
// to a read_only source.
func CheckSources(ctx context.Context, options Options) error {
	set, err := options.openSources(ctx)
	if err != nil {
		return err
	}
	defer set.Close()
	return set.Check(ctx, options.out())
}

// IAMPolicy returns, as JSON, the least AWS policy for a daemon with these
// options. It is the policy of the role with this ARN, or without one, of the
// daemon's own identity.
func IAMPolicy(ctx context.Context, options Options, role string) (string, error) {
	set, err := options.openSources(ctx)
	if err != nil {
		return "", err
	}
	defer set.Close()
	return set.IAMPolicy(role)
}

// openSources opens what a daemon with these options would watch.
func (o Options) openSources(ctx context.Context) (source.Set, error) {
	file, err := o.config()
	if err != nil {
		return source.Set{}, err
	}
	return source.Open(ctx, wantedSources(file.Sources, o.Watch))
}

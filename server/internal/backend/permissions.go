package backend

import (
	"context"
	"crypto/rand"
	"errors"
	"path"
	"strings"
)

// ErrDenied marks an answer which says that the daemon lacks a permission, as
// opposed to one that says its credentials are bad or the server is down.
var ErrDenied = errors.New("permission denied")

// Lacks is ErrDenied for a call that was refused over another permission than its own.
type Lacks string

func (l Lacks) Error() string { return ErrDenied.Error() + " for want of " + string(l) }

// Is implements errors.Is.
func (Lacks) Is(target error) bool { return target == ErrDenied }

// Checker is a Backend that can try its permissions one by one. Of any other,
// only List is tried.
type Checker interface {
	// Permissions returns all that the backend uses, starting with List's.
	Permissions() []Permission
}

// Permission is one thing that the daemon must be allowed to do.
type Permission struct {
	// Name is what an operator grants, in the server's own words.
	Name string
	For  Use
	// Try uses it without touching any lock or state. Its error wraps ErrDenied
	// if it is missing, and errors.ErrUnsupported if that cannot be found out.
	Try func(context.Context) error
}

// Listing returns the permission, under this name, that b's List takes.
func Listing(name string, b Backend) Permission {
	return Permission{Name: name, For: Watching, Try: func(ctx context.Context) error {
		_, err := b.List(ctx)
		return err
	}}
}

// Use is what a permission is for. A read_only source needs only Watching.
type Use string

// The uses.
const (
	Watching  Use = "watch"
	Releasing Use = "release"
	Holding   Use = "hold"
)

const scratchPrefix = ".tfwho-probe-"

// ScratchName returns a new name to try a call on. It ends as a lock file's
// does, so that a permission which is limited to those applies to it.
func ScratchName(folder string) string {
	return path.Join(folder, scratchPrefix+rand.Text()+".tflock")
}

// IsScratch reports whether ScratchName made name. Such an object is no lock.
func IsScratch(name string) bool { return strings.HasPrefix(path.Base(name), scratchPrefix) }

// ErrNothingToTry is Try's answer where a read needs something to read.
var ErrNothingToTry error = Unsupported("nothing is locked just now, so there is nothing to read")

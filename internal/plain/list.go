package plain

import (
	"fmt"
	"slices"
	"strings"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

// Places says where locks of these kinds are kept, such as "in a DynamoDB table".
func Places(kinds []pb.LockKind) string {
	places := make([]string, len(kinds))
	for i, kind := range kinds {
		switch kind {
		case pb.LockKind_LOCK_KIND_S3_FILE:
			places[i] = "in an S3 bucket"
		case pb.LockKind_LOCK_KIND_DYNAMODB:
			places[i] = "in a DynamoDB table"
		case pb.LockKind_LOCK_KIND_LOCAL:
			places[i] = "in a local file"
		default:
			places[i] = "in a backend"
		}
	}
	return strings.Join(places, " and ")
}

// StaleSources returns those of a list's sources that may have locks which it lacks.
func StaleSources(list *pb.ListLocksResponse) []*pb.Source {
	return slices.DeleteFunc(slices.Clone(list.GetSources()), func(source *pb.Source) bool { return !source.GetStale() })
}

// NoLock says what an empty list means for the ref that was asked for. It calls
// a state free only if that is known.
func NoLock(ref string, list *pb.ListLocksResponse) string {
	found := list.GetResolution()
	switch gone := found.GetGone(); {
	case list.GetUnwatched() && len(list.GetUnwatchedLocks()) > 0:
		return fmt.Sprintf("The daemon cannot tell whether %s is locked: its runs lock %s that the daemon does not watch.",
			found.GetState(), Places(list.GetUnwatchedLocks()[0].GetKinds()))
	case list.GetUnwatched():
		return "The daemon does not watch that state, so it cannot tell whether it is locked."
	case len(gone) == 1 && gone[0].GetEnd().GetUnwatched():
		return fmt.Sprintf("%s names a lock on %s, which is no longer watched. It may still be there.", ref, gone[0].GetState())
	case len(gone) == 1:
		return fmt.Sprintf("No held lock matches %s. It names a lock on %s that went %s ago.",
			ref, gone[0].GetState(), Age(list.GetTime().AsTime().Sub(gone[0].GetEnd().GetTime().AsTime())))
	case ref == ".":
		return "Nothing matches: a folder names a lock only on the command line."
	case len(found.GetBlocking()) > 0:
		return fmt.Sprintf("%s has no lock of its own, but another can block runs on it.", found.GetState())
	case len(StaleSources(list)) > 0:
		return fmt.Sprintf("Nothing known matches %s, but not every source could be read.", ref)
	case found.GetState() != "" && len(found.GetSimilar()) == 0:
		return fmt.Sprintf("No lock is on %s.", found.GetState())
	default:
		return fmt.Sprintf("Nothing matches %s.", ref)
	}
}

// Mention is some locks that a ref does not name, and why they are shown.
type Mention struct {
	Heading string
	Locks   []*pb.Lock
}

// Mentions returns the locks that someone whose ref named none may have meant.
func Mentions(list *pb.ListLocksResponse) []Mention {
	found, related := list.GetResolution(), "Another workspace of this root is locked:"
	if len(found.GetGone()) > 0 {
		related = "Another lock has taken its place:"
	}
	return slices.DeleteFunc([]Mention{{"This lock is for creating a state, and blocks others too:", found.GetBlocking()}, {related, found.GetRelated()}, {"You may mean:", found.GetSimilar()}},
		func(mention Mention) bool { return len(mention.Locks) == 0 })
}

// LockLines returns one line for each lock, which starts with what names it in a command.
func LockLines(locks []*pb.Lock) (lines []string) {
	for _, lock := range locks {
		ref, verdict := LockRef(lock), Name(lock.GetVerdict())
		if slices.ContainsFunc(locks, func(other *pb.Lock) bool { return other != lock && strings.EqualFold(other.GetId(), ref) }) {
			ref = lock.GetName()
		}
		if lock.GetEnd() != nil {
			verdict = "GONE"
		}
		lines = append(lines, strings.TrimSpace(strings.Join([]string{ref, verdict, lock.GetState(), lock.GetWho()}, "  ")))
	}
	return lines
}

// Unwatched returns a sentence on each of the first few states that may have a lock which a list lacks.
func Unwatched(list *pb.ListLocksResponse) (sentences []string) {
	const few = 5
	all := list.GetUnwatchedLocks()
	for _, unwatched := range all[:min(few, len(all))] {
		sentences = append(sentences, fmt.Sprintf("Not watched: runs on %s lock %s that is not among the daemon's sources.", unwatched.GetState(), Places(unwatched.GetKinds())))
	}
	if len(all) > few {
		sentences = append(sentences, fmt.Sprintf("Not watched: the locks of %s.", Count(len(all)-few, "more state")))
	}
	return sentences
}

// NoStateIn says that a source has no state, which its lack of locks does not show.
func NoStateIn(source string) string {
	return fmt.Sprintf("No state has been found in %s. Unless it is new, check its URL.", source)
}

// EmptySources returns a sentence on each of the first few sources in which no state has been found.
func EmptySources(list *pb.ListLocksResponse) (sentences []string) {
	const few = 5
	all := slices.DeleteFunc(slices.Clone(list.GetSources()), func(source *pb.Source) bool { return !source.GetNoStateFound() })
	for _, source := range all[:min(few, len(all))] {
		sentences = append(sentences, NoStateIn(source.GetName()))
	}
	if len(all) > few {
		sentences = append(sentences, fmt.Sprintf("No state has been found in %s.", Count(len(all)-few, "more source")))
	}
	return sentences
}

// ListAge says how old a list is, by the daemon's clock. It is empty if nothing has been read.
func ListAge(list *pb.ListLocksResponse) string {
	if list.GetReadTime() == nil {
		return ""
	}
	return "As read " + Age(list.GetTime().AsTime().Sub(list.GetReadTime().AsTime())) + " ago."
}

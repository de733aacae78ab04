package match

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/tfwho/tfwho/internal/inert"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

// backend is what one kind of backend's lock error means.
type backend struct {
	// kind is set where the error can lack the holder's ID.
	kind pb.LockKind
	// signs are squashed phrases, any of which gives the backend away.
	signs []string
	// describesCaller says that its Lock Info is the failed run's, not the holder's.
	describesCaller bool
	remark          string
}

var backends = []backend{
	{pb.LockKind_LOCK_KIND_POSTGRES, []string{"workspaceisalreadylocked", "alreadylockedforworkspacecreation", "cannotlockworkspace"}, true,
		"This is the pg backend. Its Lock Info describes your own run, not the holder. The lock goes when the holder's database session ends; force-unlock reports success and does nothing."},
	{0, []string{"workspacealreadylocked"}, true,
		"This is a remote workspace. Its Lock Info describes your own run, not the holder. The workspace's page says who locked it; a lock is kept on purpose after a failed state upload."},
	{0, []string{"failedtounmarshalbody", "failedtoreadbody"}, true,
		"The http backend did not say who holds the lock, so any Lock Info here describes your own run."},
	{pb.LockKind_LOCK_KIND_LOCAL, []string{"resourcetemporarilyunavailable", "anotherprocesshaslocked", "usedbyanotherprocess"}, false,
		"This is local state. The system frees its lock when the process ends, so the holder is still running or suspended: find it and let it finish. force-unlock cannot help, and deleting the .lock.info file frees nothing."},
	{0, []string{"consulsession", "stateinconsul"}, false,
		"This is the consul backend. A dead holder's lock expires in about 35 seconds, so try again first. force-unlock here ignores the ID and removes whichever lock there is."},
	{pb.LockKind_LOCK_KIND_AZURE, []string{"terraformlockidwasempty"}, false,
		"The blob has a lease but no lock information, so force-unlock cannot work. Once you know that nothing is running, break the lease. Never delete the blob: it is the state."},
	{0, []string{"httpremotestatealreadylocked"}, false,
		"This is the http backend. Terraform's force-unlock sends no ID there, so it can remove a later run's lock."},
}

// readHolder returns the lock that a failure to lock describes.
func readHolder(lines []string, squashed string) (*pb.Lock, []string) {
	for _, b := range backends {
		if !b.gaveError(squashed) {
			continue
		}
		if b.describesCaller {
			return nil, []string{b.remark}
		}
		return readLockInfo(lines), []string{b.remark}
	}
	return readLockInfo(lines), nil
}

// readBlocker returns what a failure to lock gives away where it names no holder.
func readBlocker(lines []string, squashed string) *pb.Blocker {
	blocker := &pb.Blocker{}
	for _, b := range backends {
		if b.gaveError(squashed) {
			blocker.Kind = b.kind
			break
		}
	}
	if found := lockPatterns().workspace.FindStringSubmatch(strings.Join(lines, "\n")); found != nil && blocker.GetKind() == pb.LockKind_LOCK_KIND_POSTGRES {
		blocker.Workspace = found[1]
	}
	blocker.Creation = strings.Contains(squashed, "alreadylockedforworkspacecreation")
	return blocker
}

func (b backend) gaveError(squashed string) bool {
	return slices.ContainsFunc(b.signs, func(sign string) bool { return strings.Contains(squashed, sign) })
}

func releaseRemarks(squashed string) []string {
	if !strings.Contains(squashed, "lockinfoid") {
		return nil
	}
	return []string{"The Lock Info in this error can be that of a later run, which may be alive. Do not unlock its ID on this evidence."}
}

type lockRules struct{ start, label, id, workspace *regexp.Regexp }

var lockPatterns = sync.OnceValue(func() lockRules {
	return lockRules{
		start:     regexp.MustCompile(`(?i)Lock\s*Info:|(?m:^)ID:`),
		label:     regexp.MustCompile(`(?i)(ID|Path|Operation|Who|Version|Created|Info):`),
		workspace: regexp.MustCompile(`(?:already\s+locked|workspace\s+creation):\s+([\w.~$&+=@-]{1,256})`),
		id:        regexp.MustCompile(`^(?:[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}|\d{16}$)`),
	}
})

// readLockInfo reads the fields of a Lock Info block, wherever its lines break.
func readLockInfo(lines []string) *pb.Lock {
	rules := lockPatterns()
	text := strings.Join(lines, "\n")
	start := rules.start.FindStringIndex(text)
	if start == nil {
		return nil
	}
	if text = text[start[0]:]; !strings.EqualFold(text[:2], "ID") {
		text = text[start[1]-start[0]:]
	}
	const fieldCount = 7
	fields := map[string]string{}
	labels := rules.label.FindAllStringSubmatchIndex(text, fieldCount)
	for i, label := range labels {
		name, value := strings.ToLower(text[label[2]:label[3]]), text[label[1]:]
		if _, repeated := fields[name]; repeated {
			break
		}
		if i+1 < len(labels) {
			value = strings.ReplaceAll(text[label[1]:labels[i+1][0]], "\n", "")
		}
		value, _, _ = strings.Cut(strings.TrimLeft(value, " "), "\n")
		// Some loggers pad each line and add fields of their own after it.
		value, _, _ = strings.Cut(value, "  ")
		value, _, _ = strings.Cut(value, "Terraform acquires")
		value, _, _ = strings.Cut(value, "OpenTofu acquires")
		fields[name] = inert.Clip(inert.Line(strings.TrimSpace(value)), maxExcerpt)
	}
	lock := &pb.Lock{
		Id:        rules.id.FindString(strings.ReplaceAll(fields["id"], " ", "")),
		Path:      fields["path"],
		Operation: fields["operation"],
		Who:       fields["who"],
		Version:   fields["version"],
		Info:      fields["info"],
	}
	if lock.Id == "" {
		lock.Id, _, _ = strings.Cut(fields["id"], " ")
	}
	if lock.Id == "" && lock.Who == "" {
		return nil
	}
	if created, err := time.Parse("2006-01-02 15:04:05 -0700 MST", fields["created"]); err == nil && created.Year() > 1 && created.UTC().Year() <= 9999 {
		lock.CreateTime = timestamppb.New(created)
	}
	return lock
}

package source

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tfwho/tfwho/internal/inert"
	"github.com/tfwho/tfwho/internal/plain"
	"github.com/tfwho/tfwho/server/internal/backend"
	"github.com/tfwho/tfwho/server/internal/backend/awscall"
	"github.com/tfwho/tfwho/server/internal/source/poll"
)

const (
	trialTimeout     = 30 * time.Second
	concurrentChecks = 16
	maxCauseSize     = 1024
)

// Check tries what the daemon needs of each source, and writes the findings to
// out. It touches no lock or state, and writes nothing to a read_only source.
func (s Set) Check(ctx context.Context, out io.Writer) error {
	for _, remark := range s.Remarks {
		fmt.Fprintln(out, remark)
	}
	if len(s.Sources) == 0 {
		return errors.New("there is nothing to watch\n\nAdd --watch SOURCE or --config FILE, as you would for the daemon.")
	}
	reports, passed := make([]string, len(s.Sources)), make([]bool, len(s.Sources))
	var checks errgroup.Group
	checks.SetLimit(concurrentChecks)
	for i, source := range s.Sources {
		checks.Go(func() error {
			reports[i], passed[i] = source.check(ctx)
			return ctx.Err()
		})
	}
	if err := checks.Wait(); err != nil {
		return err
	}
	failed := 0
	for i, report := range reports {
		fmt.Fprint(out, report)
		if !passed[i] {
			failed++
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d of %d sources failed\n\nGrant what is missing (for AWS, see: tfwhod iam-policy), or set read_only on a source that is only to be watched.", failed, len(s.Sources))
	}
	return nil
}

// outcome is what came of trying a permission, as it is printed.
type outcome string

const (
	granted outcome = "ok"
	untried outcome = "untried"
	missing outcome = "MISSING"
	broken  outcome = "FAILED"
)

func try(ctx context.Context, permission backend.Permission) (outcome, error) {
	ctx, cancel := context.WithTimeout(ctx, trialTimeout)
	defer cancel()
	switch err := permission.Try(ctx); {
	case err == nil:
		return granted, nil
	case errors.Is(err, errors.ErrUnsupported):
		return untried, err
	case errors.Is(err, backend.ErrDenied):
		return missing, err
	default:
		return broken, err
	}
}

func (o Opened) check(ctx context.Context) (report string, passed bool) {
	permissions := []backend.Permission{backend.Listing("listing its locks", o.Backend)}
	if checker, ok := o.Backend.(backend.Checker); ok {
		permissions = checker.Permissions()
	}
	report, passed = inert.Line(o.Name)+"\n", true
	for i, permission := range permissions {
		if !o.needs(permission.For) {
			continue
		}
		outcome, err := try(ctx, permission)
		passed = passed && (outcome == granted || outcome == untried)
		if lacking, other := errors.AsType[backend.Lacks](err); other {
			permission.Name = string(lacking) + ", for " + permission.Name
		}
		report += fmt.Sprintf("  %-8s%s (to %s)", outcome, permission.Name, permission.For)
		if err != nil {
			report += ": " + inert.Line(inert.Clip(err.Error(), maxCauseSize))
		}
		report += "\n"
		// If it cannot even be listed, the rest would fail for the same reason.
		if i == 0 && outcome == broken {
			return report, passed
		}
	}
	if o.hasNoState(ctx) {
		report += "  " + inert.Line(plain.NoStateIn(o.Name)) + "\n"
	}
	return report, passed
}

// hasNoState is false for a source that cannot be listed, which its permissions show.
func (o Opened) hasNoState(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, trialTimeout)
	defer cancel()
	if none, _ := poll.NoStateIn(ctx, o.Backend); !none {
		return false
	}
	locks, err := o.Backend.List(ctx)
	return err == nil && len(locks) == 0
}

func (o Opened) needs(use backend.Use) bool { return use == backend.Watching || !o.Rules.ReadOnly }

// IAMPolicy returns the least AWS policy for the role with this ARN or, given
// none, for the daemon's own identity.
func (s Set) IAMPolicy(role string) (string, error) {
	var grants []awscall.Grant
	for _, opened := range s.Sources {
		grantee, onAWS := opened.Backend.(awscall.Grantee)
		switch {
		case onAWS && opened.Config.RoleARN == role:
			for _, grant := range grantee.Grants() {
				if opened.needs(grant.For) {
					grants = append(grants, grant)
				}
			}
		case onAWS && role == "":
			grants = append(grants, awscall.Grant{Action: "sts:AssumeRole", Resources: []string{opened.Config.RoleARN}})
		}
	}
	switch {
	case len(grants) == 0 && role != "":
		return "", errors.New("no source has that role_arn\n\nGive --role an ARN exactly as the configuration file has it.")
	case len(grants) == 0:
		return "", errors.New("no source is on AWS\n\nName an s3:// or dynamodb:// source with --watch or in the file given to --config.")
	}
	text, err := json.MarshalIndent(awscall.PolicyFor(grants), "", "  ")
	return string(text) + "\n", err
}

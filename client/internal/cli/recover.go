package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tfwho/tfwho/client/internal/recovery"
	"github.com/tfwho/tfwho/client/internal/screen"
	"github.com/tfwho/tfwho/internal/inert"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

type recoverOptions struct {
	ref, write string
	// root is set if ref is the state of a folder here.
	root        *pb.Root
	acknowledge bool
}

func recoverCommand(s *session) *cobra.Command {
	var options recoverOptions
	command := &cobra.Command{
		Use:   "recover [LOCK]",
		Short: "List what a dead apply may have left outside the state",
		Long: `List what a dead apply may have left outside the state, and draft import blocks.

LOCK is the ID, name or state of the lock that the apply held. Left out, it is
this directory's state. Nothing is imported, and no ID is guessed. Wrapped runs
on the state are warned until someone passes --acknowledge.`,
		Example: `  tfwho recover
  tfwho recover --write recovered.tf && terraform plan
  tfwho recover --acknowledge`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			name, err := nameOrHere(args)
			if err != nil {
				return err
			}
			if options.ref, err = s.wholeRef(command.Context(), name); err != nil {
				return err
			}
			if name.root.GetState() == name.ref {
				options.root = name.root
			}
			return runRecover(command.Context(), s, options)
		},
	}
	flags := command.Flags()
	flags.StringVar(&options.write, "write", "", "save the import blocks in the new `FILE`")
	flags.BoolVar(&options.acknowledge, "acknowledge", false, "say that it has been dealt with, which ends the warnings")
	s.withJSON(s.withYes(command))
	command.MarkFlagsMutuallyExclusive("acknowledge", "write")
	command.MarkFlagsMutuallyExclusive("acknowledge", "json")
	return command
}

func runRecover(ctx context.Context, s *session, options recoverOptions) error {
	found, err := findDeaths(ctx, s, options)
	if err != nil {
		return err
	}
	deaths := found.Open
	switch {
	case options.acknowledge && len(deaths)+len(found.Closed) > 0:
		return acknowledge(ctx, s, found)
	case options.acknowledge && found.Unmatched:
		screen.NoRecovery(s.errOut, options.ref, found)
		return errors.New("nothing was acknowledged")
	case len(deaths) == 0 && !s.asJSON:
		screen.NoRecovery(s.out, options.ref, found)
		return nil
	case len(deaths) == 0:
		screen.NoRecovery(s.errOut, options.ref, found)
	}

	var reports []recovery.Report
	var resources []recovery.Resource
	for _, death := range deaths {
		report := recovery.Examine(ctx, death)
		reports, resources = append(reports, report), append(resources, report.Resources...)
	}
	draft := recovery.Draft(resources)
	if options.write != "" && draft != "" {
		if err := writeDraft(options.write, draft); err != nil {
			return err
		}
	}
	if s.asJSON {
		return printReports(s, reports, found)
	}
	for _, report := range reports {
		screen.Recovery(s.out, report)
		fmt.Fprintln(s.out)
	}
	if options.write != "" && draft != "" {
		fmt.Fprintf(s.out, "The import blocks are in %s. Review them, then plan.\n\n", inert.Line(options.write))
	} else if draft != "" {
		fmt.Fprintln(s.out, inert.Text(draft))
	}
	fmt.Fprintf(s.out, "When it is dealt with: tfwho recover %s --acknowledge\n", inert.Arg(options.ref))
	return nil
}

func acknowledge(ctx context.Context, s *session, found recovery.Search) error {
	for _, death := range found.Open {
		if entry := death.Entry; death.Recovery == nil && (entry.Reported || entry.SignedIn) && (!found.Asked || entry.Reported && entry.Server != s.settings.Server) {
			return fmt.Errorf("nothing was acknowledged: the daemon at %s was not asked, and may keep warning of this apply\n\n"+
				"This machine has the only copy of its IDs. Run this again when you are signed in there and it answers.\nIf that daemon has gone for good, delete %s",
				inert.Line(entry.Server), inert.Arg(entry.Path()))
		}
	}
	deaths := slices.Clone(found.Open)
	for _, closed := range found.Closed {
		deaths = append(deaths, recovery.Death{Entry: closed.Entry})
	}
	if err := s.confirm("This ends the warnings and deletes the IDs in the journal. Has it been dealt with?"); err != nil {
		return err
	}
	for _, death := range deaths {
		info := death.Run().GetInfo()
		if death.Recovery != nil {
			request := &pb.AcknowledgeRecoveryRequest{State: info.GetState(), RunId: info.GetId()}
			if _, err := s.runs().AcknowledgeRecovery(ctx, request); err != nil {
				return err
			}
		}
		if death.Entry != nil {
			if err := death.Entry.Acknowledge(); err != nil {
				return err
			}
		}
		fmt.Fprintf(s.out, "Acknowledged the apply by %s on %s.\n", inert.Line(cmp.Or(info.GetWho(), "an unknown holder")), inert.Line(info.GetState()))
	}
	return nil
}

func writeDraft(path, draft string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s already exists, and was left as it is\n\nGive --write another name.", path)
	}
	if err != nil {
		return err
	}
	_, err = file.WriteString(draft)
	return errors.Join(err, file.Close())
}

// printReports prints the API's list of recoveries, with what only this machine
// can add to each.
func printReports(s *session, reports []recovery.Report, found recovery.Search) error {
	type item struct {
		Run          apiJSON             `json:"run"`
		LockID       string              `json:"lockId"`
		Lock         string              `json:"lock"`
		Resources    []recovery.Resource `json:"resources"`
		HCL          string              `json:"hcl"`
		ErroredState string              `json:"erroredState"`
		EndUnseen    bool                `json:"endUnseen"`
		Unreported   bool                `json:"unreported"`
	}
	items := []item{}
	for _, report := range reports {
		if report.NotChecked != nil {
			fmt.Fprintln(s.errOut, "tfwho: the state was not read:", inert.Line(report.NotChecked.Error()))
		}
		items = append(items, item{
			apiJSON{report.Run()}, report.Recovery.GetLockId(), report.Recovery.GetLock(), report.Resources, report.HCL, report.ErroredState,
			report.Recovery.GetEndUnseen(), report.Recovery.GetUnreported(),
		})
	}
	return s.encode(struct {
		Recoveries  []item `json:"recoveries"`
		DaemonAsked bool   `json:"daemonAsked"`
		Unmatched   bool   `json:"unmatched"`
	}{items, found.Asked, found.Unmatched}, "  ")
}

package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tfwho/tfwho/client/internal/journal"
	"github.com/tfwho/tfwho/client/internal/recovery"
	"github.com/tfwho/tfwho/client/internal/screen"
	"github.com/tfwho/tfwho/internal/inert"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

type recoverOptions struct {
	ref, write  string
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
		RunE: func(command *cobra.Command, args []string) (err error) {
			if options.ref, err = s.lockRef(command.Context(), args); err != nil {
				return err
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
	deaths, err := findDeaths(ctx, s, options.ref)
	if err != nil {
		return err
	}
	if len(deaths) == 0 && !s.asJSON {
		fmt.Fprintf(s.out, "No unacknowledged apply is known to have left %s incomplete.\n", inert.Line(options.ref))
		return nil
	}
	if options.acknowledge {
		return acknowledge(ctx, s, deaths)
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
		return printReports(s, reports)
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

// findDeaths asks the daemon and the journal. Either is enough, but silence from
// a daemon that could not be asked is never shown as "nothing to recover".
func findDeaths(ctx context.Context, s *session, ref string) ([]recovery.Death, error) {
	recoveries, askErr := listRecoveries(ctx, s, ref)
	entries, damaged := journal.Find().Unrecovered("")
	if damaged != nil {
		fmt.Fprintln(s.errOut, "tfwho: part of the journal cannot be read:", inert.Text(damaged.Error()))
	}
	deaths := slices.DeleteFunc(recovery.Join(recoveries, entries), func(d recovery.Death) bool {
		return d.Recovery == nil && d.Entry.Info.GetState() != ref
	})
	if askErr != nil && len(deaths) == 0 {
		return nil, askErr
	}
	if askErr != nil {
		headline, _, _ := strings.Cut(s.describe(askErr), "\n")
		fmt.Fprintln(s.errOut, "tfwho: only this machine's journal was read:", inert.Line(headline))
	}
	return deaths, nil
}

func listRecoveries(ctx context.Context, s *session, ref string) ([]*pb.Recovery, error) {
	// With no token no run was ever reported, so the journal has all there is.
	if s.settings.Token == "" {
		return nil, nil
	}
	list, err := listAll(ctx, s.runs().ListRecoveries, &pb.ListRecoveriesRequest{Ref: ref})
	return list.GetRecoveries(), err
}

func acknowledge(ctx context.Context, s *session, deaths []recovery.Death) error {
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
func printReports(s *session, reports []recovery.Report) error {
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
	return s.encode(map[string][]item{"recoveries": items}, "  ")
}

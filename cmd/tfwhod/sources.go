package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tfwho/tfwho/server"
)

func sourceCommands(options *server.Options) []*cobra.Command {
	check := &cobra.Command{
		Use:   "check",
		Short: "Try each source, and name any permission that is missing",
		Long: `Try each source with this environment's credentials, and name any permission
that is missing. No lock or state is touched. In a bucket that is not read_only,
a scratch object is written and removed.

Exit status: 0 nothing is missing, 1 otherwise.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return server.CheckSources(command.Context(), *options)
		},
	}
	var role string
	policy := &cobra.Command{
		Use:   "iam-policy",
		Short: "Print the least AWS policy for the S3 and DynamoDB sources",
		Long: `Print the least AWS policy for the S3 and DynamoDB sources. It allows no access
to any state, except in a directory bucket, and only reads for a source that is
read_only.

For a source with a role_arn, the daemon's own policy only allows assuming that
role. Use --role to print the policy that the role needs.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			text, err := server.IAMPolicy(command.Context(), *options, role)
			fmt.Fprint(command.OutOrStdout(), text)
			return err
		},
	}
	policy.Flags().StringVar(&role, "role", "", "print the policy of the role with this `ARN`")
	for _, command := range []*cobra.Command{check, policy} {
		command.Flags().StringArrayVar(&options.Watch, "watch", nil, "a `SOURCE`, besides those in --config; can be repeated")
	}
	return []*cobra.Command{group("sources", "Set up the sources", check), policy}
}

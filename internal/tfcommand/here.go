package tfcommand

import (
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

// RootHere returns what the daemon needs to know of the root in dir.
func RootHere(dir string, environ []string) (*pb.Root, error) {
	plan, err := planIn(dir, environ)
	if err != nil {
		return nil, err
	}
	chosen, _, err := plan.backend()
	if err != nil {
		return nil, err
	}
	// Unlike plan.State, this keeps the locks of someone who has -lock=false in TF_CLI_ARGS.
	state, err := plan.locate(chosen, plan.workspace())
	if err != nil {
		return nil, err
	}
	root := &pb.Root{State: state.Address, LockKinds: state.Locks, Stores: plan.stores(chosen, state)}
	root.WorkspaceFromVariable = plan.workspace() != defaultWorkspace && plan.workspace() != plan.selectedWorkspace()
	for _, workspace := range []string{defaultWorkspace, "*"} {
		if other, err := plan.locate(chosen, workspace); err == nil {
			root.Workspaces = append(root.Workspaces, other.Address)
		}
	}
	return root, nil
}

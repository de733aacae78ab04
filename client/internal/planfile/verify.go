package planfile

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/tfwho/tfwho/client/internal/engine"
	"github.com/tfwho/tfwho/internal/tfcommand"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/runbook/plancheck"
)

// Verify plans again with hcl added to the root module for the time being. It
// uses the first plan's variables, then planArgs.
func (f *File) Verify(ctx context.Context, hcl string, planArgs []string) (*pb.Verification, error) {
	var first struct {
		Version   string `json:"terraform_version"`
		Variables map[string]struct{ Value json.RawMessage }
	}
	if err := json.Unmarshal(f.json, &first); err != nil {
		return nil, err
	}
	maker, err := f.maker(ctx, first.Version)
	if err != nil {
		return nil, err
	}
	private, err := os.MkdirTemp("", "tfwho-verify-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(private)
	values := map[string]json.RawMessage{}
	for name, variable := range first.Variables {
		if variable.Value != nil {
			values[name] = variable.Value
		}
	}
	variables, saved := filepath.Join(private, "first.tfvars.json"), filepath.Join(private, "tfplan")
	encoded, err := json.Marshal(values)
	if err != nil {
		return nil, err
	}
	fix, err := os.CreateTemp(f.Dir, "tfwho_verify_*.tf")
	if err != nil {
		return nil, err
	}
	defer os.Remove(fix.Name())
	_, err = fix.WriteString(hcl)
	if err := errors.Join(err, fix.Close(), os.WriteFile(variables, encoded, 0o600)); err != nil {
		return nil, err
	}
	// This plan is never applied, so it need not keep anyone waiting for a lock.
	args := slices.Concat([]string{"plan", "-input=false", "-lock=false", "-no-color", "-var-file=" + variables}, spareFiles(maker), planArgs, []string{"-out=" + saved})
	if _, err := maker.Run(ctx, args...); err != nil {
		return nil, fmt.Errorf("%w\n\nIf that comes from missing flags, put them after --. If the fixes are already in the code, plan and check again.", err)
	}
	shown, err := maker.Ask(ctx, "show", "-json", saved)
	if err != nil {
		return nil, err
	}
	second, err := plancheck.ReadJSON(shown, plancheck.Origin{})
	if err != nil {
		return nil, err
	}
	result := &pb.Verification{Plan: f.Name, KeptCount: int32(len(second.Kept())), Destroyed: second.Destroyed()}
	if result.GetKeptCount() == 0 && len(result.GetDestroyed()) == 0 {
		return nil, fmt.Errorf("the new plan moves nothing, so it is of another state\n\nCheck the workspace and the folder (--dir; tried %s).", f.Dir)
	}
	return result, nil
}

// spareFiles returns flags that keep a plan from writing the files which
// TF_CLI_ARGS names for the user's own.
func spareFiles(e engine.Engine) (flags []string) {
	inherited := tfcommand.Parse(e.Dir, []string{"plan"}, e.Env)
	for _, name := range []string{"generate-config-out", "json-into"} {
		if inherited.Flag(name) != "" {
			flags = append(flags, "-"+name+"=")
		}
	}
	return flags
}

// maker returns the engine whose version made the plan, else the likeliest.
func (f *File) maker(ctx context.Context, version string) (engine.Engine, error) {
	if len(f.engines) == 0 {
		return engine.Engine{}, errNoEngine
	}
	for _, other := range f.engines[1:] {
		if banner, _ := f.engine(other).Ask(ctx, "version"); bytes.Contains(banner, []byte(" v"+version+"\n")) {
			return f.engine(other), nil
		}
	}
	return f.engine(f.engines[0]), nil
}

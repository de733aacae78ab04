package backends_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfwho/tfwho/internal/testing/rig"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

func TestKubernetes(t *testing.T) {
	t.Parallel()
	cluster := rig.StartKubernetes(t)
	eachEngine(t, func(t *testing.T, engine, name string) {
		cluster.Namespace(t, name, "list", "watch", "patch", "create")
		kubeconfig, context := cluster.Kubeconfig(t, rig.KubernetesDaemon)
		m := newTeam(t, engine, site{
			// Only the watch can show a lock within this interval.
			Source: "  - url: kubernetes://" + context + "/" + name + "\n    interval: 1h\n", DaemonEnv: []string{"KUBECONFIG=" + kubeconfig},
			Backend: cluster.Backend(t, name), Workspace: "staging",
			State: strings.Replace(cluster.URL, "https", "kubernetes", 1) + "/" + name + "/tfstate-staging-app",
		})
		m.unwrappedLockIsListed()
		m.crashStrandsLock()
		m.holdBlocksRuns()
		m.ana.Run("hold", strings.Replace(m.state, "staging", "unborn", 1), "--reason", "not yet").Want(4, "there is no state", m.state)
		m.ana.With("TF_WORKSPACE=unborn").Run("hold", "--reason", "not yet").Want(4, "TF_WORKSPACE", m.state)
		rig.WriteFile(t, filepath.Join(m.ana.Dir, ".terraform", "environment"), "unborn")
		m.ana.Run("hold", "--reason", "not yet").Want(0, "Nothing has written", m.state)
		if lock := m.ana.Lock(strings.Replace(m.state, "staging", "unborn", 1)); lock.GetVerdict() != pb.Verdict_VERDICT_HELD {
			t.Errorf("a state that never had a Lease is %v", lock)
		}
	})
}

//go:build linux

package look

import (
	"bufio"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tfwho/tfwho/client/internal/proc"
	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/internal/tfcommand"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

const secret = "hunter2"

// start runs a command in a group of its own, until it has printed text.
func start(t testing.TB, dir, text string, words ...string) *exec.Cmd {
	command := exec.Command(words[0], words[1:]...)
	command.Dir, command.Env, command.SysProcAttr = dir, append(rig.Env(t), "TF_VAR_unused="+secret), &syscall.SysProcAttr{Setpgid: true}
	_, err := command.StdinPipe()
	rig.Must(t, err)
	stdout, err := command.StdoutPipe()
	rig.Must(t, err)
	rig.Must(t, command.Start())
	t.Cleanup(func() {
		_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL)
		_ = command.Wait()
	})
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if strings.Contains(lines.Text(), text) {
			go func() { _, _ = io.Copy(io.Discard, stdout) }()
			return command
		}
	}
	t.Fatalf("%v ended without printing %q", words, text)
	return nil
}

func find(t *testing.T, pid int) *pb.EngineProcess {
	t.Helper()
	look := Take(&pb.Machine{}, []string{"locks/a"})
	if look.GetSight() == pb.Sight_SIGHT_FAILED || strings.Contains(look.String(), secret) {
		t.Fatalf("got %v", look)
	}
	i := slices.IndexFunc(look.GetProcesses(), func(p *pb.EngineProcess) bool { return int(p.GetKey().GetPid()) == pid })
	if i < 0 {
		return nil
	}
	return look.GetProcesses()[i]
}

// named returns a link to the shell. A process goes by the name that it was started under.
func named(t *testing.T, name string) string {
	link := filepath.Join(t.TempDir(), name)
	rig.Must(t, os.Symlink("/bin/sh", link))
	return link
}

func TestAnEnginesStateIsKnownUntilItsFolderChanges(t *testing.T) {
	rig.EachEngine(t, func(t *testing.T, engine string) {
		dir := t.TempDir()
		rig.WriteFile(t, filepath.Join(dir, "main.tf"), rig.MemoryS3(t).Backend("look")+`variable "v" {}`+"\n"+`resource "terraform_data" "a" {}`)
		rig.Must(t, start(t, dir, "successfully initialized", engine, "init").Wait())
		// Start times count in hundredths of a second.
		initialised := time.Now()
		rig.Eventually(t, "the clock has moved on", func() bool { return time.Since(initialised) > 20*time.Millisecond })
		pid := start(t, dir, "Only 'yes'", engine, "apply", "-var", "v="+secret).Process.Pid

		got := find(t, pid)
		if got.GetState() != "s3://"+rig.Bucket+"/look" || got.GetOperation() != "OperationTypeApply" || got.GetDirectory() != dir || len(got.GetStores()) != 1 {
			t.Errorf("got %v", got)
		}
		rig.WriteFile(t, filepath.Join(dir, ".terraform", "environment"), "other")
		rig.Must(t, os.Remove(filepath.Join(dir, ".terraform", "environment")))
		if got := find(t, pid); got == nil || got.GetState() != "" {
			t.Errorf("after a change of workspace and back: got %v", got)
		}
	})
}

func TestWhichNamesAreAnEngines(t *testing.T) {
	for name, want := range map[string]bool{"terraform": true, "terraform1.5.7": true, "tofu_1.9.0": true, "terraform-ls": false, "terraformer": false} {
		// Its command takes no lock, so it is no rival in another test.
		dir := t.TempDir()
		rig.WriteFile(t, filepath.Join(dir, "fmt"), "echo ready; read line")
		if got := find(t, start(t, dir, "ready", named(t, name), "fmt").Process.Pid); (got != nil) != want || want && !got.GetCommandKnown() {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestAProviderGivesAwayItsParentAndIsListedOnceThatHasGone(t *testing.T) {
	dir := t.TempDir()
	parent := start(t, dir, "ready", "/bin/sh", "-c", `exec 3<&0; "$0" -c 'echo $$ >pid; echo ready; read line <&3' & wait`, named(t, "terraform-provider-x"))
	content, err := os.ReadFile(filepath.Join(dir, "pid"))
	rig.Must(t, err)
	provider, err := strconv.Atoi(strings.TrimSpace(string(content)))
	rig.Must(t, err)
	if got := find(t, parent.Process.Pid); got == nil || got.GetCommandKnown() || find(t, provider) != nil {
		t.Fatalf("the parent is %v, and the provider %v", got, find(t, provider))
	}
	// It is not reaped, and a zombie is no engine.
	rig.Must(t, parent.Process.Kill())
	rig.Eventually(t, "the provider is an orphan", func() bool { return find(t, provider).GetOrphanedProvider() })
	if got := find(t, parent.Process.Pid); got != nil {
		t.Errorf("got %v", got)
	}
}

func TestAMachineRemembersOnlyItsOwnEarlierNames(t *testing.T) {
	t.Setenv("TFWHO_HOME", t.TempDir())
	at := func(host, card string, day int) []string {
		return hostsOf(proc.Machine{Hostname: host, Install: "disk", Hardware: []string{card}}, time.Unix(1e9, 0).AddDate(0, 0, day))
	}
	at("home", "card", 0)
	for _, c := range []struct{ got, want []string }{
		{at("office", "card", 1), []string{"office", "home"}},
		{at("clone", "another card", 2), []string{"clone"}},
		{at("office", "card", 31), []string{"office"}},
	} {
		if !slices.Equal(c.got, c.want) {
			t.Errorf("got %v, want %v", c.got, c.want)
		}
	}
}

// BenchmarkLook takes looks among 1,000 more processes, beside ps listing them.
func BenchmarkLook(b *testing.B) {
	const rounds = 50
	start(b, b.TempDir(), "ready", "/bin/sh", "-c", "for i in $(seq 1000); do sleep 600 & done; echo ready; wait")
	start(b, b.TempDir(), "ready", "/bin/sh", "-c", `echo ready; exec "$0" console`, rig.Program(b, "terraform"))
	var looks, listings []time.Duration
	for range rounds {
		began := time.Now()
		if look := Take(Describe(proc.ThisMachine()), []string{"locks/a"}); look.GetSight() == pb.Sight_SIGHT_FAILED {
			b.Fatal(look)
		}
		looked := time.Now()
		rig.Must(b, exec.Command("ps", "-e", "-o", "pid,comm").Run())
		looks, listings = append(looks, looked.Sub(began)), append(listings, time.Since(looked))
	}
	slices.Sort(looks)
	slices.Sort(listings)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(looks[rounds/2].Seconds()*1000, "look-ms")
	b.ReportMetric(looks[rounds-1].Seconds()*1000, "slowest-ms")
	b.ReportMetric(float64(looks[rounds/2])/float64(listings[rounds/2]), "look/ps")
}

func TestACommandThatIsNotUnderstoodMayTakeAnyLock(t *testing.T) {
	dir := t.TempDir()
	rig.WriteFile(t, filepath.Join(dir, "reconcile"), "echo ready; read line")
	if got := find(t, start(t, dir, "ready", named(t, "terraform"), "reconcile").Process.Pid); got == nil || got.GetCommandKnown() {
		t.Errorf("got %v", got)
	}
}

func TestAStateIsNotKnownIfItsLockAddressIsAnothers(t *testing.T) {
	for lock, known := range map[string]bool{"/b/lock": true, "/a/lock": false} {
		dir := t.TempDir()
		rig.WriteFile(t, filepath.Join(dir, ".terraform", "terraform.tfstate"),
			`{"backend": {"type": "http", "config": {"address": "https://git.test/b", "lock_address": "https://git.test`+lock+`"}}}`)
		if _, got := stateSince(tfcommand.Parse(dir, []string{"apply"}, nil), time.Now().Add(time.Hour)); got != known {
			t.Errorf("%s: known is %t", lock, got)
		}
	}
}

func TestAStateIsNotKnownOnceAnyStepToItsFilesIsReplaced(t *testing.T) {
	for name, change := range map[string]func(dir string) error{
		"nothing": func(dir string) error { return os.WriteFile(filepath.Join(dir, "main.tf"), nil, 0o600) },
		"a link in a chain": func(dir string) error {
			return errors.Join(os.Remove(filepath.Join(dir, "middle")), os.Symlink("b", filepath.Join(dir, "middle")))
		},
		"a folder": func(dir string) error {
			return errors.Join(os.Rename(filepath.Join(dir, "a"), filepath.Join(dir, "old")), os.Rename(filepath.Join(dir, "b"), filepath.Join(dir, "a")))
		},
	} {
		dir := t.TempDir()
		for _, key := range []string{"a", "b"} {
			rig.WriteFile(t, filepath.Join(dir, key, "data", "terraform.tfstate"), `{"backend": {"type": "s3", "config": {"bucket": "b", "key": "`+key+`"}}}`)
		}
		rig.Must(t, errors.Join(os.Symlink("a", filepath.Join(dir, "middle")), os.Symlink("middle", filepath.Join(dir, "current"))))
		started := time.Now()
		// A file's times can lag the clock by a tick.
		rig.Eventually(t, "the clock has moved on", func() bool { return time.Since(started) > 20*time.Millisecond })
		rig.Must(t, change(dir))
		if _, known := stateSince(tfcommand.Parse(dir, []string{"apply"}, []string{"TF_DATA_DIR=current/data"}), started); known != (name == "nothing") {
			t.Errorf("%s was replaced, and known is %t", name, known)
		}
	}
}

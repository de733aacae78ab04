//go:build linux

package wrapper

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/internal/testing/stage"
)

const other = `resource "terraform_data" "other" {}` + "\n"

// queue leaves a command waiting behind another's lock, until free is called.
func (s *fixture) queue(person stage.Person, args ...string) *stage.Process {
	s.t.Helper()
	s.putLock(time.Now().Add(-time.Hour))
	run := person.Start(append([]string{"--wait"}, args...)...)
	run.Await("number 1 in the queue")
	return run
}

func (s *fixture) free() { s.S3.Delete(s.t, s.key+".tflock") }

// wantRefused lets a queued run have its turn, and requires that no engine starts.
func (s *fixture) wantRefused(run *stage.Process, why string) {
	s.t.Helper()
	s.free()
	if result := run.Wait().Want(4, "was not run", why, "Next: "); result.Stdout != "" {
		s.t.Errorf("the engine printed:\n%s", result.Stdout)
	}
}

func TestAQueuedApplyDoesNotFollowAnotherWorkspace(t *testing.T) {
	onEachEngine(t, quick, func(t *testing.T, s *fixture) {
		run := s.queue(s.ana, s.engine, "apply", "-auto-approve")
		s.bare("workspace", "new", "second").Wait().Want(0)
		s.wantRefused(run, stage.State("env:/second/"+s.key))
		stored, _ := s.S3.Get(t, "env:/second/"+s.key)
		wantNoText(t, string(stored), `"quick"`)

		// The refused run has left the queue.
		s.bare("workspace", "select", "default").Wait().Want(0)
		s.ana.Run("--wait", s.engine, "plan").Want(0)
	})
}

func (s *fixture) git(args ...string) {
	args = append([]string{"-c", "user.name=a", "-c", "user.email=a@example.test"}, args...)
	stage.Launch(s.t, s.ana.Bare(rig.Program(s.t, "git"), args...)).Wait().Want(0)
}

func (s *fixture) commitTemplate() {
	s.write("templates/motd", "hello")
	s.git("init", "-b", "main")
	s.git("add", "templates")
	s.git("commit", "-m", "first")
}

func TestAQueuedRunIsRefusedIfWhatItWouldDoHasChanged(t *testing.T) {
	t.Parallel()
	apply := func(s *fixture, flags ...string) *stage.Process {
		return s.queue(s.ana, append([]string{s.engine, "apply", "-auto-approve"}, flags...)...)
	}
	for name, try := range map[string]func(*fixture){
		"the backend's endpoint": func(s *fixture) {
			run := s.queue(s.ana, s.engine, "plan")
			s.write("backend.tf", rig.MemoryS3(s.t).Backend(s.key))
			s.bare("init", "-reconfigure").Wait().Want(0)
			s.wantRefused(run, "backend")
		},
		"the saved plan": func(s *fixture) {
			s.bare("plan", "-out=saved").Wait().Want(0)
			run := s.queue(s.ana, s.engine, "apply", "saved")
			s.write("other.tf", other)
			s.bare("plan", "-lock=false", "-out=saved").Wait().Want(0)
			s.wantRefused(run, "saved")
		},
		"the folder's place": func(s *fixture) {
			run := apply(s)
			rig.Must(s.t, os.Rename(s.ana.Dir, s.ana.Dir+".moved"))
			s.wantRefused(run, "folder")
		},
		"a link to the folder": func(s *fixture) {
			outside, second := s.t.TempDir(), s.Project(rig.Program(s.t, s.engine), s.key, other)
			link := filepath.Join(outside, "current")
			rig.Must(s.t, os.Symlink(s.ana.Dir, link))
			run := s.queue(s.ana.In(outside), s.engine, "-chdir=current", "plan")
			rig.Must(s.t, os.Remove(link))
			rig.Must(s.t, os.Symlink(second, link))
			s.wantRefused(run, "folder")
		},
		"the engine": func(s *fixture) {
			link := filepath.Join(s.t.TempDir(), s.engine)
			rig.Must(s.t, os.Symlink(rig.Program(s.t, s.engine), link))
			run := s.queue(s.ana, link, "plan")
			rig.Must(s.t, os.Remove(link))
			rig.Must(s.t, os.Symlink(rig.Program(s.t, "terraform"), link))
			s.wantRefused(run, link)
		},
		"the code": func(s *fixture) {
			run := apply(s)
			s.write("other.tf", other)
			s.wantRefused(run, "other.tf")
		},
		"the code, under a yes from a pipe": func(s *fixture) {
			run := s.queue(s.ana, s.engine, "apply")
			run.Type("yes\n")
			rig.Must(s.t, os.Remove(s.path("main.tf")))
			s.wantRefused(run, "main.tf")
		},
		"a module": func(s *fixture) {
			s.write("child/child.tf", other)
			s.write("main.tf", `module "child" { source = "./child" }`)
			s.bare("init").Wait().Want(0)
			run := apply(s)
			s.write("child/child.tf", quick)
			s.wantRefused(run, "child.tf")
		},
		"the first of two variable files": func(s *fixture) {
			s.write("vars/a", "")
			s.write("vars/b", "")
			run := apply(s, "-var-file", "vars/a", "-var-file=vars/b")
			s.write("vars/a", "size = 0")
			s.wantRefused(run, "vars/a")
		},
		"a file that git tracks": func(s *fixture) {
			s.commitTemplate()
			run := apply(s)
			s.write("templates/motd", "goodbye")
			s.wantRefused(run, "git")
		},
		"the git branch": func(s *fixture) {
			s.commitTemplate()
			run := apply(s)
			s.git("switch", "-c", "feature")
			s.write("templates/motd", "goodbye")
			s.git("commit", "-am", "second")
			s.wantRefused(run, "git")
		},
	} {
		t.Run(name, func(t *testing.T) { try(newFixture(t, "tofu", quick)) })
	}
}

func TestAQueuedApplyGoesOnAfterChangesThatDoNotMatter(t *testing.T) {
	onEachEngine(t, quick, func(_ *testing.T, s *fixture) {
		s.commitTemplate()
		run := s.queue(s.ana, s.engine, "apply", "-auto-approve")
		s.write("apply.log", "waiting")
		s.write("main.tf", quick)
		s.bare("init", "-reconfigure").Wait().Want(0)
		s.free()
		run.Wait().Want(0, "Apply complete!")
	})
}

func TestAQueuedApplyThatAsksShowsTheNewCode(t *testing.T) {
	s := newFixture(t, "terraform", quick)
	s.putLock(time.Now().Add(-time.Hour))
	term := openTerminal(t, s.ana.Command("--wait", "terraform", "apply"), 100)
	term.await("number 1 in the queue")
	s.write("other.tf", other)
	s.free()
	term.await(prompt)
	term.press("no\n")
	screen, _ := term.wait()
	wantText(t, screen, "terraform_data.other", "Apply cancelled")
}

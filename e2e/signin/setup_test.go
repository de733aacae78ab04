package signin

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/internal/testing/stage"
)

// laptop has a home folder with an awkward name, and a version manager's folder.
func laptop(t *testing.T) (person stage.Person, home, manager string) {
	engine := rig.Program(t, "terraform")
	home, manager = filepath.Join(t.TempDir(), "o'neil $x [a]"), t.TempDir()
	rig.Must(t, os.Mkdir(home, 0o700))
	rig.Must(t, os.WriteFile(filepath.Join(manager, "terraform"), []byte("#!/bin/sh\necho chosen by the manager\nexec '"+engine+"' \"$@\"\n"), 0o700))
	return stranger(stage.Start(t, stage.Options{})).With("HOME=" + home), home, manager
}

func TestShimsStayAheadOfAVersionManager(t *testing.T) {
	t.Parallel()
	for shell, script := range map[string]struct{ file, hook, completed string }{
		"bash": {".bashrc", `_get_comp_words_by_ref() { :; }; PROMPT_COMMAND='PATH=MANAGER:$PATH;'`, "complete -p tfwho"},
		"zsh":  {".zshrc", `autoload -U compinit; compinit -u; m() { PATH=MANAGER:$PATH }; precmd_functions+=(m)`, "echo $_comps[tfwho]"},
		"fish": {".config/fish/config.fish", "function m --on-event fish_prompt; set -gx PATH MANAGER $PATH; end; emit fish_prompt", "complete -c tfwho"},
	} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			program := rig.Program(t, shell)
			person, home, manager := laptop(t)
			file, own := filepath.Join(home, script.file), strings.ReplaceAll(script.hook, "MANAGER", manager)
			rig.WriteFile(t, file, own)
			// Without this folder, fish fills it in the background for longer than the test lasts.
			rig.Must(t, os.MkdirAll(filepath.Join(home, ".cache", "fish", "generated_completions"), 0o700))
			person.Run("setup").Want(0, file)
			once := read(t, file)
			if person.Run("setup").Want(0); read(t, file) != once {
				t.Errorf("a second run changed %q to %q", once, read(t, file))
			}
			session := func() string {
				lines := "command -v terraform\nterraform version\n" + script.completed + "\nexit 0\n"
				command := person.Bare(program, "-i")
				if shell == "fish" {
					command.Args = append(command.Args, "-c", "emit fish_prompt\n"+lines)
				}
				command.Stdin = strings.NewReader(lines)
				// In a session of its own, so that it leaves a developer's terminal alone.
				command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
				output, err := command.Output()
				rig.Must(t, err)
				return string(output)
			}
			shim := filepath.Join(home, ".tfwho", "shims", "terraform")
			output := session()
			for _, want := range []string{shim, "chosen by the manager\nTerraform v", "_tfwho"} {
				if !strings.Contains(output, want) {
					t.Errorf("no %q in:\n%s", want, output)
				}
			}
			person.Run("setup", "--remove").Want(0, file)
			person.Run("setup", "--remove").Want(0)
			if _, err := os.Lstat(shim); err == nil || read(t, file) != own || strings.Contains(session(), shim) {
				t.Errorf("something is left: %v, %q", err, read(t, file))
			}
		})
	}
}

func TestStartUpFilesComeBackByteForByte(t *testing.T) {
	t.Parallel()
	person, home, _ := laptop(t)
	link, file := filepath.Join(home, ".bashrc"), filepath.Join(home, "dotfiles", "bashrc")
	rig.Must(t, os.Symlink(file, link))
	for _, own := range []string{"", "\n", "a=1", "a=1\n\n", "a=1\r\nb=2\r\n", "\ufeffa=1\n", "# caf\xe9"} {
		rig.WriteFile(t, file, own)
		person.Run("setup").Want(0)
		if text := read(t, file); !strings.HasPrefix(text, own) || !strings.Contains("\n"+text, "\nif [ -r ~/") {
			t.Errorf("%q became %q", own, text)
		}
		if person.Run("setup", "--remove").Want(0); read(t, file) != own {
			t.Errorf("%q came back as %q", own, read(t, file))
		}
	}
	if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("its mode changed: %v, %v", info, err)
	}

	rig.WriteFile(t, file, "a=1")
	person.Run("setup").Want(0)
	rig.WriteFile(t, file, strings.ReplaceAll(read(t, file)+"b=2\n", "\n", "\r\n"))
	person.Run("setup").Want(0)
	if person.Run("setup", "--remove").Want(0); read(t, file) != "a=1\r\nb=2\r\n" {
		t.Errorf("after the user's edits it came back as %q", read(t, file))
	}

	for own, want := range map[string]string{"\xff\xfea\x00": "UTF-16", "echo \\\n": "backslash"} {
		rig.WriteFile(t, file, own)
		if person.Run("setup").Want(1, want, "Add this line"); read(t, file) != own {
			t.Errorf("%q became %q", own, read(t, file))
		}
	}

	person.Run("setup", "--shell", "zsh").Want(0)
	person.Run("setup", "--remove").Want(0)
	if _, err := os.Stat(filepath.Join(home, ".zshrc")); err == nil {
		t.Error("the file that setup made is still there")
	}
}

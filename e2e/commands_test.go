package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/internal/testing/stage"
)

func TestUIHandsABrowserALinkThatSignsIn(t *testing.T) {
	t.Parallel()
	s := stage.Start(t, stage.Options{})
	// The stand-in is all that is on PATH, so no real browser can start.
	dir := t.TempDir()
	opener := filepath.Join(dir, map[string]string{"linux": "xdg-open", "darwin": "open"}[runtime.GOOS])
	me := s.Admin.With("PATH=" + dir)
	if shown := stage.OnTerminal(t, 80, me.Command("ui")); !strings.Contains(shown, s.URL+"/#/sign-in/") || !strings.Contains(shown, "No browser could be started") {
		t.Errorf("with no browser, it printed: %s", shown)
	}

	rig.WriteFile(t, opener, "#!/bin/sh\necho \"opened $1\"\n")
	rig.Must(t, os.Chmod(opener, 0o700))
	if shown := stage.OnTerminal(t, 80, me.Command("ui", "--print")) + me.Run("ui").Want(0).Stdout; strings.Contains(shown, "opened") {
		t.Errorf("--print or a pipe started a browser: %s", shown)
	}
	shown := stage.OnTerminal(t, 80, me.Command("ui"))
	_, code, opened := strings.Cut(shown, "opened "+s.URL+"/#/sign-in/")
	if !opened || strings.Contains(shown, me.Token) {
		t.Fatalf("it printed: %s", shown)
	}
	if status, answer := s.WithToken("", strings.TrimSpace(code)).REST(http.MethodPost, "/sign-in", ""); status != http.StatusOK {
		t.Errorf("the browser's code got %d %s", status, answer)
	}
}

func TestASlipOnTheCommandLineDoesNothing(t *testing.T) {
	t.Parallel()
	admin := stage.Start(t, stage.Options{}).Admin
	for _, group := range []string{"token", "runbook", "people"} {
		admin.Run(group, "revok", "x").Want(1, `unknown command "revok"`)
	}
	admin.Run("recover", "", "--acknowledge", "-y").Want(1, "is empty")
	admin.Run("runbook", "list", "--pair", "code-stat").Want(1, "is not a pair")

	link := filepath.Join(admin.Dir, "stdout")
	rig.Must(t, os.Symlink("elsewhere", link))
	admin.Run("backup", link).Want(1, "not a regular file")
}

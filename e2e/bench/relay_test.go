//go:build linux

package bench

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/term"

	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/internal/testing/stage"
)

const (
	planSummary     = "\x1b[1mPlan:\x1b[0m 1 to add, 0 to change, 0 to destroy.\n"
	provisionerLine = "\x1b[0m\x1b[1mterraform_data.a (local-exec):\x1b[0m \x1b[0mone of the many lines that a provisioner prints\n"
	planLine        = "      \x1b[32m+\x1b[0m\x1b[0m description = \"one of the many attributes that a large plan shows\"\n"
)

// The baselines only copy the same bytes from a raw pty: with io.Copy, as a Go
// program would, and with cat, which nothing can beat. The engine is a stand-in
// that prints a file, far faster than a real one could.
func BenchmarkRelay(b *testing.B) {
	const small, large, rounds = 5_000_000, 50_000_000, 15
	ana := newLaptop(b, stage.Options{S3: rig.MemoryS3(b), Config: watchSlowly})
	for _, output := range []struct {
		name string
		// The line is repeated between before and after.
		before, line, after string
	}{
		{name: "provisioner", before: planSummary, line: provisionerLine},
		// The plan checks keep a plan's text, up to their limit.
		{name: "plan", line: planLine, after: planSummary},
	} {
		b.Run(output.name, func(b *testing.B) {
			sized := func(size int) printer {
				return newPrinter(b, output.before+strings.Repeat(output.line, size/len(output.line))+output.after)
			}
			var peakMiB float64
			wrapped := func(engine printer) time.Duration {
				took := timed(func() { rig.Must(b, ana.Command(engine.path, "apply", "-auto-approve").Run()) })
				peakMiB = max(peakMiB, engine.parentPeakMiB(b))
				ana.awaitQuiet()
				return took
			}
			wrapped(sized(small))
			b.ReportMetric(peakMiB, "peak-MiB-at-5MB")

			engine := sized(large)
			peakMiB = 0
			times := inTurn(rounds,
				func() time.Duration { return timed(func() { engine.printTo(b, copyInGo) }) },
				func() time.Duration { return timed(func() { engine.printTo(b, copyWithCat) }) },
				func() time.Duration { return wrapped(engine) },
			)
			b.ReportMetric(peakMiB, "peak-MiB-at-50MB")
			reportMillis(b, "copy", times[0].median())
			reportMillis(b, "cat", times[1].median())
			reportMillis(b, "wrapped", times[2].median())
			reportRatio(b, "x-copy", times[2].median(), times[0].median())
			reportRatio(b, "x-cat", times[2].median(), times[1].median())
		})
	}
}

// printer is a script that prints a text, and then saves what Linux says of its
// parent. The parent's rusage would not do: it starts at this process's size.
type printer struct{ path string }

func newPrinter(b *testing.B, text string) printer {
	p := printer{path: filepath.Join(b.TempDir(), "tofu")}
	rig.WriteFile(b, p.path+".txt", text)
	rig.Must(b, os.WriteFile(p.path, fmt.Appendf(nil, "#!/bin/sh\ncat %[1]q.txt\ncat /proc/$PPID/status >%[1]q.status\n", p.path), 0o700))
	return p
}

func (p printer) parentPeakMiB(b *testing.B) float64 {
	status, err := os.ReadFile(p.path + ".status")
	rig.Must(b, err)
	return statusMiB(b, string(status), "VmHWM")
}

// printTo runs the script on a raw pty, which relay must read to its end.
func (p printer) printTo(b *testing.B, relay func(b *testing.B, master *os.File)) {
	master, slave, err := pty.Open()
	rig.Must(b, err)
	_, err = term.MakeRaw(int(slave.Fd()))
	rig.Must(b, err)
	script := exec.Command(p.path)
	script.Stdout = slave
	rig.Must(b, script.Start())
	slave.Close()
	relay(b, master)
	rig.Must(b, script.Wait())
}

func copyInGo(b *testing.B, master *os.File) {
	defer master.Close()
	sink, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	rig.Must(b, err)
	defer sink.Close()
	// A pty ends with an error.
	_, _ = io.Copy(sink, master)
}

func copyWithCat(b *testing.B, master *os.File) {
	cat := exec.Command("cat")
	cat.Stdin = master
	rig.Must(b, cat.Start())
	// Left open here, it would wake Go's poller with each chunk.
	master.Close()
	_ = cat.Wait()
}

//go:build unix

package wrap

import (
	"io"
	"os"
	"os/exec"
	"time"
)

// canaryPatience is how long a canary may take to answer.
const canaryPatience = 2 * time.Second

// canary is a cat, which any of the forwarded signals kills, and which exits
// when the wrapper does.
type canary struct {
	process *exec.Cmd
	in      io.WriteCloser
	out     io.Reader
	// deathRecorded closes once the signal that killed it is on record.
	deathRecorded chan struct{}
}

// startCanary starts one that keeps held open, if that is not nil.
func startCanary(held *os.File) (c *canary, err error) {
	c = &canary{process: exec.Command("/bin/sh", "-c", "ulimit -c 0; exec cat"), deathRecorded: make(chan struct{})}
	c.process.Dir, c.process.Env = "/", []string{"PATH=/bin:/usr/bin:" + os.Getenv("PATH")}
	c.process.ExtraFiles, c.process.SysProcAttr = []*os.File{held}, resumedChild()
	if c.in, err = c.process.StdinPipe(); err != nil {
		return nil, err
	}
	if c.out, err = c.process.StdoutPipe(); err != nil {
		return nil, err
	}
	return c, c.process.Start()
}

// settle returns once a signal that the canary has been sent is on record. On a
// busy machine it may not have run since; if it echoes, none was waiting.
func (c *canary) settle() {
	echoed := make(chan struct{})
	go func() {
		_, _ = c.in.Write([]byte{'\n'})
		if _, err := c.out.Read(make([]byte, 1)); err == nil {
			close(echoed)
		}
	}()
	select {
	case <-echoed:
	case <-c.deathRecorded:
	case <-time.After(canaryPatience):
	}
}

package rig

import (
	"os"
	"os/exec"
	"syscall"
)

// unprivileged returns how to start a program that refuses to run as root, and
// lets it own files.
func unprivileged(t T, program string, files ...string) *syscall.SysProcAttr {
	t.Helper()
	const nobody = 65534
	if os.Geteuid() != 0 {
		return nil
	}
	try := exec.Command(program, "--version")
	try.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	if try.Run() != nil {
		// The checkout is somewhere private, such as /root. In a user namespace
		// the program keeps root's files under another number.
		mapping := []syscall.SysProcIDMap{{ContainerID: nobody, HostID: 0, Size: 1}}
		return &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWUSER, UidMappings: mapping, GidMappings: mapping}
	}
	for _, file := range files {
		Must(t, os.Chown(file, nobody, nobody))
	}
	return try.SysProcAttr
}

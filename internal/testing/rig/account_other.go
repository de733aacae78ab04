//go:build !linux

package rig

import "syscall"

// unprivileged leaves the account as it is: only in Linux containers do tests run as root.
func unprivileged(T, string, ...string) *syscall.SysProcAttr { return nil }

//go:build !linux

package programtest

import "syscall"

// EndWithParent does nothing here.
func EndWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{} }

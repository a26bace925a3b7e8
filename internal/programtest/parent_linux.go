package programtest

import "syscall"

// EndWithParent is for a test that times out, which skips its cleanups.
func EndWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }

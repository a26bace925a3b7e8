package buckettest

import "syscall"

// endWithParent is for a test that times out, which skips its cleanups.
func endWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }

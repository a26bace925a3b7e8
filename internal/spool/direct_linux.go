package spool

import (
	"os"

	"golang.org/x/sys/unix"
)

// setDirect says whether file bypasses the page cache. It is only advice: some file systems refuse.
func setDirect(file *os.File, direct bool) {
	flags := 0
	if direct {
		flags = unix.O_DIRECT
	}
	_, _ = unix.FcntlInt(file.Fd(), unix.F_SETFL, flags)
}

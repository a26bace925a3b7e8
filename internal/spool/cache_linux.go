package spool

import (
	"os"

	"golang.org/x/sys/unix"
)

// uncache drops a durable file from the page cache. It is only advice.
func uncache(file *os.File) { _ = unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED) }

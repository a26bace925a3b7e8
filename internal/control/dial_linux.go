package control

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// limitSilence covers what probes do not: they are not sent while data waits to be acknowledged.
func limitSilence(_, _ string, socket syscall.RawConn) error {
	return socket.Control(func(fd uintptr) {
		_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, silenceMillis) // a Unix socket has no such option
	})
}

//go:build !linux

package control

import "syscall"

func limitSilence(_, _ string, _ syscall.RawConn) error { return nil }

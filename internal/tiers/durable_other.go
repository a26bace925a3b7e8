//go:build !linux

package tiers

import (
	"errors"
	"syscall"
)

func writeThrough(...string) error { return errors.ErrUnsupported }

func flush(string) error { return syscall.Sync() }

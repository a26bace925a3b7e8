package spool

import (
	"errors"
	"syscall"
)

// Left free for ClickHouse, which must be able to write for the spool to drain.
const maxDiskReserve = 256 << 20

// DiskSpace returns the bytes of the file system that holds dir.
func DiskSpace(dir string) (free, total uint64, err error) {
	var disk syscall.Statfs_t
	err = syscall.Statfs(dir, &disk)
	return disk.Bavail * uint64(disk.Bsize), disk.Blocks * uint64(disk.Bsize), err
}

// DiskReserve returns the free bytes under which entries are refused, on a disk of some size.
func DiskReserve(total uint64) uint64 { return min(maxDiskReserve, total/8) }

// checkDisk leaves half of what it keeps free to the usage of LLM calls.
func (s *Spool) checkDisk(isUsage bool) error {
	free, total, err := DiskSpace(s.config.Dir)
	least := DiskReserve(total)
	if isUsage {
		least /= 2
	}
	if err == nil && free < least {
		return ErrDiskFull
	}
	return err
}

func diskError(err error) error {
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return ErrDiskFull
	}
	return err
}

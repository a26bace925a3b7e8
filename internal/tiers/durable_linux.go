package tiers

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// syncFlag is FS_SYNC_FL, which chattr calls S.
const syncFlag = 0x8

// writeThrough makes every write to the files that are later made in these folders, at any depth, wait for the disk.
// ClickHouse fsyncs neither its pointers nor a part that it has moved, and then deletes the original.
func writeThrough(folders ...string) (err error) {
	for _, folder := range folders {
		err = errors.Join(err, withDescriptor(folder, func(descriptor int) error {
			flags, err := unix.IoctlGetUint32(descriptor, unix.FS_IOC_GETFLAGS)
			if err != nil || flags&syncFlag != 0 {
				return err
			}
			return unix.IoctlSetPointerInt(descriptor, unix.FS_IOC_SETFLAGS, int(flags|syncFlag))
		}))
	}
	return err
}

// flush returns once all that was written to a folder's file system is on disk.
func flush(folder string) error { return withDescriptor(folder, unix.Syncfs) }

func withDescriptor(path string, use func(int) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(use(int(file.Fd())), file.Close())
}

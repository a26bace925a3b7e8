package tiers

import (
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// A mutation links the pointers of each part that it leaves as it is. A pointer counts its own links, and ClickHouse
// changes that count by emptying the file and writing it again. So a crash can leave a live pointer empty, which breaks
// its part, or with too low a count, at which removing the other link deletes its objects.

// spareAttribute holds a copy of a pointer. It stays with the file through links and renames.
const spareAttribute = "user.pointer"

// largestSpare is that of a pointer to dozens of objects. The files of parts have one.
const largestSpare = 4096

func readSpare(path string) string {
	var spare [largestSpare]byte
	size, _ := unix.Getxattr(path, spareAttribute, spare[:]) // it may have none
	return string(spare[:max(size, 0)])
}

func writeSpare(path, text string) error { return unix.Setxattr(path, spareAttribute, []byte(text), 0) }

// mendPointers is for while the engine does not run. It reads only the tables in which a part was being linked or removed.
func mendPointers(pointers string) error {
	working, err := fs.Glob(os.DirFS(pointers), "store/*/*/*tmp_*")
	for i := range working {
		working[i] = filepath.Join(pointers, filepath.Dir(working[i]))
	}
	mended := 0
	for _, table := range slices.Compact(working) {
		err = errors.Join(err, filepath.WalkDir(table, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			changed, err := mendPointer(path)
			if changed {
				mended++
			}
			return err
		}))
	}
	if mended == 0 {
		return err
	}
	slog.Info("mended the pointers to the bucket that a crash had torn", "files", mended)
	return errors.Join(err, flush(pointers))
}

func mendPointer(path string) (changed bool, _ error) {
	found, err := os.ReadFile(path)
	info, failure := os.Stat(path)
	if err := errors.Join(err, failure); err != nil {
		return false, err
	}
	text := string(found)
	objects, err := parsePointer(path, text)
	if err != nil {
		text = readSpare(path)
		objects, err = parsePointer(path, text)
	}
	lines, counter := strings.Split(text, "\n"), 2+len(objects)
	if err == nil && counter < len(lines) { // or else it was never whole, and ClickHouse removes it
		// It is never lowered, since a copy of the data folder may have made two files of two links.
		counted, _ := strconv.Atoi(lines[counter])
		lines[counter] = strconv.Itoa(max(counted, int(info.Sys().(*syscall.Stat_t).Nlink)-1))
		text = strings.Join(lines, "\n")
	}
	if text == "" || text == string(found) {
		return false, nil
	}
	return true, os.WriteFile(path, []byte(text), 0o600)
}

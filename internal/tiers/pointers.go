package tiers

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// For each file in the bucket, ClickHouse keeps a local file of the same name that points to its objects.

// object is one of those that a file is made of.
type object struct {
	key  string
	size int64
}

// readPointer sees that a pointer has its spare, and reads that while ClickHouse rewrites the pointer.
func readPointer(path string) ([]object, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	objects, err := parsePointer(path, string(text))
	switch spared, unspared := parsePointer(path, readSpare(path)); {
	case err != nil:
		return spared, unspared
	case unspared != nil || !slices.Equal(spared, objects):
		_ = writeSpare(path, string(text)) // it has just been removed, or the start has warned that this cannot be done
	}
	return objects, nil
}

// parsePointer reads a version, a count of objects and their total size, and then each one's size and key.
// The next line counts the file's other links.
func parsePointer(path, text string) ([]object, error) {
	words := strings.Fields(text)
	damaged := fmt.Errorf("%s does not point to objects in a known format", path)
	if len(words) < 3 || !isPointerVersion(words[0]) {
		return nil, damaged
	}
	count, err := strconv.Atoi(words[1])
	if words = words[3:]; err != nil || count < 0 || count >= (len(words)+1)/2 { // more follows the last key, so that is whole
		return nil, damaged
	}
	objects := make([]object, count)
	for i := range objects {
		objects[i].key = strings.TrimPrefix(words[2*i+1], gatewayFolder)
		if objects[i].size, err = strconv.ParseInt(words[2*i], 10, 64); err != nil || !isKey(objects[i].key) {
			return nil, damaged
		}
	}
	return objects, nil
}

func isPointerVersion(text string) bool { return text == "3" || text == "4" || text == "5" }

// isKey is true of the keys that ClickHouse makes up, such as abc/defghi.
func isKey(key string) bool {
	folder, name, _ := strings.Cut(key, "/")
	return folder != "" && name != "" && !strings.ContainsFunc(folder+name, func(c rune) bool { return c < 'a' || c > 'z' })
}

// partFolders returns those of the parts in the bucket, apart from any that are detached, frozen or being written.
func partFolders(pointers string) ([]string, error) {
	found, err := fs.Glob(os.DirFS(pointers), "store/*/*/[0-9]*")
	for i := range found {
		found[i] = filepath.Join(pointers, found[i])
	}
	return found, err
}

// hasPointers reports whether any file is in the bucket, be it of a detached or frozen part.
func hasPointers(pointers string) (found bool, err error) {
	err = filepath.WalkDir(pointers, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && isLeftover(entry.Name()) {
			return filepath.SkipDir
		}
		if found = err == nil && entry.Name() == "checksums.txt"; found {
			return filepath.SkipAll
		}
		return ignoreMissing(err)
	})
	return found, err
}

// isLeftover is true of the folders that ClickHouse empties at a start.
func isLeftover(name string) bool {
	return name == "moving" || strings.HasPrefix(name, "tmp_") || strings.HasPrefix(name, "delete_tmp_")
}

// inLeftover takes a path within the pointers.
func inLeftover(path string) bool { return slices.ContainsFunc(strings.Split(path, "/"), isLeftover) }

var errChanging = errors.New("the parts in the bucket are changing")

// clockStep is more than the grain of a file system's times.
const clockStep = 1100 * time.Millisecond

// eachPointed visits every object that any file points to. A walk can miss a folder that is renamed meanwhile,
// so it fails with errChanging unless all of them stood still.
func eachPointed(ctx context.Context, pointers string, visit func(path string, o object)) error {
	began, folders := time.Now(), map[string]time.Time{}
	var unreadable error
	err := filepath.WalkDir(pointers, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || ctx.Err() != nil:
			return errors.Join(err, ctx.Err())
		case entry.IsDir():
			info, err := os.Stat(path)
			if err == nil && began.Sub(info.ModTime()).Abs() < clockStep {
				return errChanging
			} else if err == nil {
				folders[path] = info.ModTime()
			}
			return err
		}
		objects, err := readPointer(path)
		if err != nil && unreadable == nil && !inLeftover(path[len(pointers):]) {
			unreadable = err
		}
		for _, o := range objects {
			visit(path[len(pointers):], o)
		}
		return nil
	})
	for path, modified := range folders {
		if info, failure := os.Stat(path); failure != nil || !info.ModTime().Equal(modified) {
			return errChanging
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return errChanging
	}
	return errors.Join(err, unreadable)
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

package tiers

import (
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/bucket"
)

// copies holds, on local disk, the files that ClickHouse reads to open a part and to rule it out of a query.
// With them a start needs nothing of the bucket.
//
// An upload does not say which file it is. So each is noted in uploads, with its content if that is small,
// until a pointer tells whether to keep it.
type copies struct{ kept, uploads shelf }

// largestHeld is past the marks of all but the largest parts, which are fetched back.
const largestHeld = 1 << 20

// isKept is false of columns' data and of the large kinds of index. Indexes of least and greatest values end in .idx2.
func isKept(name string) bool {
	return !strings.HasSuffix(name, ".bin") && (!strings.HasPrefix(name, "skp_idx") || !strings.HasSuffix(name, ".idx"))
}

func (c copies) read(key string) ([]byte, bool) {
	if content, found := c.uploads.read(key); found { // first, since a file only goes from here to there
		return content, true
	}
	return c.kept.read(key)
}

func (c copies) remove(key string) error {
	return errors.Join(c.uploads.remove(key), c.kept.remove(key))
}

// sort keeps or drops the upload of one object of a file, and fetches what should be kept but is not here.
func (c copies) sort(ctx context.Context, from *bucket.Bucket, name string, o object) error {
	if isKept(name) && o.size > 0 && !c.kept.has(o) {
		if c.uploads.has(o) {
			return ignoreMissing(os.Rename(c.uploads.path(o.key), c.kept.path(o.key)))
		}
		content, err := from.Read(ctx, o.key)
		if err == nil {
			err = c.kept.write(o.key, content)
		}
		if ignoreMissing(err) != nil { // its part has just been removed, or else tidy reports it
			return err
		}
	}
	return c.uploads.remove(o.key)
}

// sortPart is sort for each file of a part.
func (c copies) sortPart(ctx context.Context, from *bucket.Bucket, folder string) error {
	return ignoreMissing(filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		objects, err := readPointer(path)
		for _, o := range objects {
			err = errors.Join(err, c.sort(ctx, from, entry.Name(), o))
		}
		return err
	}))
}

// shelf is a folder with a file for each key: the object and its CRC-32, so that one torn by a power cut is not believed.
type shelf string

func (s shelf) path(key string) string {
	return filepath.Join(string(s), strings.ReplaceAll(key, "/", "-"))
}

func (s shelf) write(key string, content []byte) error {
	return os.WriteFile(s.path(key), binary.LittleEndian.AppendUint32(content, crc32.ChecksumIEEE(content)), 0o600)
}

// note lists a key without its object.
func (s shelf) note(key string) error { return os.WriteFile(s.path(key), nil, 0o600) }

func (s shelf) read(key string) ([]byte, bool) {
	stored, _ := os.ReadFile(s.path(key))
	size := len(stored) - crc32.Size
	if size <= 0 || binary.LittleEndian.Uint32(stored[size:]) != crc32.ChecksumIEEE(stored[:size]) {
		return nil, false
	}
	return stored[:size], true
}

func (s shelf) has(o object) bool {
	content, found := s.read(o.key)
	return found && int64(len(content)) == o.size
}

func (s shelf) remove(key string) error { return ignoreMissing(os.Remove(s.path(key))) }

// keys returns those on the shelf.
func (s shelf) keys() ([]string, error) {
	entries, err := os.ReadDir(string(s))
	keys := make([]string, len(entries))
	for i, entry := range entries {
		keys[i] = strings.ReplaceAll(entry.Name(), "-", "/")
	}
	return keys, err
}

// written returns when a key was put on the shelf, if it is there.
func (s shelf) written(key string) (time.Time, bool) {
	info, err := os.Stat(s.path(key))
	if err != nil {
		return time.Time{}, false
	}
	return info.ModTime(), true
}

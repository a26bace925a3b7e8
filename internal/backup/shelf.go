package backup

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/bucket"
	"github.com/plimsoll/plimsoll/internal/spool"
)

// shelf is a destination: a folder, or a prefix of a bucket. Its names have slashes.
type shelf interface {
	fmt.Stringer
	// put stores a file durably, whole or not at all.
	put(ctx context.Context, name string, content io.Reader) error
	// get fails with fs.ErrNotExist for a file that is missing.
	get(ctx context.Context, name string) (io.ReadCloser, error)
	// list returns the files in and below dir, which is empty or ends in a slash.
	list(ctx context.Context, dir string) (listing, error)
	// remove passes over files that are missing.
	remove(ctx context.Context, names ...string) error
}

type listing map[string]listed

type listed struct {
	bytes    int64
	modified time.Time
}

// openShelf checks an address, and touches nothing yet.
func openShelf(address string, access bucket.Access) (shelf, error) {
	switch {
	case strings.Contains(address, "://"):
		opened, err := bucket.Open(address, access)
		if errors.Is(err, bucket.ErrNoCredentials) {
			err = errors.New("there is no key to the bucket: set --backup-access-key and --backup-secret-key, or --backup-role")
		}
		if err != nil {
			return nil, err
		}
		return bucketShelf{opened}, nil
	case !filepath.IsAbs(address) || strings.ContainsRune(address, 0):
		return nil, errors.New("give an absolute path on the server's machine, or s3://BUCKET/PREFIX")
	}
	return folderShelf(filepath.Clean(address)), nil
}

type folderShelf string

const partialSuffix, partialSyntax = ".partial", `\.\d+\.partial`

func (f folderShelf) String() string { return string(f) }

func (f folderShelf) path(name string) string { return filepath.Join(string(f), name) }

func (f folderShelf) put(_ context.Context, name string, content io.Reader) error {
	path := f.path(name)
	if err := makeDurableDir(filepath.Dir(path)); err != nil {
		return err
	}
	partial, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*"+partialSuffix)
	if err != nil {
		return err
	}
	_, err = io.CopyBuffer(struct{ io.Writer }{partial}, content, make([]byte, bufferBytes))
	if err = errors.Join(err, partial.Sync(), partial.Close()); err == nil {
		err = os.Rename(partial.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(partial.Name()))
	}
	return spool.SyncPath(filepath.Dir(path))
}

func makeDurableDir(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := makeDurableDir(filepath.Dir(dir)); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return spool.SyncPath(filepath.Dir(dir))
}

func (f folderShelf) get(_ context.Context, name string) (io.ReadCloser, error) {
	if !filepath.IsLocal(name) {
		return nil, fs.ErrNotExist
	}
	return os.Open(f.path(name))
}

func (f folderShelf) list(_ context.Context, dir string) (listing, error) {
	found := listing{}
	return found, fs.WalkDir(os.DirFS(string(f)), filepath.Clean(dir), func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var info fs.FileInfo
			if info, err = entry.Info(); err == nil {
				found[name] = listed{info.Size(), info.ModTime()}
			}
		}
		if err == nil || errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return fmt.Errorf("list %s: %w", f, err)
	})
}

func (f folderShelf) remove(_ context.Context, names ...string) error {
	for _, name := range names {
		if err := os.Remove(f.path(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		// Folders go once they are empty, but for those that another backup may be about to write to.
		for dir := filepath.Dir(name); strings.Contains(dir, "/") && !strings.HasPrefix(dir, partsDir) && os.Remove(f.path(dir)) == nil; {
			dir = filepath.Dir(dir)
		}
	}
	return nil
}

type bucketShelf struct{ *bucket.Bucket }

// Most files are smaller, and go in one request that can be repeated.
const wholeUploadBytes = 16 << 20

func (b bucketShelf) put(ctx context.Context, name string, content io.Reader) error {
	head, err := io.ReadAll(io.LimitReader(content, wholeUploadBytes))
	switch {
	case err != nil:
		return err
	case len(head) < wholeUploadBytes:
		return b.Put(ctx, name, bytes.NewReader(head), int64(len(head)))
	}
	return b.Put(ctx, name, io.MultiReader(bytes.NewReader(head), content), -1)
}

func (b bucketShelf) get(ctx context.Context, name string) (io.ReadCloser, error) {
	return b.Get(ctx, name)
}

func (b bucketShelf) list(ctx context.Context, dir string) (listing, error) {
	found := listing{}
	for object, err := range b.List(ctx, dir) {
		if err != nil {
			return nil, err
		}
		found[object.Key] = listed{object.Size, object.Modified}
	}
	return found, nil
}

func (b bucketShelf) remove(ctx context.Context, names ...string) error {
	return b.Delete(ctx, names...)
}

// harmfulRule describes a lifecycle rule that takes files away from a destination, if one can be seen.
func harmfulRule(ctx context.Context, at shelf) string {
	if b, inBucket := at.(bucketShelf); inBucket {
		if rules, _ := b.HarmfulRules(ctx); len(rules) > 0 { // the key need not be allowed to read them
			return fmt.Sprintf("the lifecycle rule %q of the bucket %s %s", rules[0].ID, b.Name, rules[0].Effect)
		}
	}
	return ""
}

// listAll returns the files of the destination's own folders. Others may lie beside them.
func listAll(ctx context.Context, at shelf) (listing, error) {
	all := listing{}
	for _, dir := range []string{partsDir, copiesDir, backupsDir, manifestsDir, runningDir} {
		found, err := at.list(ctx, dir)
		if err != nil {
			return nil, err
		}
		maps.Copy(all, found)
	}
	return all, nil
}

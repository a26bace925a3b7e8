package tiers

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/plimsoll/plimsoll/internal/bucket"
	"github.com/plimsoll/plimsoll/internal/clock"
	"github.com/plimsoll/plimsoll/internal/engine"
)

// A volume's folder holds these.
const (
	pointersFolder = "parts"
	cacheFolder    = "cache"
	keptFolder     = "copies"
	uploadsFolder  = "uploads"
	ownerFile      = "owner.json"
)

// Volume is the bucket as the embedded engine uses it.
type Volume struct {
	dir       string
	settings  Settings
	pointers  string
	objects   *bucket.Bucket // the owner's folder
	copies    copies
	link      *link
	problems  *problems
	listener  net.Listener
	accessKey string
	refused   atomic.Bool // a request of the engine has failed
	owner     *owner

	uploaded, untidy chan struct{}
	tidying          sync.Mutex
}

// RefuseIfInUse is for a start without a bucket, at which ClickHouse would show none of the parts that are there.
func RefuseIfInUse(dir string) error {
	holds, err := hasPointers(filepath.Join(dir, pointersFolder))
	if err != nil || !holds {
		return err
	}
	last, err := readOwner(filepath.Join(dir, ownerFile))
	return errors.Join(err, fmt.Errorf("older data is in %s, so give --s3-bucket; to do without it, first run with --s3-after never until nothing is left there", last.Bucket))
}

// ClaimPaths returns the file and the folder in dir that tie it to its folder of the bucket. If nothing else of dir is
// kept, the next volume there deletes the objects of this one.
func ClaimPaths(dir string) []string {
	return []string{filepath.Join(dir, ownerFile), filepath.Join(dir, pointersFolder)}
}

// OpenVolume keeps its files in dir. It listens on loopback, and sends nothing yet.
func OpenVolume(dir string, settings Settings) (*Volume, error) {
	v := &Volume{
		dir: dir, settings: settings, pointers: filepath.Join(dir, pointersFolder), problems: &problems{}, accessKey: rand.Text(),
		copies:   copies{shelf(filepath.Join(dir, keptFolder)), shelf(filepath.Join(dir, uploadsFolder))},
		uploaded: make(chan struct{}, 1), untidy: make(chan struct{}, 1),
	}
	for _, folder := range []string{v.pointers, string(v.copies.kept), string(v.copies.uploads)} {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return nil, err
		}
	}
	tables, _ := filepath.Glob(filepath.Join(v.pointers, "store/*/*")) // a copy of the data folder loses the flag
	if err := writeThrough(append(tables, v.pointers)...); err != nil {
		slog.Warn("this file system cannot write a folder synchronously, so a power cut in the second after a part moves may lose it; ext4 and XFS can", "cause", err)
	}
	if err := writeSpare(v.pointers, "none"); err != nil {
		slog.Warn("this file system has no extended attributes, so a crash during an erasure or expiry may break a part in the bucket; ext4 and XFS have them", "cause", err)
	}
	address := settings.Location.String()
	var err error
	v.owner, err = openOwner(filepath.Join(dir, ownerFile), v.pointers, address, settings.TakeOver)
	if err != nil {
		return nil, err
	}
	v.objects = settings.Bucket.Under(v.owner.Folder)
	v.link = newLink(func(ctx context.Context) error { return v.owner.check(ctx, v.objects, address) }, func(failure error) {
		v.problems.set(ofLink, linkProblems(v.objects, failure)...)
	})
	v.listener, err = net.Listen("tcp", "127.0.0.1:0")
	return v, err
}

// ForEngine returns what the engine needs to know.
func (v *Volume) ForEngine() *engine.Bucket {
	return &engine.Bucket{
		Endpoint: "http://" + v.listener.Addr().String() + gatewayBucket + gatewayFolder, AccessKey: v.accessKey,
		Pointers: v.pointers, Cache: filepath.Join(v.dir, cacheFolder), CacheBytes: v.settings.CacheBytes, Serve: v.serve, Outlast: v.outlast,
		Mend: func() error { return mendPointers(v.pointers) },
	}
}

// outlast waits for the bucket if it is away and the engine has been refused something since it last asked.
func (v *Volume) outlast(ctx context.Context) bool {
	if !v.refused.Swap(false) || !isAway(v.link.check(ctx, checkLife)) {
		return false
	}
	slog.Warn("the embedded ClickHouse lacks a local copy of a part's description, and cannot start until the bucket is back; what is sent meanwhile stays in the spool")
	for isAway(v.link.state()) && clock.Sleep(ctx, recheckInterval) == nil {
		continue
	}
	return true
}

func (v *Volume) serve(ctx context.Context) {
	server := &http.Server{Handler: v, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	go v.link.run(ctx) // nobody waits for it, since a check of a bucket that hangs would hold up the end
	var sorting sync.WaitGroup
	defer sorting.Wait()
	sorting.Go(func() { v.sortUploads(ctx) })
	if err := server.Serve(v.listener); !errors.Is(err, http.ErrServerClosed) {
		slog.Error("the embedded ClickHouse can no longer reach the bucket; restart the server", "cause", err)
	}
}

const (
	sortInterval = time.Second
	// A part is whole within this of its last upload.
	commitPatience = time.Minute
)

// sortUploads finds the files of new uploads, soon after each.
func (v *Volume) sortUploads(ctx context.Context) {
	sorted := map[string]time.Time{}
	for until := time.Now(); ; {
		waiting, err := v.sortNewParts(ctx, sorted)
		if err != nil && ctx.Err() == nil && v.link.state() == nil {
			slog.Warn("could not keep local copies of a part's small files; trying again later", "cause", err)
			poke(v.untidy)
		}
		if !waiting || err != nil || time.Now().After(until) {
			select {
			case <-v.uploaded:
				until = time.Now().Add(commitPatience)
			case <-ctx.Done():
			}
		}
		select {
		case <-time.After(sortInterval):
		case <-ctx.Done():
			return
		}
		if len(v.uploaded) > 0 {
			<-v.uploaded
			until = time.Now().Add(commitPatience)
		}
	}
}

// sortNewParts passes over the folders that are in sorted and unchanged, and reports whether any uploads were waiting.
func (v *Volume) sortNewParts(ctx context.Context, sorted map[string]time.Time) (waiting bool, err error) {
	keys, err := v.copies.uploads.keys()
	if err != nil || len(keys) == 0 {
		clear(sorted)
		return false, err
	}
	earliest := time.Now()
	for _, key := range keys {
		if written, there := v.copies.uploads.written(key); there && written.Before(earliest) {
			earliest = written
		}
	}
	folders, err := partFolders(v.pointers)
	for _, folder := range folders {
		info, gone := os.Stat(folder)
		if gone != nil || info.ModTime().Before(earliest.Add(-clockStep)) || info.ModTime().Equal(sorted[folder]) {
			continue
		}
		if failure := errors.Join(v.copies.sortPart(ctx, v.objects, folder), flush(v.dir)); failure != nil {
			return true, failure
		}
		sorted[folder] = info.ModTime()
		v.owner.current.Store(false) // so that no snapshot from before this part can claim the folder, and delete it
		v.link.doubt()
	}
	return true, err
}

// open returns the content and size of the file that a pointer stands for.
func (v *Volume) open(ctx context.Context, pointer string) (_ io.ReadCloser, size int64, err error) {
	objects, err := readPointer(pointer)
	if err != nil {
		return nil, 0, err
	}
	for _, o := range objects {
		size += o.size
	}
	reader, writer := io.Pipe()
	go func() {
		_ = writer.CloseWithError(v.link.use(ctx, func(ctx context.Context) error {
			for _, o := range objects {
				if err := v.copyObject(ctx, writer, o); err != nil {
					return err
				}
			}
			return nil
		}))
	}()
	return reader, size, nil
}

func (v *Volume) copyObject(ctx context.Context, to io.Writer, o object) error {
	if content, found := v.copies.read(o.key); found || o.size == 0 {
		_, err := to.Write(content)
		return err
	}
	body, err := v.objects.Get(ctx, o.key)
	if err != nil {
		return err
	}
	defer func() { _ = body.Close() }()
	if _, err = io.CopyN(to, body, o.size); errors.Is(err, io.EOF) {
		return fmt.Errorf("the object %s is shorter than it was: %w", o.key, io.ErrUnexpectedEOF)
	}
	return err
}

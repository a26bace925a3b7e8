package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/schema"
)

const (
	// So many parts are copied at once. More would take cores from intake and searches.
	transfers = 4
	// The cut links the files of each part that the destination lacks. While it lacks more, they are copied first.
	mostLinkedAtCut = 100
	mostRounds      = 3
	// A part would have to be merged and removed within milliseconds of each.
	mostCutAttempts = 10
)

// livePart is a part and the folder of its files, which in the S3 tier only point to objects.
type livePart struct {
	part
	dir string
}

var errPartGone = errors.New("ClickHouse has removed a part that the backup needs")

// checkStill returns errPartGone in place of err if the part's files may have been incomplete. ClickHouse never
// changes them, and renames their folder before it deletes any.
func (p livePart) checkStill(err error) error {
	if _, gone := os.Stat(p.dir); errors.Is(gone, fs.ErrNotExist) {
		return fmt.Errorf("%w, %s of %s", errPartGone, p.Name, p.Table)
	}
	return err
}

// eachFile gives the name of each within the part.
func (p livePart) eachFile(visit func(name, path string) error) error {
	return p.checkStill(fs.WalkDir(os.DirFS(p.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		return visit(name, filepath.Join(p.dir, name))
	}))
}

// link gives the files of a local part a second name in dir, so that no merge or expiry takes them away.
func (p livePart) link(dir string) error {
	return p.eachFile(func(name, path string) error {
		linked := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(linked), 0o700); err != nil {
			return err
		}
		return os.Link(path, linked)
	})
}

// partCopier copies the embedded engine's parts to a destination. It does not use ALTER TABLE … FREEZE, which goes on
// after its client has left, and rewrites each live pointer to the S3 tier in place.
type partCopier struct {
	Config
	to    shelf
	meter *meter

	mu     sync.Mutex
	stored map[string]int64 // the size of each part's file at the destination
}

// newPartCopier takes the files at the destination for sound, unless the backup before knew one at another size.
func newPartCopier(ctx context.Context, t *taking, present listing) (*partCopier, error) {
	c := &partCopier{Config: t.Config, to: t.to, meter: t.meter, stored: map[string]int64{}}
	for name, found := range present {
		c.stored[name] = found.bytes
	}
	earlier, err := t.before.readParts(ctx, t.to)
	if errors.Is(err, ErrDamaged) {
		clear(c.stored)
	} else if err != nil {
		return nil, err
	}
	for _, p := range earlier {
		if c.stored[p.File.Name] != p.File.Bytes {
			delete(c.stored, p.File.Name)
		}
	}
	return c, nil
}

// survey returns the active parts, and those of them that the destination lacks. The oldest come first, since they are
// the least likely to change again.
func (c *partCopier) survey(ctx context.Context) (all, lacking []*livePart, err error) {
	s := clickhouse.Statement{Name: "backup"}
	s.SQL = fmt.Sprintf(`SELECT table, partition_id, name, rows, bytes_on_disk, lower(hash_of_all_files), disk_name IN (SELECT name FROM system.disks WHERE is_remote), path
FROM system.parts WHERE database = currentDatabase() AND table IN %s AND active AND rows > 0 ORDER BY partition_id`, s.Parameters.Texts(schema.TableNames()))
	var bytes int64
	err = c.Cluster.Entry().Query(ctx, s, func(row clickhouse.Row) error {
		p := &livePart{dir: string(row.Text(7)), part: part{
			Table: string(row.Text(0)), Partition: string(row.Text(1)), Name: string(row.Text(2)), Rows: row.Int(3), Bytes: row.Int(4), Cold: row.Int(6) == 1,
		}}
		p.File.Name = fmt.Sprintf("%s%s/%s-%s.tar.zst", partsDir, p.Table, p.Partition, row.Text(5))
		if all = append(all, p); !c.has(&p.part) {
			lacking, bytes = append(lacking, p), bytes+p.Bytes
		}
		return nil
	})
	c.meter.expect(bytes)
	return all, lacking, err
}

// has reports whether the destination has p, and notes the size of its file.
func (c *partCopier) has(p *part) (found bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	p.File.Bytes, found = c.stored[p.File.Name]
	return found
}

// copyAhead copies nearly everything while the loaders run, so that the cut is brief and little is kept on disk for
// the backup's sake.
func (c *partCopier) copyAhead(ctx context.Context) error {
	for round := range mostRounds {
		_, lacking, err := c.survey(ctx)
		if err != nil || round > 0 && len(lacking) <= mostLinkedAtCut {
			return err
		}
		if err := inParallel(ctx, lacking, func(ctx context.Context, p *livePart) error {
			if err := c.copy(ctx, p); !errors.Is(err, errPartGone) { // whose rows a later survey finds
				return err
			}
			return nil
		}); err != nil {
			return err
		}
	}
	return nil
}

// cut is survey while the loaders are paused, and keeps what is lacking. Merges may go on, since each table is listed
// at one moment. A part in the S3 tier cannot be kept, but is never merged.
func (c *partCopier) cut(ctx context.Context) (all, lacking []*livePart, err error) {
	for attempt := 1; ; attempt++ {
		all, lacking, err = c.survey(ctx)
		for i, p := range lacking {
			if dir := filepath.Join(c.Links, fmt.Sprintf("%d-%d", attempt, i)); err == nil && !p.Cold {
				err = p.link(dir)
				p.dir = dir
			}
		}
		if !errors.Is(err, errPartGone) {
			return all, lacking, err
		}
		if attempt == mostCutAttempts {
			return nil, nil, errors.New("ClickHouse lists a part whose folder is missing; plimsoll doctor or its log may say why")
		}
	}
}

// copy stores a part, unless the destination has it.
func (c *partCopier) copy(ctx context.Context, p *livePart) (err error) {
	if c.has(&p.part) {
		return nil
	}
	open := openFile
	if p.Cold {
		open = func(path string) (io.ReadCloser, int64, error) { return c.OpenRemote(ctx, path) }
	}
	p.File, err = writeArchive(ctx, c.to, p.File.Name, c.meter.advance, func(a archive) error {
		return p.eachFile(func(name, path string) error { return a.addOpened(name, path, open) })
	})
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stored[p.File.Name] = p.File.Bytes
	return nil
}

// inParallel stops at the first error.
func inParallel[Item any](ctx context.Context, items []Item, work func(context.Context, Item) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(transfers)
	for _, item := range items {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return work(ctx, item)
		})
	}
	return group.Wait()
}

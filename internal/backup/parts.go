package backup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/schema"
)

const (
	// So many parts are copied at once. More would take cores from intake and searches.
	transfers = 4
	// The cut freezes each partition that changed since it was copied. While more did, they are copied again first.
	mostFrozenAtCut = 64
	mostRounds      = 3

	freezeName = "plimsoll_backup"
)

var createsTable = regexp.MustCompile(`^CREATE TABLE IF NOT EXISTS (\w+)`)

// tables returns those that migrations make. Any other is some job's scratch.
func tables() (names []string) {
	for _, migration := range schema.Migrations() {
		for _, statement := range migration.Statements {
			if found := createsTable.FindStringSubmatch(statement); found != nil {
				names = append(names, found[1])
			}
		}
	}
	return names
}

type partition struct{ table, id string }

// partCopier copies the embedded engine's parts to a destination.
type partCopier struct {
	Config
	to    shelf
	meter *meter

	remoteDirs []string // under which a part's files only name objects in the tier's bucket

	mu     sync.Mutex
	stored map[string]int64 // the size of each part's file at the destination
}

// frozen is a part whose files are linked into dir, so that no merge or expiry takes them away.
type frozen struct {
	part
	dir string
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
	return c, c.Admin.Query(ctx, clickhouse.Statement{Name: "backup", SQL: "SELECT path FROM system.disks WHERE is_remote"}, func(row clickhouse.Row) error {
		c.remoteDirs = append(c.remoteDirs, string(row.Text(0)))
		return nil
	})
}

// survey returns the parts that meet a condition, by partition.
func (c *partCopier) survey(ctx context.Context, condition func(*clickhouse.Parameters) string) (map[partition][]part, error) {
	statement, found := clickhouse.Statement{Name: "backup"}, map[partition][]part{}
	p := &statement.Parameters
	statement.SQL = fmt.Sprintf(`SELECT table, partition_id, name, rows, bytes_on_disk, lower(hash_of_all_files), disk_name IN (SELECT name FROM system.disks WHERE is_remote)
FROM system.parts WHERE database = currentDatabase() AND table IN %s AND %s`, p.Texts(tables()), condition(p))
	return found, c.Admin.Query(ctx, statement, func(row clickhouse.Row) error {
		at := partition{string(row.Text(0)), string(row.Text(1))}
		name := fmt.Sprintf("%s%s/%s-%s.tar.zst", partsDir, at.table, at.id, row.Text(5))
		found[at] = append(found[at], part{
			Table: at.table, Partition: at.id, Name: string(row.Text(2)), Rows: row.Int(3), Bytes: row.Int(4), Cold: row.Int(6) == 1, File: file{Name: name},
		})
		return nil
	})
}

// changes returns the active parts, and the partitions in which the destination lacks one.
func (c *partCopier) changes(ctx context.Context) (active map[partition][]part, changed []partition, err error) {
	active, err = c.survey(ctx, func(*clickhouse.Parameters) string { return "active" })
	var bytes int64
	for at, parts := range active {
		before := bytes
		for i := range parts {
			if !c.has(&parts[i]) {
				bytes += parts[i].Bytes
			}
		}
		if bytes > before {
			changed = append(changed, at)
		}
	}
	c.meter.expect(bytes)
	// The oldest go first, since they are the least likely to change again.
	slices.SortFunc(changed, func(a, b partition) int { return strings.Compare(a.id, b.id) })
	return active, changed, err
}

// has reports whether the destination has p or need not, and notes the size of its file.
func (c *partCopier) has(p *part) (found bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	p.File.Bytes, found = c.stored[p.File.Name]
	return found || p.Rows == 0
}

// copyAhead copies nearly everything while the loaders run, a few partitions at a time, so that the cut is brief and
// little is kept on disk for the backup's sake.
func (c *partCopier) copyAhead(ctx context.Context) error {
	for round := range mostRounds {
		active, changed, err := c.changes(ctx)
		if err != nil || round > 0 && len(changed) <= mostFrozenAtCut {
			return err
		}
		if err := inParallel(ctx, changed, func(ctx context.Context, at partition) error {
			parts, err := c.freeze(ctx, at, active[at])
			for i := 0; i < len(parts) && err == nil; i++ {
				err = c.copy(ctx, &parts[i])
			}
			if err != nil {
				return err
			}
			return c.alter(ctx, "UNFREEZE", at, func(clickhouse.Row) error { return nil })
		}); err != nil {
			return err
		}
	}
	return nil
}

// cut returns every part. The loaders must be paused. Merges may go on, since each partition is taken at one moment.
func (c *partCopier) cut(ctx context.Context) (all []*frozen, err error) {
	active, changed, err := c.changes(ctx)
	if err != nil {
		return nil, err
	}
	for _, at := range changed {
		parts, err := c.freeze(ctx, at, active[at])
		if err != nil {
			return nil, err
		}
		for i := range parts {
			all = append(all, &parts[i])
		}
		delete(active, at)
	}
	for _, parts := range active {
		for _, p := range parts {
			all = append(all, &frozen{part: p})
		}
	}
	return slices.DeleteFunc(all, func(f *frozen) bool { return f.Rows == 0 }), nil
}

func (c *partCopier) alter(ctx context.Context, verb string, at partition, visit func(clickhouse.Row) error) error {
	statement := clickhouse.Statement{Name: "backup"}
	statement.SQL = fmt.Sprintf("ALTER TABLE %s %s PARTITION ID %s WITH NAME '%s' SETTINGS alter_partition_verbose_result = 1",
		at.table, verb, statement.Parameters.Text(at.id), freezeName)
	return c.Admin.Query(ctx, statement, visit)
}

// freeze returns the parts that a partition has now, which are those known unless it has changed.
func (c *partCopier) freeze(ctx context.Context, at partition, known []part) ([]frozen, error) {
	for {
		var parts []frozen
		if err := c.alter(ctx, "FREEZE", at, func(row clickhouse.Row) error {
			parts = append(parts, frozen{part{Name: string(row.Text(2))}, string(row.Text(5))})
			return nil
		}); err != nil || describe(parts, known) {
			return parts, err
		}
		found, err := c.survey(ctx, func(p *clickhouse.Parameters) string {
			return fmt.Sprintf("table = %s AND partition_id = %s", p.Text(at.table), p.Text(at.id))
		})
		if known = found[at]; err != nil || describe(parts, known) {
			return parts, err
		}
		// One was merged and forgotten in between.
		if err := c.alter(ctx, "UNFREEZE", at, func(clickhouse.Row) error { return nil }); err != nil {
			return nil, err
		}
	}
}

// describe fills in parts from known, and reports whether that has them all.
func describe(parts []frozen, known []part) bool {
	for i := range parts {
		at := slices.IndexFunc(known, func(p part) bool { return p.Name == parts[i].Name })
		if at < 0 {
			return false
		}
		parts[i].part = known[at]
	}
	return true
}

// copy stores a part, unless the destination has it.
func (c *partCopier) copy(ctx context.Context, f *frozen) (err error) {
	if c.has(&f.part) {
		return nil
	}
	remote := slices.ContainsFunc(c.remoteDirs, func(dir string) bool { return strings.HasPrefix(f.dir, dir) })
	f.File, err = writeArchive(ctx, c.to, f.File.Name, c.meter.advance, func(a archive) error {
		return fs.WalkDir(os.DirFS(f.dir), ".", func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil || entry.IsDir():
				return err
			case remote:
				return c.addRemote(ctx, a, name, filepath.Join(f.dir, name))
			}
			return a.addFile(name, filepath.Join(f.dir, name))
		})
	})
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stored[f.File.Name] = f.File.Bytes
	return nil
}

func (c *partCopier) addRemote(ctx context.Context, a archive, name, path string) error {
	content, size, err := c.OpenRemote(ctx, path)
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }()
	return a.add(name, size, content)
}

// thaw gives back whatever a backup froze.
func thaw(ctx context.Context, admin *clickhouse.Admin) error {
	for _, table := range tables() {
		if err := admin.Exec(ctx, clickhouse.Statement{Name: "backup", SQL: fmt.Sprintf("ALTER TABLE %s UNFREEZE WITH NAME '%s'", table, freezeName)}); err != nil {
			return err
		}
	}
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

package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/plimsoll/plimsoll/internal/bucket"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// So much of what belongs on the S3 tier gathers on disk before it is moved there.
const passingBytes = 1 << 30

// Source is a destination that is read.
type Source struct {
	from      shelf
	access    bucket.Access
	manifests []manifest
}

// OpenSource reads the manifests at an address.
func OpenSource(ctx context.Context, address string, access bucket.Access) (*Source, error) {
	from, err := openShelf(address, access)
	if err != nil {
		return nil, err
	}
	manifests, err := readManifests(ctx, from)
	return &Source{from, access, manifests}, err
}

// Destination lists the source's backups.
func (s *Source) Destination() Destination {
	return Destination{Address: s.from.String(), Backups: summaries(s.manifests)}
}

// Backup is one whose files are all there, at their sizes.
type Backup struct {
	manifest
	source *Source
	parts  []part
}

// Choose returns the backup with an id, or the newest if that is empty. It never falls back on an older one.
func (s *Source) Choose(ctx context.Context, id string) (*Backup, error) {
	present, err := listAll(ctx, s.from)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(s.manifests, func(m manifest) bool { return m.ID == id || id == "" })
	switch {
	case len(s.manifests) == 0 && len(present) > 0:
		return nil, fmt.Errorf("%s has only the files of a backup that was interrupted or is still running", s.from)
	case len(s.manifests) == 0:
		return nil, fmt.Errorf("there is no backup in %s", s.from)
	case at < 0:
		return nil, fmt.Errorf("%s has no complete backup %q; the newest is %s", s.from, id, s.manifests[0].ID)
	}
	b := &Backup{manifest: s.manifests[at], source: s}
	if b.Damage != "" {
		return nil, fmt.Errorf("%w: %s", ErrDamaged, b.Damage)
	}
	if b.Schema > len(schema.Migrations()) {
		return nil, fmt.Errorf("backup %s was made by Plimsoll %s: restore it with that or a newer one", b.ID, b.Version)
	}
	if b.parts, err = b.readParts(ctx, s.from); err != nil {
		return nil, err
	}
	return b, b.checkPresent(b.parts, present)
}

// Verify reads all that Plimsoll wrote of the backup, and names every file that is damaged.
func (b *Backup) Verify(ctx context.Context, progress Progress) error {
	files, m := b.files(b.parts), &meter{report: progress, stage: "Reading"}
	for _, f := range files {
		m.total += f.Bytes
	}
	var damage []error
	err := inParallel(ctx, files, func(ctx context.Context, f file) error {
		defer m.advance(f.Bytes)
		err := readSealed(ctx, b.source.from, f, func(io.Reader) error { return nil })
		if errors.Is(err, ErrDamaged) {
			m.change(func() { damage = append(damage, err) })
			return nil
		}
		return err
	})
	return errors.Join(append(damage, err)...)
}

// LocalBytes returns about how much disk the events need. With tiered, those from the S3 tier only pass through.
func (b *Backup) LocalBytes(tiered bool) (total int64) {
	var cold, largest int64
	for _, parts := range b.partitions() {
		if bytes := bytesOf(parts); tiered && slices.ContainsFunc(parts, func(p part) bool { return p.Cold }) {
			cold, largest = cold+bytes, max(largest, bytes)
		} else {
			total += bytes
		}
	}
	return total + min(cold, passingBytes+transfers*largest)
}

func bytesOf(parts []part) (total int64) {
	for _, p := range parts {
		total += p.Bytes
	}
	return total
}

type partition struct{ table, id string }

// partitions returns the parts of each. The oldest come first, so that those for the S3 tier pass while the disk has room.
func (b *Backup) partitions() [][]part {
	grouped := map[partition][]part{}
	for _, p := range b.parts {
		at := partition{p.Table, p.Partition}
		grouped[at] = append(grouped[at], p)
	}
	return slices.SortedFunc(maps.Values(grouped), func(a, b []part) int { return strings.Compare(a[0].Partition, b[0].Partition) })
}

// FolderEntries are the names in the data folder that RestoreFolder makes.
var FolderEntries = []string{rowStoreFile, secretKeyFile, spoolDir, ledgerFile}

// RestoreFolder writes the row store, the spool and any secret key into an empty data folder. It does not fsync them.
func (b *Backup) RestoreFolder(ctx context.Context, dir string) error {
	if err := unpack(ctx, b.source.from, b.Folder, dir); err != nil {
		return err
	}
	kept, err := openLedger(dir)
	if err != nil {
		return err
	}
	return kept.note(ctx, b.source.Destination())
}

// RestoreParts makes the tables in an empty embedded engine as they were, and attaches the parts. A server migrates
// them further at its start. moveOut is called now and then, to move what is due to the S3 tier.
func (b *Backup) RestoreParts(ctx context.Context, admin *clickhouse.Admin, moveOut func(context.Context) error, progress Progress) error {
	if err := admin.Migrate(ctx, schema.Migrations()[:b.Schema]); err != nil {
		return err
	}
	detached, err := stopMerges(ctx, admin)
	if err == nil {
		err = moveOut(ctx) // so that a bucket that cannot be used shows at once
	}
	if err != nil {
		return err
	}
	m := &meter{report: progress, stage: "Restoring events"}
	for _, p := range b.parts {
		if m.total += p.File.Bytes; detached[p.Table] == "" || !filepath.IsLocal(p.Name) {
			return fmt.Errorf("this build has no place for part %q of table %q", p.Name, p.Table)
		}
	}
	var (
		moving  sync.Mutex
		unmoved int64
	)
	if err := inParallel(ctx, b.partitions(), func(ctx context.Context, parts []part) error {
		table, id := parts[0].Table, parts[0].Partition
		for _, p := range parts {
			if err := unpack(ctx, b.source.from, p.File, filepath.Join(detached[table], p.Name)); err != nil {
				return err
			}
			m.advance(p.File.Bytes)
		}
		attach := clickhouse.Statement{Name: "restore"}
		attach.SQL = fmt.Sprintf("ALTER TABLE %s ATTACH PARTITION ID %s", table, attach.Parameters.Text(id))
		if err := admin.Exec(ctx, attach); err != nil {
			return err
		}
		moving.Lock()
		defer moving.Unlock()
		if unmoved += bytesOf(parts); unmoved < passingBytes {
			return nil
		}
		unmoved = 0
		return moveOut(ctx)
	}); err != nil {
		return err
	}
	if err := moveOut(ctx); err != nil {
		return err
	}
	return b.checkRows(ctx, admin)
}

// stopMerges keeps the tables' counts of rows as they were attached. It returns where each looks for parts to attach.
func stopMerges(ctx context.Context, admin *clickhouse.Admin) (detached map[string]string, err error) {
	list, detached := clickhouse.Statement{Name: "restore"}, map[string]string{}
	list.SQL = "SELECT name, data_paths[1] FROM system.tables WHERE database = currentDatabase() AND name IN " + list.Parameters.Texts(schema.TableNames())
	err = admin.Query(ctx, list, func(row clickhouse.Row) error {
		detached[string(row.Text(0))] = filepath.Join(string(row.Text(1)), "detached")
		return nil
	})
	for table, dir := range detached {
		if err == nil {
			err = errors.Join(os.MkdirAll(dir, 0o700), admin.Exec(ctx, clickhouse.Statement{Name: "restore", SQL: "SYSTEM STOP MERGES " + table}))
		}
	}
	return detached, err
}

func (b *Backup) checkRows(ctx context.Context, admin *clickhouse.Admin) error {
	want, got := map[string]int64{}, map[string]int64{}
	for _, p := range b.parts {
		want[p.Table] += p.Rows
	}
	count := clickhouse.Statement{Name: "restore", SQL: "SELECT table, sum(rows) FROM system.parts WHERE database = currentDatabase() AND active GROUP BY table"}
	if err := admin.Query(ctx, count, func(row clickhouse.Row) error {
		got[string(row.Text(0))] = row.Int(1)
		return nil
	}); err != nil {
		return err
	}
	for table, rows := range want {
		if got[table] != rows {
			return fmt.Errorf("%s has %d rows and should have %d", table, got[table], rows)
		}
	}
	return nil
}

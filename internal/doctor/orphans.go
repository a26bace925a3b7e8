package doctor

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/clock"
)

// A part that is being added, moved or removed looks like an orphan for a moment.
const secondLookAfter = time.Second

// partName is PARTITION_FIRST_LAST_LEVEL, and _MUTATION once it has been rewritten.
type partName struct {
	partition                    string
	first, last, level, mutation int64
}

var partNamePattern = regexp.MustCompile(`^([0-9a-z-]+)_(\d{1,18})_(\d{1,18})_(\d{1,18})(?:_(\d{1,18}))?$`)

func parsePartName(name string) (_ partName, ok bool) {
	found := partNamePattern.FindStringSubmatch(name)
	if found == nil || found[1] == "tmp" || strings.HasPrefix(found[1], "tmp-") {
		return partName{}, false
	}
	number := func(i int) int64 {
		n, _ := strconv.ParseInt(found[i], 10, 64) // the pattern leaves only a missing mutation, which is 0
		return n
	}
	return partName{found[1], number(2), number(3), number(4), number(5)}, true
}

// covers reports whether a part is the other, or was made from it.
func (n partName) covers(other partName) bool {
	return n.partition == other.partition && n.first <= other.first && n.last >= other.last && n.level >= other.level && n.mutation >= other.mutation
}

// part is an active one.
type part struct {
	name   string
	rows   int64
	cached bool // it is on S3, behind a cache
}

// orphan is the folder of a part that ClickHouse does not list.
type orphan struct {
	table, name, path string
	bytes             int64
	live              *part // the active part that has its rows, if any
	inUse             bool  // an ordinary query may be reading it, and ClickHouse removes it afterwards
	since             time.Time
}

// stray is a file or folder that belongs to no part.
type stray struct {
	path  string
	bytes int64
}

// inventory is what the embedded engine's disks hold that it does not track.
type inventory struct {
	orphans []orphan
	strays  []stray
}

// layout is what ClickHouse says that its disks hold.
type layout struct {
	roots  []string          // of the local disks
	tables map[string]string // by their folders
	known  map[string]bool   // folders that are accounted for
	active map[string][]part // by table and partition
}

func (s *system) layout(ctx context.Context) (layout, error) {
	l := layout{tables: map[string]string{}, known: map[string]bool{}, active: map[string][]part{}}
	cached := map[string]bool{}
	disks := s.read(ctx, "disks", "SELECT path, cache_path, is_remote, name FROM $table", func(row clickhouse.Row) {
		cached[text(row, 3)] = text(row, 1) != ""
		if path := filepath.Clean(text(row, 0)); row.Int(2) == 0 {
			l.roots = append(l.roots, path)
		} else {
			l.known[path], l.known[filepath.Clean(text(row, 1))] = true, true
		}
	})
	tables := s.read(ctx, "tables", "SELECT name, arrayJoin(data_paths) FROM $table WHERE $ours AND engine LIKE '%MergeTree'", func(row clickhouse.Row) {
		folder := filepath.Clean(text(row, 1))
		l.tables[folder], l.known[filepath.Join(folder, "detached")] = text(row, 0), true
	})
	// Asking for the state also brings the parts that are being added or deleted.
	parts := s.read(ctx, "parts", "SELECT path, table, partition_id, name, rows, _state, disk_name FROM $table WHERE $ours", func(row clickhouse.Row) {
		if l.known[filepath.Clean(text(row, 0))] = true; text(row, 5) == "Active" {
			key := text(row, 1) + "/" + text(row, 2)
			l.active[key] = append(l.active[key], part{text(row, 3), row.Int(4), cached[text(row, 6)]})
		}
	})
	return l, cmp.Or(disks, tables, parts)
}

func (l layout) livePart(table string, name partName) *part {
	for _, p := range l.active[table+"/"+name.partition] {
		if live, ok := parsePartName(p.name); ok && live.covers(name) {
			return &p
		}
	}
	return nil
}

// survey compares the embedded engine's folders with its system tables.
func (d *Doctor) survey(ctx context.Context) (inventory, error) {
	began := time.Now()
	found, err := d.look(ctx)
	if err == nil && slices.ContainsFunc(found.orphans, func(o orphan) bool { return !o.since.Before(began) }) {
		_ = clock.Sleep(ctx, secondLookAfter) // the look then fails
		began = time.Now()
		found, err = d.look(ctx)
		found.orphans = slices.DeleteFunc(found.orphans, func(o orphan) bool { return !o.since.Before(began) })
	}
	if err != nil || len(found.orphans) == 0 {
		return found, err
	}
	running, err := d.system.processes(ctx)
	for i, o := range found.orphans {
		found.orphans[i].inUse = slices.ContainsFunc(running, func(p process) bool { return p.mayHold(o) && p.elapsed < d.limits.cancelledQuery })
	}
	return found, err
}

// mayHold reports whether a query that still has a caller began before ClickHouse was seen to have let go of a part.
func (p process) mayHold(o orphan) bool { return !p.cancelled && p.elapsed >= time.Since(o.since) }

// look lists folders and enters no part that ClickHouse knows, so it costs little however much is stored.
func (d *Doctor) look(ctx context.Context) (found inventory, _ error) {
	l, err := d.system.layout(ctx)
	if err != nil {
		return found, err
	}
	var paths []string
	strays := map[string]int64{}
	for _, root := range l.roots {
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			table := l.tables[filepath.Dir(path)]
			switch name, isPart := parsePartName(filepath.Base(path)); {
			case errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission): // such as a merge's folder, or lost+found
			case err != nil:
				return err
			case !entry.IsDir():
				if bytes, written := ownBytes(entry); time.Since(written) >= d.limits.strayAge {
					strays[l.strayOf(root, path)] += bytes
				}
			case l.known[path] || path != root && slices.Contains(l.roots, path):
				return fs.SkipDir
			case table != "" && isPart:
				found.orphans = append(found.orphans, orphan{table: table, name: entry.Name(), path: path, bytes: folderBytes(path), live: l.livePart(table, name)})
				paths = append(paths, path)
				return fs.SkipDir
			}
			return ctx.Err()
		})
		if err != nil {
			return found, err
		}
	}
	since := d.suspects.update(paths, time.Now())
	for i, o := range found.orphans {
		found.orphans[i].since = since[o.path]
	}
	for path, bytes := range strays {
		if bytes >= d.limits.strayBytes/100 {
			found.strays = append(found.strays, stray{path, bytes})
		}
	}
	slices.SortFunc(found.orphans, func(a, b orphan) int { return cmp.Compare(b.bytes, a.bytes) })
	slices.SortFunc(found.strays, func(a, b stray) int { return cmp.Compare(b.bytes, a.bytes) })
	return found, nil
}

// strayOf returns the entry of a table's folder, or else of the disk's, under which a file lies.
func (l layout) strayOf(root, path string) string {
	for parent := filepath.Dir(path); parent != root && l.tables[parent] == "" && parent != path; parent = filepath.Dir(path) {
		path = parent
	}
	return path
}

// ownBytes returns what deleting a file would free. A rewritten or frozen part shares files with a live one.
func ownBytes(entry fs.DirEntry) (bytes int64, written time.Time) {
	info, err := entry.Info()
	if err != nil || info.Sys().(*syscall.Stat_t).Nlink > 1 {
		return 0, time.Now()
	}
	return info.Size(), info.ModTime()
}

func folderBytes(folder string) (total int64) {
	_ = filepath.WalkDir(folder, func(_ string, entry fs.DirEntry, err error) error { // what has gone meanwhile takes no space
		if err == nil && !entry.IsDir() {
			bytes, _ := ownBytes(entry)
			total += bytes
		}
		return nil
	})
	return total
}

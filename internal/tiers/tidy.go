package tiers

import (
	"context"
	"errors"
	"hash/maphash"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
)

// tidy tells the volume since when uploads may still be under way.
func (t *Tiers) tidy(ctx context.Context) error {
	admin, busy := t.config.Cluster.Entry(), time.Now()
	s := clickhouse.Statement{Name: "tier-tidy", SQL: `SELECT max(elapsed) FROM (
	SELECT elapsed FROM system.merges UNION ALL SELECT elapsed FROM system.moves UNION ALL SELECT elapsed FROM system.processes WHERE query_kind != 'Select')`}
	if err := admin.Query(ctx, s, func(row clickhouse.Row) error {
		busy = busy.Add(-time.Duration(row.Float(0)*float64(time.Second)) - clockStep)
		return nil
	}); err != nil {
		return err
	}
	return t.config.Volume.tidy(ctx, busy)
}

// tidy makes the bucket and the copies agree with the pointers. It deletes what a crash or an outage has left behind,
// and reports what is missing. An upload from before busy that no file points to has been given up.
func (v *Volume) tidy(ctx context.Context, busy time.Time) error {
	isUploading := func(key string) bool {
		written, there := v.copies.uploads.written(key)
		return there && written.After(busy)
	}
	v.tidying.Lock()
	defer v.tidying.Unlock()
	return v.link.change(ctx, func(ctx context.Context) error {
		strays, missing, err := v.compare(ctx)
		if err != nil {
			return err
		}
		// In this order: a key leaves the uploads only once a file points to it.
		strays = slices.DeleteFunc(strays, isUploading)
		strayKeys, lost := map[string]bool{}, 0
		for _, key := range strays {
			strayKeys[key] = true
		}
		if len(strays) > 0 || len(missing) > 0 {
			if err := eachPointed(ctx, v.pointers, func(path string, o object) {
				// A part that is being removed may lose its objects before its pointers.
				if delete(strayKeys, o.key); missing[hashKey(o.key)] && !inLeftover(path) {
					if delete(missing, hashKey(o.key)); lost >= maxConfirmed || v.lacks(ctx, o.key) {
						lost++
					}
				}
			}); err != nil {
				return err
			}
		}
		v.problems.set(ofObjects, missingProblems(v.objects, lost)...)
		strays = slices.DeleteFunc(strays, func(key string) bool { return !strayKeys[key] })
		for some := range slices.Chunk(strays, 1000) {
			if err := v.link.change(ctx, func(ctx context.Context) error { return v.objects.Delete(ctx, some...) }); err != nil {
				return err
			}
			for _, key := range some {
				err = errors.Join(err, v.copies.remove(key))
			}
		}
		failure := v.objects.AbortUploads(ctx, func(key string) bool { return isKey(key) && !isUploading(key) })
		if errors.Is(failure, fs.ErrPermission) { // a lifecycle rule may do it
			failure = nil
		}
		return errors.Join(err, failure)
	})
}

// Once this many objects are seen to be gone, the listing is believed about the rest.
const maxConfirmed = 100

// lacks asks for the object itself, since not every service's listings are consistent.
func (v *Volume) lacks(ctx context.Context, key string) bool {
	body, err := v.objects.Get(ctx, key)
	if err == nil {
		_ = body.Close() // it was not read
	}
	return errors.Is(err, fs.ErrNotExist)
}

var keySeed = maphash.MakeSeed()

// hashKey stands for a key among millions. If two collide, a stray is kept.
func hashKey(key string) uint64 { return maphash.String(keySeed, key) }

// compare returns the keys that no file pointed to, and the hashes of those that were not in the bucket. Either may be
// the work of a part that changed meanwhile. On the way it mends the copies.
func (v *Volume) compare(ctx context.Context) (strays []string, missing map[uint64]bool, err error) {
	missing = map[uint64]bool{} // false of an empty file, which needs no object
	var unsorted error
	err = eachPointed(ctx, v.pointers, func(path string, o object) {
		if missing[hashKey(o.key)] = o.size > 0; unsorted == nil {
			unsorted = v.copies.sort(ctx, v.objects, filepath.Base(path), o)
		}
	})
	kept, unlisted := v.copies.kept.keys()
	uploads, unread := v.copies.uploads.keys()
	if err := errors.Join(err, unlisted, unread); err != nil {
		return nil, nil, err
	}
	note := func(key string) {
		if _, pointed := missing[hashKey(key)]; !pointed && isKey(key) {
			strays = append(strays, key)
		}
	}
	for _, key := range append(kept, uploads...) {
		note(key)
	}
	for listed, err := range v.objects.List(ctx, "") {
		if err != nil {
			return nil, nil, err
		}
		note(listed.Key)
		if missing[hashKey(listed.Key)] {
			missing[hashKey(listed.Key)] = false
		}
	}
	maps.DeleteFunc(missing, func(_ uint64, absent bool) bool { return !absent })
	slices.Sort(strays)
	return slices.Compact(strays), missing, unsorted
}

package control

import (
	"context"
	"time"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
	"github.com/plimsoll/plimsoll/internal/event"
)

// SourceBundle is one upload of source maps. Its project, checksum, release and dist identify it.
type SourceBundle struct {
	ID                      int64 // set by the store
	Project                 event.ProjectID
	Checksum, Release, Dist string
	Author                  string
	Scripts, Bytes          int64     // set by the store
	Uploaded                time.Time // set by the store
}

// SourceScript is a built file that has a map.
type SourceScript struct {
	URL, DebugID string
	Code, Map    string // digests of files; Code is empty if only the map was sent
}

// SourceContents is what a bundle holds.
type SourceContents struct {
	Scripts []SourceScript
	Files   map[string][]byte // by digest
}

// SourceUse is the room that a project's source maps take, or may take.
type SourceUse struct{ Bundles, Scripts, Bytes int64 }

// RenewSourceBundle makes a bundle the newest of its project, and reports whether it is there.
func (s *Store) RenewSourceBundle(ctx context.Context, bundle SourceBundle) (bool, error) {
	return writeValueAbout(ctx, s, AboutSourceMaps, func(q *rows.Queries) (bool, error) {
		turn, err := nextID(ctx, q, "source_bundles")
		if err != nil {
			return false, err
		}
		return renewBundle(ctx, q, bundle, turn)
	})
}

func renewBundle(ctx context.Context, q *rows.Queries, b SourceBundle, turn int64) (bool, error) {
	renewed, err := q.RenewSourceBundle(ctx, rows.RenewSourceBundleParams{
		ProjectID: int64(b.Project), Checksum: b.Checksum, ReleaseName: b.Release, Dist: b.Dist, Turn: turn, UploadedAt: now().Unix(),
	})
	return renewed > 0, err
}

// AddSourceBundle stores a bundle, and drops the project's oldest until it is within its limit. It returns their number.
func (s *Store) AddSourceBundle(ctx context.Context, bundle SourceBundle, contents SourceContents, limit SourceUse) (dropped int, err error) {
	return writeValueAbout(ctx, s, AboutSourceMaps, func(q *rows.Queries) (int, error) {
		if bundle.ID, err = nextID(ctx, q, "source_bundles"); err != nil {
			return 0, err
		}
		if renewed, err := renewBundle(ctx, q, bundle, bundle.ID); renewed || err != nil {
			return 0, err
		}
		if err := insertBundle(ctx, q, bundle, contents); err != nil {
			return 0, err
		}
		return makeRoom(ctx, q, bundle, limit)
	})
}

func insertBundle(ctx context.Context, q *rows.Queries, b SourceBundle, contents SourceContents) error {
	project, size := int64(b.Project), int64(0)
	for digest, data := range contents.Files {
		size += int64(len(data))
		if err := q.AddSourceFile(ctx, rows.AddSourceFileParams{ProjectID: project, Digest: digest, Size: int64(len(data)), Data: data}); err != nil {
			return err
		}
	}
	err := q.AddSourceBundle(ctx, rows.AddSourceBundleParams{
		ID: b.ID, ProjectID: project, Checksum: b.Checksum, ReleaseName: b.Release, Dist: b.Dist,
		Scripts: int64(len(contents.Scripts)), Size: size, Author: b.Author, Turn: b.ID, UploadedAt: now().Unix(),
	})
	if err != nil {
		return err
	}
	for _, script := range contents.Scripts {
		err := q.AddSourceScript(ctx, rows.AddSourceScriptParams{
			BundleID: b.ID, ProjectID: project, Url: script.URL, DebugID: script.DebugID, Code: script.Code, Map: script.Map,
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func makeRoom(ctx context.Context, q *rows.Queries, added SourceBundle, limit SourceUse) (dropped int, err error) {
	for ; ; dropped++ {
		use, err := sourceUse(ctx, q, added.Project)
		if err != nil || use.Bundles <= limit.Bundles && use.Scripts <= limit.Scripts && use.Bytes <= limit.Bytes {
			return dropped, err
		}
		oldest, err := q.OldestSourceBundle(ctx, int64(added.Project))
		if err != nil {
			return 0, err
		}
		if oldest == added.ID {
			return 0, invalid("this upload alone is more than a project may keep: %d MiB compressed, or %d maps", limit.Bytes>>20, limit.Scripts)
		}
		if _, err := deleteBundle(ctx, q, added.Project, oldest); err != nil {
			return 0, err
		}
	}
}

func sourceUse(ctx context.Context, q *rows.Queries, project event.ProjectID) (SourceUse, error) {
	use, err := q.SourceBundleUse(ctx, int64(project))
	if err != nil {
		return SourceUse{}, err
	}
	size, err := q.SourceFileUse(ctx, int64(project))
	return SourceUse{use.Bundles, use.Scripts, size}, err
}

// DeleteSourceBundle removes a bundle, with the files that no other needs, and returns it.
func (s *Store) DeleteSourceBundle(ctx context.Context, project event.ProjectID, id int64) (SourceBundle, error) {
	return writeValueAbout(ctx, s, AboutSourceMaps, func(q *rows.Queries) (SourceBundle, error) { return deleteBundle(ctx, q, project, id) })
}

func deleteBundle(ctx context.Context, q *rows.Queries, project event.ProjectID, id int64) (SourceBundle, error) {
	scripts, err := q.SourceScripts(ctx, rows.SourceScriptsParams{ProjectID: int64(project), BundleID: id})
	if err != nil {
		return SourceBundle{}, err
	}
	row, err := found(q.DeleteSourceBundle(ctx, rows.DeleteSourceBundleParams{ProjectID: int64(project), ID: id}))
	if err != nil {
		return SourceBundle{}, err
	}
	for _, script := range scripts {
		for _, digest := range []string{script.Code, script.Map} {
			if err := q.DeleteUnusedSourceFile(ctx, rows.DeleteUnusedSourceFileParams{ProjectID: int64(project), Digest: digest}); err != nil {
				return SourceBundle{}, err
			}
		}
	}
	return bundleFromRow(row)
}

// SourceBundles lists a project's bundles, newest first, and says how much room they take together.
func (s *Store) SourceBundles(ctx context.Context, project event.ProjectID) ([]SourceBundle, SourceUse, error) {
	use, err := sourceUse(ctx, s.read, project)
	if err != nil {
		return nil, use, err
	}
	stored, err := s.read.SourceBundles(ctx, int64(project))
	if err != nil {
		return nil, use, err
	}
	bundles, err := convertAll(stored, bundleFromRow)
	return bundles, use, err
}

// SourceScripts lists those of a bundle, by URL.
func (s *Store) SourceScripts(ctx context.Context, project event.ProjectID, bundle int64) ([]SourceScript, error) {
	stored, err := s.read.SourceScripts(ctx, rows.SourceScriptsParams{ProjectID: int64(project), BundleID: bundle})
	if err != nil {
		return nil, err
	}
	return convertAll(stored, scriptFromRow)
}

// SourceScriptByDebugID returns the newest script with this id.
func (s *Store) SourceScriptByDebugID(ctx context.Context, project event.ProjectID, id string) (SourceScript, error) {
	row, err := found(s.read.SourceScriptByDebugID(ctx, rows.SourceScriptByDebugIDParams{ProjectID: int64(project), DebugID: id}))
	if err != nil {
		return SourceScript{}, err
	}
	return scriptFromRow(rows.SourceScriptsRow(row))
}

// SourceScriptByURL returns the newest script of a release at this URL: of the dist, or else of none.
func (s *Store) SourceScriptByURL(ctx context.Context, project event.ProjectID, release, dist, url string) (SourceScript, error) {
	row, err := found(s.read.SourceScriptByURL(ctx, rows.SourceScriptByURLParams{ProjectID: int64(project), ReleaseName: release, Dist: dist, Url: url}))
	if err != nil {
		return SourceScript{}, err
	}
	return scriptFromRow(rows.SourceScriptsRow(row))
}

// SourceDists lists the dists of a release's bundles, the empty one too.
func (s *Store) SourceDists(ctx context.Context, project event.ProjectID, release string) ([]string, error) {
	return s.read.SourceDists(ctx, rows.SourceDistsParams{ProjectID: int64(project), ReleaseName: release})
}

// SourceFile reads a file as it was stored.
func (s *Store) SourceFile(ctx context.Context, project event.ProjectID, digest string) ([]byte, error) {
	return found(s.read.SourceFile(ctx, rows.SourceFileParams{ProjectID: int64(project), Digest: digest}))
}

func scriptFromRow(row rows.SourceScriptsRow) (SourceScript, error) {
	return SourceScript{row.Url, row.DebugID, row.Code, row.Map}, nil
}

func bundleFromRow(row rows.SourceBundle) (SourceBundle, error) {
	return SourceBundle{
		ID: row.ID, Project: event.ProjectID(row.ProjectID), Checksum: row.Checksum, Release: row.ReleaseName, Dist: row.Dist,
		Author: row.Author, Scripts: row.Scripts, Bytes: row.Size, Uploaded: fromUnix(row.UploadedAt),
	}, nil
}

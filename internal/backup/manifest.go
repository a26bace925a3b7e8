package backup

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
	"time"
)

// A backup of shards is in a later format, or an earlier build would restore only one of them.
const loneFormat, formatVersion = 1, 2

// The folders of a destination. docs/backup.md describes them.
const (
	manifestsDir = "manifests/"
	backupsDir   = "backups/"
	partsDir     = "parts/"
	copiesDir    = "clickhouse/"
	runningDir   = "running/"
)

const maxManifestBytes = 1 << 20

// How a backup holds the events.
const (
	AsParts       = "parts"      // of the embedded ClickHouse
	AsServerCopy  = "clickhouse" // written by a ClickHouse server
	WithoutEvents = "none"
)

// Summary describes a backup.
type Summary struct {
	ID       string    `json:"id"`
	Time     time.Time `json:"time" doc:"It has all that was acknowledged before this."`
	Finished time.Time `json:"finished"`
	Job      int64     `json:"job"`
	Version  string    `json:"version" doc:"Of the Plimsoll that made it."`
	Events   string    `json:"events" enum:"parts,clickhouse,none" doc:"How it holds them: as parts of the embedded ClickHouse, as a ClickHouse server's own backup, or not at all."`
	Bytes    int64     `json:"bytes" doc:"Of all the files that it needs, which it may share with other backups."`
	NewBytes int64     `json:"new_bytes" doc:"Of those that it wrote."`
	Damage   string    `json:"damage,omitempty" doc:"Why its manifest cannot be read. Only the id is known then."`
}

// manifest is written last, so a backup that has none does not exist.
type manifest struct {
	Summary
	// Installation is the same in all backups of a server, and of those restored from it.
	Installation string `json:"installation"`
	HasSecretKey bool   `json:"has_secret_key"`
	Folder       file   `json:"folder"`

	Schema int  `json:"schema,omitempty"` // the last of ClickHouse's migrations
	Parts  file `json:"parts,omitzero"`

	Database string       `json:"database,omitempty"`
	Copies   []serverCopy `json:"copies,omitempty"` // each builds on the one before of its shard
	// HasPlaces says that regions or pins decided which shard has a row.
	HasPlaces bool `json:"has_places,omitempty"`
}

func (m manifest) isOfShards() bool { return len(m.Copies) > 0 && m.Copies[0].ShardID != 0 }

// envelope is a manifest's file.
type envelope struct {
	Format int             `json:"format"`
	SHA256 string          `json:"sha256"`
	Backup json.RawMessage `json:"backup"`
}

func manifestName(id string) string { return manifestsDir + id + ".json" }

func checksum(text []byte) string { return fmt.Sprintf("%x", sha256.Sum256(text)) }

func (m manifest) write(ctx context.Context, to shelf) error {
	body, err := json.Marshal(m)
	if err != nil {
		return err
	}
	format := loneFormat
	if m.isOfShards() {
		format = formatVersion
	}
	text := fmt.Sprintf(`{"format":%d,"sha256":%q,"backup":%s}`+"\n", format, checksum(body), body)
	return to.put(ctx, manifestName(m.ID), strings.NewReader(text))
}

// readManifests returns those of a destination, newest first, with the damaged ones among them.
func readManifests(ctx context.Context, from shelf) (all []manifest, err error) {
	files, err := from.list(ctx, manifestsDir)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(files))) {
		id, found := strings.CutSuffix(path.Base(name), ".json")
		if !found || !idPattern.MatchString(id) {
			continue
		}
		m, err := readManifest(ctx, from, id)
		if err != nil {
			return nil, fmt.Errorf("read %s: %w", name, err)
		}
		all = append(all, m)
	}
	slices.SortStableFunc(all, func(a, b manifest) int { return b.moment().Compare(a.moment()) })
	return all, nil
}

// moment is that of the data, or if that is unknown of the order. A job that is retried days later keeps its id.
func (m manifest) moment() time.Time {
	if !m.Time.IsZero() {
		return m.Time
	}
	ordered, _ := time.Parse(idTime, m.ID[:len(idTime)]) // an id that is no time counts as the oldest
	return ordered
}

func readManifest(ctx context.Context, from shelf, id string) (m manifest, err error) {
	stored, err := from.get(ctx, manifestName(id))
	if err != nil {
		return m, err
	}
	text, err := io.ReadAll(io.LimitReader(stored, maxManifestBytes))
	if err := errors.Join(err, stored.Close()); err != nil {
		return m, err
	}
	var e envelope
	err = json.Unmarshal(text, &e)
	if err == nil && e.Format > formatVersion {
		return m, fmt.Errorf("it is in format %d and this build reads up to %d: run a newer Plimsoll", e.Format, formatVersion)
	}
	if err != nil || e.Format < loneFormat || e.SHA256 != checksum(e.Backup) || json.Unmarshal(e.Backup, &m) != nil || m.ID != id {
		return manifest{Summary: Summary{ID: id, Damage: manifestName(id) + " does not match its checksum"}}, nil
	}
	return m, nil
}

func summaries(manifests []manifest) []Summary {
	all := make([]Summary, len(manifests))
	for i, m := range manifests {
		all[i] = m.Summary
	}
	return all
}

// part is one of ClickHouse's. Its file is named after its content, so backups share it.
type part struct {
	Table     string `json:"table"`
	Partition string `json:"partition"`
	Name      string `json:"name"`
	Rows      int64  `json:"rows"`
	Bytes     int64  `json:"bytes"`          // on ClickHouse's disk
	Cold      bool   `json:"cold,omitempty"` // it was on the S3 tier
	File      file   `json:"file"`
}

func writeParts(ctx context.Context, to shelf, id string, parts []part) (file, error) {
	return writeSealed(ctx, to, backupsDir+id+"/parts.json.zst", func(w io.Writer) error { return json.NewEncoder(w).Encode(parts) })
}

func (m manifest) readParts(ctx context.Context, from shelf) (parts []part, err error) {
	if m.Events == AsParts {
		err = readSealed(ctx, from, m.Parts, func(r io.Reader) error { return json.NewDecoder(r).Decode(&parts) })
	}
	return parts, err
}

// files returns the sealed files that the backup needs, each once.
func (m manifest) files(parts []part) []file {
	files := []file{m.Folder}
	if m.Events == AsParts {
		files = append(files, m.Parts)
	}
	seen := map[string]bool{}
	for _, p := range parts {
		if !seen[p.File.Name] {
			files, seen[p.File.Name] = append(files, p.File), true
		}
	}
	return files
}

// checkPresent reads nothing but the names and sizes of files.
func (m manifest) checkPresent(parts []part, present listing) error {
	for _, f := range m.files(parts) {
		if found, exists := present[f.Name]; !exists {
			return fmt.Errorf("%w: %s is missing", ErrDamaged, f.Name)
		} else if found.bytes != f.Bytes {
			return fmt.Errorf("%w: %s has %d bytes and should have %d", ErrDamaged, f.Name, found.bytes, f.Bytes)
		}
	}
	for _, c := range m.Copies {
		if found := present.measure(c); found != c {
			return fmt.Errorf("%w: %s has %d files of %d bytes and should have %d of %d", ErrDamaged, c.Dir, found.Files, found.Bytes, c.Files, c.Bytes)
		}
	}
	return nil
}

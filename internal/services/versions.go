package services

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
)

const (
	maxVersionChanges = 1000
	// A version that comes back after a whole hour of others alone has been rolled back to.
	versionStep = time.Hour
	// versionMemory is how far before a range the version that ran at its start is looked for.
	versionMemory = 24 * time.Hour
)

// VersionChange is where a service began to run a version.
type VersionChange struct {
	Time        time.Time `json:"time" doc:"The minute of the version's first span."`
	Service     string    `json:"service"`
	Environment string    `json:"environment"`
	Version     string    `json:"version"`
	Previous    string    `json:"previous"`
}

func (s Services) versions(ctx context.Context, selection explore.Selection, _ explore.Ranged) (explore.List[VersionChange], error) {
	scope := selection.Scope
	p := period{scope: scope.Earlier(versionMemory).Widened(versionStep, true), step: versionStep}
	var finder changeFinder
	err := s.read(ctx, p.scope, "versions", func(b *query.Builder) string {
		keys := []string{schema.Service.Name, schema.Environment.Name, schema.Version.Name}
		return fmt.Sprintf(`SELECT service, environment, version, %s AS bucket, toInt64(min(first_minute)) AS first FROM (%s) WHERE version != ''
GROUP BY service, environment, version, bucket ORDER BY service, environment, first, version`,
			p.bucketSQL(b), p.rowsSQL(b, selection.Search, keys, schema.FirstMinute))
	}, func(row clickhouse.Row) error {
		change := VersionChange{Time: time.Unix(row.Int(4), 0).UTC(), Service: string(row.Text(0)), Environment: string(row.Text(1)), Version: string(row.Text(2))}
		if finder.isChange(&change, row.Int(3)) && change.Time.Add(time.Minute).After(scope.From()) && change.Time.Before(scope.To()) {
			finder.changes = append(finder.changes, change)
		}
		return nil
	})
	changes := append([]VersionChange{}, finder.changes...)
	slices.SortStableFunc(changes, func(a, b VersionChange) int { return a.Time.Compare(b.Time) })
	return explore.List[VersionChange]{Rows: changes[max(0, len(changes)-maxVersionChanges):], Truncated: len(changes) > maxVersionChanges}, err
}

// changeFinder follows one service after another through time.
type changeFinder struct {
	service, environment string
	bucket               int64
	// The versions of the current bucket, and of the last one before it that had any.
	current, before map[string]bool
	newest          string // the last version to begin
	since           time.Time

	changes []VersionChange
}

// isChange is given each version's first minute in each bucket. Versions that run side by side, as in a
// rolling release, are one change and not many.
func (f *changeFinder) isChange(seen *VersionChange, bucket int64) bool {
	if f.current == nil || seen.Service != f.service || seen.Environment != f.environment {
		*f = changeFinder{service: seen.Service, environment: seen.Environment, newest: seen.Version, since: seen.Time, changes: f.changes}
	}
	if f.current == nil || bucket != f.bucket {
		f.bucket, f.before, f.current = bucket, f.current, map[string]bool{}
	}
	f.current[seen.Version] = true
	if f.before[seen.Version] || seen.Version == f.newest {
		return false
	}
	seen.Previous, f.newest = f.newest, seen.Version
	return seen.Time.After(f.since) // those that were there from the start began unseen
}

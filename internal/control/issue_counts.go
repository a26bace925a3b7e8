package control

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/control/internal/rows"
	"github.com/plimsoll/plimsoll/internal/event"
)

// A batch of ordinary events has fewer. One of tiny events may have 300,000, and takes the write lock in turns.
const fingerprintsPerTransaction = 2000

// BatchCounts sums up the events of one batch by fingerprint.
type BatchCounts struct {
	Batch uint64
	sums  map[issueKey]*issueSum
}

type issueKey struct {
	project     event.ProjectID
	fingerprint string
}

func (k issueKey) compare(other issueKey) int {
	return cmp.Or(cmp.Compare(k.project, other.project), strings.Compare(k.fingerprint, other.fingerprint))
}

type issueSum struct {
	Heading
	Occurrences
	releases map[string]period
}

// period is the times of the first and the last of some events.
type period struct{ first, last int64 }

// Add counts an event. It asks for the heading only of one that is the first of its fingerprint so far.
func (c *BatchCounts) Add(project event.ProjectID, fingerprint [16]byte, e Occurrence, heading func() Heading) {
	if c.sums == nil {
		c.sums = map[issueKey]*issueSum{}
	}
	key := issueKey{project, hex.EncodeToString(fingerprint[:])}
	sum := c.sums[key]
	if sum == nil {
		sum = &issueSum{releases: map[string]period{}}
		c.sums[key] = sum
	}
	if sum.Count == 0 || e.Time < sum.FirstSeen {
		h := heading()
		sum.Heading = Heading{storable(h.Service), storable(h.Title), storable(h.Culprit), storable(h.Type), storable(h.Value)}
	}
	e.Level, e.Release = storable(e.Level), storable(e.Release)
	if sum.addOne(e); e.Release != "" {
		seen := cmp.Or(sum.releases[e.Release], period{e.Time, e.Time})
		sum.releases[e.Release] = period{min(seen.first, e.Time), max(seen.last, e.Time)}
	}
}

// watermark is how far the batches of one epoch have been counted.
type watermark struct {
	sequence int64
	issueKey
}

func splitBatch(batch uint64) (epoch, sequence int64) {
	return int64(batch >> 32), int64(uint32(batch))
}

func readWatermark(ctx context.Context, q *rows.Queries, epoch int64) (watermark, error) {
	row, err := found(q.IssueWatermark(ctx, epoch))
	if errors.Is(err, ErrNotFound) {
		return watermark{sequence: -1}, nil
	}
	return watermark{row.Sequence, issueKey{event.ProjectID(row.ProjectID), row.Fingerprint}}, err
}

// CountingBegan reports whether any of a batch has been counted. Rows that it gains after that may never be.
func (s *Store) CountingBegan(ctx context.Context, batch uint64) (bool, error) {
	epoch, sequence := splitBatch(batch)
	mark, err := readWatermark(ctx, s.read, epoch)
	return mark.sequence >= sequence, err
}

// CountIssues adds a batch to its issues, making and reopening them as needed. The batch's watermark moves in
// the same transaction, so a second call adds only what the first did not.
func (s *Store) CountIssues(ctx context.Context, counts *BatchCounts) error {
	epoch, sequence := splitBatch(counts.Batch)
	for keys := range slices.Chunk(slices.SortedFunc(maps.Keys(counts.sums), issueKey.compare), fingerprintsPerTransaction) {
		err := s.write(ctx, func(q *rows.Queries) error {
			if err := ctx.Err(); err != nil {
				return err
			}
			ctx := context.WithoutCancel(ctx) // or the driver starts a goroutine for each statement
			mark, err := readWatermark(ctx, q, epoch)
			counted := func(key issueKey) bool {
				return cmp.Or(cmp.Compare(sequence, mark.sequence), key.compare(mark.issueKey)) <= 0
			}
			if keys = slices.DeleteFunc(keys, counted); err != nil || len(keys) == 0 {
				return err
			}
			if err := counts.write(ctx, q, keys); err != nil {
				return err
			}
			last := keys[len(keys)-1]
			return q.SetIssueWatermark(ctx, rows.SetIssueWatermarkParams{Epoch: epoch, Sequence: sequence, ProjectID: int64(last.project), Fingerprint: last.fingerprint})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *BatchCounts) write(ctx context.Context, q *rows.Queries, keys []issueKey) error {
	if err := c.noteReleases(ctx, q, keys); err != nil {
		return err
	}
	var unknown []issueKey
	for _, key := range keys {
		issue, err := issueOf(ctx, q, key.project, key.fingerprint)
		if errors.Is(err, ErrNotFound) {
			unknown = append(unknown, key)
			continue
		}
		if err == nil {
			err = c.sums[key].addTo(ctx, q, &issue)
		}
		if err != nil {
			return err
		}
	}
	return c.addIssues(ctx, q, unknown)
}

// noteReleases never moves a known release, or one sender whose clock is behind would put it before a resolve for good.
func (c *BatchCounts) noteReleases(ctx context.Context, q *rows.Queries, keys []issueKey) error {
	// A sender's clock that is ahead must not make a release seem to come after a later resolve.
	firstSeen, present := map[rows.NoteReleaseParams]int64{}, time.Now().UnixNano()
	for _, key := range keys {
		for name, seen := range c.sums[key].releases {
			release := rows.NoteReleaseParams{ProjectID: int64(key.project), Service: c.sums[key].Service, Name: name}
			firstSeen[release] = min(cmp.Or(firstSeen[release], present), seen.first)
		}
	}
	for release, first := range firstSeen {
		release.FirstSeen, release.LastDay = first, time.Unix(0, present).Truncate(day).Unix()
		if err := q.NoteRelease(ctx, release); err != nil {
			return err
		}
	}
	return nil
}

func (c *BatchCounts) addIssues(ctx context.Context, q *rows.Queries, keys []issueKey) error {
	if len(keys) == 0 {
		return nil
	}
	slices.SortStableFunc(keys, func(a, b issueKey) int { return cmp.Compare(c.sums[a].FirstSeen, c.sums[b].FirstSeen) })
	last, err := q.ReserveIDs(ctx, rows.ReserveIDsParams{Name: "issues", Count: int64(len(keys))})
	for i := 0; err == nil && i < len(keys); i++ {
		key, sum := keys[i], c.sums[keys[i]]
		environments, users := sum.encode()
		err = q.AddIssue(ctx, rows.AddIssueParams{
			ID: last - int64(len(keys)-1-i), ProjectID: int64(key.project), Fingerprint: key.fingerprint, Service: sum.Service,
			Words: sum.words(), Title: sum.Title, Culprit: sum.Culprit, Type: sum.Type, Value: sum.Value,
			Events: sum.Count, Users: sum.Users(), FirstSeen: sum.FirstSeen, LastSeen: sum.LastSeen, FirstRelease: sum.FirstRelease, LastRelease: sum.LastRelease,
			Level: sum.Level, Unhandled: sum.Unhandled, Environments: environments, UserHashes: users,
		})
	}
	return err
}

func (sum *issueSum) addTo(ctx context.Context, q *rows.Queries, issue *Issue) error {
	release, reopens, err := sum.reopens(ctx, q, issue)
	if err != nil {
		return err
	}
	if reopens {
		issue.setStatus(Unresolved, "")
		issue.Regressed = true
		if _, err := addActivity(ctx, q, issue.ID, regressed, "", release); err != nil {
			return err
		}
	}
	firstSeen, unhandled := issue.FirstSeen, issue.Unhandled
	if issue.add(&sum.Occurrences); reopens || issue.FirstSeen != firstSeen || issue.Unhandled != unhandled {
		return saveIssue(ctx, q, issue)
	}
	return advanceIssue(ctx, q, issue)
}

// advanceIssue saves only what later events change. SQLite rewrites the indexes of every column that is set, changed or not.
func advanceIssue(ctx context.Context, q *rows.Queries, i *Issue) error {
	environments, users := i.encode()
	return q.AdvanceIssue(ctx, rows.AdvanceIssueParams{
		ID: int64(i.ID), Events: i.Count, Users: i.Users(), LastSeen: i.LastSeen, FirstRelease: i.FirstRelease, LastRelease: i.LastRelease,
		Level: i.Level, Environments: environments, UserHashes: users,
	})
}

// reopens reports whether the events show that an issue is back, and in which release.
func (sum *issueSum) reopens(ctx context.Context, q *rows.Queries, issue *Issue) (release string, _ bool, err error) {
	if issue.Status != Resolved || sum.LastSeen <= issue.resolvedAt {
		return "", false, nil
	}
	if issue.ResolvedIn == "" {
		return sum.LastRelease, true, nil
	}
	for _, name := range slices.Sorted(maps.Keys(sum.releases)) {
		if sum.releases[name].last <= issue.resolvedAt {
			continue
		}
		if later, err := shouldHaveFix(ctx, q, issue, name); later || err != nil {
			return name, later, err
		}
	}
	return "", false, nil
}

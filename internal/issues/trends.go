package issues

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/attributes"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/query"
)

const (
	defaultTrendRange = 24 * time.Hour
	usualBuckets      = 30
	maxBuckets        = 1000
)

// IssueTrends is how many events some issues had in each bucket of time.
type IssueTrends struct {
	Rows        []IssueTrend `json:"rows" nullable:"false" doc:"In the order of ids, without those that lead nowhere."`
	From        time.Time    `json:"from" doc:"Where the first bucket starts."`
	StepSeconds int64        `json:"step_seconds"`
}

// IssueTrend is the counts of one issue.
type IssueTrend struct {
	ID     int64   `json:"id"`
	Counts []int64 `json:"counts" nullable:"false"`
}

type trendsInput struct {
	explore.Ranged
	IDs         []int64 `query:"ids" required:"true" maxItems:"200" doc:"Separated by commas. Without from, the trends are of one day."`
	Step        string  `query:"step" doc:"The width of a bucket, such as 1h. By default, one that gives up to about 30."`
	Environment string  `query:"environment" maxLength:"1024"`
}

// buckets cuts a range of time at the multiples of a step. All are in seconds.
type buckets struct{ start, step, count int64 }

func (in trendsInput) buckets(from, to time.Time) (b buckets, err error) {
	step := usualStep(to.Sub(from))
	if in.Step != "" {
		if step, err = explore.ParseStep(in.Step); err != nil {
			return b, err
		}
	}
	if step%time.Second != 0 || to.Sub(from)/step >= maxBuckets {
		return b, explore.InvalidError(fmt.Sprintf("step must be whole seconds, and cut the range into fewer than %d buckets", maxBuckets))
	}
	b.step = int64(step / time.Second)
	b.start = from.Unix() / b.step * b.step
	b.count = max(0, to.Add(-1).Unix()-b.start)/b.step + 1
	return b, nil
}

func usualStep(length time.Duration) time.Duration {
	for _, minutes := range []time.Duration{1, 2, 5, 15, 30, 60, 3 * 60, 6 * 60, 12 * 60} {
		if length.Truncate(time.Minute) <= usualBuckets*minutes*time.Minute {
			return minutes * time.Minute
		}
	}
	const day = 24 * time.Hour
	return max(1, (length/day+usualBuckets-1)/usualBuckets) * day
}

func (s Store) trends(ctx context.Context, selection explore.Selection, in trendsInput) (IssueTrends, error) {
	end := selection.Scope.Before(time.Now()).To()
	if in.From == "" {
		selection.Scope = selection.Scope.Since(end.Add(-defaultTrendRange))
	}
	b, err := in.buckets(selection.Scope.From(), end)
	if err != nil {
		return IssueTrends{}, err
	}
	trends := IssueTrends{Rows: []IssueTrend{}, From: time.Unix(b.start, 0).UTC(), StepSeconds: b.step}
	rowsOf := map[string][]int{} // by fingerprint
	for _, id := range in.IDs {
		found, err := s.find(ctx, control.IssueID(id))
		if errors.Is(err, control.ErrNotFound) {
			continue
		} else if err != nil {
			return trends, err
		}
		for _, fingerprint := range found.fingerprints {
			rowsOf[fingerprint] = append(rowsOf[fingerprint], len(trends.Rows))
		}
		trends.Rows = append(trends.Rows, IssueTrend{id, make([]int64, b.count)})
	}
	selection.Search = query.And{selection.Search, inEnvironment(in.Environment)}
	points, err := s.points(ctx, selection, slices.Sorted(maps.Keys(rowsOf)), b)
	for _, p := range points {
		for _, row := range rowsOf[p.fingerprint] {
			trends.Rows[row].Counts[min(p.bucket, b.count-1)] += p.count // a sender's clock may be ahead
		}
	}
	return trends, err
}

type point struct {
	fingerprint   string
	bucket, count int64
}

func (s Store) points(ctx context.Context, selection explore.Selection, fingerprints []string, cut buckets) ([]point, error) {
	return explore.Read(ctx, s.Explorer, selection.Scope, func(b *query.Builder, _ *attributes.Places) clickhouse.Statement {
		listed := fmt.Sprintf("fingerprint IN (SELECT toFixedString(unhex(arrayJoin(%s)), 16))", b.Texts(fingerprints))
		return b.Statement("trends", fmt.Sprintf("SELECT fingerprint, intDiv(toInt64(toUnixTimestamp(time)) - %s, %s) AS bucket, count() %s GROUP BY fingerprint, bucket",
			b.Int(cut.start), b.Int(cut.step), b.From(selection.Search, listed)))
	}, func(row clickhouse.Row) (point, error) {
		return point{hex.EncodeToString(row.Text(0)), row.Int(1), row.Int(2)}, nil
	})
}

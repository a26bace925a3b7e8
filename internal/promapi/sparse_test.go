package promapi

import (
	"errors"
	"strconv"
	"testing"
	"time"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql"
	"github.com/prometheus/prometheus/storage"

	"github.com/plimsoll/plimsoll/internal/query"
)

func TestManyShortLivedSeriesMustBeAggregatedFirst(t *testing.T) {
	all := make([]storage.Series, 2*maxSeriesSteps/roomySteps+1)
	for i := range all {
		all[i] = promql.NewStorageSeries(promql.Series{Metric: labels.FromStrings("job", "shop", "user", strconv.Itoa(i))})
	}
	engine := failingEngine(nil)
	engine.config.Stored = func(query.Scope) storage.Queryable {
		return &storage.MockQueryable{MockQuerier: &storage.MockQuerier{
			SelectMockFunction: func(bool, *storage.SelectHints, ...*labels.Matcher) storage.SeriesSet { return &listSet{rest: all} },
		}}
	}
	from := time.Unix(1e9, 0)
	for expr, want := range map[string]error{
		"sum by (job) (rate(logins[5m])) * 2":  nil,
		"sum without (user) (logins @ 5)":      nil,
		"logins * 2":                           errTooManySeriesSteps,
		"sum(abs(rate(logins[5m])))":           errTooManySeriesSteps,
		"sum by (user) (rate(logins[5m]))":     errTooManySeriesSteps,
		"sum without (job) (rate(logins[5m]))": errTooManySeriesSteps,
	} {
		if _, err := engine.Range(t.Context(), query.Scope{}, expr, from, from.Add(roomySteps*time.Second), time.Second); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", expr, err, want)
		}
		if _, err := engine.Instant(t.Context(), query.Scope{}, expr, from); err != nil {
			t.Errorf("%s at one time: %v", expr, err)
		}
	}
}

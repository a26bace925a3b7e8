package quiz

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/plimsoll/plimsoll/bench/corpus"
)

// History is one customer's events, oldest first.
type History []corpus.Deed

// Seen is a reply of any of a customer's reads.
type Seen struct {
	Sums
	Rows []struct {
		Sums
		ID      string
		Time    time.Time
		Context map[string]any
	}
	Types []struct {
		Type   string
		Events int
	}
}

// Sums are the figures of a day's insights, or of one bucket of metrics.
type Sums struct {
	Events, Succeeded, Failed, Warnings int
	Average                             float64 `json:"avg_latency_ms"`
	P95                                 float64 `json:"p95_latency_ms"`
}

func (h History) between(from, to time.Time) History {
	at := func(t time.Time) int {
		return sort.Search(len(h), func(i int) bool { return h[i].Time >= t.UnixNano() })
	}
	return h[at(from):at(to)]
}

// CheckFeed takes the first page, of the notable events or of all.
func (h History) CheckFeed(seen Seen, all bool, now time.Time) error {
	const page = 50
	var got, want []string
	firstWholeMinute := now.Add(time.Minute - corpus.ActivityHours*time.Hour).Truncate(time.Minute)
	for _, d := range slices.Backward(h.between(firstWholeMinute, now)) {
		if len(want) == page {
			break
		}
		if all || d.Milestone || d.Outcome != "succeeded" {
			want = append(want, d.ID())
		}
	}
	for _, row := range seen.Rows {
		if got = append(got, row.ID); len(row.Context) != 1 || row.Context["rows"] == nil {
			return fmt.Errorf("event %s has the context %v", row.ID, row.Context)
		}
	}
	if !slices.Equal(got, want) {
		return fmt.Errorf("the events are %v, not %v", got, want)
	}
	return nil
}

// CheckInsights takes those of the 24 hours before some moment between asked and answered.
func (h History) CheckInsights(seen Seen, asked, answered time.Time) (err error) {
	const day = 24 * time.Hour
	longest := h.between(asked.Add(-day), answered)
	for left := range 1 + len(h.between(asked.Add(-day), answered.Add(-day))) {
		if err = errors.Join(longest[left:].checkSums(seen.Sums), longest[left:].checkTypes(seen)); err == nil {
			break
		}
	}
	return err
}

// CheckMetrics takes count hours of a zone's clock, or with daily its days, up to one that was current between asked and answered.
func (h History) CheckMetrics(seen Seen, zone *time.Location, daily bool, count int, asked, answered time.Time) error {
	if len(seen.Rows) != count {
		return fmt.Errorf("there are %d buckets, not %d", len(seen.Rows), count)
	}
	start := seen.Rows[0].Time.In(zone)
	if start.Minute() != 0 || daily && start.Hour() != 0 {
		return fmt.Errorf("the first bucket starts at %s", start)
	}
	for _, row := range seen.Rows {
		end := start.Add(time.Hour)
		if daily {
			end = start.AddDate(0, 0, 1)
		}
		if err := h.between(start, end).checkSums(row.Sums); err != nil || !row.Time.Equal(start) || start.After(answered) {
			return errors.Join(fmt.Errorf("the bucket of %s, given as %s, is wrong", start, row.Time), err)
		}
		start = end
	}
	if !start.After(asked) {
		return fmt.Errorf("the last bucket ends at %s", start)
	}
	return h.between(seen.Rows[0].Time, start).checkTypes(seen)
}

// checkSums allows a percentile the error of rounding to three digits.
func (h History) checkSums(got Sums) error {
	outcomes, latencies, sum := map[string]int{}, make([]int64, len(h)), 0.0
	for i := range h {
		outcomes[h[i].Outcome]++
		latencies[i], sum = h[i].Microseconds, sum+float64(h[i].Microseconds)
	}
	want := Sums{Events: len(h), Succeeded: outcomes["succeeded"], Failed: outcomes["failed"], Warnings: outcomes["warning"]}
	if slices.Sort(latencies); len(h) > 0 {
		rank, beyond := math.Modf(0.95 * float64(len(h)-1))
		below, above := float64(latencies[int(rank)]), float64(latencies[min(int(rank)+1, len(h)-1)])
		want.Average, want.P95 = sum/float64(len(h))/1000, (below+beyond*(above-below))/1000
	}
	if math.Abs(got.P95-want.P95) <= 0.005*want.P95 {
		got.P95 = want.P95
	}
	if got != want {
		return fmt.Errorf("the figures are %+v, not %+v", got, want)
	}
	return nil
}

func (h History) checkTypes(seen Seen) error {
	got, want := map[string]int{}, map[string]int{}
	for _, t := range seen.Types {
		got[t.Type] = t.Events
	}
	for i := range h {
		want[h[i].Type]++
	}
	if !maps.Equal(got, want) {
		return fmt.Errorf("the types are %v, not %v", got, want)
	}
	return nil
}

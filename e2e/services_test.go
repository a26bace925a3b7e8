package e2e

import (
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

// scatter sends spans of three services over the last three days, most of them recent.
func scatter(t *testing.T, now time.Time) (*harness.Project, []harness.Span) {
	p, random := suite.NewProject(t), rand.New(rand.NewPCG(2, 0))
	for i, service := range []string{"cart", "search", "shop"} {
		var spans []fields
		for range 400 * (i + 1) {
			age, duration := time.Duration(math.Pow(random.Float64(), 4)*float64(3*day)), time.Duration(1e7*math.Exp(2*random.NormFloat64()))
			spans = append(spans, serverSpan(random.Int(), 1, now.Add(-age), duration*time.Duration(min(1, random.IntN(50)))))
		}
		p.SendSpans(spansOf(service, spans...))
	}
	return p, waitSpans(t, p, 2400)
}

func between(spans []harness.Span, from, to time.Time) []harness.Span {
	return slices.DeleteFunc(slices.Clone(spans), func(span harness.Span) bool { return span.Time.Before(from) || !span.Time.Before(to) })
}

func TestFiguresOfAnyRangeAreThoseOfItsSpans(t *testing.T) {
	t.Parallel()
	now, random := time.Now(), rand.New(rand.NewPCG(3, 0))
	p, spans := scatter(t, now)
	for range 12 {
		ends := []time.Time{spans[random.IntN(len(spans))].Time, spans[random.IntN(len(spans))].Time}
		slices.SortFunc(ends, time.Time.Compare)
		rollupsAgree(t, p, between(spans, ends[0], ends[1]), "from="+stamp(ends[0]), "to="+stamp(ends[1]))
	}

	for step, want := range map[string]time.Duration{"20s": time.Minute, "7m": 7 * time.Minute, "90m": 2 * time.Hour, "1d": day} {
		from, to := now.Add(-min(40*want, 2*day)), now.Add(-time.Second)
		var reply struct {
			Rows []struct {
				harness.Figures
				Rate float64
			}
			Truncated bool
			Step      int `json:"step_seconds"`
		}
		p.Get("/services", "from="+stamp(from), "to="+stamp(to), "step="+step, "limit=2", "sort=-service").Into(&reply)
		equal(t, "the step for "+step, []any{reply.Step, reply.Truncated}, []any{int(want.Seconds()), true})
		equal(t, "the rows for "+step, len(reply.Rows), 2*int(to.UnixNano()/int64(want)-from.UnixNano()/int64(want)+1))
		for i, row := range reply.Rows {
			start := slices.MaxFunc([]time.Time{from, row.Time}, time.Time.Compare)
			end := slices.MinFunc([]time.Time{to, row.Time.Add(want)}, time.Time.Compare)
			service := []string{"shop", "search"}[i%2]
			count := len(slices.DeleteFunc(between(spans, start, end), func(span harness.Span) bool { return span.Service != service }))
			if row.Group["service"] != service || row.Count != count || math.Abs(row.Rate*end.Sub(start).Seconds()-float64(count)) > 1e-3 {
				t.Fatalf("with the step %s, row %d is %+v, want %d spans of %s", step, i, row, count, service)
			}
		}
	}

	for _, mistake := range []string{"q=user.id:7", "q=slow", "by=name", "sort=-name", "step=soon", "step=1m&from=now-13d&by=service&limit=0"} {
		if status := p.Get("/services", strings.Split(mistake, "&")...).Status; status != http.StatusBadRequest && status != http.StatusUnprocessableEntity {
			t.Errorf("%s gave %d", mistake, status)
		}
	}
}

func TestACellOfTheHeatMapIsASearch(t *testing.T) {
	t.Parallel()
	now := time.Now()
	p, spans := scatter(t, now)
	from := now.Add(-30 * time.Hour)
	var heat struct {
		Bounds []float64 `json:"bounds_ms"`
		Rows   []struct {
			Time   time.Time
			Counts []int
		}
	}
	p.Get("/services/latencies", "from="+stamp(from), "step=1h").Into(&heat)
	total, spans := 0, between(spans, from, now.Add(time.Second))
	for _, row := range heat.Rows {
		want := make([]int, len(heat.Bounds)-1)
		for _, span := range between(spans, row.Time, row.Time.Add(time.Hour)) {
			want[slices.IndexFunc(heat.Bounds, func(bound float64) bool { return bound > float64(span.Nanos)/1e6 })-1]++
			total++
		}
		equal(t, "the counts at "+stamp(row.Time), row.Counts, want)
	}
	equal(t, "the spans in all cells", total, len(spans))
	last, band := heat.Rows[len(heat.Rows)-2], len(heat.Bounds)/2
	found := p.Spans("from="+stamp(last.Time), "to="+stamp(last.Time.Add(time.Hour)), fmt.Sprintf("q=duration_ms:>=%v duration_ms:<%v", heat.Bounds[band], heat.Bounds[band+1]))
	equal(t, "the examples of a cell", len(found), last.Counts[band])
}

func TestWhereVersionsChange(t *testing.T) {
	t.Parallel()
	p, start, sent := suite.NewProject(t), time.Now().Add(-20*time.Hour).Truncate(time.Hour), 0
	run := func(service, version string, minutes ...int) {
		var spans []fields
		for _, minute := range minutes {
			sent++
			spans = append(spans, serverSpan(sent, 1, start.Add(time.Duration(minute)*time.Minute), time.Second))
		}
		resource := `"attributes":[{"key":"service.version","value":{"stringValue":"` + version + `"}},`
		p.SendSpans(strings.Replace(spansOf(service, spans...), `"attributes":[`, resource, 1))
	}
	run("cart", "1.0", 0, 50, 70, 85, 130, 605) // it lingers through a rolling release, and is rolled back to
	run("cart", "1.1", 75, 90, 140, 200, 590)
	run("shop", "a", 0, 100, 900) // these two run side by side from the start
	run("shop", "b", 0, 110, 900)
	waitSpans(t, p, sent)
	changes := func(parameters ...string) (lines []string) {
		var reply struct {
			Rows []struct {
				Time                       time.Time
				Service, Version, Previous string
			}
		}
		p.Get("/services/versions", parameters...).Into(&reply)
		for _, row := range reply.Rows {
			lines = append(lines, fmt.Sprint(row.Time.Sub(start).Minutes(), " ", row.Service, " ", row.Previous, ">", row.Version))
		}
		return lines
	}
	equal(t, "the changes", changes(), []string{"75 cart 1.0>1.1", "605 cart 1.1>1.0"})
	equal(t, "the changes in a range", changes("from="+stamp(start.Add(73*time.Minute)), "to="+stamp(start.Add(5*time.Hour))), []string{"75 cart 1.0>1.1"})
	equal(t, "the changes of another service", changes("q=service:shop"), nil)
}

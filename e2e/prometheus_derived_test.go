package e2e

import (
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

func closeTo(t *testing.T, what string, got, want, share float64) {
	t.Helper()
	if !(math.Abs(got-want) <= share*math.Abs(want)) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func TestDerivedSeriesAreThoseOfTheSpans(t *testing.T) {
	t.Parallel()
	now, random := time.Now(), rand.New(rand.NewPCG(4, 0))
	p, spans := scatter(t, now)
	ofShop := slices.DeleteFunc(slices.Clone(spans), func(span harness.Span) bool { return span.Service != "shop" })

	for range 6 {
		to := now.Add(-time.Duration(random.Int64N(int64(time.Hour)))).Truncate(time.Millisecond)
		length := time.Duration(20*60+random.IntN(2*24*3600)) * time.Second
		within, at, window := between(ofShop, to.Add(-length), to), "time="+stamp(to), fmt.Sprintf("[%.0fs]", length.Seconds())
		var durations []float64
		var total float64
		for _, span := range within {
			durations, total = append(durations, float64(span.Nanos)/1e9), total+float64(span.Nanos)/1e9
		}
		slices.Sort(durations)
		histogram := `sum(increase(plimsoll:span_duration_seconds{service=~"sh.*"}` + window + "))"
		equal(t, "the spans in "+window, p.PromQL("sum by (service) (increase(plimsoll:spans_total"+window+"))", at)[`{service="shop"}`], float64(len(within)))
		equal(t, "the histogram's count", p.PromQL("histogram_count("+histogram+")", at)["{}"], float64(len(within)))
		closeTo(t, "its sum", p.PromQL("histogram_sum("+histogram+")", at)["{}"], total, 1e-4)
		closeTo(t, "its p90", p.PromQL("histogram_quantile(0.9, "+histogram+")", at)["{}"], durations[int(math.Ceil(0.9*float64(len(durations))))-1], 0.03)
	}

	for _, chart := range []struct{ step, window time.Duration }{
		{time.Minute, time.Minute}, {7 * time.Minute, 5 * time.Minute}, {time.Hour, 3 * time.Hour}, {day, day},
	} {
		end := now.Truncate(chart.step).Truncate(time.Minute)
		for _, form := range []string{"sum(increase(%s))", "sum(0 + increase(%s))", "last_over_time(sum(increase(%s))[1m:1m])"} {
			var data harness.PromResult
			expr := fmt.Sprintf(form, fmt.Sprintf(`plimsoll:spans_total{service="shop"}[%.0fs]`, chart.window.Seconds()))
			steps := min(40, 3*day/chart.step)
			p.Prom("query_range", "query="+expr, "start="+stamp(end.Add(-steps*chart.step)), "end="+stamp(end), "step="+fmt.Sprint(chart.step.Seconds())).PromData(&data)
			equal(t, "the points of "+expr, len(only(t, data.Result).Values), int(steps)+1)
			for _, pair := range data.Result[0].Values {
				at, got := harness.PromPoint(t, pair)
				equal(t, fmt.Sprint(expr, " at ", at), got, float64(len(between(ofShop, time.UnixMilli(at).Add(-chart.window), time.UnixMilli(at)))))
			}
		}
	}

	at := now.Truncate(time.Millisecond)
	equal(t, "a difference of two selectors", p.PromQL(`sum(plimsoll:spans_total{service="shop"} - plimsoll:spans_total offset 2h)`, "time="+stamp(at)),
		map[string]float64{"{}": float64(len(between(ofShop, at.Add(-2*time.Hour), at)))})

	promRefusal(t, p.Prom("query", "query=last_over_time(plimsoll:span_duration_seconds[400d])"), http.StatusUnprocessableEntity, "execution", "more than 20000000 samples")

	// Once the spans have expired, their hours are left.
	p.Set("/retention", fields{"spans_days": 1})
	hour := now.Truncate(time.Hour).Add(-30 * time.Hour)
	closeTo(t, "half of an old hour, and the ten before it",
		p.PromQL(`sum(increase(plimsoll:spans_total[630m]))`, "time="+stamp(hour.Add(30*time.Minute)))["{}"],
		float64(len(between(spans, hour.Add(-10*time.Hour), hour)))+float64(len(between(spans, hour, hour.Add(time.Hour))))/2, 1e-12)
}

func TestSeriesDerivedFromEachSignal(t *testing.T) {
	t.Parallel()
	p, at := withProvider(t, suite.NewProject(t), answerChat), time.Now().Add(-2*time.Hour)
	usage := fields{"gen_ai.usage.input_tokens": 4000, "gen_ai.usage.output_tokens": 1000}
	parent, child := modelSpan(1, at, "gpt-4o", usage), modelSpan(1, at, "gpt-4o", usage)
	child["spanId"], child["parentSpanId"] = spanID(2), spanID(1)
	p.SendSpans(spansOf("assistant", parent))
	for i, level := range []string{"info", "error", "error"} {
		p.Send(harness.JSON(fields{"time": stamp(at.Add(time.Duration(i) * time.Minute)), "service": "cart", "environment": "live", "level": level, "message": "paid"}))
	}
	p.calls(1)
	// The child takes its parent's place.
	p.SendSpans(spansOf("assistant", child, modelSpan(9, at, "last", nil)))
	crash := fields{"events": []fields{{"timeUnixNano": unixNano(at), "name": "exception", "attributes": keyValues(fields{"exception.type": "Declined"})}}}
	p.SendSpans(spansOf("cart", serverSpan(3, 3, at, time.Second), serverSpan(4, 4, at, time.Second, failing(), crash)))
	p.calls(1, "q=model:last")
	p.WaitLoaded()

	for expr, want := range map[string]map[string]float64{
		`increase(plimsoll:logs_total[3h])`:                                                                             {`{environment="live",level="error",service="cart"}`: 2, `{environment="live",level="info",service="cart"}`: 1},
		`sum(increase(plimsoll:logs_total{level=~"error|fatal"}[3h]))`:                                                  {`{}`: 2},
		`sum(increase(plimsoll:logs_total{level!="error",region=""}[3h]))`:                                              {`{}`: 1},
		`sum without (level, environment) (rate(plimsoll:logs_total[3h]))`:                                              {`{service="cart"}`: 3.0 / (3 * 3600)},
		`increase(plimsoll:logs_total{level="ERROR"}[3h])`:                                                              {},
		`increase(plimsoll:logs_total{region="eu"}[3h])`:                                                                {},
		`sum(increase(plimsoll:logs_total[1h]))`:                                                                        {},
		`sum(increase(plimsoll:spans_total[1h]))`:                                                                       {},
		`increase(plimsoll:logs_total[1h] offset -2h)`:                                                                  {},
		`sum(increase(plimsoll:logs_total[100y]))`:                                                                      {`{}`: 3},
		`sum by (service) (increase(plimsoll:errors_total[3h]))`:                                                        {`{service="cart"}`: 1},
		`sum by (model) (increase(plimsoll:llm_calls_total[1d]))`:                                                       {`{model="gpt-4o"}`: 1, `{model="last"}`: 1},
		`sum(increase(plimsoll:llm_cost_usd_total[1d]))`:                                                                {`{}`: 0.02},
		`sum(increase(plimsoll:llm_input_tokens_total[1d]))`:                                                            {`{}`: 4000},
		`sum(increase(plimsoll:llm_output_tokens_total[1d]))`:                                                           {`{}`: 1000},
		`sum(increase(plimsoll:llm_cache_read_tokens_total[1d]) + increase(plimsoll:llm_cache_write_tokens_total[1d]))`: {`{}`: 0},
		`sum by (service) (rate(plimsoll:spans_failed_total[3h])) / sum by (service) (rate(plimsoll:spans_total[3h]))`:  {`{service="assistant"}`: 0, `{service="cart"}`: 0.5},
	} {
		equal(t, expr, p.PromQL(expr), want)
	}
	for _, step := range []time.Duration{time.Hour, 20 * time.Minute} {
		var data harness.PromResult
		p.Prom("query_range", fmt.Sprintf("query=sum(increase(plimsoll:llm_cost_usd_total[%.0fs]))", step.Seconds()),
			"start="+stamp(at.Truncate(step).Add(-step)), "end="+stamp(at.Truncate(step).Add(2*step)), "step="+fmt.Sprint(step.Seconds())).PromData(&data)
		var costs []any
		for _, pair := range only(t, data.Result).Values {
			costs = append(costs, pair[1])
		}
		equal(t, fmt.Sprint("the cost by ", step), costs, []any{"0", "0", "0.02", "0"})
	}
}

package e2e

import (
	"fmt"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

const (
	// A whole test's scrapes take three seconds.
	scrapeEveryMS = 100
	resetAtScrape = 15
	lastScrape    = 30
)

// shopExporter moves on at each scrape. Halfway, a counter is reset and a series goes stale.
func shopExporter(t *testing.T) (address string, scrapes *atomic.Int64) {
	registry, random, scrapes := prometheus.NewRegistry(), rand.New(rand.NewPCG(9, 0)), new(atomic.Int64)
	with := promauto.With(registry)
	requests := with.NewCounterVec(prometheus.CounterOpts{Name: "shop_requests_total", Help: "Requests."}, []string{"route", "code"})
	stock := with.NewGaugeVec(prometheus.GaugeOpts{Name: "shop_stock", Help: "What is left."}, []string{"item"})
	classic := with.NewHistogramVec(prometheus.HistogramOpts{Name: "shop_wait_seconds", Help: "Waits."}, []string{"route"})
	native := with.NewHistogram(prometheus.HistogramOpts{Name: "shop_margin", Help: "Margins.", NativeHistogramBucketFactor: 1.5})
	summary := with.NewSummary(prometheus.SummaryOpts{Name: "shop_basket", Help: "Baskets.", Objectives: map[float64]float64{0.5: 0.01}})
	for item, value := range map[string]float64{"nan": math.NaN(), "inf": math.Inf(1), "tiny": 1e-300, "huge": -1e300, "a \"b\"\n\\ é": 7, "gone": 1} {
		stock.WithLabelValues(item).Set(value)
	}
	// Prometheus 2 and 3 extrapolate a counter that is near zero differently, so each starts far from it.
	for _, route := range []string{"/cart", "/pay"} {
		requests.WithLabelValues(route, "200").Add(1e6)
		requests.WithLabelValues(route, "500").Add(1e6)
		for range 10_000 {
			classic.WithLabelValues(route).Observe(0)
		}
	}
	handler := promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if scrapes.Add(1) == resetAtScrape {
			stock.DeleteLabelValues("gone")
			requests.DeleteLabelValues("/pay", "200")
			requests.WithLabelValues("/pay", "200").Add(1e5)
		}
		for range 20 {
			route := []string{"/cart", "/pay"}[random.IntN(2)]
			requests.WithLabelValues(route, []string{"200", "200", "500"}[random.IntN(3)]).Inc()
			classic.WithLabelValues(route).Observe(random.ExpFloat64())
			native.Observe(math.Round(random.NormFloat64() * 4))
			summary.Observe(random.Float64())
		}
		stock.WithLabelValues("tea").Set(random.NormFloat64())
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String(), scrapes
}

// startPrometheus returns a function that asks a real Prometheus, which scrapes target and writes to p.
func startPrometheus(t *testing.T, p *harness.Project, target string) (ask func(path string, parameters []string, data any)) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	harness.Check(t, err)
	harness.Check(t, listener.Close())
	config := writeFile(t, "prometheus.yml", fmt.Sprintf(`
scrape_configs:
  - {job_name: shop, scrape_interval: %dms, static_configs: [{targets: [%q]}]}
remote_write:
  - url: %s/prometheus/api/v1/write
    authorization: {credentials: %s}
    send_native_histograms: true
    queue_config: {batch_send_deadline: 100ms}
    metadata_config: {send_interval: 1s}
`, scrapeEveryMS, target, p.URL(), p.Key))
	harness.RunInstalled(t, "prometheus", "--config.file", config, "--storage.tsdb.path", t.TempDir(),
		"--web.listen-address", listener.Addr().String(), "--enable-feature=native-histograms")
	return func(path string, parameters []string, data any) {
		values := url.Values{}
		for _, parameter := range parameters {
			name, value, _ := strings.Cut(parameter, "=")
			values.Set(name, value)
		}
		response, err := http.Get(fmt.Sprintf("http://%s/api/v1/%s?%s", listener.Addr(), path, values.Encode()))
		harness.Check(t, err)
		defer func() { _ = response.Body.Close() }()
		body, err := io.ReadAll(response.Body)
		if harness.Check(t, err); response.StatusCode != http.StatusOK {
			t.Fatalf("Prometheus answers %q with %s", parameters, body)
		}
		harness.Decode(t, string(body), &struct{ Data any }{data})
	}
}

func seconds(milliseconds int64) string { return fmt.Sprintf("%.3f", float64(milliseconds)/1000) }

func TestARealPrometheusWritesHereAndGivesTheSameAnswers(t *testing.T) {
	t.Parallel()
	p := suite.NewProject(t)
	target, scrapes := shopExporter(t)
	ask := startPrometheus(t, p, target)
	harness.Wait(t, "the scrapes", func() bool { return scrapes.Load() > lastScrape })

	// Prometheus 2 includes a sample at the very start of a range, and 3 does not. So no step is at a scrape's phase.
	var ups harness.PromResult
	ask("query", []string{"query=up[5m]"}, &ups)
	var times []int64
	for _, pair := range only(t, ups.Result).Values {
		at, _ := harness.PromPoint(t, pair)
		times = append(times, at)
	}
	end := times[len(times)-1]
	for slices.ContainsFunc(times, func(at int64) bool { return (end-at)%scrapeEveryMS == 0 }) {
		end--
	}
	harness.Wait(t, "a later scrape to be readable", func() bool {
		return p.PromQL("min(timestamp(up))")["{}"]*1000 > float64(end+scrapeEveryMS)
	})

	for _, expr := range []string{
		`{job="shop"}`, `shop_stock{item=~"(?s)a.*|t.+",item!="tea"}`, `shop_stock{item="gone"} or absent(shop_stock{item="gone"})`,
		`rate(shop_requests_total[1s])`, `irate(shop_requests_total[1s])`, `increase(shop_requests_total[1s] offset 300ms)`, `resets(shop_requests_total[1m])`,
		`sum by (route) (rate(shop_requests_total{code=~"5.."}[1s])) / sum by (route) (rate(shop_requests_total[1s]))`,
		`histogram_quantile(0.9, sum by (le, route) (rate(shop_wait_seconds_bucket[1s])))`,
		`histogram_count(shop_margin)`, `histogram_sum(shop_margin)`, `shop_basket{quantile="0.5"} * on (job) group_left up`,
		`avg_over_time(shop_stock{item="tea"}[700ms])`, `quantile_over_time(0.3, shop_stock{item="tea"}[1m])`, `deriv(shop_stock{item="tea"}[1s])`,
		`max_over_time(shop_stock{item="tea"}[1050ms:100ms] @ ` + seconds(end/scrapeEveryMS*scrapeEveryMS) + `)`,
		`topk(2, shop_requests_total)`, `count by (__name__) ({__name__=~"shop_.+"})`, `timestamp(up)`,
		`label_replace(shop_requests_total, "page", "$1", "route", "/(.*)") > bool 1000100`,
	} {
		for path, parameters := range map[string][]string{
			"query":       {"query=" + expr, "time=" + seconds(end)},
			"query_range": {"query=" + expr, "start=" + seconds(end-20*scrapeEveryMS), "end=" + seconds(end), "step=0.1"},
		} {
			var got, want harness.PromResult
			ask(path, parameters, &want)
			p.Prom(path, parameters...).PromData(&got)
			sameSeries(t, path+" of "+expr, got, want)
		}
	}
	var got, want harness.PromResult
	raw := []string{`query={job="shop"}[1m]`, "time=" + seconds(end)}
	ask("query", raw, &want)
	p.Prom("query", raw...).PromData(&got)
	equal(t, "every sample, to the digit", got, want)

	for _, request := range [][]string{
		{"series", `match[]=shop_stock`}, {"labels"}, {"labels", "match[]=shop_wait_seconds_bucket"}, {"label/item/values"},
		{"label/__name__/values", `match[]={job="shop"}`}, {"label/le/values", `match[]={route="/pay"}`}, {"label/nothing/values"},
		{"metadata", "metric=shop_stock"}, {"metadata", "metric=shop_wait_seconds"}, {"query", "query=1+1", "time=4"}, {"query", `query="a"`, "time=0.125"},
	} {
		var got, want any
		ask(request[0], request[1:], &want)
		p.Prom(request[0], request[1:]...).PromData(&got)
		if list, isList := want.([]any); isList && request[0] == "series" { // whose order Prometheus leaves open
			slices.SortFunc(list, func(a, b any) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
		}
		equal(t, fmt.Sprint(request), got, want)
	}
}

// sameSeries allows for the order in which numbers are added.
func sameSeries(t *testing.T, what string, got, want harness.PromResult) {
	t.Helper()
	points := func(result harness.PromResult) map[string]string {
		all := map[string]string{}
		for _, series := range result.Result {
			for _, pair := range slices.Concat(series.Values, series.Histograms, [][2]any{series.Value, series.Histogram}) {
				if pair[0] != nil {
					all[fmt.Sprint(series.Name(), " at ", pair[0])] = fmt.Sprint(pair[1])
				}
			}
		}
		return all
	}
	gotPoints, wantPoints := points(got), points(want)
	if len(wantPoints) == 0 || got.ResultType != want.ResultType {
		t.Errorf("%s is a %s, and Prometheus's a %s of %d points", what, got.ResultType, want.ResultType, len(wantPoints))
	}
	equal(t, "the points in "+what, slices.Sorted(maps.Keys(gotPoints)), slices.Sorted(maps.Keys(wantPoints)))
	for point, text := range wantPoints {
		var a, b float64
		_, err := fmt.Sscan(gotPoints[point]+" "+text, &a, &b)
		if near := err == nil && math.Abs(a-b) <= 1e-9*min(math.Abs(a), math.Abs(b)); !near && gotPoints[point] != text {
			t.Errorf("in %s, %s is %s, and Prometheus's %s", what, point, gotPoints[point], text)
			return
		}
	}
}

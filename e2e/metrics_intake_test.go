package e2e

import (
	"fmt"
	"math"
	"net/http"
	"strconv"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetricgrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetrichttp"
	"go.opentelemetry.io/otel/metric"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/resource"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

type numbers = map[string]float64

// metricsExport is the request that sends the metrics of the service shop as OTLP/JSON.
func metricsExport(p *harness.Project, metrics ...fields) harness.Request {
	return harness.Request{Method: http.MethodPost, Path: "/v1/metrics", Secret: p.Key, Body: harness.JSON(fields{"resourceMetrics": []fields{{
		"resource": fields{"attributes": keyValues(fields{"service.name": "shop"})}, "scopeMetrics": []fields{{"metrics": metrics}},
	}}})}
}

func numberAt(at time.Time, value any, attributes fields) fields {
	return fields{"timeUnixNano": unixNano(at), "asDouble": value, "attributes": keyValues(attributes)}
}

func gaugeOf(name string, points ...fields) fields {
	return fields{"name": name, "gauge": fields{"dataPoints": points}}
}

const deltaTemporality, cumulativeTemporality = 1, 2

func counterOf(name string, temporality int, points ...fields) fields {
	return fields{"name": name, "sum": fields{"aggregationTemporality": temporality, "isMonotonic": true, "dataPoints": points}}
}

// waitAnswer waits for an instant query to give want, and shows what it gave instead.
func waitAnswer(t *testing.T, p *harness.Project, expr string, want numbers, parameters ...string) {
	t.Helper()
	p.WaitReadable()
	var got numbers
	defer func() { t.Helper(); equal(t, expr, got, want) }()
	harness.Wait(t, expr, func() bool {
		got = p.PromQL(expr, parameters...)
		return fmt.Sprint(got) == fmt.Sprint(want)
	})
}

func (via transport) metricExporter(t *testing.T, p *harness.Project, temporality sdkmetric.TemporalitySelector) (sdkmetric.Exporter, error) {
	headers := map[string]string{"Authorization": "Bearer " + p.Key}
	if via.grpc {
		return otlpmetricgrpc.New(t.Context(), otlpmetricgrpc.WithEndpointURL("http://"+p.GRPC()), otlpmetricgrpc.WithHeaders(headers),
			otlpmetricgrpc.WithTemporalitySelector(temporality), otlpmetricgrpc.WithCompressor("gzip"))
	}
	return otlpmetrichttp.New(t.Context(), otlpmetrichttp.WithEndpointURL(p.URL()+"/v1/metrics"), otlpmetrichttp.WithHeaders(headers),
		otlpmetrichttp.WithTemporalitySelector(temporality))
}

func TestMetricsFromTheOpenTelemetrySDK(t *testing.T) {
	t.Parallel()
	for name, temporality := range map[string]sdkmetric.TemporalitySelector{"cumulative": sdkmetric.CumulativeTemporalitySelector, "delta": sdkmetric.DeltaTemporalitySelector} {
		for _, via := range []transport{{}, {grpc: true}} {
			t.Run(fmt.Sprintf("%s,grpc=%t", name, via.grpc), func(t *testing.T) {
				t.Parallel()
				p := suite.NewProject(t)
				exporter, err := via.metricExporter(t, p, temporality)
				harness.Check(t, err)
				measureThrice(t, exporter)

				const own = `deployment_environment_name="staging",%sinstance="web1",job="shop"`
				waitAnswer(t, p, `{__name__=~"shop_.*",__name__!~".*_(bucket|size_bytes)"}`, numbers{
					"shop_orders_total{" + fmt.Sprintf(own, `http_route="/pay",`) + "}": 6,
					"shop_carts{" + fmt.Sprintf(own, "") + "}":                          -3,
					"shop_temperature_celsius{" + fmt.Sprintf(own, "") + "}":            21.5,
					"shop_wait_seconds_count{" + fmt.Sprintf(own, "") + "}":             6,
					"shop_wait_seconds_sum{" + fmt.Sprintf(own, "") + "}":               9.75,
				})
				equal(t, "the buckets", p.PromQL(`sum by (le) (shop_wait_seconds_bucket)`), numbers{`{le="0.5"}`: 3, `{le="2"}`: 3, `{le="+Inf"}`: 6})
				equal(t, "the sizes", p.PromQL(`sum(histogram_count(shop_size_bytes))`), numbers{"{}": 300})
				closeTo(t, "their p90", p.PromQL(`sum(histogram_quantile(0.9, shop_size_bytes))`)["{}"], 270, 0.03)
				equal(t, "the resource", p.PromQL(`sum by (service_version) (shop_orders_total * on (job, instance) group_left (service_version) target_info)`), numbers{`{service_version="1.2"}`: 6})
				contains(t, "the metadata", p.Do(harness.Request{Method: http.MethodGet, Path: "/prometheus/api/v1/metadata", Secret: p.Token, Project: strconv.Itoa(p.ID)}).OK().Body, "Orders placed.")
				for service, want := range map[string]int{"shop": 1, "other": 0} {
					token := p.Create("/tokens", fields{"name": service, "role": "viewer", "services": []string{service}}).Token
					equal(t, "series for a viewer of "+service, len(p.As(token).PromQL(`shop_carts`)), want)
				}
			})
		}
	}
}

// measureThrice uses each kind of instrument, and exports after each round.
func measureThrice(t *testing.T, exporter sdkmetric.Exporter) {
	provider := sdkmetric.NewMeterProvider(
		sdkmetric.WithReader(sdkmetric.NewPeriodicReader(exporter)),
		sdkmetric.WithResource(resource.NewSchemaless(attribute.String("service.name", "shop"), attribute.String("service.version", "1.2"),
			attribute.String("deployment.environment.name", "staging"), attribute.String("host.name", "web1"))),
		sdkmetric.WithView(sdkmetric.NewView(sdkmetric.Instrument{Name: "shop.size"},
			sdkmetric.Stream{Aggregation: sdkmetric.AggregationBase2ExponentialHistogram{MaxSize: 160, MaxScale: 20}})))
	meter := provider.Meter("checkout")
	orders, _ := meter.Int64Counter("shop.orders", metric.WithDescription("Orders placed."), metric.WithUnit("{order}"))
	carts, _ := meter.Int64UpDownCounter("shop.carts")
	temperature, _ := meter.Float64Gauge("shop.temperature", metric.WithUnit("Cel"))
	wait, _ := meter.Float64Histogram("shop.wait", metric.WithUnit("s"), metric.WithExplicitBucketBoundaries(0.5, 2))
	size, _ := meter.Int64Histogram("shop.size", metric.WithUnit("By"))
	for round := range int64(3) {
		orders.Add(t.Context(), round+1, metric.WithAttributes(attribute.String("http.route", "/pay")))
		carts.Add(t.Context(), -1)
		temperature.Record(t.Context(), 19.5+float64(round))
		wait.Record(t.Context(), 0.25)
		wait.Record(t.Context(), 3)
		for i := range int64(100) {
			size.Record(t.Context(), round*100+i+1)
		}
		harness.Check(t, provider.ForceFlush(t.Context()))
		time.Sleep(time.Millisecond) // a series has one value in each
	}
	harness.Check(t, provider.Shutdown(t.Context()))
}

func TestPitfallsOfMetrics(t *testing.T) {
	t.Parallel()
	p, now := suite.NewProject(t), time.Now().Truncate(time.Second)
	var counts []fields
	for i, count := range []int{100, 130, 10, 25} {
		counts = append(counts, numberAt(now.Add(time.Duration(i-3)*time.Minute), count, nil))
	}
	equal(t, "the reply", p.Do(metricsExport(p,
		counterOf("sold", cumulativeTemporality, counts...),
		counterOf("rare", deltaTemporality, fields{"startTimeUnixNano": unixNano(now.Add(-time.Minute)), "timeUnixNano": unixNano(now), "asInt": 3}),
		gaugeOf("level", numberAt(now, "NaN", fields{"a": "1"}), numberAt(now, 7, fields{"b": "2"})),
		fields{"name": "took", "exponentialHistogram": fields{"aggregationTemporality": cumulativeTemporality, "dataPoints": []fields{
			{"timeUnixNano": unixNano(now), "count": 4, "sum": 12, "positive": fields{"offset": 1, "bucketCounts": []int{4}}},
		}}},
	)).OK().Body, "{}")

	at := "time=" + stamp(now)
	waitAnswer(t, p, `resets(sold_total[4m])`, numbers{`{job="shop"}`: 1}, at)
	closeTo(t, "the increase over a reset", p.PromQL(`increase(sold_total[3m1ms])`, at)[`{job="shop"}`], 55, 0.001)
	closeTo(t, "the rate at the reset", p.PromQL(`irate(sold_total[2m] offset 1m)`, at)[`{job="shop"}`], 10.0/60, 0.001)
	waitAnswer(t, p, `increase(rare_total[5m])`, numbers{`{job="shop"}`: 3}, at)
	waitAnswer(t, p, `histogram_fraction(2, 4, took)`, numbers{`{job="shop"}`: 1}, at)
	if levels := p.PromQL(`level`, at); len(levels) != 2 || levels[`level{b="2",job="shop"}`] != 7 || !math.IsNaN(levels[`level{a="1",job="shop"}`]) {
		t.Errorf("the levels are %v", levels)
	}
}

func TestTheOwnerIsToldOfTheCapOnSeries(t *testing.T) {
	t.Parallel()
	p, now := suite.NewProject(t), time.Now()
	p.Set("/limits", fields{"active_series": 50})
	var flood []fields
	for user := range 80 {
		flood = append(flood, numberAt(now, 1, fields{"user.id": fmt.Sprint(user), "plan": fmt.Sprint(user % 2)}))
	}
	reply := p.Do(metricsExport(p, gaugeOf("up", numberAt(now.Add(-time.Second), 0, nil)), gaugeOf("logins", flood...), gaugeOf("up", numberAt(now, 1, nil)))).OK()
	const blame = "the metric logins has the most, 49, and its label user_id"
	contains(t, "the reply", reply.Body, `"rejectedDataPoints":"31"`, blame)
	contains(t, "the intake's counts", p.Get("/intake").OK().Body, blame)
	equal(t, "the refused points", p.Refused("too_many_series"), 31)
	contains(t, "the cardinality", p.Get("/metrics/cardinality").OK().Body, `"active_series":50,"limit":50,"metrics":[{"name":"logins","series":49,"label":"user_id"`)
	waitAnswer(t, p, `up or count(logins)`, numbers{`up{job="shop"}`: 1, "{}": 49})

	p.Set("/limits", fields{"active_series": 100})
	equal(t, "the reply under a higher cap", p.Do(metricsExport(p, gaugeOf("logins", flood...))).OK().Body, "{}")
	waitAnswer(t, p, `sum(count_over_time(logins[5m]))`, numbers{"{}": 80})
}

// demoPoint is as much of a point as the test compares.
type demoPoint struct {
	AsDouble     float64
	AsInt, Count int64 `json:",string"`
	Sum          *float64
	BucketCounts []string
}

func TestEveryPointOfTheDemoCaptureIsKept(t *testing.T) {
	t.Parallel()
	bodies, p := lines(readFile(t, capture(t, "otel-demo/metrics.jsonl"))), suite.NewProject(t)
	p.Set("/retention", fields{"metrics_days": 36500})
	var points, samples, total float64
	for _, body := range bodies {
		var request struct {
			ResourceMetrics []struct {
				ScopeMetrics []struct {
					Metrics []struct {
						Gauge, Sum, Histogram struct{ DataPoints []demoPoint }
					}
				}
			}
		}
		harness.Decode(t, body, &request)
		for _, origin := range request.ResourceMetrics {
			for _, scope := range origin.ScopeMetrics {
				for _, m := range scope.Metrics {
					for _, point := range append(m.Gauge.DataPoints, m.Sum.DataPoints...) {
						points, samples, total = points+1, samples+1, total+math.Log1p(math.Abs(point.AsDouble+float64(point.AsInt)))
					}
					for _, point := range m.Histogram.DataPoints {
						points, samples = points+1, samples+float64(len(point.BucketCounts))+2
						total += math.Log1p(float64(point.Count)) + math.Log1p(*point.Sum)
					}
				}
			}
		}
		equal(t, "the reply", p.Do(harness.Request{Method: http.MethodPost, Path: "/v1/metrics", Secret: p.Key, Body: body}).OK().Body, "{}")
	}
	equal(t, "the points", points, 4551)

	// Logarithms let the smallest values count beside the largest.
	var gotSamples, gotTotal float64
	harness.Wait(t, fmt.Sprint(samples, " samples"), func() bool {
		var all harness.PromResult
		p.WaitReadable()
		p.Prom("query", `query={__name__=~".+",__name__!="target_info"}[5m]`, "time=2024-10-30T12:26:00Z").PromData(&all)
		gotSamples, gotTotal = 0, 0
		for _, series := range all.Result {
			for _, pair := range series.Values {
				_, value := harness.PromPoint(t, pair)
				if gotSamples++; series.Metric["le"] == "" {
					gotTotal += math.Log1p(math.Abs(value))
				}
			}
		}
		return gotSamples >= samples
	})
	equal(t, "the samples", gotSamples, samples)
	closeTo(t, "their checksum", gotTotal, total, 1e-12)
}

// demoMetricsAgree checks the metrics of --demo against its spans, for the spike between two whole minutes.
func demoMetricsAgree(t *testing.T, shop *harness.Project, from, to time.Time) {
	t.Helper()
	from, to = from.Add(-3*time.Minute), to.Add(3*time.Minute)
	timeouts := shop.OfSpans().Count("from="+stamp(from), "to="+stamp(to), "q=name:HikariPool.getConnection status:error")
	if timeouts < 50 {
		t.Errorf("%d spans timed out", timeouts)
	}
	waitAnswer(t, shop, `sum(max_over_time(db_client_connection_timeouts_total[1h]))`, numbers{"{}": float64(timeouts)})
	waitAnswer(t, shop, `count by (service_version, cloud_region) (target_info and on (instance) db_client_connection_pending_requests > 0)`,
		numbers{`{cloud_region="eu-central-1",service_version="2.15.0"}`: 3}, "time="+stamp(from.Add(8*time.Minute)))
}

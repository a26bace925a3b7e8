package remotewrite

import (
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/prometheus/prometheus/model/histogram"
	"github.com/prometheus/prometheus/prompb"
	writev2 "github.com/prometheus/prometheus/prompb/io/prometheus/write/v2"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake"
	"github.com/plimsoll/plimsoll/internal/intake/intaketest"
	"github.com/plimsoll/plimsoll/internal/spool"
)

func newHarness(t testing.TB) *intaketest.Harness {
	h := intaketest.New(t, 0)
	Register(h.Mux, h.Gate)
	return h
}

// series has the value 1 at a time. labels are names and values in turn.
func series(at int64, name string, labels ...string) prompb.TimeSeries {
	s := prompb.TimeSeries{Labels: []prompb.Label{{Name: "__name__", Value: name}}, Samples: []prompb.Sample{{Value: 1, Timestamp: at}}}
	for pair := range slices.Chunk(labels, 2) {
		s.Labels = append(s.Labels, prompb.Label{Name: pair[0], Value: pair[1]})
	}
	return s
}

// version encodes requests with Prometheus's own code.
type version struct {
	contentType string
	encode      func([]prompb.TimeSeries) []byte
}

var (
	first  = version{"application/x-protobuf", func(all []prompb.TimeSeries) []byte { return marshal(&prompb.WriteRequest{Timeseries: all}) }}
	second = version{"application/x-protobuf;proto=io.prometheus.write.v2.Request", func(all []prompb.TimeSeries) []byte {
		var request writev2.Request
		symbols := writev2.NewSymbolTable()
		for _, s := range all {
			converted := writev2.TimeSeries{Exemplars: make([]writev2.Exemplar, len(s.Exemplars))}
			for _, l := range s.Labels {
				converted.LabelsRefs = append(converted.LabelsRefs, symbols.Symbolize(l.Name), symbols.Symbolize(l.Value))
			}
			for _, sample := range s.Samples {
				converted.Samples = append(converted.Samples, writev2.Sample{Value: sample.Value, Timestamp: sample.Timestamp, StartTimestamp: 1})
			}
			for _, h := range s.Histograms {
				var same writev2.Histogram
				if err := same.Unmarshal(marshal(&h)); err != nil {
					panic(err)
				}
				converted.Histograms = append(converted.Histograms, same)
			}
			request.Timeseries = append(request.Timeseries, converted)
		}
		request.Symbols = symbols.Symbols()
		return marshal(&request)
	}}
)

func marshal(message interface{ Marshal() ([]byte, error) }) []byte {
	encoded, err := message.Marshal()
	if err != nil {
		panic(err)
	}
	return encoded
}

func (v version) post(h *intaketest.Harness, body []byte) *httptest.ResponseRecorder {
	return h.Post(path, snappy.Encode(nil, body), "Content-Type", v.contentType, "Content-Encoding", "snappy")
}

func (v version) write(h *intaketest.Harness, all ...prompb.TimeSeries) *httptest.ResponseRecorder {
	return v.post(h, v.encode(all))
}

func inBothVersions(t *testing.T, test func(*testing.T, *intaketest.Harness, version)) {
	t.Run("1.0", func(t *testing.T) { test(t, newHarness(t), first) })
	t.Run("2.0", func(t *testing.T) { test(t, newHarness(t), second) })
}

func wantReply(t *testing.T, reply *httptest.ResponseRecorder, status int, parts ...string) {
	t.Helper()
	if reply.Code != status || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(reply.Body.String(), part) }) {
		t.Errorf("got %d %q, want %d with %q", reply.Code, reply.Body, status, parts)
	}
}

func TestLabels(t *testing.T) {
	inBothVersions(t, func(t *testing.T, h *intaketest.Harness, v version) {
		stored := func(want string, s prompb.TimeSeries) {
			t.Helper()
			for range 2 { // the second time it is known
				wantReply(t, v.write(h, s), http.StatusNoContent)
				h.WantSamples(want)
			}
		}
		long := strings.Repeat("é", 200)
		stored(`up{A="1",a="2",z="3"} 1 @5`, series(5, "up", "z", "3", "A", "1", "empty", "", "a", "2"))
		stored(`http.größe{my.label="é"} 1 @5`, series(5, "http.größe", "my.label", "é"))
		stored(`up{a="`+long+`",b="1"} 1 @5`, series(5, "up", "a", long, "b", "1"))
		stored(`up{a="`+long+`",b="2"} 1 @5`, series(5, "up", "a", long, "b", "2"))
		stored(`up{env="prod",job="shop/cart"} 1 @5 [cart/prod]`, series(5, "up", "job", "shop/cart", "env", "prod"))
		stored(`up{env="a",environment="b",job="j",service_name="s"} 1 @5 [s/b]`, series(5, "up", "job", "j", "service_name", "s", "env", "a", "environment", "b"))
		stored(`kube_secret_info{secret="shop-tls"} 1 @5`, series(5, "kube_secret_info", "secret", "shop-tls"))
		stored(`job:token:rate5m{instance="auth-token:8080"} 1 @5`, series(5, "job:token:rate5m", "instance", "auth-token:8080"))
		for label, value := range map[string]string{"instance": "postgres://ann:hunter2@db:5432", "note": "password:hunter2"} {
			v.write(h, series(5, "up", label, value), series(5, "job:ghp_"+strings.Repeat("hunter2AB", 4)))
			if got := fmt.Sprint(h.Metrics().Samples); strings.Contains(got, "hunter2") || strings.Count(got, "[REDACTED]") != 2 {
				t.Errorf("stored %s", got)
			}
		}

		refused := func(reason string, s prompb.TimeSeries) {
			t.Helper()
			wantReply(t, v.write(h, series(5, "before"), s, series(5, "after")), http.StatusBadRequest, "1 samples were refused and 2 stored. series 2: "+reason)
			h.WantSamples(`before{} 1 @5`, `after{} 1 @5`)
		}
		refused(`malformed: the series has no metric name`, series(5, "", "a", "1"))
		refused(`malformed: the series has the label "a" twice`, series(5, "up", "a", "1", "a", "2"))
		refused(`malformed: a label has no usable name`, series(5, "up", "", "1"))
		refused(`too_many_labels`, series(5, "up", make([]string, 2*intake.MaxLabels)...))
		refused(`labels_too_large`, series(5, "up", "a", strings.Repeat("x", intake.MaxLabelBytes)))
		refused(`key_too_long: the metric's name`, series(5, strings.Repeat("x", intake.MaxKeyBytes+1)))
		refused(`malformed: the point has no time`, series(0, "up"))
		refused(`malformed: the time is before 1970`, series(-5, "up"))
		refused(`too_new`, series(time.Now().Add(time.Hour).UnixMilli(), "up"))
		h.Project.Retention.MetricsDays = 1
		wantReply(t, v.write(h, series(time.Now().Add(-25*time.Hour).UnixMilli(), "up")), http.StatusBadRequest, "too_old", "metrics_days")
	})
}

func TestSeriesThatDifferOnlyInASecretStayApart(t *testing.T) {
	inBothVersions(t, func(t *testing.T, h *intaketest.Harness, v version) {
		one, other := series(5, "up", "dsn", "postgres://ann:hunter2@db", "password", "swordfish"), series(5, "up", "dsn", "postgres://ann:hunter3@db", "password", "swordfish")
		reordered := series(5, "up", "password", "swordfish", "dsn", "postgres://ann:hunter2@db")
		wantReply(t, v.write(h, one, other, reordered), http.StatusNoContent)
		got := h.Metrics().Samples
		for _, sample := range got {
			if !strings.HasPrefix(sample, `up{dsn="postgres://ann:[REDACTED]@db",password="[REDACTED]",plimsoll_redacted="`) {
				t.Errorf("stored %s", sample)
			}
		}
		if got[0] == got[1] || got[0] != got[2] {
			t.Errorf("stored %q", got)
		}
	})
}

func TestValuesAndHistograms(t *testing.T) {
	inBothVersions(t, func(t *testing.T, h *intaketest.Harness, v version) {
		stale := math.Float64frombits(event.StaleBits)
		floats, native := series(0, "f"), series(0, "h")
		floats.Samples = []prompb.Sample{{Value: 0, Timestamp: 3}, {Value: math.NaN(), Timestamp: 2}, {Value: stale, Timestamp: event.HourMillis}, {Value: math.Inf(-1), Timestamp: 4}}
		floats.Exemplars = make([]prompb.Exemplar, 2)
		two := []histogram.Span{{Offset: 1, Length: 2}}
		native.Samples, native.Histograms = nil, []prompb.Histogram{
			prompb.FromIntHistogram(1, &histogram.Histogram{Schema: 3, Count: 9, Sum: 2.5, ZeroCount: 1, ZeroThreshold: 0.5, NegativeSpans: two, NegativeBuckets: []int64{5, -2}}),
			prompb.FromFloatHistogram(2, &histogram.FloatHistogram{CounterResetHint: histogram.GaugeType, Schema: 9, Count: 2, PositiveSpans: two, PositiveBuckets: []float64{0.5, 1.5}}),
			prompb.FromIntHistogram(3, &histogram.Histogram{Schema: -53, Count: 2, CustomValues: []float64{1, 2}, PositiveSpans: two, PositiveBuckets: []int64{1, 0}}),
			prompb.FromIntHistogram(4, &histogram.Histogram{Sum: stale}),
			prompb.FromIntHistogram(5, &histogram.Histogram{Count: 1, PositiveSpans: two, PositiveBuckets: []int64{1}}),
			prompb.FromIntHistogram(6, &histogram.Histogram{Schema: 9, Count: 1, PositiveSpans: two, PositiveBuckets: []int64{1}}),
			prompb.FromIntHistogram(7, &histogram.Histogram{Schema: 99}),
		}
		reply := v.write(h, floats, native)
		wantReply(t, reply, http.StatusBadRequest, "3 samples were refused and 8 stored", "the histogram is invalid")
		h.WantSamples(`f{} 0 @3`, `f{} NaN @2`, `f{} stale @3600000`, `f{} -Inf @4`, `h{} stale @4`,
			`h{} {0 3 9 2.5 0.5 1 {[] []} {[{1 2}] [5 3]} []} @1`,
			`h{} {3 8 2 0 0 0 {[{1 1}] [2]} {[] []} []} @2`,
			`h{} {0 -53 2 0 0 0 {[{1 2}] [1 1]} {[] []} [1 2]} @3`)
		for what, want := range map[string]string{"Samples": "4", "Histograms": "4", "Exemplars": "0"} {
			if got := reply.Header().Get("X-Prometheus-Remote-Write-" + what + "-Written"); got != want {
				t.Errorf("%s written: %q, want %s", what, got, want)
			}
		}
		h.WantCounts(map[string]int{"accepted": 8, "malformed": 3, "exemplars": 2})
	})
}

func TestMetadataIsStoredOnceUntilItChanges(t *testing.T) {
	h := newHarness(t)
	stores := func(v version, body []byte, want ...string) {
		t.Helper()
		wantReply(t, v.post(h, body), http.StatusNoContent)
		if got := h.Metrics().Metadata; !slices.Equal(got, want) {
			t.Errorf("stored %q, want %q", got, want)
		}
	}
	alone := marshal(&prompb.WriteRequest{Metadata: []prompb.MetricMetadata{{Type: prompb.MetricMetadata_COUNTER, MetricFamilyName: "a", Help: "Uses password=hunter2", Unit: "bytes"}}})
	stores(first, alone, "a counter (bytes) Uses password=[REDACTED]")
	stores(first, alone)
	with := func(help string) []byte {
		request := writev2.Request{Symbols: []string{"", "__name__", "b_bucket", "b_sum", help}}
		for name := range uint32(2) {
			request.Timeseries = append(request.Timeseries, writev2.TimeSeries{
				LabelsRefs: []uint32{1, 2 + name}, Samples: []writev2.Sample{{Timestamp: 1}},
				Metadata: writev2.Metadata{Type: writev2.Metadata_METRIC_TYPE_HISTOGRAM, HelpRef: 4},
			})
		}
		return marshal(&request)
	}
	stores(second, with("Old."), "b histogram () Old.")
	stores(second, with("New."), "b histogram () New.")
}

func TestStatuses(t *testing.T) {
	h := newHarness(t)
	one := []prompb.TimeSeries{series(5, "up")}
	body := snappy.Encode(nil, first.encode(one))
	wantReply(t, h.Post(path, nil), http.StatusNoContent)
	wantReply(t, h.Post(path, body, "Authorization", "Bearer other"), http.StatusUnauthorized)
	wantReply(t, h.Post(path, body, "Content-Type", "application/x-protobuf;proto=io.prometheus.write.v3.Request"), http.StatusUnsupportedMediaType)
	wantReply(t, h.Post(path, []byte("up 1\n")), http.StatusBadRequest, "snappy")
	wantReply(t, first.post(h, second.encode(one)), http.StatusUnsupportedMediaType, "io.prometheus.write.v2.Request")
	wantReply(t, second.post(h, first.encode(one)), http.StatusUnsupportedMediaType, "1.0")
	for _, references := range [][]uint32{{1}, {1, 2}} {
		request := writev2.Request{Symbols: []string{"", "__name__"}, Timeseries: []writev2.TimeSeries{{LabelsRefs: references, Samples: []writev2.Sample{{Timestamp: 1}}}}}
		wantReply(t, second.post(h, marshal(&request)), http.StatusBadRequest, "malformed: the series")
	}
	for _, v := range []version{first, second} {
		whole := v.encode(one)
		wantReply(t, v.post(h, whole[:len(whole)-1]), http.StatusBadRequest, "cut off")
	}
	h.SpoolErr = spool.ErrShareFull
	wantReply(t, first.write(h, one...), http.StatusServiceUnavailable, "spool_share_full")
	h.WantSamples()

	// What the refused request described is described again.
	h.SpoolErr = nil
	packer, _ := zstd.NewWriter(nil)
	wantReply(t, h.Post(path, packer.EncodeAll(first.encode(one), nil), "Content-Encoding", "zstd"), http.StatusNoContent)
	h.WantSamples(`up{} 1 @5`)

	check := httptest.NewRequest(http.MethodGet, path, nil)
	check.SetBasicAuth("vector", intaketest.Key)
	reply := httptest.NewRecorder()
	h.Mux.ServeHTTP(reply, check)
	wantReply(t, reply, http.StatusOK)
}

func TestNoDamageToARequestPanicsOrSpoilsAFrame(t *testing.T) {
	inBothVersions(t, func(t *testing.T, h *intaketest.Harness, v version) {
		s := series(5, "up", "job", "shop")
		s.Histograms = []prompb.Histogram{prompb.FromIntHistogram(1, &histogram.Histogram{
			Schema: 10, Count: 3, PositiveSpans: []histogram.Span{{Offset: 1, Length: 1}, {Offset: 9, Length: 1}}, PositiveBuckets: []int64{1, 1},
		})}
		whole := v.encode([]prompb.TimeSeries{s, series(5, "down")})
		for at := range whole {
			for _, flip := range []byte{1, 2, 8, 0x10, 0x80, 0xff} {
				damaged := slices.Clone(whole)
				damaged[at] ^= flip
				if reply := v.post(h, damaged); reply.Code >= http.StatusInternalServerError {
					t.Fatalf("byte %d: %d %s", at, reply.Code, reply.Body)
				}
			}
		}
		h.Metrics()
	})
}

// fleet returns one scrape of nodes, in requests as Prometheus sends them.
func fleet(v version, count int, at int64) (bodies [][]byte) {
	all := make([]prompb.TimeSeries, count)
	for i := range all {
		pod := i / 500
		all[i] = series(at, fmt.Sprint("http_server_request_duration_seconds_", i%500/20), "cluster", "eu-central-1", "handler", fmt.Sprint("/api/v1/items/", i%20),
			"instance", fmt.Sprintf("10.0.3.%d:9100", pod), "job", fmt.Sprint("service-", pod/10), "namespace", "production", "pod", fmt.Sprint("service-5d9f7c6b8-", pod))
		all[i].Samples[0].Value = float64(i)
	}
	for part := range slices.Chunk(all, 2000) {
		bodies = append(bodies, snappy.Encode(nil, v.encode(part)))
	}
	return bodies
}

func TestKnownSeriesAllocateNothing(t *testing.T) {
	inBothVersions(t, func(t *testing.T, h *intaketest.Harness, v version) {
		h.Discard = true
		body := fleet(v, 2000, 5)[0]
		if allocations := testing.AllocsPerRun(5, func() { h.Post(path, body, "Content-Type", v.contentType) }); allocations > 200 {
			t.Errorf("%.0f allocations for 2,000 samples", allocations)
		}
		h.WantCounts(map[string]int{"accepted": 6 * 2000})
	})
}

func BenchmarkWrite(b *testing.B) {
	const count = 100_000
	for name, v := range map[string]version{"1.0": first, "2.0": second} {
		for _, known := range []bool{true, false} {
			b.Run(fmt.Sprintf("%s/known=%t", name, known), func(b *testing.B) {
				h, bodies := newHarness(b), fleet(v, count, 5)
				scrape := func() {
					h.Discard = true
					for _, body := range bodies {
						h.Post(path, body, "Content-Type", v.contentType)
					}
				}
				scrape()
				for b.Loop() {
					if !known {
						h = newHarness(b)
					}
					scrape()
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*count), "ns/sample")
			})
		}
	}
}

package remotewrite

import (
	"net/http"
	"strconv"
	"testing"

	"github.com/prometheus/prometheus/model/histogram"
	"github.com/prometheus/prometheus/prompb"
)

// FuzzWrite relies on Metrics to check whatever was stored.
func FuzzWrite(f *testing.F) {
	native, two := series(5, "h", "job", "shop/cart"), []histogram.Span{{Offset: 1, Length: 1}, {Offset: 9, Length: 1}}
	native.Histograms = []prompb.Histogram{
		prompb.FromIntHistogram(1, &histogram.Histogram{Schema: 10, Count: 3, PositiveSpans: two, PositiveBuckets: []int64{1, 1}}),
		prompb.FromFloatHistogram(2, &histogram.FloatHistogram{Schema: -53, Count: 2, CustomValues: []float64{1}, PositiveSpans: two[:1], PositiveBuckets: []float64{2}}),
	}
	all := []prompb.TimeSeries{series(5, "up", "z", "3", "empty", "", "password", "é"), native}
	f.Add(first.encode(all), true)
	f.Add(second.encode(all), false)
	f.Add(marshal(&prompb.WriteRequest{Metadata: []prompb.MetricMetadata{{Type: prompb.MetricMetadata_COUNTER, MetricFamilyName: "a", Help: "b", Unit: "bytes"}}}), true)
	f.Fuzz(func(t *testing.T, body []byte, isFirst bool) {
		h := newHarness(t)
		reply := map[bool]version{true: first, false: second}[isFirst].post(h, body)
		written := 0
		for _, what := range []string{"Samples", "Histograms"} {
			count, _ := strconv.Atoi(reply.Header().Get("X-Prometheus-Remote-Write-" + what + "-Written"))
			written += count
		}
		if stored := h.Metrics().Samples; reply.Code >= http.StatusInternalServerError || len(stored) != written {
			t.Errorf("status %d says that %d were written; stored %q", reply.Code, written, stored)
		}
	})
}

package remotewrite

import (
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/klauspost/compress/snappy"
	"github.com/prometheus/prometheus/prompb"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake/intaketest"
)

func TestASeriesIsDescribedOnceAnHourInEachProject(t *testing.T) {
	h := newHarness(t)
	describes := func(want int, key string, at int64) {
		t.Helper()
		body := snappy.Encode(nil, first.encode([]prompb.TimeSeries{series(at, "up"), series(at+1, "up")}))
		wantReply(t, h.Post(path, body, "Authorization", "Bearer "+key), http.StatusNoContent)
		if got := h.Metrics().Descriptions; got != want {
			t.Errorf("%d descriptions at %d, want %d", got, at, want)
		}
	}
	describes(1, intaketest.Key, 1)
	describes(0, intaketest.Key, 5)
	describes(1, intaketest.OtherKey, 5)
	describes(1, intaketest.Key, event.HourMillis-1)
	describes(0, intaketest.Key, event.HourMillis+5)
}

func TestNoSampleIsSpooledBeforeItsDescription(t *testing.T) {
	h := newHarness(t)
	var senders sync.WaitGroup
	for range 8 {
		senders.Go(func() {
			for i := range int64(200) {
				first.write(h, series(1+i*event.HourMillis/4, "up", "n", fmt.Sprint(i%3)))
			}
		})
	}
	senders.Wait()
	if got := len(h.Metrics().Samples); got != 8*200 {
		t.Errorf("%d samples", got)
	}
}

func TestTheCapKeepsKnownSeriesAndNamesTheLabel(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHarness(t)
		h.Project.Limits.ActiveSeries = 1001
		up := func() prompb.TimeSeries { return series(time.Now().UnixMilli(), "up", "job", "shop") }
		flood := []prompb.TimeSeries{up()}
		for i := range 1500 {
			flood = append(flood, series(time.Now().UnixMilli(), "logins_total", "le", fmt.Sprint(i%4), "user_id", fmt.Sprint(i/4), "zone", "eu"))
		}
		wantReply(t, first.write(h, flood...), http.StatusBadRequest, "500 samples were refused and 1001 stored. series 1002: too_many_series")
		h.WantCounts(map[string]int{"accepted": 1001, "too_many_series": 500})

		// A series is the same in any spelling, and the blame is not on whatever comes next.
		reply := second.write(h, series(time.Now().UnixMilli(), "innocent"), up())
		wantReply(t, reply, http.StatusBadRequest, "1 samples were refused and 1 stored", "limit of 1001", "new series of innocent", "logins_total has the most, 1000, and its label user_id")
		if values, _ := strconv.Atoi(regexp.MustCompile(`about (\d+) values`).FindStringSubmatch(reply.Body.String())[1]); values < 125 || values > 375 {
			t.Errorf("250 values are taken for %d", values)
		}
		other := snappy.Encode(nil, first.encode(flood[:5]))
		wantReply(t, h.Post(path, other, "Authorization", "Bearer "+intaketest.OtherKey), http.StatusNoContent)

		h.Project.Limits.ActiveSeries = 2
		for minute := 1; minute <= 90; minute++ {
			time.Sleep(time.Minute)
			wantReply(t, first.write(h, up()), http.StatusNoContent)
			switch innocent := series(time.Now().UnixMilli(), "innocent"); {
			case minute < 20:
				wantReply(t, first.write(h, innocent), http.StatusBadRequest)
			case minute >= 25:
				wantReply(t, first.write(h, innocent, series(time.Now().UnixMilli(), "third")), http.StatusBadRequest, "new series of third")
			}
		}
		h.Metrics()
	})
}

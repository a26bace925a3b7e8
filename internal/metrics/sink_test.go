package metrics_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/metrics"
	"github.com/plimsoll/plimsoll/internal/metrics/metricstest"
	"github.com/plimsoll/plimsoll/internal/schema"
	"github.com/plimsoll/plimsoll/internal/spool"
)

func copiesCountOnce(t *testing.T, n *node) {
	at := func(time int64, value float64) sample {
		return sample{Labels: named("x"), Time: 2*hour + time, Value: value}
	}
	n.load(t, at(3, 30), at(1, 10), at(1, 10), at(2, 25))
	n.load(t, at(2, 20), at(3, 35), at(0, 5))
	const want = `{__name__="x"} 7200000=5 7200001=10 7200002=25 7200003=35`
	n.expect(t, n.scope(), nil, want)
	n.Exec(t, "OPTIMIZE TABLE metric_samples FINAL")
	n.expect(t, n.scope(), nil, want)
	if rows := n.Text(t, fmt.Sprint("SELECT count() FROM metric_samples WHERE project = ", n.project)); rows != "4" {
		t.Errorf("a merge leaves %s rows", rows)
	}
}

// forgetful loses the reply to its first insert of samples.
type forgetful struct {
	*clickhouse.Writer
	failed bool
}

func (w *forgetful) Insert(ctx context.Context, batch uint64, block *clickhouse.Block) error {
	err := w.Writer.Insert(ctx, batch, block)
	if block.Table() == schema.MetricSamples && !w.failed {
		w.failed = true
		return clickhouse.ErrUnavailable
	}
	return err
}

func uncertainInsertIsRedone(t *testing.T, n *node) {
	sink := metrics.NewSink(&forgetful{Writer: n.Writer}, n.recent)
	batch := metricstest.Batch(metricstest.NewFrame(n.project, // of two partitions
		sample{Labels: named("x"), Time: 23 * hour, Value: 1, Delta: 1}, sample{Labels: named("x"), Time: 24 * hour, Value: 2, Delta: 1}))
	if _, err := sink.Load(t.Context(), batch); !errors.Is(err, clickhouse.ErrUnavailable) {
		t.Fatalf("the first attempt ended with %v", err)
	}
	batch.Resumed = true
	if _, err := sink.Load(t.Context(), batch); err != nil {
		t.Fatal(err)
	}
	n.expect(t, n.scope(), nil, `{__name__="x"} 82800000=1 86400000=3`)
}

func refusedFramesAreSetAside(t *testing.T, n *node) {
	n.Exec(t, fmt.Sprintf("ALTER TABLE metric_samples ADD CONSTRAINT unlucky CHECK project != %d OR millisecond != 13", n.project))
	at := func(time int64) sample { return sample{Labels: named("x"), Time: time, Value: 1} }
	first := metricstest.NewFrame(n.project, at(24*hour))
	// The first partition of the bad frame is stored before the second is refused.
	batch := metricstest.Batch(first, first.Next(at(23*hour), at(24*hour+13)), first.Next(at(24*hour+20)))
	batch.Frames = append(batch.Frames, spool.ProjectFrame{Project: n.project, Payload: []byte{99}})
	rejections, err := n.sink.Load(t.Context(), batch)
	if err != nil || len(rejections) != 2 || !strings.Contains(rejections[0].Cause, "version 99") ||
		rejections[1].Records != 2 || !strings.Contains(rejections[1].Cause, "VIOLATED_CONSTRAINT") {
		t.Fatalf("set aside %+v, with %v", rejections, err)
	}
	n.expect(t, n.scope(), nil, `{__name__="x"} 82800000=1 86400000=1 86400020=1`)
}

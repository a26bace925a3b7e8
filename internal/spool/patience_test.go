package spool

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

type patientSink struct{ sinkFunc }

func (patientSink) Patience() time.Duration { return 5 * time.Second }

func TestOnlyASteadyTrickleWaitsForAPatientSink(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, began := must(Open(config(t.TempDir()))), time.Now()
		var loads []float64
		sink := patientSink{func(Batch) ([]Rejection, error) {
			loads = append(loads, time.Since(began).Seconds())
			return nil, nil
		}}
		ctx, stop := context.WithCancel(t.Context())
		stopped := make(chan error)
		go func() { stopped <- s.NewLoader(s.config.Signals[0], sink, func(Rejection) {}).Run(ctx) }()
		sendAt := func(seconds float64, size int) {
			time.Sleep(time.Until(began.Add(time.Duration(seconds * float64(time.Second)))))
			check(s.Append(entry(1, string(make([]byte, size)))))
		}
		sendAt(0, 1)
		for second := range 20 {
			sendAt(float64(second)+0.5, 1)
		}
		sendAt(21, patientBytes)
		sendAt(23, 1) // after a pause
		time.Sleep(time.Minute)
		stop()
		check(<-stopped)
		check(s.Close())
		if want := []float64{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 14, 19, 21, 23}; !slices.Equal(loads, want) {
			t.Errorf("loaded at the seconds %v", loads)
		}
	})
}

package limits

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

// connect has each meter hear the others until the function that it returns is called.
func connect(t *testing.T, meters ...*Meter) (cut func()) {
	ctx, cut := context.WithCancel(t.Context())
	for _, from := range meters {
		for _, to := range meters {
			if from != to {
				go func() {
					hearing := to.hear()
					defer hearing.close()
					_ = from.report(ctx, func(uses []use) error { hearing.add(uses); return nil })
				}()
			}
		}
	}
	synctest.Wait()
	return cut
}

func TestARateHoldsHoweverTheTrafficIsSpread(t *testing.T) {
	const perSecond, burst, seconds = 100, 100, 60
	const cost = time.Second / perSecond
	for _, nodeOfRequest := range [][]int{{0}, {0, 1, 2}, {0, 0, 0, 0, 0, 0, 0, 0, 1}} {
		synctest.Test(t, func(t *testing.T) {
			meters := []*Meter{NewMeter(), NewMeter(), NewMeter()}
			connect(t, meters...)
			admitted := 0
			for i := range seconds * 1000 {
				if meters[nodeOfRequest[i%len(nodeOfRequest)]].Spend(Key{Project: 1}, time.Now(), cost, (burst-1)*cost) == 0 {
					admitted++
				}
				time.Sleep(time.Millisecond)
			}
			const exact, slack = burst + seconds*perSecond, 2 * perSecond * int(reportInterval) / int(time.Second)
			if admitted < exact-slack || admitted > exact+slack {
				t.Errorf("spread as %v, %d were admitted where one node admits %d", nodeOfRequest, admitted, exact)
			}
		})
	}
}

func TestSlotsAreCountedOnAllNodesThatAreHeard(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, b, key := NewMeter(), NewMeter(), Key{Project: 1}
		for i := range 4 {
			if a.TryHold(key, 3) != (i < 3) {
				t.Fatal("a node alone does not have exactly its three slots")
			}
		}
		cut := connect(t, a, b)
		if b.TryHold(key, 3) {
			t.Fatal("a fourth slot was taken")
		}
		granted := make(chan error, 3)
		for range 3 {
			go func() { granted <- b.Hold(t.Context(), key, 3) }()
		}
		expect := func(when string, want int) {
			t.Helper()
			time.Sleep(2 * reportInterval)
			if len(granted) != want {
				t.Fatalf("%s, %d have a slot, want %d", when, len(granted), want)
			}
		}
		expect("while the other node holds all", 1)
		a.Release(key)
		a.Release(key)
		expect("once it holds one", 2)
		cut()
		expect("once it is gone", 3)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if b.Hold(ctx, key, 3) == nil {
			t.Error("a fourth slot was granted")
		}
		for range 3 {
			b.Release(key)
		}
		if len(b.slots) != 0 {
			t.Errorf("%d keys are kept with nothing held", len(b.slots))
		}
	})
}

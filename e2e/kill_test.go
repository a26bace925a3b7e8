package e2e

import (
	"flag"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

var (
	kills    = flag.Int("kills", 24, "how often TestKills kills")
	killSeed = flag.Uint64("seed", 1, "the seed of TestKills' victims, moments and tears")
)

// TestKills holds the first promise: nothing acknowledged is lost or doubled. For a long run:
//
//	go test -run TestKills -v -timeout 1h -kills 1000 -seed 7
func TestKills(t *testing.T) {
	app := suite.Start(t, harness.Options{Data: t.TempDir()})
	ledgers := []*ledger{newLedger(t, app.Project), newLedger(t, app.NewProject("second"))}
	spans, metrics := newSpanLedger(t, app.Project), newMetricLedger(t, app.Project)
	k := killer{t: t, app: app, disk: dataFolder{t: t, path: app.Data()}, random: rand.New(rand.NewPCG(*killSeed, 0)), victims: map[victim]int{}, inFlight: map[string]int{}}

	began := time.Now()
	streams := []stream{logStream(), spanStream(), metricStream()}
	for i := range *kills {
		k.disk.stream = streams[i%len(streams)]
		k.strike()
	}
	t.Logf("seed %d: %d kills, %v each: %v", *killSeed, *kills, (time.Since(began) / time.Duration(max(*kills, 1))).Round(time.Millisecond), k.victims)
	t.Logf("hit a batch in flight: %v, %d of them while a part was being written; %d tails were torn", k.inFlight, k.midPart, k.tears)

	for _, l := range ledgers {
		l.stop()
	}
	spans.stop()
	metrics.stop()
	app.WaitLoaded()
	spans.audit()
	metrics.audit()
	for _, l := range ledgers {
		l.audit()
	}
	for _, s := range streams {
		if aimed := *kills / len(streams); k.inFlight[s.cursorFile] < aimed/5 {
			t.Errorf("only %d of %d kills hit a batch of %v in flight, which proves too little", k.inFlight[s.cursorFile], aimed, s.tables)
		}
	}
}

type victim string

const (
	theServer victim = "server"
	theEngine victim = "engine"
	both      victim = "both"
)

type killer struct {
	t      *testing.T
	app    *harness.App
	disk   dataFolder
	random *rand.Rand

	last           victim
	victims        map[victim]int
	inFlight       map[string]int // by the cursor that was aimed at
	midPart, tears int
}

func (k *killer) strike() {
	// Every draw is made up front, so that timing cannot change what a seed chooses.
	chosen, moment, tearing := k.choose(), k.random.IntN(10), k.random.Uint64()
	parts, fraction := 1+k.random.IntN(daysPerRequest*len(k.disk.tables)), k.random.Float64()
	pause := func(longest time.Duration) { time.Sleep(time.Duration(fraction * float64(longest))) }

	engine, loading := k.app.Engine(), moment >= 2
	switch {
	case !loading: // any moment, most often during start-up
		pause(300 * time.Millisecond)
	case moment == 2: // as a batch is fixed or finished
		k.app.WaitReadable()
		before := k.disk.cursor()
		k.spin("the cursor to move", func() bool { return k.disk.cursor() != before })
	default:
		k.app.WaitReadable()
		k.awaitParts(parts)
		pause(15 * time.Millisecond)
	}

	if chosen != theServer {
		harness.Check(k.t, engine.Kill())
	}
	if chosen != theEngine {
		k.app.Kill()
	}
	if loading && k.disk.cursor().Batch != 0 {
		k.inFlight[k.disk.cursorFile]++
		k.midPart += min(1, len(k.disk.partsBeingWritten()))
	}
	if chosen == theEngine {
		harness.Wait(k.t, "the engine to die", func() bool { return !harness.Alive(engine.Pid) })
		return
	}
	if k.disk.tearTail(tearing) {
		k.tears++
	}
	k.app.Restart()
}

// choose never takes the engine alone twice running, since the server would back off from a crash loop.
func (k *killer) choose() victim {
	choices := []victim{theServer, both, both, theEngine, theEngine}
	if k.last == theEngine {
		choices = choices[:3]
	}
	k.last = choices[k.random.IntN(len(choices))]
	k.victims[k.last]++
	return k.last
}

// awaitParts returns as the engine begins to write a batch's nth part from now, or when it has no more.
func (k *killer) awaitParts(n int) {
	stale, seen := k.disk.partsBeingWritten(), map[string]bool{}
	k.spin("an insert", func() bool {
		for part := range k.disk.partsBeingWritten() {
			if !stale[part] {
				seen[part] = true
			}
		}
		return len(seen) >= n || len(seen) > 0 && k.disk.cursor().Batch == 0
	})
}

// spin is harness.Wait for a moment that lasts a few milliseconds.
func (k *killer) spin(what string, done func() bool) {
	for deadline := time.Now().Add(harness.Patience); !done(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			k.t.Fatalf("waited in vain for %s", what)
		}
	}
}

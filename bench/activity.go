package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/bench/corpus"
	"github.com/plimsoll/plimsoll/bench/quiz"
	"github.com/plimsoll/plimsoll/bench/system"
	"github.com/plimsoll/plimsoll/bench/usage"
)

const (
	projectPath      = "/api/v1/projects/1/"
	eventsPerRequest = 1000
	// Past this, the last 24 hours would be too empty to say much.
	keptActivityLasts = 6 * time.Hour
)

// activityLoad is what was sent, and what that cost. It is kept beside the data.
type activityLoad struct {
	corpus.Product
	Seconds, CPUSeconds float64
	PeakBytes           uint64
}

// activityRun is Plimsoll with a product's activity. A wrong answer ends it.
type activityRun struct {
	options
	*contestant
	activityLoad
	portal *system.Portal
	report strings.Builder
}

func runActivity(ctx context.Context, o options) error {
	o.systems = []string{system.Plimsoll}
	built, err := build(ctx, o, o.formats[0])
	if err != nil {
		return err
	}
	r := &activityRun{options: o, contestant: built[0]}
	start, prepare := r.onEmptyFolder, r.fill
	if o.queriesOnly {
		start, prepare = r.running, r.recall
	}
	if err := start(ctx, func(server system.Server) error {
		r.portal = system.NewPortal(server)
		for _, step := range []func(context.Context) error{prepare, r.timeReads, r.holdStreams} {
			if err := step(ctx); err != nil {
				return err
			}
		}
		return nil
	}); err != nil {
		return err
	}
	if r.disk, err = usage.MeasureDisk(r.place.Data()); err != nil {
		return err
	}
	events := float64(r.Events)
	fmt.Printf("%d events of %d customers, seed %d, %d cores (%s/%s).\n\n", r.Events, r.Customers, r.Seed, runtime.NumCPU(), runtime.GOOS, runtime.GOARCH)
	fmt.Printf("| Loading | |\n|---|--:|\n| Events per second, until readable | %.0f |\n| Events per CPU-second, merges included | %.0f |\n", events/r.Seconds, events/r.CPUSeconds)
	fmt.Printf("| Bytes on disk for each, with rollups | %.1f |\n| Peak memory, RSS, MB | %.0f |\n\n", float64(r.disk.Data)/events, float64(r.PeakBytes)/megabyte)
	fmt.Println(r.report.String())
	if o.serve {
		return r.contestant.serve(ctx)
	}
	return nil
}

func (r *activityRun) recall(ctx context.Context) error {
	kept, err := os.ReadFile(r.place.File(keyFile))
	if err == nil {
		err = json.Unmarshal(kept, &r.activityLoad)
	}
	if err != nil {
		return fmt.Errorf("there is no complete load in %s: %w", r.work, err)
	}
	if time.Since(r.End) > keptActivityLasts {
		return fmt.Errorf("the load in %s is more than %s old, and customers read the latest hours", r.work, keptActivityLasts)
	}
	_, err = r.countEvents(ctx) // which waits for the start-up probe, whose queries would count as a read's
	return err
}

// fill counts CPU time and memory from the first request until merges have settled.
func (r *activityRun) fill(ctx context.Context) error {
	r.Product = corpus.Product{Seed: r.seed, Events: r.activities, Customers: r.customers, End: time.Now().Truncate(time.Minute)}
	_, err := r.countEvents(ctx) // which waits for the engine
	if err = errors.Join(err, r.portal.Ask(ctx, "", http.MethodPut, projectPath+"activity/settings", `{"context_keys":["rows"]}`, nil)); err != nil {
		return err
	}
	tree, err := usage.NewTree(r.portal.PIDs())
	if err != nil {
		return err
	}
	before, err := tree.CPUSeconds()
	if err != nil {
		return err
	}
	if err := alongside(ctx, func(ctx context.Context) error {
		peak, err := tree.PeakMemory(ctx)
		r.PeakBytes = peak.Resident
		return err
	}, func(ctx context.Context) error {
		began := time.Now()
		if err := r.sendEvents(ctx); err != nil {
			return err
		}
		r.Seconds = time.Since(began).Seconds()
		log.Printf("readable after %.1f s; waiting for merges", r.Seconds)
		after, err := settledCPU(ctx, tree)
		r.CPUSeconds = after - before
		return err
	}); err != nil {
		return err
	}
	kept, err := json.Marshal(r.activityLoad)
	return errors.Join(err, os.WriteFile(r.place.File(keyFile), kept, 0o600))
}

// sendEvents returns once all can be read.
func (r *activityRun) sendEvents(ctx context.Context) error {
	if err := r.sendAll(ctx, r.portal, streamActivity(r.Product), r.senders); err != nil {
		return err
	}
	if err := r.portal.AwaitLoaded(ctx); err != nil {
		return err
	}
	stored, err := r.countEvents(ctx)
	if err == nil && stored != r.Events {
		err = fmt.Errorf("%d events are stored, but %d distinct ones were acknowledged", stored, r.Events)
	}
	return err
}

func (r *activityRun) countEvents(ctx context.Context) (count int, err error) {
	var stats struct {
		Rows []struct{ Values struct{ Count int } }
	}
	err = r.portal.Ask(ctx, "", http.MethodGet, projectPath+"activity/stats", "", &stats)
	for _, row := range stats.Rows {
		count += row.Values.Count
	}
	return count, err
}

// streamActivity generates as it sends. Each hour's first request is sent again an hour later, and must not count.
func streamActivity(product corpus.Product) workload {
	return func(send func([]byte) bool) (key quiz.Key, bytes int, _ error) {
		defer debug.SetGCPercent(debug.SetGCPercent(400)) // the bodies are garbage at once, and the system needs the cores
		var (
			deeds  []corpus.Deed
			resent []byte
		)
		for hour := range corpus.ActivityHours {
			if hour%24 == 0 {
				log.Printf("sending day %d", hour/24+1)
			}
			deeds = product.Hour(deeds[:0], hour)
			var bodies [][]byte
			for chunk := range slices.Chunk(deeds, eventsPerRequest) {
				body := make([]byte, 0, 450*len(chunk))
				for i := range chunk {
					body = chunk[i].AppendJSON(body)
				}
				bodies, bytes = append(bodies, body), bytes+len(body)
			}
			if resent != nil {
				bodies = append(bodies, resent)
			}
			for _, body := range bodies {
				if resent = bodies[0]; !send(body) {
					return key, bytes, nil
				}
			}
		}
		return key, bytes, nil
	}
}

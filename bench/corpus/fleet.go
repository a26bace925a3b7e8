package corpus

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/klauspost/compress/snappy"
	"google.golang.org/protobuf/encoding/protowire"
)

const (
	// ScrapeInterval is how often each series of a Fleet gets a sample.
	ScrapeInterval = 15 * time.Second
	// SeriesPerTarget is the least that a Fleet has.
	SeriesPerTarget = 500

	targetsPerJob = 10
	// samplesPerWrite is the default of max_samples_per_send in Prometheus 3.
	samplesPerWrite = 2000
)

// The field numbers of remote write 1.0.
const (
	timeSeriesField                   = 1
	labelsField, samplesField         = 1, 2
	labelNameField, labelValueField   = 1, 2
	sampleValueField, sampleTimeField = 1, 2
)

// FleetConfig decides all of a Fleet.
type FleetConfig struct {
	Seed    uint64
	Targets int
	Start   time.Time // of the first round of scrapes
}

// Fleet is processes that are scraped for metrics: of HTTP, of their hosts and runtimes, and of their own.
type Fleet struct {
	FleetConfig
	// Series counts those of each metric.
	Series map[string]int

	random  random
	targets []*target
	rounds  int
}

type target struct {
	labels map[string]string
	offset time.Duration
	series []*series
	// steps each move some of the series on to the next scrape.
	steps []func()
}

type series struct {
	labels []byte // encoded
	value  float64
}

// FleetJob names a job, each of which has ten targets.
func FleetJob(job int) string { return fmt.Sprintf("service-%02d", job) }

// FleetInstance names a target.
func FleetInstance(target int) string {
	return fmt.Sprintf("10.4.%d.%d:8080", target/200, 20+target%200)
}

// NewFleet returns a fleet before its first scrape.
func NewFleet(config FleetConfig) *Fleet {
	f := &Fleet{FleetConfig: config, Series: map[string]int{}, random: newRandom(config.Seed)}
	for i := range config.Targets {
		job := FleetJob(i / targetsPerJob)
		// No sample falls on a whole second, where Prometheus 2 and 3 differ on whether a range includes it.
		offset := (ScrapeInterval * time.Duration(i) / time.Duration(config.Targets)).Truncate(time.Second) + time.Duration(1+f.random.IntN(980))*time.Millisecond
		t := &target{offset: offset, labels: map[string]string{
			"job": job, "instance": FleetInstance(i), "namespace": "production", "pod": job + "-" + f.random.hex(5) + "-" + f.random.hex(3),
		}}
		f.addRequests(t)
		f.addHost(t)
		f.addOwn(t)
		f.targets = append(f.targets, t)
	}
	return f
}

func (f *Fleet) add(t *target, name string, value float64, pairs ...string) *series {
	labels := maps.Clone(t.labels)
	labels["__name__"] = name
	for pair := range slices.Chunk(pairs, 2) {
		labels[pair[0]] = pair[1]
	}
	s := &series{value: value}
	for _, label := range slices.Sorted(maps.Keys(labels)) {
		s.labels = appendText(s.labels, labelsField, appendText(appendText(nil, labelNameField, label), labelValueField, labels[label]))
	}
	t.series = append(t.series, s)
	f.Series[name]++
	return s
}

// addRequests gives each route a counter for each status, and a classic histogram.
func (f *Fleet) addRequests(t *target) {
	const duration = "http_request_duration_seconds"
	bounds := []float64{0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, math.Inf(1)}
	for rank, noun := range []string{
		"carts", "orders", "products", "users", "sessions", "prices", "stock", "reviews", "payments", "coupons", "shipments", "invoices", "returns", "taxes", "reports",
	} {
		route := "/api/" + noun + "/{id}"
		var statuses, buckets []*series
		// The processes have run for days. Prometheus 2 and 3 extrapolate a counter that is near zero differently.
		earlier := func() float64 { return float64(50_000 + f.random.IntN(500_000)) }
		var counted float64
		for _, code := range []string{"200", "400", "404", "500"} {
			statuses = append(statuses, f.add(t, "http_requests_total", earlier(), "route", route, "method", "GET", "code", code))
		}
		for _, bound := range bounds {
			counted += earlier()
			buckets = append(buckets, f.add(t, duration+"_bucket", counted, "route", route, "le", strconv.FormatFloat(bound, 'g', -1, 64)))
		}
		sum, count := f.add(t, duration+"_sum", counted/7, "route", route), f.add(t, duration+"_count", counted, "route", route)
		usual := f.random.logNormal(0.04, 0.8)
		t.steps = append(t.steps, func() {
			for range int(f.random.logNormal(60/float64(rank+1), 0.3)) {
				took, status := f.random.logNormal(usual, 0.9), 0
				if f.random.chance(0.06) {
					status = 1 + f.random.IntN(3)
				}
				first, _ := slices.BinarySearch(bounds, took)
				for _, bucket := range buckets[first:] {
					bucket.value++
				}
				statuses[status].value++
				sum.value += took
				count.value++
			}
		})
	}
}

func (f *Fleet) addHost(t *target) {
	f.add(t, "up", 1)
	modes := []string{"idle", "user", "system", "iowait", "softirq", "irq", "nice", "steal"}
	for cpu := range 8 {
		for i, usual := range []float64{9, 4, 1.5, 0.2, 0.1, 0, 0, 0.02} {
			s, ticks := f.add(t, "node_cpu_seconds_total", 0, "cpu", strconv.Itoa(cpu), "mode", modes[i]), math.Round(usual*(1+f.random.Float64())*1e7)
			t.steps = append(t.steps, func() {
				ticks += math.Round(100 * usual * (0.8 + 0.4*f.random.Float64()))
				s.value = ticks / 100
			})
		}
	}
	f.wander(t, f.add(t, "process_resident_memory_bytes", 4096*60_000), 4096, 200)
	f.wander(t, f.add(t, "go_goroutines", 300), 1, 8)
}

// wander has a gauge go up and down by so many units.
func (f *Fleet) wander(t *target, s *series, unit float64, most int) {
	t.steps = append(t.steps, func() { s.value = math.Abs(s.value + unit*float64(f.random.IntN(2*most+1)-most)) })
}

// addOwn fills a target up with metrics of four series each. As in real ones, many never change.
func (f *Fleet) addOwn(t *target) {
	for i := 0; len(t.series) < SeriesPerTarget; i++ {
		metric, shard := i/4, []string{"shard", strconv.Itoa(i % 4)}
		switch name := fmt.Sprintf("app_component%02d_", metric); metric % 5 {
		case 0, 1:
			f.add(t, name+"capacity", float64(f.random.IntN(4)*1024), shard...)
		case 2:
			s := f.add(t, name+"bytes_total", float64(f.random.IntN(1e9)), shard...)
			t.steps = append(t.steps, func() { s.value += float64(f.random.IntN(50_000)) })
		case 3:
			f.wander(t, f.add(t, name+"queue_length", 20, shard...), 1, 3)
		default:
			s := f.add(t, name+"latency_seconds", 0, shard...)
			t.steps = append(t.steps, func() { s.value = math.Round(f.random.logNormal(2e6, 0.5)) / 1e9 })
		}
	}
}

// Scrape returns the requests of remote write that carry the next round.
// Each round is cut in other places, as a sender's queue would cut it.
func (f *Fleet) Scrape() (requests [][]byte) {
	began := f.Start.Add(time.Duration(f.rounds) * ScrapeInterval)
	f.rounds++
	var request, sample []byte
	room := 1 + f.random.IntN(samplesPerWrite)
	for _, t := range f.targets {
		at := began.Add(t.offset).UnixMilli()
		if f.random.chance(0.05) { // a scrape that is late
			at += int64(3 + f.random.IntN(10))
		}
		for _, step := range t.steps {
			step()
		}
		for _, s := range t.series {
			sample = binary.LittleEndian.AppendUint64(append(sample[:0], sampleValueField<<3|byte(protowire.Fixed64Type)), math.Float64bits(s.value))
			sample = appendNumber(sample, sampleTimeField, uint64(at))
			request = appendHeader(request, timeSeriesField, len(s.labels)+fieldSize(len(sample)))
			request = appendText(append(request, s.labels...), samplesField, sample)
			if room--; room == 0 {
				requests = append(requests, snappy.Encode(nil, request))
				request, room = request[:0], samplesPerWrite
			}
		}
	}
	if len(request) > 0 {
		requests = append(requests, snappy.Encode(nil, request))
	}
	return requests
}

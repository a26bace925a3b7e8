package demo

import (
	"log/slog"
	"math"
	"math/rand/v2"
	"time"
)

// shop is a model whose every second follows from the clock and the incidents alone, so that any
// stretch of time can be made at any moment, and comes out the same.
type shop struct {
	fleet     fleet
	incidents []incident
}

const seed = 0x706c696d736f6c6c

// line is what a pod logged. Its ids are zero outside a trace.
type line struct {
	slog.Record
	pod *pod
	spanContext
}

// telemetry is what requests leave behind.
type telemetry struct {
	lines   []line
	spans   []*span
	notices []notice
	metrics message
}

// play returns what was logged and traced by the requests that ended in a period.
func (s shop) play(within period) (all telemetry) {
	for second := within.From; second < within.To; second++ {
		random := dice{rand.New(rand.NewPCG(seed, uint64(second)*0x9e3779b97f4a7c15))}
		for i, at := range sites() {
			run := func(story func(*request)) { s.run(&all, at, second, random, story) }
			for range random.arrivals(at.visits * rhythm(at, second)) {
				run((*request).visit)
			}
			for j, c := range chores() {
				if (second+int64(53*i+17*j))%int64(c.every.Seconds()) == 0 {
					run(c.story)
				}
			}
			for _, incident := range s.incidents {
				incident.play(at, second, random, run)
			}
			s.playPrompts(&all, i, at, second)
		}
		s.playTrade(&all, second)
	}
	return all
}

// playMeasured is play with the metrics.
func (s shop) playMeasured(within period) telemetry {
	all := s.play(within)
	all.metrics = s.measure(within, all.spans)
	return all
}

// playOlder returns what is sent of the days before the last: the spans of the requests that call language
// models or work for trade accounts by the clock, and what those accounts were told.
func (s shop) playOlder(within period) (all telemetry) {
	for place, at := range sites() {
		for second := within.From; second < within.To; second++ {
			s.playPrompts(&all, place, at, second)
		}
	}
	for second := within.From; second < within.To; second++ {
		s.playTrade(&all, second)
	}
	all.lines = nil
	return all
}

// run adds what one request leaves behind to all.
func (s shop) run(all *telemetry, at site, second int64, d dice, story func(*request)) {
	r := &request{dice: d, shop: s, site: at, second: second, user: d.handle(), product: d.product()}
	story(r)
	r.finish()
	all.lines, all.spans = append(all.lines, r.lines...), append(all.spans, r.spans...)
	all.notices = append(all.notices, r.notices...)
}

// rhythm is how busy a site is against its average: a daily wave with a ripple on it.
func rhythm(at site, second int64) float64 {
	hours := float64(second%86400) / 3600
	return 1 + 0.45*math.Cos(2*math.Pi*(hours-at.peakHour)/24) + 0.08*math.Sin(2*math.Pi*hours*3)
}

// request is one piece of work on its way through the services of a site.
type request struct {
	dice
	shop    shop
	site    site
	second  int64 // in which it ends
	user    string
	product product

	clock time.Duration // since it began
	start time.Duration // since the epoch, once it has finished
	telemetry
}

// finish sets the request in time. Nothing lies after its second, so nothing is sent before its time.
func (r *request) finish() {
	r.start = time.Duration(r.second*1e9+r.Int64N(1e9)) - r.clock
	for i := range r.lines {
		r.lines[i].Time = time.Unix(0, r.lines[i].Time.UnixNano()+int64(r.start)).UTC()
	}
}

// spend lets about so many milliseconds pass.
func (r *request) spend(median float64) { r.wait(r.about(median)) }

func (r *request) wait(ms float64) { r.clock += time.Duration(ms * float64(time.Millisecond)) }

package demo

import (
	"fmt"
	"log/slog"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
)

// exportEvery is the SDKs' default, in seconds.
const exportEvery = 60

// measure returns an ExportMetricsServiceRequest for the minutes that end in a period, whose spans are given.
// The pods count what their spans show, and export deltas, so that no minute depends on another.
func (s shop) measure(within period, spans []*span) message {
	first := within.From - within.From%exportEvery
	if first+exportEvery > within.To {
		return nil
	}
	type podMinute struct {
		pod *pod
		end int64
	}
	work := map[podMinute][]*span{}
	for _, span := range append(s.play(period{first, within.From}).spans, spans...) {
		key := podMinute{span.pod, span.second - span.second%exportEvery + exportEvery}
		work[key] = append(work[key], span)
	}
	var all export
	for end := first + exportEvery; end <= within.To; end += exportEvery {
		for _, at := range sites() {
			last, load := &request{shop: s, site: at, second: end - 1}, map[string]float64{}
			for _, service := range services() {
				for _, p := range s.fleet.pods(at, service.name, last.version(service.name)) {
					load[p.node] += all.meter(p, end).readPod(work[podMinute{p, end}])
				}
			}
			for _, node := range slices.Sorted(maps.Keys(load)) {
				all.meter(s.fleet.collector(at, node), end).readNode(load[node])
			}
		}
	}
	return all.encode()
}

// meter makes one export of a pod.
type meter struct {
	to  *export
	pod *pod
	end int64
	dice
}

func (e *export) meter(p *pod, end int64) meter {
	return meter{e, p, end, diceFor(fmt.Sprint(p.name, end))}
}

const mebibyte = 1 << 20

// readPod returns the seconds of CPU that the pod has used.
func (m meter) readPod(spans []*span) (cpu float64) {
	own := diceFor(m.pod.name)
	const collectEvery = 17 * 60
	heap := float64((m.end+own.Int64N(collectEvery))%collectEvery) / collectEvery
	cpu = rounded(own.about(2)+float64(len(spans))*0.1+m.about(0.5), 2)
	memory := math.Round(own.about(240)*(1+heap/4)+m.about(3)) * mebibyte
	m.counter("process.cpu.time", "s", "The CPU time that the process has used.", cpu)
	m.gauge("process.memory.usage", "By", "The physical memory in use.", memory)

	var served, failed []float64 // in seconds
	for _, s := range spans {
		if took := (s.ended - s.began).Seconds(); s.kind == event.ServerSpan && s.failure == "" {
			served = append(served, took)
		} else if s.kind == event.ServerSpan {
			failed = append(failed, took)
		}
	}
	switch m.pod.service.name {
	case storefront:
		const name, help = "http.server.request.duration", "How long requests take."
		m.histogram(name, help, served)
		m.histogram(name, help, failed, slog.String("error.type", "server_error"))
	case checkout:
		const name, unit, help = "shop.orders", "{order}", "Attempts to place an order."
		placed, lost := countNamed(spans, "shop.Checkout/PlaceOrder")
		m.counter(name, unit, help, placed, slog.String("outcome", "placed"))
		m.counter(name, unit, help, lost, slog.String("outcome", "failed"))
	case payments:
		m.exponentialHistogram("rpc.server.call.duration", "How long calls take.", append(served, failed...))
		m.gauge("jvm.memory.used", "By", "The memory that the JVM uses.", memory*0.75, slog.String("jvm.memory.type", "heap"))
		m.readPool(spans)
	}
	return cpu
}

// readNode takes the seconds of CPU that the node's pods have used.
func (m meter) readNode(cpu float64) {
	const cores, memory, disk = 4, 16 << 30, 200 << 30
	own := diceFor(m.pod.name)
	state := func(name string) slog.Attr { return slog.String("state", name) }
	system, used, filled := rounded(cpu/5+m.about(1), 2), math.Round(own.about(3000)+m.about(40))*mebibyte, math.Round(own.about(30_000))*mebibyte
	for i, seconds := range []float64{cpu, system, max(0, cores*exportEvery-cpu-system)} {
		m.counter("system.cpu.time", "s", "The seconds that the cores have spent in each state.", seconds, state([]string{"user", "system", "idle"}[i]))
	}
	m.gauge("system.cpu.load_average.1m", "{thread}", "The load over a minute.", rounded((cpu+system)/exportEvery, 2))
	for i, name := range []string{"used", "free"} {
		m.gauge("system.memory.usage", "By", "The memory in each state.", []float64{used, memory - used}[i], state(name))
		m.gauge("system.filesystem.usage", "By", "The disk space in each state.", []float64{filled, disk - filled}[i], state(name), slog.String("mountpoint", "/"))
		m.counter("system.disk.io", "By", "The bytes read and written.", math.Round(cpu*m.about(40_000)), slog.String("direction", []string{"read", "write"}[i]))
		m.counter("system.network.io", "By", "The bytes received and sent.", math.Round(cpu*m.about(300_000)), slog.String("direction", []string{"receive", "transmit"}[i]))
	}
}

// countNamed leaves out the calls that a pod makes.
func countNamed(spans []*span, name string) (succeeded, failed float64) {
	for _, s := range spans {
		switch {
		case s.name != name || s.kind == event.ClientSpan:
		case s.failure == "":
			succeeded++
		default:
			failed++
		}
	}
	return succeeded, failed
}

// readPool shows the cause of the incident.
func (m meter) readPool(spans []*span) {
	_, timeouts := countNamed(spans, waitForConnection)
	size, used, waiting := poolSize(m.pod), 3+m.IntN(5), 0
	if used > size {
		used, waiting = size, 8+m.IntN(30)
	}
	const name, unit, help, state = "db.client.connection.count", "{connection}", "The connections in the pool.", "db.client.connection.state"
	m.gauge(name, unit, help, float64(used), slog.String(state, "used"))
	m.gauge(name, unit, help, float64(size-used), slog.String(state, "idle"))
	m.gauge("db.client.connection.max", unit, "The most connections that the pool may have.", float64(size))
	m.gauge("db.client.connection.pending_requests", "{request}", "The requests that wait for a connection.", float64(waiting))
	m.counter("db.client.connection.timeouts", "{timeout}", "The requests that got no connection in time.", timeouts)
}

// add adds a metric of one point. The numbers here and below are those of the fields in OTLP's metrics.proto.
func (m meter) add(name, unit, help string, data func(point message) message) {
	point := message{}.fixed(2, uint64((m.end-exportEvery)*int64(time.Second))).fixed(3, uint64(m.end*int64(time.Second)))
	m.to.add(m.pod, func(metric message) message {
		return append(metric.text(1, name).text(2, help).text(3, unit), data(point)...)
	})
}

// deltas begins the data of a sum or a histogram.
func deltas(point message) message { return message{}.bytes(1, point).varint(2, 1) }

func (m meter) gauge(name, unit, help string, value float64, attributes ...slog.Attr) {
	m.add(name, unit, help, func(point message) message {
		return message{}.bytes(5, message{}.bytes(1, point.double(4, value).attributes(7, attributes...)))
	})
}

func (m meter) counter(name, unit, help string, increase float64, attributes ...slog.Attr) {
	m.add(name, unit, help, func(point message) message {
		return message{}.bytes(7, deltas(point.double(4, increase).attributes(7, attributes...)).varint(3, 1))
	})
}

func withTotals(point message, seconds []float64) message {
	var sum float64
	for _, s := range seconds {
		sum += s
	}
	return point.fixed(4, uint64(len(seconds))).double(5, sum)
}

func (m meter) histogram(name, help string, seconds []float64, attributes ...slog.Attr) {
	m.add(name, "s", help, func(point message) message {
		point = withTotals(point, seconds).attributes(9, attributes...)
		lower := 0.0
		for _, upper := range []float64{0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, math.Inf(1)} {
			if point = point.fixed(6, countBetween(seconds, lower, upper)); !math.IsInf(upper, 1) {
				point, lower = point.double(7, upper), upper
			}
		}
		return message{}.bytes(9, deltas(point))
	})
}

func (m meter) exponentialHistogram(name, help string, seconds []float64) {
	const scale, first, last = 2, -56, 40 // from 61 µs to 17 minutes
	m.add(name, "s", help, func(point message) message {
		buckets := message{}.zigzag(1, first)
		for i := float64(first); i < last; i++ {
			buckets = buckets.varint(2, countBetween(seconds, math.Exp2(i/(1<<scale)), math.Exp2((i+1)/(1<<scale))))
		}
		return message{}.bytes(10, deltas(withTotals(point, seconds).zigzag(6, scale).bytes(8, buckets)))
	})
}

func countBetween(values []float64, above, upTo float64) (count uint64) {
	for _, value := range values {
		if value > above && value <= upTo {
			count++
		}
	}
	return count
}

package corpus

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"
)

// ActivityHours is how long the activity lasts.
const ActivityHours = 30 * 24

// ActivityEnvironment is that of all the activity of a Product.
const ActivityEnvironment = "production"

// Product is the activity of a service that delivers its customers' data. Each hour of each customer has a
// seed of its own, so one customer's events can be made again without the others'.
type Product struct {
	Seed              uint64
	Events, Customers int
	End               time.Time
}

// Deed is one event of a Product.
type Deed struct {
	Time                    int64 // nanoseconds
	Customer                int   // 0 is the busiest
	Type, Outcome, Category string
	Milestone               bool
	Microseconds            int64

	id, correlation [16]byte
	rows            int
}

// CustomerName returns what a customer is called. The names' order says nothing of their sizes.
func CustomerName(customer int) string { return string(appendCustomer(nil, customer)) }

func appendCustomer(dst []byte, customer int) []byte {
	return strconv.AppendUint(append(dst, "org_"...), uint64(uint32(customer+1)*2654435761), 36)
}

// harmonic is within 2% of the sum of 1/k up to n.
func harmonic(n int) float64 { return math.Log(float64(n)+0.5) + 0.5772156649 }

// eventsOf follows Zipf's law: of 10,000 customers the busiest has a tenth of all events.
func (p Product) eventsOf(customer int) int {
	upTo := func(n int) int {
		if n == 0 {
			return 0
		}
		return int(float64(p.Events) * (harmonic(n) / harmonic(p.Customers)))
	}
	return upTo(customer+1) - upTo(customer)
}

// eventsBefore is how many of a customer's events precede an hour. Its busiest hour of the day has three times its quietest's.
func eventsBefore(events, customer, hour int) int {
	if hour == ActivityHours {
		return events
	}
	const turn = 2 * math.Pi / 24
	phase := float64(customer)
	elapsed := float64(hour) + (math.Sin(float64(hour)*turn+phase)-math.Sin(phase))/turn/2
	return min(events, int(float64(events)*elapsed/ActivityHours))
}

// appendHour appends a customer's events of one hour, in no order.
func (p Product) appendHour(deeds []Deed, customer, hour int) []Deed {
	events := p.eventsOf(customer)
	r := random{rand.New(rand.NewPCG(p.Seed*0x9e3779b97f4a7c15+uint64(hour), uint64(customer+1)*0xbf58476d1ce4e5b9))}
	start := p.End.Add(time.Duration(hour-ActivityHours) * time.Hour).UnixNano()
	categories := [...]string{"timeout", "connection_refused", "authentication_failed", "table_missing", "internal_error"}
	failing, outage := [...]float64{0.002, 0.01, 0.0001, 0.05}[customer%4], r.chance(0.005)
	for range eventsBefore(events, customer, hour+1) - eventsBefore(events, customer, hour) {
		kind := r.zipf(6)
		d := Deed{
			Time: start + int64(r.within(time.Hour)), Customer: customer, Outcome: "succeeded", rows: int(r.logNormal(50, 1)),
			Type: [...]string{"delivery", "webhook", "sync", "import", "export", "schema_change"}[kind], Milestone: r.chance(0.001),
			Microseconds: 1 + int64(r.logNormal(float64(60_000*(1+kind)+10_000*(customer%10)), 0.7)),
		}
		for _, id := range []*[16]byte{&d.id, &d.correlation} {
			binary.LittleEndian.PutUint64(id[:], r.Uint64())
			binary.LittleEndian.PutUint64(id[8:], r.Uint64())
		}
		switch {
		case outage:
			d.Outcome, d.Category = "failed", categories[hour%len(categories)]
		case r.chance(failing):
			d.Outcome, d.Category = "failed", popular(r, categories[:])
		case r.chance(0.003):
			d.Outcome = "warning"
		}
		deeds = append(deeds, d)
	}
	return deeds
}

func byTime(a, b Deed) int { return cmp.Compare(a.Time, b.Time) }

// Of returns one customer's events, oldest first.
func (p Product) Of(customer int) []Deed {
	deeds := make([]Deed, 0, p.eventsOf(customer))
	for hour := range ActivityHours {
		from := len(deeds)
		deeds = p.appendHour(deeds, customer, hour)
		slices.SortFunc(deeds[from:], byTime)
	}
	return deeds
}

// Hour appends all customers' events of one of the ActivityHours, mixed as they would arrive.
func (p Product) Hour(deeds []Deed, hour int) []Deed {
	from := len(deeds)
	for customer := range p.Customers {
		deeds = p.appendHour(deeds, customer, hour)
	}
	added := deeds[from:]
	newRandom(p.Seed).Shuffle(len(added), func(i, j int) { added[i], added[j] = added[j], added[i] })
	return deeds
}

// ID returns the event's, which is a UUID.
func (d *Deed) ID() string { return string(d.appendID(nil)) }

func (d *Deed) appendID(dst []byte) []byte {
	dst = hex.AppendEncode(dst, d.id[:4])
	for _, part := range [...][]byte{d.id[4:6], d.id[6:8], d.id[8:10], d.id[10:]} {
		dst = hex.AppendEncode(append(dst, '-'), part)
	}
	return dst
}

// AppendJSON appends the event as a line for /ingest/activity.
func (d *Deed) AppendJSON(b []byte) []byte {
	text := func(name, value string) { b = append(append(b, name...), value...) }
	milliseconds := func(name string, microseconds int64) {
		b = strconv.AppendFloat(append(b, name...), float64(microseconds)/1000, 'f', -1, 64)
	}
	b = d.appendID(append(b, `{"id":"`...))
	b = appendCustomer(append(b, `","customer":"`...), d.Customer)
	b = time.Unix(0, d.Time).UTC().AppendFormat(append(b, `","time":"`...), time.RFC3339Nano)
	b = hex.AppendEncode(append(b, `","correlation_id":"`...), d.correlation[:])
	text(`","service":"`, [...]string{"deliverer", "syncer"}[len(d.Type)%8/4])
	text(`","environment":"`, ActivityEnvironment)
	text(`","type":"`, d.Type)
	text(`","outcome":"`, d.Outcome)
	if d.Category != "" {
		text(`","failure_category":"`, d.Category)
	}
	text(`","message":"The `, d.Type)
	b = strconv.AppendInt(append(b, " of "...), int64(d.rows), 10)
	text(" rows ended as ", d.Outcome)
	milliseconds(`","latency_ms":`, d.Microseconds)
	milliseconds(`,"stages":{"queue":`, d.Microseconds/10_000*1000)
	milliseconds(`,"database":`, d.Microseconds/1250*1000)
	b = strconv.AppendInt(append(b, `},"context":{"host":"worker-3","rows":`...), int64(d.rows), 10)
	return append(strconv.AppendBool(append(b, `},"milestone":`...), d.Milestone), "}\n"...)
}

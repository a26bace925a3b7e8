package usage

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
)

const (
	maxListedServices = 1000
	// The row store keeps what keys have sent for this long.
	keyDays = 90
)

// Stored is what some rows take.
type Stored struct {
	Rows       int64    `json:"rows"`
	Bytes      int64    `json:"bytes" doc:"On disk and in S3, with indexes and derived tables. An estimate."`
	S3Bytes    int64    `json:"s3_bytes" doc:"Those of bytes that are in S3. An estimate."`
	PlainBytes int64    `json:"plain_bytes" doc:"Their values written out in full, with the names of attributes. An estimate."`
	Ratio      *float64 `json:"ratio" doc:"plain_bytes over bytes. Null for what was not sent, such as rollups."`
}

func whole(amount float64) int64 { return int64(math.Round(amount)) }

func ratio(plain, packed float64) *float64 {
	if plain == 0 || packed == 0 {
		return nil
	}
	return new(math.Round(100*plain/packed) / 100)
}

func (c charge) show() Stored {
	return Stored{whole(c.rows), whole(c.bytes), whole(c.remoteBytes), whole(c.plainBytes), ratio(c.plainBytes, c.bytes)}
}

// SignalUsage is what one signal takes.
type SignalUsage struct {
	Signal string `json:"signal" enum:"logs,spans,errors,llm,llm_bodies,activity,metrics,rollups" doc:"rollups are the hours and days of spans."`
	Stored
}

// ServiceUsage is what one signal of a service takes.
type ServiceUsage struct {
	Service string `json:"service"`
	SignalUsage
}

// DayUsage is what a signal's rows of one day take.
type DayUsage struct {
	Day    string `json:"day" format:"date"`
	Signal string `json:"signal"`
	Rows   int64  `json:"rows"`
	Bytes  int64  `json:"bytes"`
}

// KeyUsage is what an ingest key has sent of a signal.
type KeyUsage struct {
	KeyID         int64  `json:"key_id" doc:"0 for a source without keys, such as Kafka."`
	KeyName       string `json:"key_name"`
	Signal        string `json:"signal"`
	Rows          int64  `json:"rows"`
	ReceivedBytes int64  `json:"received_bytes" doc:"Of its requests, decompressed."`
	Bytes         int64  `json:"bytes" doc:"What that takes once stored, going by received_bytes. An estimate."`
}

// ProjectUsage is what a project has stored. Its lists begin with the largest, but for the days.
type ProjectUsage struct {
	Total       Stored         `json:"total"`
	Signals     []SignalUsage  `json:"signals" nullable:"false"`
	Services    []ServiceUsage `json:"services" nullable:"false"`
	Days        []DayUsage     `json:"days" nullable:"false"`
	Keys        []KeyUsage     `json:"keys" nullable:"false" doc:"By the day of arrival, within the signal's retention and the last 90 days."`
	Truncated   bool           `json:"truncated" doc:"There are more services."`
	Approximate []string       `json:"approximate" nullable:"false" doc:"The figures that are estimates."`
}

func approximate(ledgers []ledger) []string {
	figures := []string{"bytes", "s3_bytes", "plain_bytes", "ratio"}
	for _, l := range ledgers {
		if l.estimatedRows {
			figures = append(figures, "rows of "+l.Name)
		}
	}
	return figures
}

func date(seconds int64) string { return time.Unix(seconds, 0).UTC().Format(time.DateOnly) }

func (m *Meter) ofProject(ctx context.Context, project control.Project, during days) (ProjectUsage, error) {
	ledgers, _, err := m.ledgers(ctx, holdings, project.ID)
	if err != nil {
		return ProjectUsage{}, err
	}
	sent, err := m.tally.Report(ctx, project.ID, keyDays)
	if err != nil {
		return ProjectUsage{}, err
	}
	u := ProjectUsage{Signals: []SignalUsage{}, Services: []ServiceUsage{}, Days: []DayUsage{}, Keys: []KeyUsage{}, Approximate: approximate(ledgers)}
	var total charge
	for _, l := range ledgers {
		own := u.add(l, project.ID, during)
		total = total.plus(own)
		kept := time.Now().Add(-project.Retention.Of(l.table().Signal)).Unix()
		u.Keys = append(u.Keys, keysOf(sent, l.Name, days{max(during.from, kept), min(during.to, time.Now().Add(day).Unix())}, own)...)
	}
	u.Total = total.show()
	slices.SortStableFunc(u.Signals, func(a, b SignalUsage) int { return cmp.Compare(b.Bytes, a.Bytes) })
	slices.SortStableFunc(u.Services, func(a, b ServiceUsage) int {
		return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.Service, b.Service))
	})
	slices.SortStableFunc(u.Days, func(a, b DayUsage) int { return cmp.Compare(a.Day, b.Day) })
	slices.SortStableFunc(u.Keys, func(a, b KeyUsage) int { return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.KeyID, b.KeyID)) })
	if u.Truncated = len(u.Services) > maxListedServices; u.Truncated {
		u.Services = u.Services[:maxListedServices]
	}
	return u, nil
}

// add lists what a project has in a ledger, and returns the sum.
func (u *ProjectUsage) add(l ledger, project event.ProjectID, during days) (sum charge) {
	byDay, byService := map[int64]charge{}, map[string]charge{}
	for c, amount := range l.charges {
		if c.project == project && during.has(c) {
			sum, byDay[c.day], byService[c.service] = sum.plus(amount), byDay[c.day].plus(amount), byService[c.service].plus(amount)
		}
	}
	if sum.rows > 0 {
		u.Signals = append(u.Signals, SignalUsage{l.Name, sum.show()})
	}
	for service, amount := range byService {
		u.Services = append(u.Services, ServiceUsage{service, SignalUsage{l.Name, amount.show()}})
	}
	for start, amount := range byDay {
		u.Days = append(u.Days, DayUsage{date(start), l.Name, whole(amount.rows), whole(amount.bytes)})
	}
	return sum
}

// keysOf sums up what keys have sent of a signal. A row does not name its key, so all that was sent is taken to
// cost what the stored rows do, and is shared out by the sizes of the requests.
func keysOf(sent []control.Count, signal string, during days, stored charge) (keys []KeyUsage) {
	var rows, received float64
	places, from, to := map[control.KeyID]int{}, date(during.from), date(during.to)
	for _, c := range sent {
		if c.Signal != signal || c.Reason != "" || c.Day < from || c.Day >= to {
			continue
		}
		if _, listed := places[c.Key]; !listed {
			places[c.Key], keys = len(keys), append(keys, KeyUsage{KeyID: int64(c.Key), KeyName: c.KeyName, Signal: signal})
		}
		key := &keys[places[c.Key]]
		key.Rows, key.ReceivedBytes = key.Rows+c.Records, key.ReceivedBytes+c.Bytes
		rows, received = rows+float64(c.Records), received+float64(c.Bytes)
	}
	bySize := !slices.ContainsFunc(keys, func(key KeyUsage) bool { return key.ReceivedBytes == 0 }) // calls in spans have none of their own
	for i := 0; i < len(keys) && rows > 0 && stored.rows > 0; i++ {
		share := float64(keys[i].Rows) / rows
		if bySize {
			share = float64(keys[i].ReceivedBytes) / received
		}
		keys[i].Bytes = whole(stored.bytes * min(1, rows/stored.rows) * share)
	}
	return keys
}

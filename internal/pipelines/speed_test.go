package pipelines_test

import (
	"strings"
	"testing"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake"
	"github.com/plimsoll/plimsoll/internal/intake/intaketest"
)

// request returns a function that takes perRequest decoded records through the gate.
func request(t testing.TB, steps, message string) func() {
	p := through(t, steps)
	p.Discard = true
	record := intake.Record{Message: event.StringValue([]byte(message)), Fields: []intake.Field{
		{Key: []byte("status"), Value: event.IntValue(200)},
		{Key: []byte("path"), Value: event.StringValue([]byte("/cart"))},
		{Key: []byte("email"), Value: event.StringValue([]byte("ann@example.com"))},
	}}
	return func() {
		_, refusal := p.Gate.Admit(t.Context(), &intake.Request{Signal: event.Logs, Key: intaketest.Key, Body: strings.NewReader("")}, func(batch *intake.Batch, _ []byte) *intake.Refusal {
			for i := range perRequest {
				batch.Add(i+1, &record)
			}
			return nil
		})
		if refusal != nil {
			t.Fatal(refusal)
		}
	}
}

func TestRecordsDoNotAllocate(t *testing.T) {
	for _, w := range workloads {
		if allocations := testing.AllocsPerRun(5, request(t, w.steps, w.message)); !w.allocates && allocations > perRequest/4 {
			t.Errorf("%s: %v allocations for %d records", w.name, allocations, perRequest)
		}
	}
}

func BenchmarkSteps(b *testing.B) {
	for _, w := range workloads {
		b.Run(w.name, func(b *testing.B) {
			send := request(b, w.steps, w.message)
			for b.Loop() {
				send()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*perRequest), "ns/record")
		})
	}
}

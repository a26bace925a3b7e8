package otlp

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake"
)

func activityRecord(outcome string, fields ...[]byte) []byte {
	return record(attribute("customer", str("acme")), attribute("outcome", str(outcome)), slices.Concat(fields...))
}

func TestMarkedRecordsAreOnlyActivity(t *testing.T) {
	h := newHarness(t)
	h.Activity.ContextKeys = []string{"table"}
	mark := attribute("plimsoll.activity", whole(2, 1))
	exception := slices.Concat(whole(2, 17), attribute("exception.type", str("IOError")), attribute("exception.message", str("disk")))
	reply := h.Post("/v1/logs", export(slices.Concat(pair("service.name", str("api")), pair("host.name", str("web1"))),
		activityRecord("failed", mark, exception, body(str("Not delivered")), text(9, "0123456789abcdef"), fixed(1, 1750000000000000001),
			attribute("stages", nested(6, pair("queue", whole(3, 20)))), attribute("stages.database", double(0.5)),
			attribute("context.table", str("orders")), attribute("context.host", str("db1")), attribute("table", str("internal"))),
		activityRecord("lost", mark, exception),
		activityRecord("info", text(12, "plimsoll.activity"), body(nested(6, pair("message", str("Hi")), pair("cost", whole(3, 3))))),
		activityRecord("info", attribute("plimsoll.activity", str("yes"))),
		activityRecord("info", attribute("plimsoll.activity", whole(2, 0))),
	), "Content-Type", protobufType).Body.String()

	if !strings.Contains(reply, "record 2: unknown_outcome: outcome must be one of succeeded, failed, warning, info") {
		t.Errorf("got the reply %q", reply)
	}
	stored := h.WantActivities(
		`acme failed unknown/error queue=20ms database=500µs context(table="orders") service(api) trace(30313233343536373839616263646566) message(Not delivered)`,
		`acme info service(api) message(Hi)`,
		`acme info service(api)`)
	if stored[0].Time != 1750000000000000001 {
		t.Errorf("got the time %d", stored[0].Time)
	}
	h.WantRows(`service(api) attrs(customer="acme" outcome="info" plimsoll.activity=false) resource(host.name="web1" service.name="api")`)
	if made := h.Errors(); len(made) > 0 {
		t.Errorf("activity became the errors %+v", made)
	}
	h.WantCounts(map[string]int{"accepted": 4, "unknown_outcome": 1, "context.host": 1})
}

type forbiddenPipeline struct{ t *testing.T }

func (p forbiddenPipeline) Start(*intake.Batch) intake.PipelineRun { return p }
func (p forbiddenPipeline) Finish()                                {}
func (p forbiddenPipeline) Add(position int, _ intake.Record, _ event.Origin) {
	p.t.Errorf("record %d reached the pipeline", position)
}

func TestQueuedActivityKeepsItsIDAndPassesNoPipeline(t *testing.T) {
	h := newHarness(t)
	h.Pipeline = forbiddenPipeline{t}
	decode, _ := Decoders()
	mark := text(12, "plimsoll.activity")
	message := export(nil, activityRecord("info", mark), activityRecord("lost", mark), activityRecord("info", mark))
	for replay := range uint64(2) {
		_, refusal := h.Gate.Deliver(t.Context(), &intake.Delivery{Project: 1, Bytes: len(message), Fill: func(batch *intake.Batch) *intake.Refusal {
			records, fault := batch.AddMessage(event.Source{Topic: 10, Place: 5, Replay: replay}, time.Now(), func() *intake.Refusal { return decode(batch, message) })
			if records != 3 || fault != nil {
				t.Errorf("the message would be set aside among logs: %d records, %v", records, fault)
			}
			return nil
		}})
		const first, third = "f380e105a0ff6254c173237d19edbd09", "3dd8ecc66ea7bade66a335848f2c77cb" // the SHA-256 of a-5-1 and a-5-3
		if both := h.WantActivities("acme info", "acme info"); refusal != nil || string(both[0].ID) != first || string(both[1].ID) != third {
			t.Errorf("got %+v, %v", both, refusal)
		}
	}
}

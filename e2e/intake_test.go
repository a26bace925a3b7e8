package e2e

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

func TestBadRecordIsRefusedAlone(t *testing.T) {
	t.Parallel()
	wide := fields{}
	for i := range 12_000 {
		wide[fmt.Sprint("key_", i)] = i
	}
	for reason, bad := range map[string]string{"too_many_attributes": harness.JSON(wide), "malformed": `{"message":`} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			p := suite.NewProject(t)
			refusal := only(t, p.Offer(`{"message":"first"}`, bad, `{"message":"third"}`).Errors)
			equal(t, "the line", refusal.Line, 2)
			equal(t, "the reason", refusal.Reason, reason)
			p.WaitRows(2)
			equal(t, "the rows", p.Messages(), []string{"first", "third"})
			equal(t, "refusals shown to the owner", p.Refused(reason), 1)
		})
	}
}

func TestOTLPTimeKeepsItsLastDigit(t *testing.T) {
	t.Parallel()
	p, at := projectKeepingAll(t), time.Unix(0, 1750000000000000001).UTC()
	p.SendOTLP(otlpRequest(`{"timeUnixNano":"1750000000000000001"}`))
	p.SendOTLP(otlpRequest(`{"timeUnixNano":1750000000000000001}`))
	p.WaitRows(2)
	for _, row := range p.Rows() {
		equal(t, "the time", row.Time, at)
	}
	equal(t, "rows in that nanosecond", p.Count("from="+stamp(at), "to="+stamp(at.Add(1))), 2)
	equal(t, "rows before it", p.Count("to="+stamp(at)), 0)
}

func TestIntegersThatAFloatWouldMerge(t *testing.T) {
	t.Parallel()
	p, orders := suite.NewProject(t), []string{"9007199254740993", "9007199254740992"}
	p.Send(`{"order":`+orders[0]+`}`, `{"order":`+orders[1]+`}`)
	p.WaitRows(2)
	for _, order := range orders {
		want := object(t, `{"order":`+order+`}`)
		equal(t, "the row", only(t, p.Rows("q=order:"+order)).Attributes, want)
		equal(t, "the group", only(t, p.Stats("q=order:"+order, "by=order")).Group, want)
	}
	equal(t, "groups", len(p.Stats("by=order")), 2)
	equal(t, "rows above the smaller", p.Count("q=order:>"+orders[1]), 1)
}

func TestSendingWhileTheEngineStarts(t *testing.T) {
	t.Parallel()
	app := suite.Start(t, harness.Options{})
	sent := 0
	harness.Wait(t, "the first rows to load", func() bool {
		app.Send(numbered(sent, 10)...)
		sent += 10
		return dataFolder{t: t, path: app.Data(), stream: logStream()}.cursor().Generation > 0
	})
	waitNumbered(t, app.Project, sent)
}

func TestIngestRateSlowsOnlyItsProject(t *testing.T) {
	t.Parallel()
	limited, other := suite.NewProject(t), suite.NewProject(t)
	limited.Set("/limits", fields{"ingest_bytes_per_second": 10})
	limited.Send(numbered(0, 100)...)
	limited.Do(limited.Ingestion(numbered(100, 1)...)).Problem(http.StatusTooManyRequests, "rate_limited")
	other.Send(numbered(0, 100)...)
	waitNumbered(t, limited, 100)
}

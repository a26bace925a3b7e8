package e2e

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

// whereIs returns what was found of an id, as "signal search count traces".
func whereIs(t *testing.T, p *harness.Project, parameters ...string) (places []string) {
	t.Helper()
	var finds struct {
		Signals []struct {
			Signal string
			Fields []struct {
				Q      string
				Count  int
				Traces []struct {
					TraceID string `json:"trace_id"`
				}
			}
		}
	}
	p.Get("/find", parameters...).OK().Into(&finds)
	for _, signal := range finds.Signals {
		for _, field := range signal.Fields {
			places = append(places, fmt.Sprint(signal.Signal, " ", field.Q, " ", field.Count, " ", field.Traces))
		}
	}
	return places
}

func TestAnIDIsFoundInEverySignal(t *testing.T) {
	t.Parallel()
	const trace, parent, child = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7", "00f067aa0ba902b8"
	p, then := suite.NewProject(t), time.Now().Add(-6*24*time.Hour)
	for service, span := range map[string]string{
		"cart":    `"spanId":"` + parent + `","name":"GET","attributes":[{"key":"order","value":{"stringValue":"A0012345"}}]`,
		"billing": `"spanId":"` + child + `","parentSpanId":"` + parent + `","name":"charge A0012345"`,
	} {
		p.Do(harness.Request{Method: http.MethodPost, Path: "/v1/traces", Secret: p.Key, Body: fmt.Sprintf(
			`{"resourceSpans":[{"resource":{"attributes":[{"key":"service.name","value":{"stringValue":%q}}]},"scopeSpans":[{"spans":[
{"traceId":%q,"startTimeUnixNano":"%d","endTimeUnixNano":"%[3]d",%s}]}]}]}`, service, trace, then.UnixNano(), span)}).OK()
	}
	p.Send(
		harness.JSON(fields{"time": stamp(then), "service": "cart", "message": "placed A0012345", "trace_id": trace, "span_id": parent}),
		`{"service":"billing","message":"invoiced","invoice.order":"A0012345"}`)
	p.WaitRows(2)
	p.WaitLoaded()

	const inTrace = " [{" + trace + "}]"
	order := []string{`logs "a0012345" 1` + inTrace, "logs invoice.order:A0012345 1 []", `spans "a0012345" 1` + inTrace, "spans order:A0012345 1" + inTrace}
	equal(t, "an order", whereIs(t, p, `id= "a0012345"`), order)
	equal(t, "by the indexes", whereIs(t, p, "id=A0012345", "indexed=true"), []string{order[1], order[3]})
	equal(t, "since yesterday", whereIs(t, p, "id=A0012345", "from=now-1d"), order[1:2])
	equal(t, "a traceparent", whereIs(t, p, "id=00-"+trace+"-"+child+"-01"), []string{"logs trace_id:" + trace + " 1" + inTrace, "spans trace_id:" + trace + " 2" + inTrace})
	equal(t, "a span", whereIs(t, p, "id="+parent), []string{
		"logs span_id:" + parent + " 1" + inTrace, "spans parent_span_id:" + parent + " 1" + inTrace, "spans span_id:" + parent + " 1" + inTrace,
	})
	equal(t, "in another project", whereIs(t, p.NewProject("other"), "id=A0012345"), nil)
	p.Get("/find", `id=" "`).Problem(http.StatusBadRequest, "invalid_request")
	p.Get("/find", "id=a", "to=soon").Problem(http.StatusBadRequest, "invalid_request")

	viewer := p.As(p.Create("/tokens", fields{"name": "cart", "services": []string{"cart"}}).Token)
	equal(t, "for a restricted reader", whereIs(t, viewer, "id=A0012345"), []string{order[0], order[3]})
	equal(t, "a span of another service", whereIs(t, viewer, "id="+child), nil)
}

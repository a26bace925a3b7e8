package e2e

import (
	"net/http"
	"strings"
	"testing"
	"time"
)

func TestOperatorsReadActivityAsASignal(t *testing.T) {
	t.Parallel()
	p := suite.NewProject(t)
	sendCustomerEvents(t, p,
		customerEvent("D-1", "failed", fields{"failure_category": "internal_error", "correlation_id": "req-7", "latency_ms": 340, "stages": fields{"queue": 20}}),
		customerEvent("D-2", "succeeded", fields{"customer": "globex", "message": "All delivered"}),
		customerEvent("D-3", "failed", fields{"customer": "initech", "time": stamp(time.Now().Add(-25 * time.Hour))}))
	p.WaitLoaded()
	ranked := func(parameters ...string) string {
		return strings.Join(customerColumn(p.Get("/customers", parameters...), "customer"), " ")
	}
	equal(t, "the last day's customers", ranked(), "acme globex")
	equal(t, "the day before's", ranked("from=now-2d", "to=now-1d"), "initech")
	equal(t, "those of no time at all", ranked("from=now-999d", "to=now-998d"), "")
	p.Get("/customers", "from=soon").Problem(http.StatusBadRequest, "invalid_request")

	contains(t, "the finds", p.Get("/find", "id=req-7").OK().Body, `"signal":"activity","fields":[{"field":"correlation_id"`)
	contains(t, "a word's finds", p.Get("/find", "id=delivered").OK().Body, `"signal":"activity","fields":[{"field":"message"`)
	contains(t, "the statistics", p.Get("/activity/stats", "q=id:D-1", "by=level", "agg=avg(latency_ms)").OK().Body, `"group":{"level":"error"},"values":{"avg(latency_ms)":340}`)
	contains(t, "the export", p.Get("/activity/export", "q=id:D-1").OK().Body, `"internal_error","",false,340,"{""queue"":20}","req-7"`)
	contains(t, "the differences", p.Get("/activity/differences", "focus=outcome:failed").OK().Body, `"rows"`)
	contains(t, "the command's output", p.CLI("search", "--signal", "activity", "customer:acme").Succeed(t), "acme delivery failed internal_error 340ms correlation_id=req-7")
	p.Create("/searches", fields{"name": "ours", "signal": "activity", "state": "q=level:error"})
}

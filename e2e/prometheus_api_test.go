package e2e

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

// sendQueueLength sends a gauge, and a log line from which a series is derived.
func sendQueueLength(p *harness.Project, service string, at time.Time, length int) {
	p.Do(harness.Request{Method: http.MethodPost, Path: "/v1/metrics", Secret: p.Key, Body: harness.JSON(fields{"resourceMetrics": []fields{{
		"resource": fields{"attributes": keyValues(fields{"service.name": service})},
		"scopeMetrics": []fields{{"metrics": []fields{{
			"name": service + ".queue", "description": "Of " + service + ".", "gauge": fields{"dataPoints": []fields{{
				"timeUnixNano": unixNano(at), "asInt": length, "attributes": keyValues(fields{service + "_shard": "a"}),
			}}},
		}}}},
	}}})}).OK()
	p.Send(harness.JSON(fields{"time": stamp(at), "service": service, "level": "info", "message": "queued"}))
}

type promFailure struct {
	Status, ErrorType, Error string
	Line, Column             int
}

func promRefusal(t *testing.T, reply harness.Reply, status int, errorType, cause string) (failure promFailure) {
	t.Helper()
	harness.Decode(t, reply.Body, &failure)
	if reply.Status != status || failure.Status != "error" || failure.ErrorType != errorType || !strings.Contains(failure.Error, cause) {
		t.Errorf("got %d %.300s, want %d, %s and %q", reply.Status, reply.Body, status, errorType, cause)
	}
	return failure
}

func TestPrometheusAPI(t *testing.T) {
	t.Parallel()
	p, at := suite.NewProject(t), time.Now().Add(-time.Minute)
	other := p.NewProject("other")
	sendQueueLength(p, "cart", at, 3)
	sendQueueLength(p, "vault", at, 5)
	sendQueueLength(other, "cart", at, 70)
	p.WaitReadable()
	harness.Wait(t, "the samples and lines", func() bool {
		return len(p.PromQL(`{job=~".+"}`)) >= 2 && len(other.PromQL("cart_queue")) == 1 && p.Count() == 2 && other.Count() == 1
	})

	t.Run("callers", func(t *testing.T) {
		p := p.In(t)
		request := harness.Request{Method: http.MethodGet, Path: "/prometheus/api/v1/query?query=sum(cart_queue)", Project: fmt.Sprint(p.ID)}
		p.Do(request).Problem(http.StatusUnauthorized, "no_token")
		request.Header = map[string]string{"Authorization": "Basic " + base64.StdEncoding.EncodeToString([]byte("grafana:"+p.Token))}
		contains(t, "the answer to a password", p.Do(request).OK().Body, `"3"]`)
		p.As(p.Key).Prom("query", "query=1").Problem(http.StatusForbidden, "ingest_key")
		p.As(other.Create("/tokens", fields{"name": "theirs", "role": "admin"}).Token).Prom("query", "query=1").Problem(http.StatusNotFound, "no_such_project")
		viewer := p.Join(fields{"email": fmt.Sprintf("prom%d@example.com", p.ID), "role": "viewer"})
		equal(t, "what a session sees", viewer.PromQL("sum(cart_queue)"), map[string]float64{"{}": 3})
		equal(t, "what the other project sees", other.In(t).PromQL(`sum({__name__=~".+_queue"})`), map[string]float64{"{}": 70})
		lacks(t, "the audit log", p.API(http.MethodGet, "/audit", nil).OK().Body, "/prometheus/")
	})

	t.Run("a restricted member", func(t *testing.T) {
		p := p.In(t)
		restricted := p.As(p.Create("/tokens", fields{"name": "cart team", "role": "viewer", "services": []string{"cart"}}).Token)
		for _, request := range [][]string{
			{"query", `query={job=~".+"}`}, {"query_range", `query={job=~".+"}`, "start=now-2m", "end=now", "step=15"}, {"series", `match[]={job=~".+"}`},
			{"labels"}, {"label/job/values"}, {"label/__name__/values"}, {"metadata"},
			{"query", "query=increase(plimsoll:logs_total[5m])"}, {"series", "match[]=plimsoll:logs_total"}, {"label/service/values", "match[]=plimsoll:logs_total"},
		} {
			contains(t, fmt.Sprint("for an admin, ", request), p.Prom(request[0], request[1:]...).OK().Body, "cart", "vault")
			body := restricted.Prom(request[0], request[1:]...).OK().Body
			contains(t, fmt.Sprint(request), body, "cart")
			lacks(t, fmt.Sprint(request), body, "vault")
		}
	})

	t.Run("what Grafana asks", func(t *testing.T) {
		p := p.In(t)
		for _, exchange := range [][]string{
			{`"data":{"resultType":"scalar","result":[4,"2"]}`, "query", "query=1+1", "time=4"},
			{`"version":"3.`, "status/buildinfo"},
			{`{"groups":[]}`, "rules"},
			{`"data":[]`, "query_exemplars", "query=up"},
			{`"data":["a"]`, "label/U__cart__shard/values"},
			{`"data":["cart"],"warnings":["results truncated due to limit"]`, "label/job/values", "limit=1"},
			{`"data":["cart","vault"]}`, "label/job/values", "limit=2", "start=-292273086", "end=9223309901257.974"},
			{`"data":["plimsoll:logs_total"]`, "label/__name__/values", `match[]={__name__=~".*logs.*"}`},
			{`"data":["__name__","level","service"]`, "labels", "match[]=plimsoll:logs_total"},
			{`"data":{"cart_queue":[{"type":"gauge","help":"Of cart.","unit":""}]}`, "metadata", "limit=1"},
			{`"result":[]`, "query", "query=cart_queue", "lookback_delta=10s"},
			{`"infos":["PromQL info: metric might not be a counter`, "query", "query=rate(cart_queue[2m:1s])"},
			{`"data":"sum by (job) (up)"`, "format_query", "query=sum(up)by(job)"},
		} {
			contains(t, fmt.Sprint(exchange[1:]), p.Prom(exchange[1], exchange[2:]...).OK().Body, exchange[0])
		}
		t.Run("of a time before the first sample", func(t *testing.T) {
			harness.NeedsEmbedded(t) // ClickHouse knows only the day on which a series began
			contains(t, "the jobs", p.In(t).Prom("label/job/values", "end=now-3h").OK().Body, `"data":[]}`)
		})
	})

	t.Run("mistakes", func(t *testing.T) {
		p := p.In(t)
		failure := promRefusal(t, p.Prom("query", "query=sum(\n  up{a=\"é\"} +)"), http.StatusBadRequest, "bad_data", "line 2, column 14: unexpected")
		equal(t, "the place", []int{failure.Line, failure.Column}, []int{2, 14})
		for _, exchange := range [][]string{
			{"query is missing", "query"},
			{`time: "soon" is not a time`, "query", "query=1", "time=soon"},
			{"seconds, not milliseconds", "query", "query=1", "time=1800000000000"},
			{"step is missing", "query_range", "query=1", "start=0", "end=1"},
			{`step: "0" is not a duration`, "query_range", "query=1", "start=0", "end=1", "step=0"},
			{"before its start", "query_range", "query=1", "start=2", "end=1", "step=1"},
			{"more than 11000 steps", "query_range", "query=1", "start=now-1d", "end=now", "step=1s"},
			{"range vector", "query_range", "query=up[5m]", "start=0", "end=1", "step=1"},
			{"subqueries have more than", "query", "query=max_over_time(up[30d:1ms])"},
			{"more than 4000 names", "query", "query=" + strings.Repeat("-", 100_000) + "1"},
			{"too large", "query", "query=" + strings.Repeat("a", 1<<20)},
			{"match[] is missing", "series"},
			{"match[]: line 1, column 4", "labels", "match[]=up{"},
			{"does not match the empty string", "series", `match[]={job=~".*"}`},
			{"limit", "metadata", "limit=many"},
		} {
			promRefusal(t, p.Prom(exchange[1], exchange[2:]...), http.StatusBadRequest, "bad_data", exchange[0])
		}
		promRefusal(t, p.Prom("query", `query={job=~".+"} + on () {job=~".+"}`), http.StatusUnprocessableEntity, "execution", "duplicate series")
		promRefusal(t, p.Prom("query", "query=sum_over_time(vector(time())[1h:1ms])", "timeout=20ms"), http.StatusServiceUnavailable, "timeout", "shorten the time range")
	})

	other.Set("/limits", fields{"reads_per_minute": 1})
	other.Prom("query", "query=1").OK()
	reply := other.Prom("labels")
	promRefusal(t, reply, http.StatusTooManyRequests, "unavailable", "reads_per_minute")
	equal(t, "Retry-After", reply.Header.Get("Retry-After"), "60")
}

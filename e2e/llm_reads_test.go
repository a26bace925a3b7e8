package e2e

import (
	"maps"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

// chatSpan is a call in trace 1 and the conversation "talk", which costs $0.00075.
func chatSpan(id int, start time.Time, asked string, more fields) fields {
	attributes := fields{
		"gen_ai.operation.name": "chat", "gen_ai.provider.name": "openai", "gen_ai.request.model": "gpt-4o-mini", "gen_ai.conversation.id": "talk",
		"gen_ai.usage.input_tokens": 1000, "gen_ai.usage.output_tokens": 1000,
		"gen_ai.input.messages": harness.JSON([]fields{{"role": "user", "parts": []fields{{"type": "text", "content": asked}}}}),
	}
	maps.Copy(attributes, more)
	return serverSpan(1, id, start, time.Second, fields{"attributes": keyValues(attributes)})
}

func callIDs(p *harness.Project, parameters ...string) (ids []string) {
	var page struct{ Rows []struct{ ID string } }
	p.Get("/llm", parameters...).Into(&page)
	for _, row := range page.Rows {
		ids = append(ids, row.ID)
	}
	return ids
}

func TestViewerLearnsNothingOfBodies(t *testing.T) {
	t.Parallel()
	p := newTenant(suite.NewProject(t), "other")
	span := chatSpan(2, p.made.Add(-5*time.Minute), hidden, nil)
	p.SendSpans(spansOf("cart", span))
	p.WaitLoaded()
	p.call = callIDs(p.Project, "q="+hidden)[0]
	member := p.Join(fields{"email": "reader-of-bodies@example.com", "role": "member"})
	for _, route := range []string{"/llm/calls/" + p.call, "/llm/bodies/" + traceID(1) + "/" + spanID(2), "/llm/conversations/talk"} {
		contains(t, "what a member sees at "+route, member.Get(route).OK().Body, hidden)
	}
	contains(t, "what a member finds", member.Get("/find", "id="+hidden).OK().Body, `"count":1`)

	viewer := p.As(p.Create("/tokens", fields{"name": "viewer"}).Token)
	for _, o := range operations(p.Project) {
		if o.method != http.MethodGet || !strings.Contains(o.path, "{project}") || strings.Contains(o.path, "/searches") || strings.Contains(o.path, "/silences") { // whose authors wrote the word
			continue
		}
		request := p.request(t, o, p.ID, viewer.Token)
		if !o.isTail() {
			lacks(t, o.path, viewer.Do(request).Body, hidden)
		}
		if strings.Contains(o.path, "/llm") && o.isTail() {
			request.Path += "&q=" + hidden
			viewer.Do(request).Problem(http.StatusForbidden, "forbidden")
		}
	}
	for _, route := range []string{"/llm", "/llm/stats", "/llm/fields", "/llm/values", "/llm/export", "/llm/monthly-costs", "/llm/conversations/talk"} {
		for _, word := range []string{hidden, "absent"} {
			viewer.Get(route, "q="+word, "field=model").Problem(http.StatusForbidden, "forbidden")
		}
	}
	viewer.Get("/llm/stats", "agg=ratio("+hidden+")").Problem(http.StatusForbidden, "forbidden")
	viewer.Get("/llm/differences", "focus="+hidden).Problem(http.StatusForbidden, "forbidden")
	viewer.Get("/llm/bodies/"+traceID(1)+"/"+spanID(2)).Problem(http.StatusForbidden, "forbidden")
	lacks(t, "what a viewer finds", viewer.Get("/find", "id="+hidden).OK().Body, `"count"`)
	contains(t, "a viewer's call", viewer.Get("/llm/calls/"+p.call).OK().Body, `"bodies":"hidden"`)
}

func TestReadingCalls(t *testing.T) {
	t.Parallel()
	p, at := suite.NewProject(t), time.Now().Add(-time.Minute)
	const conversation = "a/b ü?"
	p.SendSpans(spansOf("cart",
		chatSpan(1, at, "hello", fields{"gen_ai.conversation.id": conversation, "customer.id": "acme"}),
		chatSpan(2, at, "hello", fields{"gen_ai.request.model": "home-made"})))
	p.WaitLoaded()
	id := callIDs(p, "q=customer:acme")[0]
	for _, hint := range []string{"", stamp(at), "now-5d"} {
		contains(t, "the call", p.Get("/llm/calls/"+strings.ToUpper(id), "time="+hint).OK().Body, `"cost_usd":0.00075,"pricing":"priced"`)
	}
	contains(t, "the conversation", p.Get("/llm/conversations/"+url.PathEscape(conversation)).OK().Body, `"totals":{"calls":1,`)
	contains(t, "the finds", p.Get("/find", "id="+id, "indexed=true").OK().Body, `"signal":"llm","fields":[{"field":"id"`)
	contains(t, "the export", p.Get("/llm/export", "columns=model,cost_usd,streamed", "sort=model").OK().Body, "\"gpt-4o-mini\",0.00075,false\r\n\"home-made\",,false\r\n")
	contains(t, "the months", p.Get("/llm/monthly-costs", "time_zone=Pacific/Auckland").OK().Body, `"acme",1,1000,0,0,1000,0.00075,0,0,false`)
	contains(t, "the differences", p.Get("/llm/differences", "focus=pricing:unpriced").OK().Body, `"rows"`)
	contains(t, "the command's output", p.CLI("search", "--signal", "llm", "customer:acme").Succeed(t), "OK    cart gpt-4o-mini 1s in=1000 out=1000 $0.00075")
	p.Create("/searches", fields{"name": "dear", "signal": "llm", "state": "q=cost_usd:>1"})

	p.Get("/llm/calls/"+traceID(1)).Problem(http.StatusNotFound, "no_such_call")
	p.Get("/llm/conversations/none").Problem(http.StatusNotFound, "no_such_conversation")
	p.Get("/llm/calls/"+id, "time=soon").Problem(http.StatusBadRequest, "invalid_request")
	p.Get("/llm/monthly-costs", "time_zone=Mars/Olympus").Problem(http.StatusBadRequest, "invalid_request")
	p.Get("/llm/stats", "by=message").Problem(http.StatusBadRequest, "invalid_request")
	p.Get("/llm/tail", "q=hello").Problem(http.StatusBadRequest, "invalid_request")
}

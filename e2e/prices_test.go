package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

const overridesRoute, repricingsRoute = "/llm/price-overrides", "/llm/repricings"

func TestPriceOverrides(t *testing.T) {
	t.Parallel()
	p := suite.NewProject(t)
	price := func(p *harness.Project, parameters ...string) string {
		return p.Get("/llm/prices", parameters...).OK().Body
	}
	const listed = `"rates":{"cache_read_mtok":0.25,"input_mtok":2.5,"output_mtok":15,`
	contains(t, "a listed price", price(p, "model=gpt-5.4"), `"priced":true`, "openai, gpt-5.4", listed, `"above_input_tokens":272000`)
	contains(t, "an unknown price", price(p, "model=gpt-oss-120b"), `"priced":false`)
	contains(t, "a host's price", price(p, "model=openai/gpt-oss-120b", "provider=groq"), `"priced":true`, "groq, ")

	set := func(rates string) (created struct{ ID int }) {
		p.Call(http.MethodPost, overridesRoute, `{"model":" GPT-5* ","from":"2026-12-01","rates":{`+rates+`}}`).Into(&created)
		return created
	}
	first := set(`"input_mtok":1,"output_mtok":2`)
	equal(t, "an override of the same model and start", set(`"input_mtok":1234567.000000000001,"output_mtok":0`), first)
	const own = `"rates":{"input_mtok":1234567.000000000001,"output_mtok":0}`
	contains(t, "the list", p.Get(overridesRoute).OK().Body, `"model":"GPT-5*","from":"2026-12-01T00:00:00Z",`+own)
	contains(t, "the price from its start", price(p, "model=gpt-5.4", "time=2026-12-01"), "override: GPT-5*", own)
	contains(t, "the price before it", price(p, "model=gpt-5.4", "time=2026-11-30T23:59:59Z"), listed)
	contains(t, "another project's price", price(p.NewProject("other"), "model=gpt-5.4", "time=2026-12-01"), listed)

	for body, cause := range map[string]string{
		`{"model":"m","rates":{}}`:                                              "give input_mtok and output_mtok",
		`{"model":"m","rates":{"input_mtok":1}}`:                                "needs output_mtok too; give 0 if that is free",
		`{"model":"m","rates":{"input":1}}`:                                     "the rates are audio_hours, ",
		`{"model":"m","rates":{"input_mtok":-1,"output_mtok":1}}`:               "from 0 to 9,000,000",
		`{"model":"m","rates":{"input_mtok":null,"output_mtok":1}}`:             "input_mtok",
		`{"model":"m","rates":{"input_mtok":"$1","output_mtok":1}}`:             "expected number",
		`{"model":" ","rates":{"requests_kcount":1}}`:                           "model is empty",
		`{"model":"*-mini","rates":{"requests_kcount":1}}`:                      "only at its end",
		`{"model":"m","from":"1/2/2027","rates":{"requests_kcount":1}}`:         "try 2027-01-02",
		`{"model":"m","from":"9999-01-01","rates":{"requests_kcount":1}}`:       "from 1970 to 2100",
		`{"model":"m","provider":"*","rates":{"input_mtok":0,"output_mtok":0}}`: "leave it out",
	} {
		reply := p.Call(http.MethodPost, overridesRoute, body)
		equal(t, "the status for "+body, reply.Status, http.StatusUnprocessableEntity)
		contains(t, "the reply to "+body, reply.Body, cause)
	}

	one := fmt.Sprint(overridesRoute, "/", first.ID)
	p.Call(http.MethodDelete, one, "").OK()
	p.Call(http.MethodDelete, one, "").Problem(http.StatusNotFound, "not_found")
	contains(t, "the price without it", price(p, "model=gpt-5.4", "time=2026-12-01"), listed)
}

package llm_test

import (
	"fmt"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/dialect"
	"github.com/plimsoll/plimsoll/internal/event"
)

func spell(messages []dialect.Message) string {
	var words []string
	for _, message := range messages {
		for _, part := range message.Parts {
			words = append(words, part.Text+string(part.Arguments))
		}
	}
	return strings.Join(words, " ")
}

// history makes a request of words: in capitals the system's, with a leading = the assistant's.
func history(words, more string) string {
	var messages []string
	for word := range strings.FieldsSeq(words) {
		role := "user"
		if text, isAnswer := strings.CutPrefix(word, "="); isAnswer {
			role, word = "assistant", text
		} else if word == strings.ToUpper(word) {
			role = "system"
		}
		messages = append(messages, fmt.Sprintf(`{"role":%q,"content":%q}`, role, word))
	}
	return `{"messages":[` + strings.Join(messages, ",") + `]` + more + `}`
}

func conversationShowsWhatIsNew(r reading) {
	const toolCall = `{"role":"assistant","tool_calls":[{"id":"1","type":"function","function":{"name":"f","arguments":%q}}]}`
	turns := []struct{ why, request, answer, want string }{
		{"the first", history("S yes", ""), "a", "S yes"},
		{"a word said again", history("S yes =a yes", ""), "", "yes"},
		{"a retry", history("S yes =a yes", ""), "b", ""},
		{"an aside", history("TITLE all", ""), "title", "TITLE all"},
		{"after the aside", history("S yes =a yes =b no", ""), "c", "no"},
		{"a window that slides", history("S =b no =c yes", ""), "d", "yes"},
		{"another system prompt", history("T =c yes =d go", ""), "e", "T go"},
		{"history that the provider keeps", history("T go", `,"previous_response_id":"r"`), "f", "go"},
		{"a tool is called", history("look", ""), "", "look"},
		{"its result", `{"messages":[{"role":"user","content":"look"},` + fmt.Sprintf(toolCall, `{"b":2,"a":1}`) + `,{"role":"tool","tool_call_id":"1","content":"found"}]}`, "g", "found"},
	}
	var (
		calls  []event.Call
		bodies []event.Body
	)
	for i, turn := range turns {
		call := proxied(r.second(i*3000), uint64(i+1), 2, 1)
		call.Conversation = "talk"
		calls, bodies = append(calls, call), append(bodies, chat(call, turn.request, turn.answer))
	}
	bodies[8].Response = fmt.Appendf(nil, `{"choices":[{"message":`+toolCall+`}]}`, `{"a": 1, "b": 2}`)
	calls[1].Model = "unknown"
	r.loadCalls(callFrame(r.project, append(calls, proxied(r.at, 99, 1, 1))...))
	r.loadBodies(bodyFrame(r.project, bodies...))
	thread := must(r.Thread(r.t.Context(), selecting(r.member, ""), "talk"))
	for i, turn := range turns {
		r.same(turn.why, spell(thread.Calls[i].Input), turn.want)
	}
	r.same("an answer", spell(thread.Calls[0].Output), "a")
	r.same("the totals", asJSON(thread.Totals),
		`{"calls":10,"input_tokens":20,"cache_read_tokens":0,"cache_write_tokens":0,"output_tokens":10,"cost_usd":0.09,"unpriced_calls":1,"estimated_calls":0}`)
}

func longConversationIsCut(r reading) {
	var calls []event.Call
	for i := range 1001 {
		calls = append(calls, proxied(r.second(i), uint64(i+1), 1, 1))
		calls[i].Conversation = "talk"
	}
	r.loadCalls(callFrame(r.project, calls...))
	// Together they are more than one read takes.
	long := strings.Repeat("x", 3<<20)
	for i, call := range calls[:12] {
		r.loadBodies(bodyFrame(r.project, chat(call, history(fmt.Sprint(long, " turn", i), ""), "")))
	}
	thread := must(r.Thread(r.t.Context(), selecting(r.member, ""), "talk"))
	r.same("the calls shown and counted", fmt.Sprintf("%d %d %t", len(thread.Calls), thread.Totals.Calls, thread.Truncated), "1000 1001 true")
	for i, turn := range thread.Calls[1:12] {
		r.same("a turn", fmt.Sprintf("%.20s %t", spell(turn.Input), turn.Cut), fmt.Sprint("turn", i+1, " false"))
	}
}

func monthsAreThoseOfAZone(r reading) {
	zone := must(time.LoadLocation("Asia/Kolkata"))
	month := time.Date(r.at.Year(), r.at.Month()-2, 1, 0, 0, 0, 0, zone)
	var calls []event.Call
	add := func(at time.Time, customer, model string, output int64) {
		call := proxied(at, uint64(len(calls)+1), 1, output)
		call.Customer, call.Model = customer, model
		calls = append(calls, call)
	}
	add(month.Add(-1), "acme", "gpt-5", 1)
	add(month, "acme", "gpt-5", 2)
	add(month.AddDate(0, 0, 9), "acme", "unknown", 4)
	add(month.AddDate(0, 1, 0).Add(-1), `=1+"1"`, "gpt-5", 8)
	add(month.AddDate(0, 0, 9), "", "unknown", 16)
	calls[1].Basis = event.Estimated
	r.loadCalls(callFrame(r.project, calls...))
	file := must(r.MonthlyCosts(r.t.Context(), selecting(r.viewer.Since(month.AddDate(0, 0, -3)), ""), zone, time.Now()))
	r.same("the file", string(file), strings.NewReplacer("\n", "\r\n", "BEFORE", month.Add(-1).Format("2006-01"), "MONTH", month.Format("2006-01")).Replace("\uFEFF"+
		`"month","customer","calls","input_tokens","cache_read_tokens","cache_write_tokens","output_tokens","cost_usd","unpriced_calls","estimated_calls","whole_month"
"BEFORE","acme",1,1,0,0,1,0.01,0,0,false
"MONTH","'=1+""1""",1,1,0,0,8,0.08,0,0,true
"MONTH","acme",2,2,0,0,6,0.02,1,1,true
"MONTH","",1,1,0,0,16,,1,0,true
`))
}

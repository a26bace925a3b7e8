package alerts

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/query"
)

// Sample lines are worth this much delay of the notices of one round, however many those are.
const sampleBudget = 5 * time.Second

// sampleFields are what a line shows of each signal, between its time and its message.
var sampleFields = map[event.Signal][]string{
	event.Logs:       {"service", "level"},
	event.Spans:      {"service", "status", "duration_ms"},
	event.Errors:     {"service", "environment", "release"},
	event.Calls:      {"service", "model", "status", "duration_ms", "cost_usd", "customer"},
	event.Activities: {"service", "customer", "type", "outcome", "failure_category"},
}

// addSamples gives firing notices some of their events. Each rule gets some for one group before any gets more.
// A notice whose events cannot be read in time goes without.
func (a *Alerts) addSamples(ctx context.Context, evaluations []*evaluation) {
	ctx, cancel := context.WithTimeout(ctx, sampleBudget)
	defer cancel()
	for turn := 0; len(evaluations) > 0 && ctx.Err() == nil; turn++ {
		evaluations = slices.DeleteFunc(slices.Clone(evaluations), func(e *evaluation) bool {
			return turn >= len(e.tellings) || e.source == nil || e.Webhook == "" && len(e.Channels) == 0
		})
		for _, e := range evaluations {
			if t := &e.tellings[turn]; t.notice.Status == control.NoticeFiring && t.group.Value != nil && *t.group.Value != 0 && ctx.Err() == nil {
				t.notice.Samples = a.samplesOf(ctx, e, t.group)
			}
		}
	}
}

func (a *Alerts) samplesOf(ctx context.Context, e *evaluation, g group) (lines []string) {
	search, err := query.Parse(e.searchOf(g))
	if err != nil { // with the group's terms it is past a limit
		return nil
	}
	scope := e.scope.Since(e.start(e.window, e.at))
	if e.Kind == Issue {
		search = query.And{search, query.Equal(fingerprintField, g.Fingerprint)}
	} else {
		scope = scope.Before(e.at)
	}
	request := explore.PageRequest{Limit: control.MaxNoticeSamples}
	field := e.aggregate.Field()
	if field != "" && !strings.HasPrefix(e.aggregate.Name, "distinct") {
		if request.Sort = field; e.thresholdOf(g) == e.above {
			request.Sort = "-" + field
		}
	}
	page, _ := e.source.Records(ctx, explore.Selection{Scope: scope, Search: search}, request)
	fields := sampleFields[e.source.Holds()]
	if field != "" && !slices.Contains(fields, field) {
		fields = append(slices.Clone(fields), field)
	}
	for _, record := range page.Rows {
		lines = append(lines, lineOf(record, fields))
	}
	return lines
}

func lineOf(record query.Record, fields []string) string {
	var stamped struct{ Time time.Time }
	_ = json.Unmarshal([]byte(encode(record)), &stamped) // a Record has no other way to tell, and every one has it
	parts := []string{stamped.Time.Format(time.RFC3339)}
	for _, field := range fields {
		if value := textOf(query.ValueOf(record, field)); value != noValue && value != "" && value != "unset" {
			if !slices.Contains([]string{"service", "level", "type", "model"}, field) {
				value = field + "=" + value
			}
			parts = append(parts, value)
		}
	}
	message, _ := record.Own(query.MessageField)
	return strings.Join(append(parts, strings.Fields(message)...), " ")
}

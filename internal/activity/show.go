package activity

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
)

// Show returns an event as a read would give it to its customer now. It retains nothing of e.
func (r *Reads) Show(e *event.StoredActivity) event.CustomerEvent {
	return show(rowOf(&e.Activity, e.Service, e.Environment), e.StreamID, r.projects.ActivitySettings(e.Project))
}

// Explain returns what a project says of a category. One that has left its list is explained as the unknown.
func (r *Reads) Explain(project event.ProjectID, category string) event.Explanation {
	return explain(r.projects.ActivitySettings(project), category)
}

func explain(settings *control.ActivitySettings, category string) event.Explanation {
	entry, _ := settings.Category(category)
	return event.Explanation{Sentence: entry.Sentence, NextStep: entry.NextStep, Fault: entry.Fault}
}

// show is the one way by which an event reaches a customer.
func show(r *EventRow, streamID uint64, settings *control.ActivitySettings) event.CustomerEvent {
	stages, _ := r.Stages.MarshalJSON() // which cannot fail
	shown := event.CustomerEvent{
		ID: r.ID, Time: r.Time, Type: r.Type, Outcome: r.Outcome, FailureCategory: r.FailureCategory, Message: r.Message, Milestone: r.Milestone,
		LatencyMS: r.LatencyMS, Stages: stages, StageSummary: summarise(event.Object(r.Stages), r.LatencyMS, settings.StageLabels),
		CorrelationID: r.CorrelationID, Context: allowedOf(event.Object(r.Context), settings), StreamID: streamID,
	}
	if r.FailureCategory != "" {
		shown.Explanation = new(explain(settings, r.FailureCategory))
	}
	return shown
}

// allowedOf applies today's allowlist, so that taking a key off it hides what is stored.
func allowedOf(context event.Object, settings *control.ActivitySettings) []byte {
	object := []byte{'{'}
	for key, value := range context.Members() {
		if !settings.AllowsContextKey(event.Unquote(key)) {
			continue
		}
		if len(object) > 1 {
			object = append(object, ',')
		}
		object = append(append(append(object, key...), ':'), value...)
	}
	return append(object, '}')
}

// summarise gives words such as "340 ms: 20 in the queue, 300 in your database". Without a latency, the stages make the total.
func summarise(stages event.Object, latency *float64, labels map[string]string) string {
	var (
		parts []string
		total float64
	)
	for key, value := range stages.Members() {
		name := string(event.Unquote(key))
		spent, _ := strconv.ParseFloat(string(value), 64) // the sink wrote it
		total += spent
		parts = append(parts, rounded(spent)+" "+cmp.Or(labels[name], "in "+strings.ReplaceAll(name, "_", " ")))
	}
	if len(parts) == 0 {
		return ""
	}
	return rounded(*cmp.Or(latency, &total)) + " ms: " + strings.Join(parts, ", ")
}

// rounded keeps a tenth only where that is much of the whole.
func rounded(milliseconds float64) string {
	if milliseconds < 10 {
		return strconv.FormatFloat(math.Round(milliseconds*10)/10, 'f', -1, 64)
	}
	return strconv.FormatFloat(math.Round(milliseconds), 'f', -1, 64)
}

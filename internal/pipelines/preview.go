package pipelines

import (
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"time"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake"
	"github.com/plimsoll/plimsoll/internal/intake/document"
)

// A preview is for reading. These hold a screenful of long stack traces.
const (
	maxPreviewBytes = 4 << 20
	maxPreviewLines = 100
)

// Trial is steps, and the records to try them on.
type Trial struct {
	Steps []Step      `json:"steps" nullable:"false"`
	Rows  []StoredLog `json:"rows,omitempty" nullable:"false" doc:"Rows as a search returns them."`
	Text  string      `json:"text,omitempty" doc:"In place of rows, a body as /ingest/logs takes it."`
	Plain bool        `json:"plain,omitempty" doc:"Each line of text is a message, even if it is JSON."`

	arrival time.Time
}

// StoredLog is a row of a search.
type StoredLog struct {
	_           struct{}        `additionalProperties:"true"`
	Time        time.Time       `json:"time,omitzero" required:"false"`
	Service     string          `json:"service,omitempty"`
	Environment string          `json:"environment,omitempty"`
	Level       string          `json:"level,omitempty"`
	Message     string          `json:"message,omitempty"`
	TraceID     string          `json:"trace_id,omitempty"`
	SpanID      string          `json:"span_id,omitempty"`
	Attributes  json.RawMessage `json:"attributes,omitempty"`
	Resource    json.RawMessage `json:"resource,omitempty"`
	Scope       json.RawMessage `json:"scope,omitempty"`
}

// Preview is what steps would do.
type Preview[Row any] struct {
	Lines   []PreviewLine[Row] `json:"lines" nullable:"false"`
	Reached []int              `json:"reached" nullable:"false" doc:"For each step, how many lines met its condition."`
	Mistake *Mistake           `json:"mistake,omitempty" doc:"If a step is at fault, the preview is of those before it."`
}

// Mistake is what is wrong with a step.
type Mistake struct {
	Step   int    `json:"step" doc:"From 1."`
	Detail string `json:"detail"`
}

// PreviewLine is one record without the steps and with them.
type PreviewLine[Row any] struct {
	Position int    `json:"position" doc:"The number of the row or the line, from 1."`
	Outcome  string `json:"outcome" enum:"stored,dropped,sampled_out,joined,refused"`
	Step     int    `json:"step,omitempty" doc:"The step that dropped it, sampled it out or joined it to an earlier line."`
	Refusal  string `json:"refusal,omitempty"`
	Before   Row    `json:"before,omitempty"`
	After    Row    `json:"after,omitempty"`
}

type previewRequest struct {
	api.InProject
	Body Trial
}

func (r Routes[Row]) preview(ctx context.Context, in *previewRequest) (*api.Reply[Preview[Row]], error) {
	api.Unaudited(ctx)
	var preview Preview[Row]
	pipeline, err := Compile(in.Body.Steps)
	if mistake, is := errors.AsType[*StepError](err); is {
		preview.Mistake = &Mistake{mistake.Number, mistake.Cause.Error()}
		pipeline, err = Compile(in.Body.Steps[:mistake.Number-1])
	}
	if err != nil {
		return nil, err
	}
	if len(in.Body.Rows) > 0 {
		pipeline.skipDone(in.Body.Steps, r.Registry.Definition(api.AccessFrom(ctx).Project.ID))
	}
	lines := previewLines[Row]{}
	in.Body.arrival = time.Now().Round(0)
	if err := r.rehearse(ctx, in.Body, nil, lines, func(l *PreviewLine[Row], row Row) { l.Before = row }); err != nil {
		return nil, err
	}
	preview.Reached = make([]int, len(in.Body.Steps))
	watched := watchedPipeline{pipeline, func(position, step int, v verdict) {
		preview.Reached[step]++
		if l := lines.at(position); v != goesOn {
			l.Outcome, l.Step = [...]string{dropped: "dropped", sampledOut: "sampled_out", held: "joined"}[v], step+1
		}
	}}
	err = r.rehearse(ctx, in.Body, watched, lines, func(l *PreviewLine[Row], row Row) {
		l.Outcome, l.Step, l.Refusal, l.After = "stored", 0, "", row
	})
	preview.Lines = lines.inOrder()
	return api.Answer(preview, err)
}

// skipDone spares stored rows the steps that they have been through, which would call a parsed line unreadable and
// sample a sample. A row's time stands for its arrival. p was compiled from steps, and is not yet in use.
func (p *Pipeline) skipDone(steps []Step, saved Definition) {
	for i := range p.steps {
		if !slices.ContainsFunc(saved.Steps, func(s Step) bool { return reflect.DeepEqual(s, steps[i]) }) {
			continue
		}
		act := p.steps[i].act
		p.steps[i].act = func(r *run, state *stepState) verdict {
			if r.Time.Before(saved.Updated) {
				return act(r, state)
			}
			if steps[i].Do == "parse" { // so that a second format can remove the mark
				r.unread = steps[i].parsedField()
			}
			return goesOn
		}
	}
}

// rehearse runs a trial's records through intake, and gives store each row that would be stored.
func (r Routes[Row]) rehearse(ctx context.Context, trial Trial, pipeline intake.Pipeline, lines previewLines[Row], store func(*PreviewLine[Row], Row)) error {
	result, refusal := r.Gate.Rehearse(ctx, api.AccessFrom(ctx).Project, pipeline, trial.arrival, trial.decode)
	switch {
	case refusal != nil:
		return api.NewProblem(refusal.Status, refusal.Reason, refusal.Detail)
	case result.Accepted+result.Refused > maxPreviewLines:
		return api.NewProblem(http.StatusUnprocessableEntity, "invalid_request", fmt.Sprintf("a preview takes at most %d lines", maxPreviewLines))
	}
	for _, refused := range result.Refusals {
		l := lines.at(refused.Position)
		l.Outcome, l.Refusal = "refused", refused.Detail
	}
	return r.FrameRows(result.Frame, func(row Row) bool {
		store(lines.at(result.Positions[0]), row)
		result.Positions = result.Positions[1:]
		return true
	})
}

// previewLines is keyed by position.
type previewLines[Row any] map[int]*PreviewLine[Row]

func (all previewLines[Row]) at(position int) *PreviewLine[Row] {
	if all[position] == nil {
		all[position] = &PreviewLine[Row]{Position: position}
	}
	return all[position]
}

func (all previewLines[Row]) inOrder() []PreviewLine[Row] {
	lines := []PreviewLine[Row]{}
	for _, position := range slices.Sorted(maps.Keys(all)) {
		lines = append(lines, *all[position])
	}
	return lines
}

type watchedPipeline struct {
	pipeline *Pipeline
	watch    func(position, step int, v verdict)
}

// Start always samples alike, so that a preview changes only with the steps.
func (w watchedPipeline) Start(batch *intake.Batch) intake.PipelineRun {
	r := w.pipeline.start(batch)
	r.watch = w.watch
	r.random.Seed(0, 0)
	return r
}

func (t Trial) decode(batch *intake.Batch) *intake.Refusal {
	if len(t.Rows) == 0 {
		mediaType := ""
		if t.Plain {
			mediaType = "text/plain"
		}
		return new(document.Pool).Get(batch).AddBody([]byte(t.Text), mediaType, &document.Defaults{})
	}
	for i, row := range t.Rows {
		if refusal := row.addTo(batch, i+1); refusal != nil {
			batch.Refuse(i+1, refusal)
		}
	}
	return nil
}

func (l StoredLog) addTo(batch *intake.Batch, position int) *intake.Refusal {
	resource, resourceRefusal := batch.NewResource(compactFields(l.Resource))
	scope, scopeRefusal := batch.NewResource(compactFields(l.Scope))
	if refusal := cmp.Or(resourceRefusal, scopeRefusal); refusal != nil {
		return refusal
	}
	batch.SetOrigin(resource.Named(batch.CleanName([]byte(l.Service)), batch.CleanName([]byte(l.Environment))), scope)
	record := intake.Record{
		Time: l.Time, SeverityText: []byte(l.Level), Message: event.StringValue([]byte(l.Message)), Fields: compactFields(l.Attributes),
	}
	trace, _ := hex.DecodeString(l.TraceID) // as in OTLP, a faulty id is none
	span, _ := hex.DecodeString(l.SpanID)
	copy(record.TraceID[:], trace)
	copy(record.SpanID[:], span)
	batch.Add(position, &record)
	return nil
}

func compactFields(object json.RawMessage) []intake.Field {
	var compact bytes.Buffer
	_ = json.Compact(&compact, object) // it was parsed with the request, or is absent
	return fieldsOf(compact.Bytes())
}

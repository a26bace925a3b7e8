package document

import (
	"bytes"
	"cmp"
	"math"
	"strconv"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake"
)

var (
	errActivityTime = intake.Malformed("time must be a date with a time of day, such as 2027-01-02T15:04:05Z, or a count since the epoch")
	errMilestone    = intake.Malformed("milestone must be true or false")
	errLatency      = intake.Malformed("latency_ms must be a number of milliseconds, from 0 to a year")
	errStages       = intake.Malformed(`stages must be an object of milliseconds by name, each from 0 to a year, such as {"queue":20}`)
	errContext      = intake.Malformed("context must be an object")
)

// AddActivities is AddBody for activities, which are only ever JSON.
func (d *Reader) AddActivities(body []byte, defaults *Defaults) *intake.Refusal {
	d.defaults, d.ofActivities = defaults, true
	body, refusal := d.asUTF8(body)
	if refusal != nil {
		return refusal
	}
	if start := skipBlank(body); isArray(start) {
		d.array(start)
	} else {
		d.objects(body)
	}
	return nil
}

func (d *Reader) addActivity(position int) {
	d.object.AddActivity(d.batch, position, &intake.Activity{Service: d.defaults.Service, Environment: d.defaults.Environment})
}

// AddActivity adds the fields to batch as the activity at position, or refuses it. a holds what they need not say.
// It uses the fields up, and ignores those that an activity does not have.
func (o *Object) AddActivity(batch *intake.Batch, position int, a *intake.Activity) {
	for i, field := range o.fields { // first, so that environment goes before it
		if !bytes.EqualFold(field.Key, []byte("env")) {
			continue
		}
		field.Key = []byte("environment")
		if refusal := o.fillActivity(a, field, o.numbers[i]); refusal != nil {
			batch.Refuse(position, refusal)
			return
		}
	}
	a.Fields = o.fields[:0]
	for i, field := range o.fields {
		if refusal := o.fillActivity(a, field, o.numbers[i]); refusal != nil {
			batch.Refuse(position, refusal)
			return
		}
	}
	batch.AddActivity(position, a)
}

// activityName appends the first part of key in the one spelling that stands for latency_ms, latencyMs and LatencyMS.
func activityName(dst, key []byte) (name, member []byte, nested bool) {
	first, member, nested := bytes.Cut(key, []byte{'.'})
	for part := range bytes.SplitSeq(first, []byte{'_'}) {
		dst = appendLower(dst, part)
	}
	return dst, member, nested
}

func (o *Object) fillActivity(a *intake.Activity, field intake.Field, number []byte) *intake.Refusal {
	var room [longestName]byte
	name, member, nested := activityName(room[:0], field.Key)
	value, text := field.Value, number
	if value.Kind == event.String {
		text = value.Text
	}
	switch isJSON := value.Kind == event.JSON; {
	case nested && string(name) == "context":
		a.Fields = append(a.Fields, intake.Field{Key: member, Value: value})
	case isJSON && (string(value.Text) == "null" || string(value.Text) == "{}"), value.Kind == event.String && len(text) == 0:
	case nested && string(name) == "stages":
		return addStage(a, member, text)
	case !nested:
		return o.setActivityField(a, name, value, text)
	}
	return nil
}

// setActivityField is given the text of a string or a number, and none for any other value.
func (o *Object) setActivityField(a *intake.Activity, name []byte, value event.Value, text []byte) *intake.Refusal {
	var ok bool
	switch string(name) {
	case "id":
		return setText(&a.ID, "id", text)
	case "customer":
		return setText(&a.Customer, "customer", text)
	case "type":
		return setText(&a.Type, "type", text)
	case "message":
		return setText(&a.Message, "message", text)
	case "correlationid":
		return setText(&a.CorrelationID, "correlation_id", text)
	case "service":
		return setText(&a.Service, "service", text)
	case "environment":
		return setText(&a.Environment, "environment", text)
	case "outcome":
		a.OutcomeName = text
	case "failurecategory":
		return setText(&a.Category, "failure_category", text)
	case "traceid":
		readID(a.TraceID[:], value)
	case "time", "timestamp":
		a.At, ok = o.Dates.Parse(text)
		return unless(ok, errActivityTime)
	case "latencyms":
		a.Latency, a.HasLatency = milliseconds(text)
		return unless(a.HasLatency, errLatency)
	case "milestone":
		a.Milestone, ok = Truth(value)
		return unless(ok, errMilestone)
	case "stages":
		return errStages
	case "context":
		return errContext
	}
	return nil
}

func unless(ok bool, refusal *intake.Refusal) *intake.Refusal {
	if ok {
		return nil
	}
	return refusal
}

func setText(field *[]byte, name string, text []byte) *intake.Refusal {
	if *field = text; len(text) == 0 {
		return intake.Malformed(name + " must be a string or a number")
	}
	return nil
}

func addStage(a *intake.Activity, name, text []byte) *intake.Refusal {
	duration, ok := milliseconds(text)
	a.Stages = append(a.Stages, event.Stage{Name: name, Duration: duration})
	return cmp.Or(unless(ok && len(name) > 0, errStages), unless(len(a.Stages) <= intake.MaxStages, intake.ErrTooManyStages))
}

// milliseconds reads a duration to the nearest microsecond.
func milliseconds(text []byte) (time.Duration, bool) {
	ms, err := strconv.ParseFloat(string(text), 64)
	ok := err == nil && ms >= 0 && ms <= float64(intake.MaxSpanDuration.Milliseconds())
	return time.Duration(math.Round(ms*1000)) * time.Microsecond, ok
}

// Truth reads a boolean, also from a sender that has only strings or numbers.
func Truth(value event.Value) (truth, ok bool) {
	truth, err := strconv.ParseBool(string(event.Unquote(value.AppendJSON(nil))))
	return truth, err == nil
}

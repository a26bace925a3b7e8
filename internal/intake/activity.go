package intake

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
)

// ActivityMark is the attribute, or the event name, that makes an OTLP log record an activity.
const ActivityMark = "plimsoll.activity"

// Activity is an activity as its sender gave it. Its bytes are only borrowed.
type Activity struct {
	// Activity need not be redacted, bounded or valid UTF-8. The Batch sets its Time, Outcome and Context.
	event.Activity
	At                   time.Time // zero when unknown
	OutcomeName          []byte
	Service, Environment []byte
	Fields               []Field // of its context
}

// activityState is what a Batch of activities knows of its request.
type activityState struct {
	settings        *control.ActivitySettings
	unknownCategory *Refusal
	lostKeys        [][]byte       // of the current event
	droppedKeys     map[string]int // events, by the key that they lost
}

var (
	errNoCustomer = invalid("missing_customer", "customer is required: a string or number that names whom the event is for")
	errOutcome    = invalid("unknown_outcome", "outcome must be one of "+strings.Join(event.ActivityOutcomes[:], ", "))
	errBigContext = invalid("record_too_large", fmt.Sprintf("the allowed keys of context hold more than %d KiB", MaxContextBytes>>10))
)

// ErrTooManyStages refuses an activity.
var ErrTooManyStages = invalid("too_many_attributes", fmt.Sprintf("more than %d stages", MaxStages))

// Activities returns the batch for an activity of size bytes that came among logs, and the origin and id that it
// has unless it names its own. The id is empty except in a queue's message, which gives the same one at each replay.
func (b *Batch) Activities(size int) (batch *Batch, service, environment, id []byte) {
	if m := &b.message; m.open {
		m.records++
		// Customers see ids, and offsets would tell how busy the others are.
		digest := sha256.Sum256(fmt.Appendf(nil, "%x-%x-%d", m.source.Topic, m.source.Place, m.records))
		id = hex.AppendEncode(nil, digest[:16])
	}
	return b.For(event.Activities, size), b.origin.Service, b.origin.Environment, id
}

// AddActivity stores the activity at position, or refuses it. It may change a.
func (b *Batch) AddActivity(position int, a *Activity) {
	if b.failure != nil {
		return
	}
	if b.settings == nil {
		b.settings = b.gate.config.Keys.ActivitySettings(b.memory.project)
	}
	b.settle(position, b.addActivity(a))
}

func (b *Batch) addActivity(a *Activity) *Refusal {
	b.SetService(a.Service, a.Environment)
	if refusal := b.cleaner.identify(a); refusal != nil {
		return refusal
	}
	if refusal := b.classify(a); refusal != nil {
		return refusal
	}
	at, refusal := b.timeOf(a.At, new([]Field)) // a time that is replaced is not kept, since context is the owner's to allow
	if refusal != nil {
		return refusal
	}
	a.Time, a.AtArrival = at.UnixNano(), !at.Equal(a.At)
	if a.Context, refusal = b.allowedContext(a.Fields); refusal != nil {
		return refusal
	}
	b.cleaner.cleanTexts(&a.Activity)
	if !b.originWritten {
		b.writeOrigin()
	}
	b.frame.AppendActivity(&a.Activity)
	b.countLostKeys()
	return nil
}

// identify never changes an id or a customer: two that were cut or masked could become one.
func (c *cleaner) identify(a *Activity) *Refusal {
	if len(bytes.TrimSpace(a.Customer)) == 0 {
		return errNoCustomer
	}
	if len(a.ID) == 0 {
		var random [16]byte
		rand.Read(random[:])
		a.ID = hex.AppendEncode(nil, random[:])
	} else if refusal := c.checkID("id", a.ID); refusal != nil {
		return refusal
	}
	return c.checkID("customer", a.Customer)
}

func (c *cleaner) checkID(field string, id []byte) *Refusal {
	switch {
	case len(id) > MaxNameBytes || !utf8.Valid(id) || bytes.ContainsFunc(id, unicode.IsControl):
		return invalid("invalid_id", fmt.Sprintf("%s must be at most %d bytes of UTF-8, without control characters", field, MaxNameBytes))
	case !bytes.Equal(c.idText(id), id):
		return invalid("invalid_id", field+" looks like a secret, which is never stored; use an id that is not one")
	}
	return nil
}

// idText is text for an id, which may pass for a card number.
func (c *cleaner) idText(id []byte) []byte {
	value := event.StringValue(validUTF8(id))
	c.name([]byte("id")).rule.Apply(&value, &c.scratch)
	return value.Text
}

// classify checks the outcome and the category against their lists.
func (b *Batch) classify(a *Activity) *Refusal {
	outcome := slices.IndexFunc(event.ActivityOutcomes[:], func(name string) bool {
		return bytes.EqualFold(bytes.TrimSpace(a.OutcomeName), []byte(name))
	})
	if outcome < 0 {
		return errOutcome
	}
	a.Outcome = event.ActivityOutcome(outcome)
	name := strings.ToLower(string(bytes.TrimSpace(a.Category)))
	if name == "" && a.Outcome == event.ActivityFailed {
		name = control.UnknownCategory
	}
	if a.Category = nil; name == "" {
		return nil
	}
	category, listed := b.settings.Category(name)
	if !listed {
		return b.categoryRefusal()
	}
	if a.Outcome == event.ActivityFailed || a.Outcome == event.ActivityWarning {
		a.Category, a.OperatorsFault = []byte(name), category.Fault == control.OperatorsFault
	}
	return nil
}

func (b *Batch) categoryRefusal() *Refusal {
	if b.unknownCategory == nil {
		var names []string
		for _, category := range b.settings.Categories {
			names = append(names, category.Name)
		}
		b.unknownCategory = invalid("unknown_category", "failure_category must be one of "+strings.Join(names, ", "))
	}
	return b.unknownCategory
}

// cleanTexts must follow the cleaning of the context, which reuses the scratch.
func (c *cleaner) cleanTexts(a *event.Activity) {
	a.Type, a.CorrelationID = cutName(c.text(a.Type)), cutName(c.idText(a.CorrelationID))
	a.Message = cutAt(c.text(a.Message), MaxActivityMessageBytes)
	distinct := a.Stages[:0]
	for _, stage := range a.Stages {
		stage.Name = cutName(c.text(stage.Name))
		if i := slices.IndexFunc(distinct, func(s event.Stage) bool { return bytes.Equal(s.Name, stage.Name) }); i >= 0 {
			distinct[i] = stage
		} else {
			distinct = append(distinct, stage)
		}
	}
	a.Stages = distinct
}

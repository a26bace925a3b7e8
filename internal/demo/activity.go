package demo

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"log/slog"
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/event"
)

// notice is what a span tells a trade account, as of the span's end.
type notice struct {
	from          *span
	customer      string
	kind, message string
	outcome       event.ActivityOutcome
	category      string
	milestone     bool
	stages        stages
	context       object
}

type stage struct {
	name string
	took time.Duration
}

// stages is a JSON object that keeps its order.
type stages []stage

func (all stages) MarshalJSON() ([]byte, error) {
	members := make([][]byte, len(all))
	for i, s := range all {
		members[i] = fmt.Appendf(nil, "%q:%v", s.name, event.Milliseconds(s.took))
	}
	return fmt.Appendf(nil, "{%s}", bytes.Join(members, []byte(","))), nil
}

// correlationID follows from the trace, so that making it changes no story.
func (s *span) correlationID() string { return "req_" + diceFor(string(s.traceID[:])).hex(20) }

// tell makes a notice, and puts its correlation id on the span and on what its trace has logged.
func (s *span) tell(n notice) {
	id := slog.String("correlation_id", s.correlationID())
	s.attributes = append(s.attributes, id)
	for i := range s.lines {
		if s.lines[i].traceID == s.traceID {
			s.lines[i].AddAttrs(id)
		}
	}
	n.from = s
	s.notices = append(s.notices, n)
}

// encodeActivity returns JSON lines. A category that someone has taken off the list is sent as unknown, since it would be refused.
func encodeActivity(notices []notice, settings *control.ActivitySettings) ([]byte, error) {
	var body bytes.Buffer
	lines := json.NewEncoder(&body)
	for _, n := range notices {
		s := n.from
		sent := object{
			"id": "evt_" + hex.EncodeToString(s.spanID[:]), "time": time.Unix(0, int64(s.start+s.ended)).UTC(),
			"customer": n.customer, "type": n.kind, "outcome": n.outcome.String(), "message": n.message, "milestone": n.milestone,
			"latency_ms": event.Milliseconds(s.ended), "stages": n.stages, "context": n.context,
			"correlation_id": s.correlationID(), "service": s.pod.service.name, "environment": s.site.environment,
		}
		if n.category != "" {
			category, _ := settings.Category(n.category)
			sent["failure_category"] = category.Name
		}
		if err := lines.Encode(sent); err != nil {
			return nil, fmt.Errorf("encode the activity of %s: %w", n.customer, err)
		}
	}
	return body.Bytes(), nil
}

// brandShop leaves two keys of the contexts private, for the settings to offer.
func brandShop(settings *control.ActivitySettings) {
	settings.Brand = control.Brand{Name: "Demo shop for trade", Color: "#0f766e"}
	settings.ContextKeys = []string{"invoice", "order", "rows", "table"}
	settings.StageLabels = map[string]string{
		"queue": "in the queue", "catalogue": "reading the catalogue", "database": "in your database", "checkout": "at the checkout", "storefront": "in the storefront",
	}
}

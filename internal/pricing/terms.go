package pricing

import (
	"strings"

	"github.com/plimsoll/plimsoll/internal/event"
)

// condition puts what a provider said of the rate into the table's words. It is false for the standard rate.
func condition(term event.Term) (event.Term, bool) {
	value := strings.ToLower(term.Value)
	switch value {
	case "", "default", "auto", "standard", "standard_only", "on_demand", "unspecified", "traffic_type_unspecified", "service_tier_unspecified",
		"global", "not_available":
		return event.Term{}, false
	case "batch":
		return event.Term{Name: "processing", Value: value}, true
	}
	if term.Name == "traffic_type" || term.Name == "speed" {
		return event.Term{Name: "service_tier", Value: strings.TrimPrefix(value, "on_demand_")}, true
	}
	return event.Term{Name: term.Name, Value: value}, true
}

func (s *schedule) appliesTo(term event.Term, time int64) bool {
	wanted, special := condition(term)
	return special && s.When == wanted && s.inForce(time)
}

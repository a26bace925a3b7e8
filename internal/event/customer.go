package event

import (
	"encoding/json"
	"time"
)

// Viewer is whose activity a read is about.
type Viewer struct {
	Project               ProjectID
	Environment, Customer string
	// Services is nil unless a member who is restricted to some looks on.
	Services []string
}

// CustomerEvent is an activity as its customer sees it.
type CustomerEvent struct {
	ID              string          `json:"id"`
	Time            time.Time       `json:"time"`
	Type            string          `json:"type"`
	Outcome         string          `json:"outcome" enum:"succeeded,failed,warning,info"`
	FailureCategory string          `json:"failure_category"`
	Message         string          `json:"message"`
	Milestone       bool            `json:"milestone"`
	LatencyMS       *float64        `json:"latency_ms"`
	Stages          json.RawMessage `json:"stages" doc:"An object of milliseconds by name, in order."`
	StageSummary    string          `json:"stage_summary" doc:"Such as 340 ms: 20 in the queue, 300 in your database."`
	CorrelationID   string          `json:"correlation_id"`
	Context         json.RawMessage `json:"context" doc:"An object of the keys that the project allows."`
	Explanation     *Explanation    `json:"explanation,omitempty"`

	// StreamID is that of StoredActivity.
	StreamID uint64 `json:"-"`
}

// Explanation tells a customer what a category of failure means.
type Explanation struct {
	Sentence string `json:"sentence"`
	NextStep string `json:"next_step"`
	Fault    string `json:"fault" enum:"customer,operator"`
}

// CustomerFeed is one page of a customer's events, newest first.
type CustomerFeed struct {
	Rows       []CustomerEvent `json:"rows" nullable:"false"`
	NextCursor string          `json:"next_cursor,omitempty" doc:"Absent on the last page."`
}

// The states of a customer's health.
const (
	Healthy  = "healthy"
	Degraded = "degraded"
	Failing  = "failing"
	Idle     = "idle"
)

// Outcomes counts events. Those that are only information are among Events alone.
type Outcomes struct {
	Events    int64 `json:"events"`
	Succeeded int64 `json:"succeeded"`
	Failed    int64 `json:"failed"`
	Warnings  int64 `json:"warnings"`
}

// Insights sums up a customer's last 24 hours.
type Insights struct {
	Health string `json:"health" enum:"healthy,degraded,failing,idle"`
	Outcomes
	SuccessRate   *float64       `json:"success_rate" doc:"Succeeded over succeeded and failed, from 0 to 1. Null without either."`
	AvgLatencyMS  *float64       `json:"avg_latency_ms"`
	P95LatencyMS  *float64       `json:"p95_latency_ms"`
	LastEventAt   *time.Time     `json:"last_event_at"`
	LastSuccessAt *time.Time     `json:"last_success_at"`
	Types         []TypeCount    `json:"types" nullable:"false"`
	Failures      []FailureCount `json:"failures" nullable:"false"`
}

// TypeCount counts the events of one type.
type TypeCount struct {
	Type   string `json:"type"`
	Events int64  `json:"events"`
	Failed int64  `json:"failed"`
}

// FailureCount counts the failures of one category.
type FailureCount struct {
	FailureCategory string      `json:"failure_category"`
	Count           int64       `json:"count"`
	Explanation     Explanation `json:"explanation"`
}

// CustomerMetrics is a customer's events over time.
type CustomerMetrics struct {
	Step  string          `json:"step" enum:"hour,day"`
	Rows  []MetricsBucket `json:"rows" nullable:"false"`
	Types []TypeCount     `json:"types" nullable:"false"`
}

// MetricsBucket is an hour or a day of the viewer's clock.
type MetricsBucket struct {
	Time time.Time `json:"time" doc:"When it starts, with the offset of the viewer's time zone."`
	Outcomes
	AvgLatencyMS *float64 `json:"avg_latency_ms"`
	P50LatencyMS *float64 `json:"p50_latency_ms"`
	P95LatencyMS *float64 `json:"p95_latency_ms"`
}

package control

import (
	"math"
	"time"
)

// NoticeStatus is what has become of an alert.
type NoticeStatus string

// The statuses. NoticeResolved ends any of the first three that had the same Group.
const (
	NoticeFiring      NoticeStatus = "firing"
	NoticeNoData      NoticeStatus = "no_data"
	NoticeQueryFailed NoticeStatus = "query_failed"
	NoticeResolved    NoticeStatus = "resolved"
	NoticeTest        NoticeStatus = "test"
)

// A notice is read on a phone, and its link leads to the rest.
const (
	MaxNoticeSamples = 5
	maxSampleLength  = 500
	maxProseLength   = 2000
)

// Notice is what an alert tells its channels of one group. All of its text is plain, and may come from events.
type Notice struct {
	Status   NoticeStatus      `json:"status"`
	Closed   bool              `json:"closed,omitempty"` // it is resolved although nothing was seen to recover
	Group    map[string]string `json:"group,omitempty"`
	Severity string            `json:"severity,omitempty"` // critical, error, warning or info; by default error
	// Summary says what was seen, in a sentence without the alert's name: "count was 12 in 5m, above 5".
	Summary string `json:"summary"`
	// Description is what the alert's author wrote for whoever is woken.
	Description string   `json:"description,omitempty"`
	Value       *float64 `json:"value,omitempty"`
	Threshold   *float64 `json:"threshold,omitempty"`
	// From and To are the range that was evaluated. Since is when the trouble began, also once it is resolved.
	From    time.Time `json:"from,omitzero"`
	To      time.Time `json:"to,omitzero"`
	Since   time.Time `json:"since,omitzero"`
	Samples []string  `json:"samples,omitempty"`
	// Link is a path and query of the browser app, with its range fixed. The server's address is put before it when it is sent.
	Link string `json:"link,omitempty"`

	// Name is the alert's. The outbox sets it.
	Name string `json:"name"`
}

// bounded returns a notice that is small, and that JSON can hold.
func (n Notice) bounded() Notice {
	n.Value, n.Threshold = ifFinite(n.Value), ifFinite(n.Threshold)
	n.Summary, n.Description = Abridge(n.Summary, maxProseLength), Abridge(n.Description, maxProseLength)
	samples := n.Samples[:min(len(n.Samples), MaxNoticeSamples)]
	n.Samples = nil
	for _, sample := range samples {
		n.Samples = append(n.Samples, Abridge(sample, maxSampleLength))
	}
	return n
}

func ifFinite(number *float64) *float64 {
	if number == nil || math.IsNaN(*number) || math.IsInf(*number, 0) {
		return nil
	}
	return number
}

// Abridge returns at most length characters, the last of which is an ellipsis if text had more.
func Abridge(text string, length int) string {
	count, end := 0, 0
	for i := range text {
		if count++; count > length {
			return text[:end] + "…"
		}
		end = i
	}
	return text
}

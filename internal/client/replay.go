package client

import (
	"cmp"
	"context"
	"net/http"
)

// Replay is how far the latest replay of a Kafka topic has come, in all sources that read it.
type Replay struct {
	Done    bool   `json:"done"` // if with a Cause, it has failed
	Records int    `json:"records"`
	Partial bool   `json:"partial"`
	Cause   string `json:"cause,omitempty"`
}

// StartReplay asks the server to read a window of a topic again.
func (c Client) StartReplay(ctx context.Context, project uint32, topic, from, to string) error {
	return c.post(ctx, projectPath(project, "kafka/replay"), map[string]string{"topic": topic, "from": from, "to": to}, nil)
}

// Replay returns the progress of what StartReplay began.
func (c Client) Replay(ctx context.Context, project uint32, topic string) (Replay, error) {
	var list struct {
		Rows []struct {
			Topic  string
			Replay struct {
				Replay
				State string
			}
		}
	}
	err := c.call(ctx, request{method: http.MethodGet, path: projectPath(project, "kafka")}, &list)
	sum := Replay{Done: true}
	for _, row := range list.Rows {
		if r := row.Replay; row.Topic == topic {
			sum = Replay{sum.Done && (r.State == "done" || r.State == "failed"), sum.Records + r.Records, sum.Partial || r.Partial, cmp.Or(sum.Cause, r.Cause)}
		}
	}
	return sum, err
}

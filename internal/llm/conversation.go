package llm

import (
	"context"
	"net/http"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/dialect"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
)

const (
	maxTurns = 1000
	// Each request repeats those before it, so far more is read than is shown.
	maxThreadReadBytes  = 512 << 20
	maxThreadShownBytes = 16 << 20
)

// Thread is the calls that share a conversation.
type Thread struct {
	Calls     []Turn `json:"calls" nullable:"false" doc:"Oldest first."`
	Truncated bool   `json:"truncated" doc:"Later calls are left out. Pass the time of the last as from, to go on."`
	Totals    Totals `json:"totals" doc:"Of all its calls in the range, those that are left out too."`
}

// Turn is a call within a Thread.
type Turn struct {
	CallRow
	Bodies string            `json:"bodies" enum:"shown,hidden,absent"`
	Cut    bool              `json:"cut"`
	Input  []dialect.Message `json:"input" nullable:"false" doc:"Only the messages that earlier calls did not send or receive."`
	Output []dialect.Message `json:"output" nullable:"false"`
}

// Thread returns those calls of a selection that have a conversation.
func (s Store) Thread(ctx context.Context, selection explore.Selection, conversation string) (Thread, error) {
	selection.Search = query.And{selection.Search, query.Equal(schema.Conversation.Name, conversation)}
	page, err := s.Rows(ctx, selection, explore.PageRequest{Sort: "time", Limit: maxTurns})
	if err != nil {
		return Thread{}, err
	}
	if len(page.Rows) == 0 {
		return Thread{}, api.NewProblem(http.StatusNotFound, "no_such_conversation", "no call of this conversation is stored; they may have expired, or still be on their way")
	}
	turns, err := s.turnsOf(ctx, selection.Scope, page.Rows)
	if err != nil {
		return Thread{}, err
	}
	if selection.Scope = selection.Scope.Since(page.Rows[0].Time); page.NextCursor == nil {
		selection.Scope = selection.Scope.Before(page.Rows[len(page.Rows)-1].Time.Add(1))
	}
	stats, err := s.Stats(ctx, selection, explore.StatsRequest{Aggregates: totalled(), Limit: 1})
	if err != nil {
		return Thread{}, err
	}
	totals, err := totalsOf(stats.Rows[0])
	return Thread{turns, page.NextCursor != nil || len(turns) < len(page.Rows), totals}, err
}

// turnsOf stops early if the calls said too much.
func (s Store) turnsOf(ctx context.Context, scope query.Scope, rows []*CallRow) (turns []Turn, err error) {
	var (
		heard       histories
		read, shown int
	)
	err = s.eachSaid(ctx, scope, rows, func(row *CallRow, said Said) bool {
		turn := Turn{CallRow: *row, Bodies: said.Bodies, Input: []dialect.Message{}, Output: []dialect.Message{}}
		if body := said.Body; body != nil {
			turn.Cut, turn.Input, turn.Output = body.Cut, heard.add(body.Conversation), body.Conversation.Output
			read, shown = read+len(body.Request), shown+bytesIn(turn.Input)+len(body.Response)
		}
		turns = append(turns, turn)
		return len(turns) == 1 || read < maxThreadReadBytes && shown < maxThreadShownBytes
	})
	return turns, err
}

func bytesIn(messages []dialect.Message) (total int) {
	const framing = 32
	for _, message := range messages {
		for _, part := range message.Parts {
			total += framing + len(part.Text) + len(part.Arguments)
		}
	}
	return total
}

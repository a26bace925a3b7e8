package e2e

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

func messagesOf(rows []harness.Row) (messages []string) {
	for _, row := range rows {
		messages = append(messages, row.Message)
	}
	return messages
}

func TestTailShowsRowsOfOneTimeOnceEach(t *testing.T) {
	t.Parallel()
	p, noon := suite.NewProject(t), time.Now().Add(-day).Truncate(day).Add(12*time.Hour)
	tail := p.Tail()
	p.Send(lineAt(noon, "a"))
	first, _ := tail.Next()
	p.WaitRows(1)
	p.Send(lineAt(noon, "b"))
	p.WaitRows(2)
	p.Send(`{"message":"end"}`)

	shown := append([]harness.Row{first}, tail.Until("end")...)
	equal(t, "the tail's messages", messagesOf(shown), []string{"a", "b"})
	equal(t, "the tail's rows beside the stored ones", shown, p.Rows("q=-end"))
}

func TestTailEndsWhenItsTokenIsRevoked(t *testing.T) {
	t.Parallel()
	p := suite.NewProject(t)
	viewer := p.Create("/tokens", fields{"name": "viewer"})
	tail := p.As(viewer.Token).Tail()
	p.Call(http.MethodDelete, fmt.Sprint("/tokens/", viewer.ID), "").OK()
	p.Send(`{"message":"too late"}`)
	if row, open := tail.Next(); open {
		t.Errorf("a revoked token was shown %+v", row)
	}
}

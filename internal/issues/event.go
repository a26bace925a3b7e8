package issues

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/attributes"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/grouping"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// ErrorEvent is all that is known of one error.
type ErrorEvent struct {
	ErrorRow
	User explore.Object `json:"user" doc:"As it was sent, in place of the row's text."`
	ErrorDetails

	IssueID  int64    `json:"issue_id,omitempty" doc:"Absent if no issue has counted it, as for a moment after it is stored."`
	Newer    string   `json:"newer,omitempty" doc:"The id of the issue's next event."`
	Older    string   `json:"older,omitempty"`
	Grouping Grouping `json:"grouping"`
}

// Grouping says why an error is in its issue.
type Grouping struct {
	grouping.Explanation
	Parts []GroupingPart `json:"parts" nullable:"false"`
}

// GroupingPart has a name that is its own in the OpenAPI document.
type GroupingPart grouping.Part

func groupingOf(service string, fault *event.Fault) Grouping {
	explained := grouping.Explain(service, fault)
	return Grouping{explained, api.ShowAll(explained.Parts, func(p grouping.Part) GroupingPart { return GroupingPart(p) }).Rows}
}

type errorInput struct {
	api.InProject
	explore.Everything
	EventID string `path:"event_id" maxLength:"100"`
}

type issueEventInput struct {
	explore.Ranged
	InIssue
	EventID string `path:"event_id" maxLength:"100" doc:"An event's id, or latest or oldest. The search and the range choose among events for those two, and for newer and older."`
}

// errNoSuchEvent is also the answer for one of another project, or of a service that the caller may not see.
func errNoSuchEvent() error {
	return api.NewProblem(http.StatusNotFound, "no_such_event", "no such event is stored; it may have expired, or still be on its way")
}

// withID finds an event by its id as SDKs spell it, with or without dashes.
func withID(id string) query.Node {
	return query.Equal(schema.EventID.Name, strings.ReplaceAll(id, "-", ""))
}

func (s Store) eventByID(ctx context.Context, everything explore.Selection, in errorInput) (*ErrorEvent, error) {
	e, rowID, err := s.first(ctx, explore.Selection{Scope: everything.Scope, Search: withID(in.EventID)}, "-time")
	if err != nil {
		return nil, err
	}
	var fingerprint [16]byte
	_, _ = hex.Decode(fingerprint[:], []byte(e.Fingerprint)) // readRow wrote it
	id, err := s.Issues.IssueOf(ctx, everything.Scope.Lock().Project, fingerprint)
	if id == 0 || err != nil {
		return e, err
	}
	found, err := s.find(ctx, id)
	if err != nil {
		return nil, err
	}
	return e, s.place(ctx, e, rowID, found, everything)
}

func (s Store) eventOfIssue(ctx context.Context, selection explore.Selection, in issueEventInput) (*ErrorEvent, error) {
	found, err := s.find(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	among, sort := selection, "-time"
	switch in.EventID {
	case "latest":
	case "oldest":
		sort = "time"
	default:
		among.Search = withID(in.EventID)
	}
	e, rowID, err := s.first(ctx, found.events(among), sort)
	if err != nil {
		return nil, err
	}
	return e, s.place(ctx, e, rowID, found, selection)
}

// first reads the first event of a selection, and returns its row's id too.
func (s Store) first(ctx context.Context, selection explore.Selection, sort string) (_ *ErrorEvent, rowID string, err error) {
	page, err := s.Rows(ctx, selection, explore.PageRequest{Sort: sort, Limit: 1})
	if err != nil {
		return nil, "", err
	}
	if len(page.Rows) == 0 {
		return nil, "", errNoSuchEvent()
	}
	e, err := s.whole(ctx, selection.Scope, page.Rows[0])
	return e, page.RowIDs[0], err
}

// whole reads the large columns of a row, for which it gives all of the sort key.
func (s Store) whole(ctx context.Context, scope query.Scope, row *ErrorRow) (*ErrorEvent, error) {
	search := query.And{withID(row.EventID), query.Equal(schema.Fingerprint.Name, row.Fingerprint)}
	found, err := explore.Read(ctx, s.Explorer, scope.Since(row.Time).Before(row.Time.Add(1)), func(b *query.Builder, _ *attributes.Places) clickhouse.Statement {
		return b.Statement("event", fmt.Sprintf("SELECT %s, CAST(%s AS Array(String)) %s LIMIT 1",
			schema.Names(schema.Fault, schema.Details, schema.StackText), schema.Recurring.Name, b.From(search)))
	}, func(stored clickhouse.Row) (*ErrorEvent, error) {
		fault, err := event.ParseFault(stored.Text(0))
		e := event.Error{Fault: fault, Details: stored.Text(1), StackText: schema.MessageInStack.Expand(stored.Text(2), messageOf(&fault)), Recurring: stored.Texts(3)}
		restoreFrames(&e)
		return newEvent(row, &e.Fault, wholeDetails(&e)), err
	})
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, errNoSuchEvent()
	}
	return found[0], nil
}

func newEvent(row *ErrorRow, fault *event.Fault, details []byte) *ErrorEvent {
	sent := loose(details).object()
	e := &ErrorEvent{ErrorRow: *row, User: sent["user"].asObject(), ErrorDetails: normalise(sent, fault), Grouping: groupingOf(row.Service, fault)}
	if e.User == nil && row.User != "" {
		e.User, _ = json.Marshal(map[string]string{"id": row.User}) // text always encodes
	}
	return e
}

// place gives an event its issue, and its neighbours among those of the issue's events that are in a selection.
func (s Store) place(ctx context.Context, e *ErrorEvent, rowID string, issue groupedIssue, within explore.Selection) error {
	e.IssueID = int64(issue.ID)
	issue.FirstSeen, issue.LastSeen = min(issue.FirstSeen, e.Time.UnixNano()), max(issue.LastSeen, e.Time.UnixNano())
	around, err := s.Around(ctx, issue.events(within), rowID, 1, 1)
	if errors.Is(err, explore.ErrNoSuchRow) {
		return errNoSuchEvent()
	}
	neighbour := &e.Older
	for i, row := range around.Rows {
		if around.RowIDs[i] == rowID {
			neighbour = &e.Newer
		} else {
			*neighbour = row.EventID
		}
	}
	return err
}

package issues

import (
	"context"
	"encoding/base64"
	"fmt"
	"time"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/attributes"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
)

const (
	// A page's clock and its request's journey put its present this far back.
	aboutNow = time.Minute
	// Bounds the memory of a search through the events, at ten times the issues that lists are made for.
	maxFoundFingerprints = 1_000_000
)

// IssuePage is some issues, and the way to the next.
type IssuePage struct {
	Rows       []Issue `json:"rows" nullable:"false"`
	NextCursor *string `json:"next_cursor" doc:"Null on the last page."`
}

type listInput struct {
	explore.Ranged
	Status      string `query:"status" enum:"unresolved,resolved,ignored" doc:"By default, all."`
	Service     string `query:"service" maxLength:"1024"`
	Environment string `query:"environment" maxLength:"1024"`
	Sort        string `query:"sort" default:"-last_seen" enum:"-last_seen,-first_seen,-count,-users"`
	Limit       int    `query:"limit" default:"100" minimum:"1" maximum:"1000"`
	Cursor      string `query:"cursor" maxLength:"200"`
}

func (s Store) list(ctx context.Context, selection explore.Selection, in listInput) (page IssuePage, err error) {
	team, err := s.team(ctx)
	if err != nil {
		return page, err
	}
	search, err := in.search()
	if err != nil {
		return page, err
	}
	parts := searchParts{team: team, me: api.AccessFrom(ctx).Caller.User.ID}
	if err := parts.add(selection.Search); err != nil {
		return page, err
	}
	search.Filters = append(search.Filters, parts.ofIssues...)
	// An issue knows only when it was last seen, so its events must say whether it was seen in a range that has ended.
	if len(parts.ofEvents) > 0 || in.endedBefore(time.Now().Add(-aboutNow)) {
		selection.Search = query.And{parts.ofEvents, inEnvironment(in.Environment)}
		search.Environment = ""
		if err := s.narrowToEvents(ctx, &search, selection); err != nil {
			return page, err
		}
	}
	found, next, err := s.Issues.Issues(ctx, triager(ctx), search)
	if page.Rows = api.ShowAll(found, team.show).Rows; next.ID != 0 {
		page.NextCursor = new(base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, "%s %d %d", in.Sort, next.Key, next.ID)))
	}
	return page, err
}

// search reads all of the parameters but q and to.
func (in listInput) search() (search control.IssueSearch, err error) {
	sorts := map[string]control.IssueSort{"-last_seen": control.ByLastSeen, "-first_seen": control.ByFirstSeen, "-count": control.ByCount, "-users": control.ByUsers}
	search = control.IssueSearch{Environment: in.Environment, Sort: sorts[in.Sort], Limit: in.Limit}
	if in.Status != "" {
		search.Filters = append(search.Filters, control.HasStatus(control.IssueStatus(in.Status)))
	}
	if in.Service != "" {
		search.Filters = append(search.Filters, control.InServices(in.Service))
	}
	if in.Cursor != "" {
		decoded, _ := base64.RawURLEncoding.DecodeString(in.Cursor)
		if _, err := fmt.Sscanf(string(decoded), in.Sort+" %d %d", &search.After.Key, &search.After.ID); err != nil {
			return search, explore.InvalidError("the cursor is not the next_cursor of a page with this sort")
		}
	}
	if in.From != "" { // unlike the scope's, it may be before retention, which an issue outlives
		from, err := explore.ParseTime("from", in.From, time.Now())
		search.Since = max(0, int64(from.Sub(time.Unix(0, 0)))) // Sub does not overflow
		return search, err
	}
	return search, nil
}

func (in listInput) endedBefore(limit time.Time) bool {
	to, err := explore.ParseTime("to", in.To, time.Now())
	return err == nil && to.Before(limit) // explore has refused any fault but an empty one
}

func inEnvironment(name string) query.Node {
	if name == "" {
		return query.And{}
	}
	return query.Equal(schema.Environment.Name, name)
}

// narrowToEvents keeps the issues that have an event in a selection.
func (s Store) narrowToEvents(ctx context.Context, search *control.IssueSearch, selection explore.Selection) (err error) {
	var latest int64
	search.Fingerprints, err = explore.Read(ctx, s.Explorer, selection.Scope, func(b *query.Builder, _ *attributes.Places) clickhouse.Statement {
		return b.Statement("fingerprints", fmt.Sprintf("SELECT fingerprint, max(time) %s GROUP BY fingerprint LIMIT %d", b.From(selection.Search), maxFoundFingerprints+1))
	}, func(row clickhouse.Row) ([16]byte, error) {
		latest = max(latest, row.Int(1))
		return [16]byte(row.Text(0)), nil
	})
	if len(search.Fingerprints) > maxFoundFingerprints {
		return explore.InvalidError("the events of too many issues match; shorten the time range, or add a term")
	}
	// This says nothing new, but lets SQL pass over all the issues that came after an old release or range.
	search.Filters = append(search.Filters, control.FirstSeenBy(latest))
	return err
}

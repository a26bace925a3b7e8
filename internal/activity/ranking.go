package activity

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/plimsoll/plimsoll/internal/api"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// RankedCustomer is how one customer has fared in one environment.
type RankedCustomer struct {
	Customer         string    `json:"customer"`
	Environment      string    `json:"environment"`
	Events           int64     `json:"events"`
	Failed           int64     `json:"failed"`
	OperatorFailures int64     `json:"operator_failures" doc:"Those of the failed that were the operator's to fix."`
	Warnings         int64     `json:"warnings"`
	LastEventAt      time.Time `json:"last_event_at"`
	Health           string    `json:"health" enum:"healthy,degraded,failing"`
}

// Ranking says which customers to list.
type Ranking struct {
	Environment string `query:"environment" maxLength:"1000" doc:"Only this one. By default, all."`
	Contains    string `query:"contains" maxLength:"1000" doc:"Only the customers whose name contains this, in any letter case."`
	Limit       int    `query:"limit" default:"100" minimum:"1" maximum:"10000"`
}

type rankingInput struct {
	api.InProject
	explore.Everything
	Ranking
	From string `query:"from" default:"now-24h" doc:"Inclusive. RFC 3339, now or now-15m."`
	To   string `query:"to" doc:"Exclusive. By default there is no end."`
}

// Register adds the routes of the signal, and the ranking of customers.
func (s Store) Register(routes explore.Routes) {
	s.Explorer.Register(routes)
	operation := huma.Operation{OperationID: "list-customers", Path: api.ProjectPath + "/customers", Summary: "Rank customers, the most troubled first"}
	explore.Get(routes, s.Retention, operation, func(ctx context.Context, _ explore.Selection, in rankingInput) (explore.List[RankedCustomer], error) {
		selection, err := explore.Select(ctx, explore.Ranged{From: in.From, To: in.To}, s.Retention)
		if err != nil {
			return explore.List[RankedCustomer]{}, err
		}
		if in.To == "" {
			selection.Scope = selection.Scope.EndingOnTheHour()
		}
		return s.Rank(ctx, selection.Scope, in.Ranking)
	})
}

// Rank lists the customers who have events in scope, the most troubled first.
func (s Store) Rank(ctx context.Context, scope query.Scope, ranking Ranking) (explore.List[RankedCustomer], error) {
	list := explore.List[RankedCustomer]{Rows: []RankedCustomer{}}
	cut := func() {
		slices.SortFunc(list.Rows, byTrouble)
		list.Rows, list.Truncated = list.Rows[:min(len(list.Rows), ranking.Limit)], list.Truncated || len(list.Rows) > ranking.Limit
	}
	err := s.Reader.Read(ctx, scope.Lock(), ranking.statement(scope), func(row clickhouse.Row) error {
		total := readStanding(row.From(2))
		list.Rows = append(list.Rows, RankedCustomer{
			Customer: string(row.Text(0)), Environment: string(row.Text(1)), Events: total.Events, Failed: total.Failed,
			OperatorFailures: total.operatorFailures, Warnings: total.Warnings, LastEventAt: time.Unix(0, total.lastEvent).UTC(), Health: total.health(),
		})
		if len(list.Rows) > 2*ranking.Limit {
			cut()
		}
		return nil
	})
	cut()
	return list, err
}

func (r Ranking) statement(scope query.Scope) clickhouse.Statement {
	b := query.NewBuilder(schema.Activity, scope, nil)
	var conditions, stored, partial, combined, parts []string
	if r.Environment != "" {
		conditions = append(conditions, "environment = "+b.Text(r.Environment))
	}
	if r.Contains != "" {
		conditions = append(conditions, fmt.Sprintf("positionCaseInsensitiveUTF8(customer, %s) > 0", b.Text(r.Contains)))
	}
	for _, f := range schema.Standings {
		stored, partial = append(stored, f.Name), append(partial, f.Partial+" AS "+f.Name)
		combined = append(combined, fmt.Sprintf("toInt64(%s(%s))", f.Combine, f.Name))
	}
	const keys = "customer, environment"
	rollups, edges := b.FromActivityRollups(nil, conditions...)
	if rollups != "" {
		parts = append(parts, fmt.Sprintf("SELECT %s, %s %s", keys, strings.Join(stored, ", "), rollups))
	}
	if edges != "" {
		parts = append(parts, fmt.Sprintf("SELECT %s, %s %s GROUP BY %[1]s", keys, strings.Join(partial, ", "), edges))
	}
	return b.Statement("ranking", fmt.Sprintf("SELECT %s, %s FROM (%s) GROUP BY %[1]s", keys, strings.Join(combined, ", "), strings.Join(parts, " UNION ALL ")))
}

func byTrouble(a, b RankedCustomer) int {
	worse := []string{event.Healthy, event.Degraded, event.Failing}
	return cmp.Or(
		slices.Index(worse, b.Health)-slices.Index(worse, a.Health), cmp.Compare(b.Failed, a.Failed), cmp.Compare(b.OperatorFailures, a.OperatorFailures),
		cmp.Compare(b.Warnings, a.Warnings), cmp.Compare(b.Events, a.Events), strings.Compare(a.Customer, b.Customer), strings.Compare(a.Environment, b.Environment))
}
